//! An engine's requests to read and write files, kept inside the workspace.

#[cfg(test)]
mod tests;

use std::{
    fs::{self, File},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use dsh_kit::{
    fence::{Fence, FenceError, RelativePath},
    text,
};

use crate::profile::{Access, Profile};

const LARGEST_FILE: u64 = 32 << 20;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("the path is outside the workspace")]
    Outside,
    #[error("this session is read-only")]
    ReadOnly,
    #[error("the file is not text")]
    Binary,
    #[error("the file is larger than {} MB", LARGEST_FILE >> 20)]
    TooLarge,
    #[error("the new text has characters that the file's encoding lacks")]
    Unencodable,
    #[error(transparent)]
    Fence(#[from] FenceError),
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        Self::Fence(error.into())
    }
}

pub struct Files<'a> {
    pub workspace: &'a Path,
    pub session: &'a str,
    pub profile: &'a Profile,
    pub access: Access,
}

enum Place {
    Fenced(Fence, RelativePath),
    Anywhere(PathBuf),
}

impl Files<'_> {
    /// `line` counts from 1.
    pub fn read(&self, path: &Path, line: Option<u32>, limit: Option<u32>) -> Result<String, FileError> {
        let file = match self.plan_file(path).map_or_else(|| self.place(path), Ok)? {
            Place::Fenced(fence, path) => fence.open_file(path)?,
            Place::Anywhere(path) => File::open(regular(&path)?)?,
        };
        let bytes = content(&file)?;
        let text = text::decode_bytes(&bytes).ok_or(FileError::Binary)?;
        let lines = text.split_inclusive('\n').skip(line.unwrap_or(1).saturating_sub(1) as usize);
        Ok(lines.take(limit.map_or(usize::MAX, |limit| limit as usize)).collect())
    }

    /// Makes missing folders. An existing file keeps its rights and its encoding.
    pub fn write(&self, path: &Path, text: &str) -> Result<(), FileError> {
        let place = match self.plan_file(path) {
            Some(plan) => plan,
            None if self.access == Access::ReadOnly => return Err(FileError::ReadOnly),
            None => self.place(path)?,
        };
        let mut file = match place {
            Place::Fenced(fence, path) => fence.edit_file(path)?,
            Place::Anywhere(path) => {
                path.parent().map(fs::create_dir_all).transpose()?;
                File::options().read(true).write(true).create(true).truncate(false).open(regular(&path)?)?
            }
        };
        let bytes = text::encode_like(&content(&file)?, text).ok_or(FileError::Unencodable)?;
        file.rewind()?;
        file.write_all(&bytes)?;
        Ok(file.set_len(bytes.len() as u64)?)
    }

    fn place(&self, path: &Path) -> Result<Place, FileError> {
        if self.access == Access::Full || self.profile.allow_outside_workspace {
            return Ok(Place::Anywhere(self.workspace.join(path)));
        }
        let fence = Fence::open(self.workspace)?;
        match fence.relative(&path.to_string_lossy()) {
            Ok(path) => Ok(Place::Fenced(fence, path)),
            Err(FenceError::Outside) => Err(FileError::Outside),
            Err(other) => Err(other.into()),
        }
    }

    fn plan_file(&self, path: &Path) -> Option<Place> {
        let folder = self.profile.plan_folder.as_ref()?;
        let fence = path.ends_with(Path::new(self.session).join("plan.md")).then(|| Fence::open(folder))?.ok()?;
        let path = fence.relative(path.to_str().filter(|_| path.is_absolute())?).ok()?;
        Some(Place::Fenced(fence, path))
    }
}

/// Opening a pipe would wait for its other end.
fn regular(path: &Path) -> Result<&Path, FenceError> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(FenceError::Folder),
        Ok(found) if !found.is_file() => Err(FenceError::Special),
        _ => Ok(path),
    }
}

fn content(mut file: &File) -> Result<Vec<u8>, FileError> {
    if file.metadata()?.len() > LARGEST_FILE {
        return Err(FileError::TooLarge);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
