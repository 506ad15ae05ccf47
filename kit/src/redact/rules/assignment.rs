//! A secret's name, then its value: in env files, YAML, JSON, TOML, XML, source code, URLs and command lines.

use super::{
    judgement::Assignment,
    link::{Link, after_name, after_type, is_quote_at, link},
    literal::{self, Literal, SAMPLE_BYTES},
    name::{self, Holds},
    value::{is_location, is_placeholder},
};
use crate::redact::{
    MASK,
    bytes::{after, after_any, follows_escape, is_name, near, run_end, run_start, skip_blanks},
    scan::Spans,
};

const MAX_NAME_BYTES: usize = 64;

pub fn named(text: &[u8], at: usize, found: &mut Spans) -> Option<()> {
    let end = run_end(near(text, at, MAX_NAME_BYTES), at, is_name);
    let (link, value) = link(text, end)?;
    let floor = at.saturating_sub(MAX_NAME_BYTES);
    let start = floor + run_start(&text[floor..], at - floor, is_name);
    let start = (start + 1..=at.min(start + 5)).find(|&at| follows_escape(text, at)).unwrap_or(start);
    let (before, name) = (&text[..start], &text[start..end]);
    let is_in_query = matches!(before, [.., b'?' | b'&']) || before.ends_with(b"&amp;");
    let is_signature = after(text, at, "sig").is_some();
    let holds = if is_signature { is_in_query.then_some(Holds::Token) } else { name::classify(name) }?;
    // `"token=" + x`: the quote ends the string that the name is in.
    if is_quote_at(text, value) && before.last() == text.get(value) && after_name(text, end) == end {
        return None;
    }
    let is_option =
        name[0] == b'-' && !before.ends_with(MASK.as_bytes()) && (name[1] == b'-' || before.ends_with(b" "));
    let is_upper_case = !name.iter().any(u8::is_ascii_lowercase);
    let is_argument = text[end..value] == *b" " && (is_option && !is_prose(text, value) || before.ends_with(b"ENV "));
    let (link, value) = match link {
        Link::Tight if is_option || is_upper_case || is_in_query || matches!(before, [.., b';' | b':']) => {
            (Link::Setting, value)
        }
        Link::Loose if is_argument => (Link::Setting, value),
        Link::Loose if after(text, value, "string ").is_some() => (Link::Spaced, after_type(text, value)?),
        Link::Colon => after_type(text, value).map_or((link, value), |value| (Link::Spaced, value)),
        Link::Tag if !before.ends_with(b"<") => return None,
        _ => (link, value),
    };

    let Literal { mut span, is_quoted } = Literal::at(text, value)?;
    let begins_line = begins_line(text, start);
    let is_cut = !is_quoted && span.len() >= SAMPLE_BYTES - 1;
    if !is_quoted {
        if begins_line && link == Link::Setting {
            span.end = literal::setting_end(text, span.start, span.end);
        }
        if !text[span.clone()].iter().any(|byte| b"[{".contains(byte)) {
            span.end = span.start + run_start(&text[span.clone()], span.len(), |byte| b"]}".contains(&byte));
        }
    }
    let (value, rest) = (near(&text[span.clone()], 0, SAMPLE_BYTES), &text[span.end..]);
    let assignment = Assignment { name, holds, link, begins_line, value, is_quoted, rest };
    assignment
        .is_secret()
        .then(|| found.push(span.start..if is_cut { literal::bare_end(text, span.end) } else { span.end }))
}

pub fn named_in_chinese(text: &[u8], at: usize, found: &mut Spans) -> Option<()> {
    let name_end = at + "密码".len();
    let mut value = skip_blanks(text, after_name(text, name_end));
    for words in [&["是", "为", "设为", "设置为", "改为", "改成"][..], &["：", ":", "="], &["“", "「"]] {
        value = skip_blanks(text, after_any(text, value, words).unwrap_or(value));
    }
    let Literal { span, is_quoted } = Literal::at(text, value)?;
    let word = near(&text[span.clone()], 0, SAMPLE_BYTES);
    let is_stated = !text[name_end..value].trim_ascii().is_empty();
    let is_secret = word.len() >= if is_stated { 6 } else { 8 }
        && word.is_ascii()
        && word.iter().any(|byte| byte.is_ascii_digit() || is_stated && b"!@#$%^".contains(byte))
        && !is_placeholder(word)
        && !is_location(word);
    is_secret.then(|| found.push(span.start..if is_quoted { span.end } else { literal::bare_end(text, span.end) }))
}

/// `pass --token to the server`.
fn is_prose(text: &[u8], at: usize) -> bool {
    let words = ["option", "flag", "argument", "instead", "and ", "the ", "for ", "with ", "when ", "must ", "was "];
    after_any(text, at, &words).is_some()
}

/// Only indentation, `export`, or a diff's or `grep`'s prefix stands before `at`.
fn begins_line(text: &[u8], at: usize) -> bool {
    let mut before = &text[at.saturating_sub(80)..at];
    before = before.strip_suffix(b"export ").unwrap_or(before);
    // A dotted name, as in a properties file.
    if before.ends_with(b".") && !before.ends_with(b"self.") && !before.ends_with(b"this.") {
        before = &before[..run_start(before, before.len(), |byte| is_name(byte) || byte == b'.')];
    }
    let start = run_start(before, before.len(), |byte| b" \t+-#".contains(&byte));
    matches!(before[..start], [] | [.., b'\n' | b':']) || follows_escape(before, start)
}
