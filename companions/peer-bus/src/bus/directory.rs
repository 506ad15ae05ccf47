//! Which sessions there are: `bus_roster`, and what a target's name means. Listing the stored ones takes DSH
//! seconds, so an exact id never needs it and other names reuse the last listing.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde::Serialize;

use super::{Bus, Call};
use crate::{
    config::RosterScope,
    host::HostRequest,
    peers::Request,
    refusal::{Refusal, Result},
    session::{Session, Status, pick},
};

/// Within this time only another process can have added a stored session.
pub const RECENT: Duration = Duration::from_mins(1);

#[derive(Default)]
pub struct Listings {
    stored: Cached,
    remote: Cached,
}

impl Listings {
    pub fn forget_stored(&self) {
        *self.stored.0.lock() = None;
    }
}

#[derive(Default)]
struct Cached(Mutex<Option<(Instant, Arc<[Session]>)>>);

impl Cached {
    async fn get(&self, max_age: Duration, list: impl Future<Output = Result<Vec<Session>>>) -> Result<Arc<[Session]>> {
        if let Some((_, sessions)) = self.0.lock().as_ref().filter(|(at, _)| at.elapsed() < max_age) {
            return Ok(Arc::clone(sessions));
        }
        let sessions = Arc::from(list.await?);
        *self.0.lock() = Some((Instant::now(), Arc::clone(&sessions)));
        Ok(sessions)
    }
}

pub struct Directory {
    live: Vec<Session>,
    live_ids: HashSet<String>,
    stored: Arc<[Session]>,
}

impl Directory {
    /// Live ones first.
    pub fn iter(&self) -> impl Iterator<Item = &Session> + Clone {
        self.live.iter().chain(self.stored.iter().filter(|session| !self.live_ids.contains(&session.id)))
    }
}

#[derive(Serialize)]
pub struct Roster {
    sessions: Vec<Row>,
}

#[derive(Serialize)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts, in the shape that the tool promises")]
struct Row {
    id: String,
    live: bool,
    status: Option<Status>,
    title: Option<String>,
    cwd: Option<PathBuf>,
    subagent: bool,
    #[serde(rename = "self")]
    own: bool,
    allowed: bool,
}

impl Bus {
    pub(super) async fn directory(&self, max_age: Duration) -> Result<Directory> {
        let stored = self.listings.stored.get(max_age, self.host.call(HostRequest::Stored)).await?;
        let mut live: Vec<Session> = self.host.call(HostRequest::Live).await?;
        if let Some(peers) = self.peers() {
            let max_age = Duration::from_millis(self.config.cross_process_roster_cache_ms);
            let remote = self.listings.remote.get(max_age, async { Ok(peers.gather(&Request::Live).await) }).await?;
            live.extend(remote.iter().cloned());
        }
        let mut live_ids = HashSet::new();
        live.retain(|session| live_ids.insert(session.id.clone()));
        Ok(Directory { live, live_ids, stored })
    }

    pub(super) async fn resolve(&self, name: &str) -> Result<String> {
        let name = name.trim();
        if name.is_empty() {
            return Err(Refusal::UnknownTarget(String::new()));
        }
        if self.is_live(name)
            || self.is_at_peer(name).await
            || self.host.call(HostRequest::Exists { session: name.to_owned() }).await?
        {
            return Ok(name.to_owned());
        }
        if let Ok(session) = pick(self.directory(RECENT).await?.iter(), name) {
            return Ok(session.id.clone());
        }
        // A listing that was made for this very call is not made again.
        Ok(pick(self.directory(Duration::from_millis(100)).await?.iter(), name)?.id.clone())
    }

    pub(super) async fn is_at_peer(&self, session: &str) -> bool {
        match self.peers() {
            Some(peers) => peers.holder(session).await.is_some(),
            None => false,
        }
    }

    pub async fn roster(&self, call: &Call) -> Result<Roster> {
        let directory = self.directory(Duration::ZERO).await?;
        let policy = self.policy()?;
        let row = |session: &Session| {
            let own = session.id == call.caller.id;
            let allowed = !own && policy.check(&call.caller, session).is_ok();
            (own || !session.archived && (allowed || self.config.roster_scope == RosterScope::All)).then(|| {
                let Session { id, status, title, cwd, subagent, .. } = session.clone();
                Row { id, live: status.is_some(), status, title, cwd, subagent, own, allowed }
            })
        };
        Ok(Roster { sessions: directory.iter().filter_map(row).collect() })
    }
}
