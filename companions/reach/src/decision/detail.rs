//! Shows a tool's arguments so that what is approved is what was seen.

use std::{fmt::Write, sync::LazyLock, time::Duration};

use dsh_kit::{redact::Redactor, secret_file::is_secret_file};
use regex::{Captures, Regex};
use serde_json::{Map, Value};
use similar::TextDiff;

use crate::language::Language;

const PATHS: [&str; 2] = ["file_path", "path"];
const EDITS: [(&str, &str); 2] = [("old_string", "new_string"), ("old_str", "new_str")];
const CONTENTS: [&str; 3] = ["content", "file_text", "insert_text"];
/// The reason repeats these two, and the description is the agent's own claim.
const LEFT_OUT: [&str; 3] = ["justification", "sandbox_permissions", "description"];
const DIFF_DEADLINE: Duration = Duration::from_millis(100);

pub fn arguments(arguments: &Value, language: Language, redactor: &Redactor) -> String {
    let mut rest = match arguments {
        Value::Object(named) => named.clone(),
        Value::Null => return say!(language, "(DSH gave no arguments)", "（DSH 未提供参数）"),
        other => return other.to_string(),
    };
    let take = |rest: &mut Map<String, Value>, name: &str| {
        let text = redactor.clean(rest.get(name)?.as_str()?).to_string();
        rest.shift_remove(name).and(Some(text))
    };
    let path = PATHS.iter().find_map(|name| take(&mut rest, name));
    let command = take(&mut rest, "command");
    if command.is_some() || path.is_some() {
        rest.retain(|name, _| !LEFT_OUT.contains(&name.as_str()));
    }
    let mut changes = Vec::new();
    for (old, new) in EDITS {
        if rest.contains_key(old) {
            changes.push((take(&mut rest, old).unwrap_or_default(), take(&mut rest, new).unwrap_or_default()));
        }
    }
    changes.extend(CONTENTS.iter().filter_map(|name| Some((String::new(), take(&mut rest, name)?))));

    let withheld = path.as_deref().is_some_and(is_secret_file);
    let mut lines: Vec<_> = path.into_iter().collect();
    // The short values come first, so that a long one can't push them out of sight.
    lines.extend(rest.iter().map(|(name, value)| match value {
        _ if withheld && !value.is_boolean() => format!("{name}: …"),
        Value::String(text) => format!("{name}: {text}"),
        other => format!("{name}: {other}"),
    }));
    lines.extend(command.map(|command| format!("$ {command}")));
    if withheld {
        lines.push(say!(language, "(a secret file: its content is withheld)", "（机密文件：内容不予显示）"));
    } else {
        lines.extend(changes.iter().map(|(old, new)| diff(old, new)));
    }
    lines.join("\n")
}

/// Whether a mask covers more than one word. An agent could hide a command by making it look like a secret.
pub fn masks_code(arguments: &Value, redactor: &Redactor) -> bool {
    let breaks = |text: &str| text.matches(|it: char| it.is_whitespace() || "`(;|&<>".contains(it)).count();
    match arguments {
        Value::String(text) => breaks(&redactor.clean(text)) < breaks(text),
        Value::Array(values) => values.iter().any(|value| masks_code(value, redactor)),
        Value::Object(named) => named.values().any(|value| masks_code(value, redactor)),
        _ => false,
    }
}

fn diff(old: &str, new: &str) -> String {
    let diff = TextDiff::configure().timeout(DIFF_DEADLINE).diff_lines(old, new);
    let mut text = String::new();
    for change in diff.iter_all_changes() {
        _ = writeln!(text, "{} {}", change.tag(), change.value().trim_end_matches(['\r', '\n']));
    }
    text.trim_end().to_owned()
}

/// Spells out the characters that hide or reorder text.
pub fn visible(text: &str) -> String {
    static HIDDEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]--[\n\t]]").expect("the pattern is valid"));
    HIDDEN.replace_all(&text.replace("\r\n", "\n"), |found: &Captures| found[0].escape_unicode().to_string()).into()
}
