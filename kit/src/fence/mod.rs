//! Opens files below a folder that someone else controls, and nothing beyond it.

mod path;
#[cfg(test)]
mod tests;

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Component, Path, PathBuf},
};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata, OpenOptions},
};

pub use path::RelativePath;

/// Why a path was refused. No message holds the path, which may be a secret or the host's own.
#[derive(Debug, thiserror::Error)]
pub enum FenceError {
    #[error("the path names no file")]
    Empty,
    #[error("the path holds a NUL character")]
    Nul,
    #[error("the path is absolute; give a relative one")]
    Absolute,
    #[error("the path holds `..`; give it without")]
    ParentStep,
    #[error("the path leads outside the folder")]
    Outside,
    #[error("there is no such file")]
    NotFound,
    #[error("the path is or passes through a symbolic link, and links are not followed")]
    Symlink,
    #[error("the file has hard links, so it may be a file from elsewhere")]
    HardLink,
    #[error("the path is a folder; name the files in it")]
    Folder,
    #[error("the path is a pipe, socket or device, not a file")]
    Special,
    #[error("the file could not be opened: {}", .0.kind())]
    Io(#[source] io::Error),
}

impl From<io::Error> for FenceError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Self::NotFound,
            _ => Self::Io(error),
        }
    }
}

/// An open folder. It stays the same folder when its path is renamed or replaced.
#[derive(Debug)]
pub struct Fence {
    root: Dir,
    /// As given, and with links resolved: an agent may type either.
    spellings: [PathBuf; 2],
}

impl Fence {
    pub fn open(root: &Path) -> io::Result<Self> {
        let spellings = [std::path::absolute(root)?, fs::canonicalize(root)?];
        Ok(Self { root: Dir::open_ambient_dir(root, ambient_authority())?, spellings })
    }

    /// Opens a regular file for reading. What is checked is the open handle, so a swap in between gains nothing.
    pub fn open_file(&self, path: impl AsRef<Path>) -> Result<File, FenceError> {
        let path = checked(path.as_ref())?;
        #[cfg(target_os = "linux")]
        if let Some(opened) = self.open_at_once(path) {
            return regular(opened?);
        }
        regular(self.open_stepwise(path)?)
    }

    /// Opens a regular file for reading and writing, with its content intact. It and its folders are made if missing.
    pub fn edit_file(&self, path: impl AsRef<Path>) -> Result<File, FenceError> {
        let path = checked(path.as_ref())?;
        let folders: Vec<_> = path.ancestors().skip(1).filter(|folder| folder.file_name().is_some()).collect();
        for folder in folders.into_iter().rev() {
            self.in_parent(folder, |parent, name| match parent.create_dir(name) {
                Err(error) if parent.symlink_metadata(name).is_err() => Err(error.into()),
                _ => Ok(()),
            })?;
        }
        regular(self.open_stepwise_with(path, OpenOptions::new().write(true).create(true))?)
    }

    /// Where a symbolic link points, as it is written. The target is not looked at.
    pub fn read_link(&self, path: impl AsRef<Path>) -> Result<PathBuf, FenceError> {
        self.in_parent(checked(path.as_ref())?, |parent, name| Ok(parent.read_link_contents(name)?))
    }

    /// The names in a folder, in no order. The empty path is the root.
    pub fn names_in(&self, folder: impl AsRef<Path>) -> Result<Vec<OsString>, FenceError> {
        self.in_parent(checked(&folder.as_ref().join("any"))?, |folder, _| {
            folder.entries()?.map(|entry| Ok(entry?.file_name())).collect()
        })
    }

    /// Parses a path as an agent typed it, which may be absolute if it lies below the root.
    pub fn relative(&self, typed: &str) -> Result<RelativePath, FenceError> {
        match typed.parse() {
            Err(FenceError::Absolute) => {
                let below = self.spellings.iter().find_map(|root| path::below(root.to_str()?, typed));
                below.ok_or(FenceError::Outside)?.parse()
            }
            parsed => parsed,
        }
    }

    /// `None` leaves the answer to the portable way: old kernels and some containers lack `openat2`.
    #[cfg(target_os = "linux")]
    fn open_at_once(&self, path: &Path) -> Option<Result<File, FenceError>> {
        use rustix::{
            fs::{Mode, OFlags, ResolveFlags, openat2},
            io::Errno,
        };
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        match openat2(&self.root, path, flags, Mode::empty(), ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS) {
            Ok(file) => Some(Ok(file.into())),
            Err(Errno::NOENT) => Some(Err(FenceError::NotFound)),
            Err(_) => None,
        }
    }

    fn open_stepwise(&self, path: &Path) -> Result<File, FenceError> {
        self.open_stepwise_with(path, &mut OpenOptions::new())
    }

    fn open_stepwise_with(&self, path: &Path, options: &mut OpenOptions) -> Result<File, FenceError> {
        // Opening a FIFO would otherwise wait for a writer.
        options.read(true).follow(FollowSymlinks::No).nonblock(true);
        self.in_parent(path, |parent, name| match parent.open_with(name, options) {
            Ok(file) => Ok(file.into_std()),
            Err(error) => Err(parent.symlink_metadata(name).ok().and_then(|it| refusal(&it)).unwrap_or(error.into())),
        })
    }

    fn in_parent<T>(
        &self,
        path: &Path,
        act: impl FnOnce(&Dir, &Path) -> Result<T, FenceError>,
    ) -> Result<T, FenceError> {
        let mut names = path.iter();
        let last = names.next_back().ok_or(FenceError::Empty)?;
        let mut reached = None;
        for name in names {
            let parent = reached.as_ref().unwrap_or(&self.root);
            let child = parent.open_dir_nofollow(name).map_err(|error| match parent.symlink_metadata(name) {
                Ok(found) if found.is_symlink() => FenceError::Symlink,
                _ => error.into(),
            })?;
            reached = Some(child);
        }
        act(reached.as_ref().unwrap_or(&self.root), Path::new(last))
    }
}

fn checked(path: &Path) -> Result<&Path, FenceError> {
    if path.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(FenceError::Nul);
    }
    for component in path.components() {
        match component {
            Component::Prefix(_) | Component::RootDir => return Err(FenceError::Absolute),
            Component::ParentDir => return Err(FenceError::ParentStep),
            Component::CurDir | Component::Normal(_) => {}
        }
    }
    path.file_name().map(|_| path).ok_or(FenceError::Empty)
}

fn regular(file: File) -> Result<File, FenceError> {
    let found = Metadata::from_file(&file)?;
    match refusal(&found) {
        Some(refused) => Err(refused),
        None if found.nlink() > 1 => Err(FenceError::HardLink),
        None => Ok(file),
    }
}

fn refusal(found: &Metadata) -> Option<FenceError> {
    if found.is_symlink() {
        Some(FenceError::Symlink)
    } else if found.is_dir() {
        Some(FenceError::Folder)
    } else {
        (!found.is_file()).then_some(FenceError::Special)
    }
}
