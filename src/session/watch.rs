//! File watches on the folders where logs are likely to change.

use std::{
    collections::HashSet,
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

/// What has changed since it was last taken.
#[derive(Default)]
pub struct Touched {
    pub session_folders: HashSet<PathBuf>,
    /// Something above the session folders changed, or events were lost.
    pub everything: bool,
}

pub struct Watch {
    /// None where the system has none to give. Sweeps alone then keep the index current.
    watcher: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
}

#[derive(Default, Clone)]
pub struct Inbox(Arc<Mutex<Touched>>);

impl Inbox {
    pub fn is_empty(&self) -> bool {
        let touched = self.0.lock();
        !touched.everything && touched.session_folders.is_empty()
    }

    pub fn take(&self) -> Touched {
        mem::take(&mut self.0.lock())
    }

    fn add(&self, sessions: &Path, event: notify::Result<notify::Event>) {
        let mut touched = self.0.lock();
        let paths = event.ok().filter(|event| !event.need_rescan()).map(|event| event.paths);
        touched.everything |= paths.is_none();
        for path in paths.into_iter().flatten() {
            let below = path.strip_prefix(sessions).map(|below| below.iter().take(2).collect::<Vec<_>>());
            match below.as_deref() {
                Ok([project, session]) => drop(touched.session_folders.insert(sessions.join(project).join(session))),
                _ => touched.everything = true,
            }
        }
    }
}

impl Watch {
    pub fn new(sessions: PathBuf, inbox: Inbox) -> Self {
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(move |event| inbox.add(&sessions, event), config).ok();
        Self { watcher, watched: HashSet::new() }
    }

    pub fn add(&mut self, folder: &Path) {
        if let Some(watcher) = &mut self.watcher
            && !self.watched.contains(folder)
            && watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
        {
            self.watched.insert(folder.to_owned());
        }
    }

    pub fn keep_only(&mut self, wanted: &HashSet<PathBuf>) {
        for folder in self.watched.extract_if(|folder| !wanted.contains(folder)) {
            // It fails for a deleted folder, whose watch is gone already.
            let _ = self.watcher.as_mut().map(|watcher| watcher.unwatch(&folder));
        }
        for folder in wanted {
            self.add(folder);
        }
    }
}
