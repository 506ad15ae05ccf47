//! One file's change as a patch in git's format.

use std::{fmt::Write, time::Duration};

use similar::{DiffTag, TextDiff};

use super::record::{FileChange, FileKind, Version};

/// Past this the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Rendered {
    pub text: String,
    pub added: u32,
    pub removed: u32,
}

/// Why the lines of a change are not shown, if a side that exists has no text.
pub fn not_shown(file: &FileChange, has_before: bool, has_after: bool) -> Option<&'static str> {
    let sides = [(file.after, has_after), (file.before, has_before)];
    let missing = sides.into_iter().find_map(|(version, has_text)| version.filter(|_| !has_text))?;
    Some(match missing.kind {
        FileKind::Secret => "a secret file",
        FileKind::Binary => "a binary file",
        FileKind::Large => "a file of over 16 MB",
        FileKind::Unread => "a file that has hard links or could not be opened",
        FileKind::Text | FileKind::Fragment | FileKind::Link => "a file whose text was not kept",
    })
}

/// The sides are redacted already.
pub fn render(file: &FileChange, before: Option<&str>, after: Option<&str>) -> Rendered {
    let (old_name, new_name) = (quoted("a/", &file.path), quoted("b/", &file.path));
    let mut patch = Rendered { text: format!("diff --git {old_name} {new_name}\n"), ..Rendered::default() };
    match (file.before.map(mode), file.after.map(mode)) {
        (None, Some(new)) => patch.line(format_args!("new file mode {new}")),
        (Some(old), None) => patch.line(format_args!("deleted file mode {old}")),
        (Some(old), Some(new)) if old != new => patch.line(format_args!("old mode {old}\nnew mode {new}")),
        _ => {}
    }
    if let Some(what) = not_shown(file, before.is_some(), after.is_some()) {
        patch.line(format_args!("# Content withheld: {what}."));
        return patch;
    }
    if file.after.is_some_and(|version| version.kind == FileKind::Fragment) {
        patch.line(format_args!("# Only what the log shows of this edit. Line numbers count from its start."));
    }
    let (old, new) = (before.unwrap_or(""), after.unwrap_or(""));
    if old == new {
        if file.before.zip(file.after).is_some_and(|(old, new)| old.digest != new.digest) {
            patch.line(format_args!("# Only masked text or the encoding changed."));
        }
        return patch;
    }
    let side = |name, version: Option<Version>| if version.is_some() { name } else { "/dev/null" };
    patch.line(format_args!("--- {}\n+++ {}", side(&old_name, file.before), side(&new_name, file.after)));
    patch.hunks(old, new);
    patch
}

impl Rendered {
    fn line(&mut self, line: std::fmt::Arguments) {
        writeln!(self.text, "{line}").expect("a String takes any text");
    }

    fn hunks(&mut self, old: &str, new: &str) {
        // Git ends lines at \n alone, where the library would at \r too.
        let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
        for hunk in diff.grouped_ops(3) {
            self.line(format_args!("{}", similar::udiff::UnifiedHunkHeader::new(&hunk)));
            for (tag, old_lines, new_lines) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
                if tag == DiffTag::Equal {
                    self.marked(' ', &old[old_lines]);
                } else {
                    self.removed += self.marked('-', &old[old_lines]);
                    self.added += self.marked('+', &new[new_lines]);
                }
            }
        }
    }

    fn marked(&mut self, mark: char, lines: &[&str]) -> u32 {
        for line in lines {
            self.text.push(mark);
            self.text.push_str(line);
            if !line.ends_with('\n') {
                self.text.push_str("\n\\ No newline at end of file\n");
            }
        }
        lines.len().try_into().unwrap_or(u32::MAX)
    }
}

fn mode(version: Version) -> &'static str {
    match version {
        Version { kind: FileKind::Link, .. } => "120000",
        Version { executable: true, .. } => "100755",
        Version { .. } => "100644",
    }
}

/// Quoted as git does, so that a name with a line break can't forge a line of the diff.
fn quoted(prefix: &str, path: &str) -> String {
    let is_special = |letter: char| letter.is_ascii_control() || matches!(letter, '"' | '\\');
    if !path.contains(is_special) {
        return format!("{prefix}{path}");
    }
    let escaped = path.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        control if is_special(control) => format!("\\{:03o}", u32::from(control)),
        letter => letter.to_string(),
    });
    format!("\"{prefix}{}\"", escaped.collect::<String>())
}
