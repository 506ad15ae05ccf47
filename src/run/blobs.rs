//! The files of one seal: written once with their hash, and checked against it when read.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU32, Ordering},
};

use dsh_kit::{
    fence::{Fence, FenceError},
    files,
};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::{Seal, record::Blob};

const LONGEST_NAME: usize = 48;

pub struct Blobs {
    folder: PathBuf,
    last_number: AtomicU32,
}

/// Counts and hashes what passes through.
pub struct Hashing<W> {
    inner: W,
    hasher: Sha256,
    bytes: u64,
}

impl<W> Hashing<W> {
    fn new(inner: W) -> Self {
        Self { inner, hasher: Sha256::new(), bytes: 0 }
    }

    fn finish(self, file: Option<String>) -> Blob {
        Blob { file, bytes: self.bytes, sha256: hex::encode(self.hasher.finalize()) }
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl Blob {
    /// The size and hash of content that is not stored.
    pub fn describe(mut content: impl Read) -> io::Result<Self> {
        let mut hashing = Hashing::new(io::sink());
        io::copy(&mut content, &mut hashing)?;
        Ok(hashing.finish(None))
    }
}

impl Blobs {
    pub(super) fn new(seal: &Seal) -> Self {
        let number = |path: PathBuf| path.file_name()?.to_str()?.split_once('-')?.0.parse::<u32>().ok();
        let last_number = files_in(&seal.folder()).into_iter().filter_map(number).max().unwrap_or(0);
        Self { folder: seal.folder(), last_number: last_number.into() }
    }

    /// `path` only lends the file a name that a person can recognise.
    pub fn store<T>(&self, path: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<(Blob, T)> {
        let base = path.rsplit('/').next().unwrap_or(path).chars();
        let plain = base.filter(|letter| letter.is_ascii_alphanumeric() || "._-".contains(*letter)).take(LONGEST_NAME);
        let number = self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
        let name = format!("{number}-{}", plain.collect::<String>().trim_end_matches('.'));
        let path = self.folder.join(&name);
        let mut file = Hashing::new(BufWriter::new(files::private_options().write(true).create_new(true).open(&path)?));
        match write(&mut file).and_then(|value| file.flush().map(|()| value)) {
            Ok(value) => Ok((file.finish(Some(name)), value)),
            Err(error) => fs::remove_file(path).and(Err(error)),
        }
    }

    pub(super) fn keep_only(&self, wanted: impl Fn(&str) -> bool) -> io::Result<()> {
        let unwanted = |path: &PathBuf| !path.file_name().and_then(|name| name.to_str()).is_some_and(&wanted);
        files_in(&self.folder).into_iter().filter(unwanted).try_for_each(fs::remove_file)
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        let paths = files_in(&self.folder);
        // One flush of the file system costs about as much as a few dozen flushes of a file.
        #[cfg(target_os = "linux")]
        if paths.len() > 64 {
            return Ok(rustix::fs::syncfs(File::open(&self.folder)?)?);
        }
        paths.par_iter().try_for_each(|path| File::options().write(true).open(path)?.sync_data())?;
        files::sync_dir(&self.folder)
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Why a stored file can't be trusted.
#[derive(Debug, thiserror::Error)]
pub enum Untrusted {
    #[error("it no longer matches its hash")]
    Altered,
    #[error("in the store, {0}")]
    Refused(#[from] FenceError),
}

impl From<io::Error> for Untrusted {
    fn from(error: io::Error) -> Self {
        Self::Refused(error.into())
    }
}

impl Seal {
    pub(super) fn open_blob(&self, blob: &Blob) -> Result<File, Untrusted> {
        let name = blob.file.as_deref().ok_or(FenceError::NotFound)?;
        Ok(Fence::open(&self.run)?.open_file(Path::new(&self.name()).join(name))?)
    }

    pub(super) fn check_blob(&self, blob: &Blob) -> Result<(), Untrusted> {
        if blob.file.is_none() {
            return Ok(());
        }
        let content = io::BufReader::with_capacity(256 << 10, self.open_blob(blob)?.take(blob.bytes + 1));
        if Blob::describe(content)?.sha256 == blob.sha256 { Ok(()) } else { Err(Untrusted::Altered) }
    }

    pub(super) fn read_blob(&self, blob: &Blob) -> Result<String, Untrusted> {
        let mut bytes = Vec::new();
        self.open_blob(blob)?.take(blob.bytes + 1).read_to_end(&mut bytes)?;
        let intact = hex::encode(Sha256::digest(&bytes)) == blob.sha256;
        String::from_utf8(bytes).ok().filter(|_| intact).ok_or(Untrusted::Altered)
    }
}
