//! Who read what, and what was refused. A request only adds to a list in memory, which is saved in batches.

use std::{borrow::Cow, cmp::Reverse, collections::VecDeque, fs, io::ErrorKind, mem, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{Access, Error, Format, Result};

pub(super) const KNOWN_KEPT: usize = 1000;
pub(super) const STRANGERS_KEPT: usize = 100;
/// The same visit again within this time only raises a count.
const REPEAT_WINDOW: SignedDuration = SignedDuration::from_mins(1);
/// How many of the latest entries a repeat is looked for in.
const REPEAT_REACH: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "caller", rename_all = "snake_case")]
pub enum Caller {
    Bearer,
    Client {
        #[serde(rename = "client_id")]
        id: Arc<str>,
        #[serde(rename = "client")]
        name: Arc<str>,
    },
    /// Presented no valid token.
    Stranger,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Actions,
    Mcp,
    Oauth,
}

/// A caller's own text could hold a secret, so it is kept only where it proved to name a session or an artifact.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Visit {
    #[serde(flatten)]
    pub caller: Caller,
    pub via: Via,
    /// One of the three operations, or `connect`, `register`, `consent` or `token`.
    pub operation: Cow<'static, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// It was a search. The term is never kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub search: bool,
    /// The error's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<Cow<'static, str>>,
}

impl Visit {
    pub fn new(caller: Caller, via: Via, operation: &'static str, refused: Option<&'static str>) -> Self {
        let (operation, refused) = (operation.into(), refused.map(Cow::from));
        Self { caller, via, operation, session_id: None, path: None, search: false, refused }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AccessEntry {
    /// The latest of the `count` visits.
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub count: u32,
    #[serde(flatten)]
    pub visit: Visit,
}

/// Newest first. Strangers have a list of their own, so they can push out nothing but each other.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Log {
    format: Format,
    known: VecDeque<AccessEntry>,
    strangers: VecDeque<AccessEntry>,
}

impl Log {
    fn add(&mut self, mut entry: AccessEntry) {
        let (list, kept) = match entry.visit.caller {
            Caller::Stranger => (&mut self.strangers, STRANGERS_KEPT),
            _ => (&mut self.known, KNOWN_KEPT),
        };
        let repeats = |old: &AccessEntry| old.visit == entry.visit && entry.at.duration_since(old.at) < REPEAT_WINDOW;
        if let Some(old) = list.iter().take(REPEAT_REACH).position(repeats).and_then(|index| list.remove(index)) {
            entry.count = entry.count.saturating_add(old.count);
        }
        list.truncate(kept - 1);
        list.push_front(entry);
    }

    pub fn last_visit_of(&self, client: &str) -> Option<Timestamp> {
        let is_theirs =
            |entry: &&AccessEntry| matches!(&entry.visit.caller, Caller::Client { id, .. } if **id == *client);
        self.known.iter().find(is_theirs).map(|entry| entry.at)
    }
}

/// The visits that a server has not saved yet.
#[derive(Default)]
pub struct Recorder {
    unsaved: Mutex<Log>,
    changed: Notify,
}

impl Recorder {
    pub fn record(&self, visit: Visit) {
        let entry = AccessEntry { at: Timestamp::now(), count: 1, visit };
        self.unsaved.lock().add(entry);
        self.changed.notify_one();
    }

    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    /// Visits that can't be saved, as on a full disk, wait for the next call.
    pub fn save(&self, access: &Access) -> Result<()> {
        let batch = mem::take(&mut *self.unsaved.lock());
        if batch.known.is_empty() && batch.strangers.is_empty() {
            return Ok(());
        }
        let append = |log: &mut Log, newer: &Log| {
            newer.known.iter().chain(&newer.strangers).rev().for_each(|entry| log.add(entry.clone()));
        };
        let file = &access.log;
        let mut saved = file.update(|log| append(log, &batch));
        if saved.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidData) {
            // A log that can't be understood is set aside, or nothing would ever be logged again.
            saved = fs::rename(file.path(), file.path().with_added_extension("unreadable"))
                .and_then(|()| file.update(|log| append(log, &batch)));
        }
        saved.map_err(|source| {
            let mut unsaved = self.unsaved.lock();
            let newer = mem::replace(&mut *unsaved, batch);
            append(&mut unsaved, &newer);
            Error::of_file(file.path(), source)
        })
    }
}

impl Access {
    /// Newest first. Strangers get a quarter of `limit`, and whatever the others leave.
    pub fn log(&self, limit: usize) -> Result<Vec<AccessEntry>> {
        let log = self.stored_log()?;
        let strangers = log.strangers.len().min((limit / 4).max(limit.saturating_sub(log.known.len())));
        let known = log.known.iter().take(limit - strangers);
        let mut entries: Vec<_> = known.chain(log.strangers.iter().take(strangers)).cloned().collect();
        entries.sort_by_key(|entry| Reverse(entry.at));
        Ok(entries)
    }

    pub(super) fn stored_log(&self) -> Result<Arc<Log>> {
        match self.log.read() {
            Err(error) if error.kind() == ErrorKind::InvalidData => Ok(Arc::default()),
            log => log.map_err(|source| Error::of_file(self.log.path(), source)),
        }
    }
}
