use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Lock, Stamp, create_private_dir, folder_of, write_atomic};

/// A small state file that several processes share. A missing one reads as `T::default()`.
#[derive(Debug)]
pub struct JsonFile<T> {
    path: PathBuf,
    cached: Mutex<Option<Loaded<T>>>,
}

#[derive(Debug)]
struct Loaded<T> {
    stamp: Stamp,
    value: Arc<T>,
    /// While it is open, no replacement can be given its inode, and so pass for it within one clock tick.
    _file: File,
}

impl<T: Default + Serialize + DeserializeOwned> JsonFile<T> {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), cached: Mutex::new(None) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Costs one `stat` while the file is unchanged. Content that can't be parsed is `InvalidData`.
    pub fn read(&self) -> io::Result<Arc<T>> {
        let Some(metadata) = if_present(fs::metadata(&self.path))? else { return Ok(Arc::default()) };
        let mut cached = self.cached.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = cached.as_ref().filter(|loaded| loaded.stamp == Stamp::of(&metadata)) {
            return Ok(Arc::clone(&loaded.value));
        }
        let Some(file) = if_present(File::open(&self.path))? else { return Ok(Arc::default()) };
        let stamp = Stamp::of(&file.metadata()?);
        let value = Arc::new(parse(&file)?);
        *cached = Some(Loaded { stamp, value: Arc::clone(&value), _file: file });
        Ok(value)
    }

    /// Changes the latest content while every other updater waits. A file that can't be parsed is left as it is.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> io::Result<R> {
        create_private_dir(folder_of(&self.path))?;
        let _lock = Lock::wait(&self.path.with_added_extension("lock"))?;
        let mut value = if_present(File::open(&self.path))?.map_or_else(|| Ok(T::default()), |file| parse(&file))?;
        let before = serde_json::to_vec_pretty(&value)?;
        let result = change(&mut value);
        let after = serde_json::to_vec_pretty(&value)?;
        if after != before {
            write_atomic(&self.path, &after)?;
        }
        Ok(result)
    }
}

fn parse<T: DeserializeOwned>(mut file: &File) -> io::Result<T> {
    let mut content = Vec::new();
    file.read_to_end(&mut content)?;
    let text = crate::text::decode_bytes(&content).ok_or(ErrorKind::InvalidData)?;
    serde_json::from_str(&text).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
