use std::{
    fs::Metadata,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};

/// What the file system says of a file's state. Writing or replacing the file changes it, unless that happens
/// within the same tick of the file system's clock as the change before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    bytes: u64,
    /// Nanoseconds since the Unix epoch, as is `changed`.
    modified: i64,
    /// Unlike `modified`, a program can't set it back. Windows gives none, so `modified` stands in.
    changed: i64,
    inode: u64,
}

impl Stamp {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let nanos = |seconds: i64, nanos| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
        Self {
            bytes: metadata.len(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        }
    }

    #[cfg(windows)]
    pub fn of(metadata: &Metadata) -> Self {
        let since_epoch = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let modified = since_epoch.map_or(0, |age| i64::try_from(age.as_nanos()).unwrap_or(i64::MAX));
        let inode = std::os::windows::fs::MetadataExt::creation_time(metadata);
        Self { bytes: metadata.len(), modified, changed: modified, inode }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn changed_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.changed.try_into().unwrap_or(0))
    }
}
