//! Which sessions a live process has open, learnt without touching DSH's locks.
//!
//! Even a shared try-lock could make DSH's own fail. Linux lists the holders; elsewhere nothing is known.

use std::{collections::HashMap, path::Path};

/// The process that holds each exclusive `flock`, by the file's inode.
#[derive(Default)]
pub struct Writers(HashMap<u64, u32>);

impl Writers {
    pub fn read() -> Self {
        let locks = std::fs::read_to_string("/proc/locks").unwrap_or_default();
        let holders = locks.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "FLOCK", _, "WRITE", process, file, ..] => {
                Some((file.rsplit(':').next()?.parse().ok()?, process.parse().ok()?))
            }
            _ => None,
        });
        Self(holders.collect())
    }

    pub fn without(mut self, processes: &[u32]) -> Self {
        self.0.retain(|_, process| !processes.contains(process));
        self
    }

    pub fn have_open(&self, log: &Path) -> bool {
        inode(&log.with_file_name("session.lock")).is_some_and(|inode| self.0.contains_key(&inode))
    }
}

#[cfg(unix)]
fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| std::os::unix::fs::MetadataExt::ino(&metadata))
}

#[cfg(not(unix))]
fn inode(_: &Path) -> Option<u64> {
    None
}
