//! The files that a workspace Run asks to have attached.

use std::collections::HashSet;

use dsh_kit::fence::{Fence, FenceError, RelativePath};

use super::{
    Fault, ListedFile,
    document::{Document, Syntax},
    plain_key,
};

const MAX_ENTRIES: usize = 2000;
const LIST_KEYS: [&str; 2] = ["artifacts", "files"];

/// Where a manifest lies.
pub struct Place<'a> {
    pub fence: &'a Fence,
    pub folder: &'a str,
    pub file: &'a RelativePath,
}

/// Adds the manifest's entries to `listed`, and tells whether it is a Run's manifest at all.
pub fn read(text: &str, syntax: Syntax, place: &Place, listed: &mut Vec<ListedFile>, faults: &mut Vec<Fault>) -> bool {
    let document = Document::parse(text, syntax, faults);
    let fields = if let Document::Map(fields) = &document { fields.as_slice() } else { &[] };
    let lists: Vec<_> = fields.iter().filter(|(key, _)| LIST_KEYS.contains(&&*plain_key(key))).collect();
    if lists.is_empty() {
        if faults.is_empty() {
            faults.push(Fault::new(1, "there is no `artifacts` or `files` list, so nothing was attached"));
            return false;
        }
        // It broke before its list, if it has one.
        return text
            .lines()
            .filter_map(|line| line.split_once(':'))
            .any(|(key, _)| LIST_KEYS.contains(&&*plain_key(key)));
    }
    let mut seen: HashSet<_> = listed.iter().map(|file| (file.path.clone(), file.sha256.clone())).collect();
    let mut lines = LineFinder { rest: text, line: 1 };
    let mut room = MAX_ENTRIES;
    for (key, list) in lists {
        lines.skip_to(&format!("{key}:")).or_else(|| lines.skip_to(&format!("{key}\"")));
        for Entry { path, sha256 } in entries(list) {
            if room == 0 {
                faults.push(Fault::new(lines.line, format!("only the first {MAX_ENTRIES} entries were read")));
                return true;
            }
            room -= 1;
            let Some(typed) = path else {
                faults.push(Fault::new(lines.line, "an entry at or after this line has no `path`"));
                continue;
            };
            // The source may spell separators and other characters with escapes.
            let line = lines.skip_to(typed).or_else(|| lines.skip_to(typed.rsplit(['/', '\\']).next()?));
            let digest = sha256.and_then(digest);
            if sha256.is_some() && digest.is_none() {
                faults.push(Fault::new(line, "the entry's `sha256` is not 64 hex digits, so it can't be checked"));
            }
            match place.resolve(typed) {
                Ok(path) if seen.insert((path.clone(), digest.clone())) => {
                    listed.push(ListedFile { path, sha256: digest, manifest: place.file.clone(), line });
                }
                Ok(_) => {}
                Err(refusal) => faults.push(Fault::new(line, format!("the entry was not attached: {refusal}"))),
            }
        }
    }
    true
}

struct Entry<'a> {
    path: Option<&'a str>,
    sha256: Option<&'a str>,
}

fn entries(list: &Document) -> Vec<Entry<'_>> {
    match list {
        Document::Nothing => Vec::new(),
        Document::List(items) => items.iter().map(Entry::of).collect(),
        Document::Map(fields) if list.field("path").is_none() => {
            fields.iter().map(|(name, value)| Entry::named(name, value)).collect()
        }
        Document::Map(_) | Document::Text(_) => vec![Entry::of(list)],
    }
}

impl<'a> Entry<'a> {
    fn of(item: &'a Document) -> Self {
        let first = |keys: &[&str]| keys.iter().find_map(|key| item.field(key)?.text());
        let other_hash = || first(&["hash", "checksum", "digest"]).filter(|hash| digest(hash).is_some());
        Self {
            path: item.text().or_else(|| first(&["path", "file", "filepath", "filename"])),
            sha256: first(&["sha256", "sha256sum"]).or_else(other_hash),
        }
    }

    /// `out.log: <hash>`, `out.log: {sha256: <hash>}` or `log: out.log`.
    fn named(name: &'a str, value: &'a Document) -> Self {
        match Self::of(value) {
            Self { path: Some(text), sha256: None } if digest(text).is_some() => {
                Self { path: Some(name), sha256: Some(text) }
            }
            Self { path, sha256 } => Self { path: path.or(Some(name)), sha256 },
        }
    }
}

fn digest(typed: &str) -> Option<String> {
    let typed = typed.to_ascii_lowercase();
    let hex = ["sha256", "sha-256"].iter().find_map(|name| typed.strip_prefix(name)).unwrap_or(&typed);
    let hex = hex.trim_start_matches([':', '=', '-', ' ']);
    (hex.len() == 64 && hex.bytes().all(|digit| digit.is_ascii_hexdigit())).then(|| hex.to_owned())
}

impl Place<'_> {
    /// A path counts from the Run's folder, or from the workspace where only that reading finds something.
    fn resolve(&self, typed: &str) -> Result<RelativePath, FenceError> {
        let from_root = match typed.parse::<RelativePath>() {
            Err(FenceError::Absolute) => return self.fence.relative(typed),
            Err(FenceError::ParentStep) => return self.in_folder(typed),
            parsed => parsed?,
        };
        let from_folder = self.in_folder(typed)?;
        let exists = |path| !matches!(self.fence.open_file(path), Err(FenceError::NotFound));
        let repeats_folder = from_root.as_str().starts_with(&format!("{}/", self.folder));
        Ok(if !exists(&from_folder) && (repeats_folder || exists(&from_root)) { from_root } else { from_folder })
    }

    /// No link is ever followed, so `..` can be worked out from the names alone.
    fn in_folder(&self, typed: &str) -> Result<RelativePath, FenceError> {
        let mut names = Vec::new();
        for name in self.folder.split('/').chain(typed.split(['/', '\\'])) {
            match name {
                "" | "." => {}
                ".." => _ = names.pop().ok_or(FenceError::Outside)?,
                _ => names.push(name),
            }
        }
        names.join("/").parse()
    }
}

/// The parsers tell no positions, so entries are looked up in the source, in their order.
struct LineFinder<'a> {
    rest: &'a str,
    line: u32,
}

impl LineFinder<'_> {
    fn skip_to(&mut self, text: &str) -> Option<u32> {
        let found = memchr::memmem::find(self.rest.as_bytes(), text.as_bytes())?;
        let (passed, rest) = self.rest.split_at(found + text.len());
        self.line += u32::try_from(passed.matches('\n').count()).ok()?;
        self.rest = rest;
        Some(self.line)
    }
}
