//! Locks on files of our own. The system releases them when a process dies, so they also tell who is alive.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
};

use super::private_options;

#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    pub fn wait(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        file.lock()?;
        Ok(Self(file))
    }

    /// None while another holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that DSH is just spawning shares the descriptor until it execs.
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> io::Result<File> {
    private_options().write(true).create(true).truncate(false).open(path)
}
