//! The files of a workspace as they were at the last look.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

use dsh_kit::files::Stamp;
use ignore::gitignore::Gitignore;

use crate::run::record::Version;

#[derive(Debug, Clone, Copy)]
pub struct Seen {
    /// None if the file was so new that it could change again under the same stamp.
    pub stamp: Option<Stamp>,
    pub version: Version,
}

#[derive(Default)]
pub struct Folder {
    pub files: BTreeMap<Box<OsStr>, Seen>,
    pub folders: BTreeMap<Box<OsStr>, Folder>,
    pub rules: Option<(Stamp, Arc<Gitignore>)>,
    /// Only what git tracks in it counts.
    pub is_ignored: bool,
    /// At the look before.
    pub was_ignored: bool,
    pub is_listed: bool,
}

impl Folder {
    pub fn put(&mut self, path: &Path, seen: Option<Seen>) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return };
        let folder = parent.iter().fold(self, |folder, name| folder.folders.entry(name.into()).or_default());
        match seen {
            Some(seen) => folder.files.insert(name.into(), seen),
            None => folder.files.remove(name),
        };
    }

    pub fn remove_folder(&mut self, path: &Path) {
        let parent = path.parent().and_then(|parent| parent.iter().try_fold(self, |it, name| it.folders.get_mut(name)));
        parent.zip(path.file_name()).map(|(parent, name)| parent.folders.remove(name));
    }

    pub fn folder(&self, path: &Path) -> Option<&Self> {
        path.iter().try_fold(self, |folder, name| folder.folders.get(name))
    }

    pub fn has(&self, path: &Path) -> bool {
        let parent = path.parent().and_then(|parent| self.folder(parent));
        parent.zip(path.file_name()).is_some_and(|(parent, name)| parent.files.contains_key(name))
    }

    pub fn list_all(&self, path: &Path, files: &mut Vec<(PathBuf, Version)>) {
        files.extend(self.files.iter().map(|(name, seen)| (path.join(&**name), seen.version)));
        self.folders.iter().for_each(|(name, folder)| folder.list_all(&path.join(&**name), files));
    }
}
