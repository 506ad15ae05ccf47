//! A session's ledger while this process has the session loaded.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    time::Instant,
};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, watch};

use crate::{ledger::Ledger, letter::Letter, refusal::Result};

pub struct Mailbox {
    pub session: String,
    pub path: PathBuf,
    /// Held to wake, unload or change the inbox. It is fair, so letters keep their order.
    pub gate: tokio::sync::Mutex<()>,
    pub changed: Notify,
    /// Held while answers go out.
    pub answering: tokio::sync::Mutex<()>,
    live: AtomicBool,
    state: Mutex<State>,
    /// Keeps writes in order without making DSH's thread, which takes `state`, wait for the disk.
    writing: Mutex<()>,
}

#[derive(Default)]
pub struct State {
    pub ledger: Ledger,
    /// The ledger has been read, and squared with the log, since the session was last loaded.
    pub current: bool,
    /// When it was last active, if the bus loaded it and no person has taken it over.
    pub woken: Option<Instant>,
    /// By question: where the answer goes while `bus_ask` waits for it.
    pub waiting: HashMap<String, watch::Sender<Option<Letter>>>,
}

impl Mailbox {
    pub fn new(session: &str, path: PathBuf) -> Self {
        Self {
            session: session.to_owned(),
            path,
            gate: tokio::sync::Mutex::default(),
            changed: Notify::new(),
            answering: tokio::sync::Mutex::default(),
            live: AtomicBool::new(false),
            state: Mutex::default(),
            writing: Mutex::default(),
        }
    }

    pub fn is_live(&self) -> bool {
        self.live.load(Ordering::SeqCst)
    }

    pub fn set_live(&self, live: bool) {
        self.live.store(live, Ordering::SeqCst);
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn with<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        change(&mut self.state().ledger)
    }

    pub fn save(&self) -> Result<()> {
        let _in_order = self.writing.lock();
        let Some(unsaved) = self.with(Ledger::take_unsaved) else { return Ok(()) };
        unsaved.write(&self.path).inspect_err(|_| self.with(Ledger::mark_unwritten))
    }

    /// Another process may have had the session, and its ledger, in the meantime.
    pub fn reload(&self) -> Result<()> {
        self.save()?;
        let mut read = Ledger::read(&self.path)?;
        read.session.clone_from(&self.session);
        self.with(|ledger| {
            read.hear_human(ledger.human_at);
            *ledger = read;
        });
        Ok(())
    }
}
