use std::{fmt, path::Path, str::FromStr};

use super::FenceError;

/// A path below some root, spelled one way: `/` between its names, none of which is empty, `.` or `..`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelativePath(String);

impl RelativePath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RelativePath {
    type Err = FenceError;

    fn from_str(typed: &str) -> Result<Self, FenceError> {
        if typed.contains('\0') {
            return Err(FenceError::Nul);
        }
        let path = names(typed).collect::<Vec<_>>().join("/");
        if typed.starts_with(SEPARATORS) || has_drive(&path) {
            Err(FenceError::Absolute)
        } else if names(typed).any(|name| name == "..") {
            Err(FenceError::ParentStep)
        } else if path.is_empty() {
            Err(FenceError::Empty)
        } else {
            Ok(Self(path))
        }
    }
}

impl AsRef<Path> for RelativePath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl fmt::Display for RelativePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

const SEPARATORS: [char; 2] = ['/', '\\'];

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split(SEPARATORS).filter(|name| !matches!(*name, "" | "."))
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// What follows `root` in `absolute`. Whole names are compared, so `run1` is no root of `run1-other`.
pub(super) fn below(root: &str, absolute: &str) -> Option<String> {
    // Windows marks resolved paths with this prefix, and people leave it out.
    let [root, absolute] = [root, absolute].map(|path| path.strip_prefix(r"\\?\").unwrap_or(path));
    let same = |a: &str, b: &str| if cfg!(windows) { a.to_lowercase() == b.to_lowercase() } else { a == b };
    let mut rest = names(absolute);
    names(root)
        .all(|name| rest.next().is_some_and(|typed| same(name, typed)))
        .then(|| rest.collect::<Vec<_>>().join("/"))
}
