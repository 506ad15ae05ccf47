//! What one session was sent and what became of it. Receipts, limits and de-duplication all follow from that.

mod entry;
mod journal;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use entry::{Entry, Progress, Stage};
use indexmap::{IndexMap, IndexSet};
use journal::Record;
use serde::{Deserialize, Serialize};

use crate::{
    config::Config,
    host::Observation,
    letter::{Envelope, Kind, Letter},
    refusal::{Refusal, Result},
};

const KEPT_RECEIPTS: usize = 1000;
/// Old receipts go in batches, since dropping any moves all the rest.
const TRIM_BATCH: usize = 100;

#[derive(Debug, Default)]
pub struct Ledger {
    pub session: String,
    /// The latest human input to this session, or to one that it has heard from since.
    pub human_at: u64,
    entries: IndexMap<String, Entry>,
    open: IndexSet<String>,
    /// By the letter's digest.
    intents: HashMap<String, Intent>,
    /// By sender.
    spent: HashMap<String, Spent>,
    unsaved: Vec<u8>,
    records: usize,
    appendable: bool,
}

/// A letter of this session's own whose fate it has yet to learn. Sent again, it keeps its id.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Intent {
    pub id: String,
    pub question: bool,
    pub until: u64,
    /// The asker's turn was cancelled, so the answer must not start it again.
    pub abandoned: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Spent {
    letters: u32,
    human_at: u64,
}

impl Ledger {
    pub fn get(&self, id: &str) -> Option<&Entry> {
        self.entries.get(id)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().rev()
    }

    /// Oldest first.
    pub fn open(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.open.iter().filter_map(|id| self.entries.get(id))
    }

    pub fn queued_from<'a>(&'a self, sender: &'a str) -> impl DoubleEndedIterator<Item = &'a Entry> {
        self.open().filter(move |entry| entry.progress.stage == Stage::Queued && entry.letter.from == sender)
    }

    /// Only what was delivered is counted, so a refused or failed send costs nothing.
    pub fn check_limits(&self, envelope: &Envelope, config: &Config, now: u64) -> Result<()> {
        let Letter { from, kind, .. } = &envelope.letter;
        let (limit, window_ms) = (config.max_sends_per_window, config.rate_window_ms);
        let left_in_window = |entry: &Entry| entry.letter.sent_at.saturating_add(window_ms).saturating_sub(now);
        let mut recent = (self.newest_first().take_while(|entry| left_in_window(entry) > 0))
            .filter(|entry| entry.letter.from == *from && !matches!(entry.letter.kind, Kind::Answer { .. }));
        if let Some(oldest) = limit.checked_sub(1).and_then(|last| recent.nth(last)) {
            return Err(Refusal::RateLimited { limit, window_ms, retry_ms: left_in_window(oldest) });
        }
        let backlog = self.queued_from(from).count();
        let supersedes = matches!(kind, Kind::Message { supersede: true, .. });
        if !supersedes && (1..=backlog).contains(&config.max_pending_per_pair) {
            return Err(Refusal::Backlog(backlog));
        }
        let spent = self.spent_by(envelope).letters;
        if (1..=spent).contains(&config.max_sends_without_human) {
            return Err(Refusal::BudgetExhausted(spent));
        }
        Ok(())
    }

    fn spent_by(&self, envelope: &Envelope) -> Spent {
        let human_at = self.human_at.max(envelope.human_at);
        let spent = self.spent.get(&envelope.letter.from).filter(|spent| spent.human_at >= human_at);
        spent.copied().unwrap_or(Spent { letters: 0, human_at })
    }

    pub fn charge(&mut self, envelope: &Envelope) {
        let spent = self.spent_by(envelope);
        self.hear_human(spent.human_at);
        self.record(Record::Spent(envelope.letter.from.clone(), Spent { letters: spent.letters + 1, ..spent }));
    }

    /// A session that never used the bus gets no file.
    pub fn hear_human(&mut self, at: u64) {
        if at > self.human_at && self.records > 0 {
            self.record(Record::Human(at));
        }
        self.human_at = self.human_at.max(at);
    }

    pub fn add(&mut self, entry: Entry) {
        self.record(Record::Entry(entry));
    }

    pub fn forget(&mut self, id: &str) {
        self.record(Record::Forget(id.to_owned()));
    }

    pub fn advance(&mut self, id: &str, next: impl FnOnce(&Entry) -> Progress) {
        if let Some(progress) = self.entries.get(id).map(next) {
            self.record(Record::Progress(id.to_owned(), progress));
        }
    }

    /// True if it changed an entry.
    pub fn observe(&mut self, observation: &Observation) -> bool {
        let changes: Vec<_> = (self.open.iter())
            .filter_map(|id| {
                let progress = self.entries.get_mut(id).filter(|entry| entry.is_underway())?.after(observation)?;
                Some(Record::Progress(id.clone(), progress))
            })
            .collect();
        let any = !changes.is_empty();
        for change in changes {
            self.record(change);
        }
        any
    }

    pub fn intent(&self, digest: &str, now: u64) -> Option<&Intent> {
        self.intents.get(digest).filter(|intent| intent.until > now)
    }

    /// The questions whose answers this session still expects, by digest.
    pub fn asked(&self, now: u64) -> impl Iterator<Item = (&String, &Intent)> {
        self.intents.iter().filter(move |(_, intent)| intent.question && intent.until > now)
    }

    pub fn set_intent(&mut self, digest: &str, intent: Option<Intent>) {
        if intent.is_some() || self.intents.contains_key(digest) {
            self.record(Record::Intent(digest.to_owned(), intent));
        }
    }

    /// Drops old receipts, but none that is open or that the rate limit still counts.
    pub fn trim(&mut self, rate_window_ms: u64, now: u64) {
        self.intents.retain(|_, intent| intent.until > now);
        let expired = |entry: &Entry| entry.letter.sent_at.saturating_add(rate_window_ms) <= now;
        let Some(mut excess) = self.entries.len().checked_sub(KEPT_RECEIPTS).filter(|excess| *excess >= TRIM_BATCH)
        else {
            return;
        };
        if self.entries.get_index(TRIM_BATCH - 1).is_some_and(|(_, entry)| expired(entry)) {
            self.entries.retain(|_, entry| {
                let old = excess > 0;
                excess = excess.saturating_sub(1);
                !old || entry.is_open() || !expired(entry)
            });
        }
    }

    fn record(&mut self, record: Record) {
        record.write_to(&mut self.unsaved);
        self.apply(record);
    }

    fn apply(&mut self, record: Record) {
        self.records += 1;
        match record {
            Record::Ledger { .. } => {}
            Record::Entry(entry) => {
                let id = entry.letter.id.clone();
                self.entries.insert(id.clone(), entry);
                self.file(id);
            }
            Record::Progress(id, progress) => {
                if let Some(entry) = self.entries.get_mut(&id) {
                    entry.progress = progress;
                }
                self.file(id);
            }
            Record::Forget(id) => {
                self.entries.shift_remove(&id);
                self.open.shift_remove(&id);
            }
            Record::Intent(digest, Some(intent)) => drop(self.intents.insert(digest, intent)),
            Record::Intent(digest, None) => drop(self.intents.remove(&digest)),
            Record::Spent(sender, spent) => drop(self.spent.insert(sender, spent)),
            Record::Human(at) => self.human_at = self.human_at.max(at),
        }
    }

    fn file(&mut self, id: String) {
        match self.entries.get_mut(&id) {
            Some(entry) if entry.is_open() => drop(self.open.insert(id)),
            Some(entry) => {
                entry.shrink();
                self.open.shift_remove(&id);
            }
            None => {}
        }
    }
}
