//! The logs that are known, grouped into root sessions and ordered by their last activity.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    iter,
    ops::Bound,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Log, SessionId};

/// Ends a chain of parents that loops.
const DEEPEST_SUBAGENT: usize = 64;

/// A root session with its subagents at every depth. A subagent whose parent's log is gone is its own root.
#[derive(Debug, Clone)]
pub struct Session {
    pub log: Arc<Log>,
    pub subagents: Vec<Arc<Log>>,
}

impl Session {
    pub fn id(&self) -> &SessionId {
        &self.log.header.id
    }

    pub fn logs(&self) -> impl Iterator<Item = &Arc<Log>> {
        iter::once(&self.log).chain(&self.subagents)
    }

    pub fn updated_at(&self) -> i64 {
        self.logs().map(|log| log.updated_at).max().unwrap_or_default()
    }

    fn rank(&self) -> Rank {
        (Reverse(self.updated_at()), self.id().clone())
    }
}

type Rank = (Reverse<i64>, SessionId);

#[derive(Default)]
pub struct Catalog {
    /// By their folders.
    logs: HashMap<PathBuf, Arc<Log>>,
    /// By the id of each member.
    roots: HashMap<SessionId, Arc<Session>>,
    by_activity: BTreeMap<Rank, Arc<Session>>,
}

impl Catalog {
    /// A subagent's id gives its root.
    pub fn get(&self, id: &str) -> Option<&Arc<Session>> {
        self.roots.get(id)
    }

    /// Newest first, from after the session that was last seen with this time and id.
    pub fn recent(&self, after: Option<(i64, SessionId)>) -> impl Iterator<Item = &Arc<Session>> {
        let start = after.map_or(Bound::Unbounded, |(updated_at, id)| Bound::Excluded((Reverse(updated_at), id)));
        self.by_activity.range((start, Bound::Unbounded)).map(|(_, session)| session)
    }

    pub(super) fn log_in(&self, folder: &Path) -> Option<&Arc<Log>> {
        self.logs.get(folder)
    }

    pub(super) fn folders(&self) -> impl ExactSizeIterator<Item = &PathBuf> {
        self.logs.keys()
    }

    /// Takes what is now in each of these session folders.
    pub(super) fn update(&mut self, found: impl IntoIterator<Item = (PathBuf, Option<Arc<Log>>)>) {
        let mut regroup = false;
        for (folder, log) in found {
            let Some(new) = log else {
                regroup |= self.logs.remove(&folder).is_some();
                continue;
            };
            match self.logs.insert(folder, Arc::clone(&new)) {
                Some(old) if old.header == new.header => self.replace(&old, &new),
                _ => regroup = true,
            }
        }
        if regroup {
            self.regroup();
        }
    }

    fn replace(&mut self, old: &Arc<Log>, new: &Arc<Log>) {
        let Some(mut session) = self.get(&old.header.id).map(|session| Session::clone(session)) else { return };
        self.by_activity.remove(&session.rank());
        let members = iter::once(&mut session.log).chain(&mut session.subagents);
        members.filter(|log| Arc::ptr_eq(log, old)).for_each(|log| *log = Arc::clone(new));
        self.insert(session);
    }

    fn regroup(&mut self) {
        let mut newest: HashMap<SessionId, Arc<Log>> = HashMap::with_capacity(self.logs.len());
        for log in self.logs.values() {
            let kept = newest.entry(log.header.id.clone()).or_insert_with(|| Arc::clone(log));
            if (log.format, log.updated_at) > (kept.format, kept.updated_at) {
                *kept = Arc::clone(log);
            }
        }
        let mut sessions: HashMap<&SessionId, Session> = HashMap::with_capacity(newest.len());
        for log in newest.values() {
            let owners = iter::successors(Some(log), |log| newest.get(log.header.owner()?));
            let root = owners.take(DEEPEST_SUBAGENT).last().unwrap_or(log);
            let session = sessions.entry(&root.header.id);
            let session = session.or_insert_with(|| Session { log: Arc::clone(root), subagents: Vec::new() });
            if !Arc::ptr_eq(root, log) {
                session.subagents.push(Arc::clone(log));
            }
        }
        self.roots.clear();
        self.by_activity.clear();
        for session in sessions.into_values() {
            self.insert(session);
        }
    }

    fn insert(&mut self, session: Session) {
        let session = Arc::new(session);
        for log in session.logs() {
            self.roots.insert(log.header.id.clone(), Arc::clone(&session));
        }
        self.by_activity.insert(session.rank(), session);
    }
}
