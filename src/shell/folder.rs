//! Paths as text, since the files may be long gone, or on another system than the one that reads the Run.

/// Where `path` leads from `base`, with `/` and without `.` or `..`.
pub fn join(base: &str, path: &str) -> String {
    let path = with_slashes(path, is_windows(base));
    let whole = if is_absolute(&path) { path } else { format!("{}/{path}", with_slashes(base, false)) };
    let mut names: Vec<&str> = Vec::new();
    for (index, name) in whole.split('/').enumerate() {
        match name {
            "" | "." if index > 0 => {}
            ".." if names.len() > 1 => drop(names.pop()),
            ".." if is_absolute(&whole) => {}
            _ => names.push(name),
        }
    }
    if names == [""] { "/".to_owned() } else { names.join("/") }
}

/// `path` as seen from `root`, if it is that folder or lies in it. Both come from [`join`].
pub fn within<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    let root = root.trim_end_matches('/');
    let (head, rest) = path.split_at_checked(root.len())?;
    let same = if is_windows(root) { head.eq_ignore_ascii_case(root) } else { head == root };
    if rest.is_empty() { same.then_some(rest) } else { rest.strip_prefix('/').filter(|_| same) }
}

pub fn same(left: &str, right: &str) -> bool {
    within(left, right) == Some("")
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || is_windows(path)
}

fn is_windows(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic()) || path.starts_with(r"\\")
}

fn with_slashes(path: &str, on_windows: bool) -> String {
    match path.as_bytes() {
        // Git Bash's name for a drive.
        [b'/', drive, b'/', ..] if on_windows && drive.is_ascii_alphabetic() => {
            format!("{}:{}", char::from(*drive), &path[2..])
        }
        _ => path.replace('\\', "/"),
    }
}
