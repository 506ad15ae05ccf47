//! Tells a look which folders it can skip.
//!
//! A look must see every write that came before it. Reading inotify's queue to its end gives that promise, which
//! `notify`'s thread does not, and other systems' watches can't. There, and when watches run out, looks walk.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

pub use system::Watch;

#[derive(Default)]
pub struct Dirty {
    with_files: HashSet<PathBuf>,
    replaced: HashSet<PathBuf>,
    on_the_way: HashSet<PathBuf>,
}

impl Dirty {
    pub fn is_empty(&self) -> bool {
        self.with_files.is_empty()
    }

    pub fn has_files_in(&self, folder: &Path) -> bool {
        self.with_files.contains(folder)
    }

    /// Whether nothing known below the folder can be trusted.
    pub fn is_replaced(&self, folder: &Path) -> bool {
        self.replaced.contains(folder)
    }

    pub fn reaches(&self, folder: &Path) -> bool {
        self.on_the_way.contains(folder) || self.is_replaced(folder)
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::{collections::HashMap, io::ErrorKind};

    use inotify::{EventMask, Inotify, WatchDescriptor, WatchMask};
    use parking_lot::Mutex;

    use super::{Dirty, Path, PathBuf};

    pub struct Watch {
        inotify: Inotify,
        /// None once a folder could not be watched.
        folders: Mutex<Option<HashMap<WatchDescriptor, PathBuf>>>,
        /// DSH and the user's editor need watches too.
        allowance: usize,
    }

    impl Watch {
        pub fn new() -> Option<Self> {
            let most: usize =
                std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
            Some(Self {
                inotify: Inotify::init().ok()?,
                folders: Mutex::new(Some(HashMap::new())),
                allowance: most / 4,
            })
        }

        pub fn add(&self, absolute: &Path, relative: &Path) {
            let writes = WatchMask::MODIFY | WatchMask::CLOSE_WRITE | WatchMask::ATTRIB;
            let names = WatchMask::CREATE | WatchMask::DELETE | WatchMask::MOVE | WatchMask::MOVE_SELF;
            let mask = writes | names | WatchMask::ONLYDIR | WatchMask::DONT_FOLLOW | WatchMask::EXCL_UNLINK;
            let added = self.inotify.watches().add(absolute, mask);
            let mut folders = self.folders.lock();
            match (added, folders.as_mut()) {
                (Ok(watch), Some(folders)) if folders.len() < self.allowance => {
                    _ = folders.insert(watch, relative.into());
                }
                // Its parent's watch reports it when it can be listed again.
                (Err(error), _) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {}
                _ => *folders = None,
            }
        }

        pub fn is_exhausted(&self) -> bool {
            self.folders.lock().is_none()
        }

        /// None if events were lost, or the workspace itself was moved or deleted.
        pub fn drain(&mut self) -> Option<Dirty> {
            let (folders, mut buffer) = (self.folders.get_mut().as_mut()?, vec![0; 64 << 10]);
            let (mut dirty, mut is_complete) = (Dirty::default(), true);
            // A writer that never pauses must not hold the look up.
            for _ in 0..64 {
                let events = match self.inotify.read_events(&mut buffer) {
                    Ok(events) => events,
                    Err(error) => return (is_complete && error.kind() == ErrorKind::WouldBlock).then_some(dirty),
                };
                for event in events {
                    is_complete &= !event.mask.contains(EventMask::Q_OVERFLOW);
                    let Some(folder) = folders.get(&event.wd) else { continue };
                    let Some(name) = event.name else {
                        is_complete &= folder.parent().is_some();
                        if event.mask.contains(EventMask::IGNORED) {
                            folders.remove(&event.wd);
                        }
                        continue;
                    };
                    if event.mask.contains(EventMask::ISDIR) {
                        dirty.replaced.insert(folder.join(name));
                    } else if name == ".gitignore" {
                        dirty.replaced.insert(folder.clone());
                    }
                    if dirty.with_files.insert(folder.clone()) {
                        dirty.on_the_way.extend(folder.ancestors().map(Path::to_owned));
                    }
                }
            }
            None
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Dirty, Path};

    pub enum Watch {}

    impl Watch {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn add(&self, _: &Path, _: &Path) {
            match *self {}
        }

        pub fn is_exhausted(&self) -> bool {
            match *self {}
        }

        pub fn drain(&mut self) -> Option<Dirty> {
            match *self {}
        }
    }
}
