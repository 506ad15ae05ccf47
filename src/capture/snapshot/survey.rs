//! A glance into folders that are not snapshotted.

use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
};

use dsh_kit::files::Stamp;

const SURVEYED_PER_FOLDER: usize = 5_000;
/// Folders that hold other people's code or a tool's own state. They are not even surveyed.
const FOREIGN: [&str; 6] = [".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__"];
/// A folder with one of these files is a cache or a virtual environment.
pub const CACHE_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

pub fn is_foreign(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| FOREIGN.iter().any(|foreign| name == *foreign))
}

/// Looks through a folder that is not snapshotted, nearest entries first and only so far, for noted names.
pub fn survey(root: &Path, folder: &Path, is_noted: fn(&str) -> bool) -> Vec<(PathBuf, Stamp)> {
    let (mut noted, mut waiting, mut left) = (Vec::new(), VecDeque::from([folder.to_owned()]), SURVEYED_PER_FOLDER);
    while let Some(folder) = waiting.pop_front().filter(|_| left > 0) {
        if is_foreign(&folder) {
            continue;
        }
        let entries: Vec<_> = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten().take(left).collect();
        left -= entries.len();
        if entries.iter().any(|entry| CACHE_MARKS.iter().any(|mark| entry.file_name() == *mark)) {
            continue;
        }
        let mut folders = Vec::new();
        for entry in entries {
            let path = folder.join(entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push((std::cmp::Reverse(entry.metadata().and_then(|it| it.modified()).ok()), path));
            } else if is_noted(&path.to_string_lossy()) {
                noted.extend(entry.metadata().ok().map(|metadata| (path, Stamp::of(&metadata))));
            }
        }
        // The newest first: among a thousand old reports, the one of this turn must be found.
        folders.sort();
        waiting.extend(folders.into_iter().map(|(_, path)| path));
    }
    noted
}
