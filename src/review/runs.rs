//! The Runs of shared sessions, loaded once and kept until the store changes.

use std::{num::NonZeroUsize, sync::Arc, thread};

use dsh_kit::files::Stamp;
use foldhash::HashMap;
use lru::LruCache;
use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::{
    Wire,
    checks::{Analysis, CheckedFact},
    findings::{self, Finding},
    reply::Evidence,
    wire::clip,
};
use crate::{
    error::Result,
    home::Home,
    pulse::Epoch,
    run::{Run, Seal, Sources, State},
    session::{Session, SessionId, Summary},
    sharing::{Policy, Shared},
};

const RUNS_KEPT: NonZeroUsize = NonZeroUsize::new(8).unwrap();
const PAGES_KEPT: NonZeroUsize = NonZeroUsize::new(16).unwrap();
const LONGEST_LINE_OF_FORKS: usize = 32;

/// `since_turn`, how many items to skip, and the wire.
type PageKey = (Option<u32>, usize, Wire);
/// When it was read, and whether seals were being held.
type LabelKey = (Epoch, bool);

/// What a list of sessions shows of one, all of it redacted.
pub struct Label {
    pub cwd: Option<Arc<str>>,
    pub preset: Option<Arc<str>>,
    pub title: Option<Arc<str>>,
    /// In lower case: the folder with `/` between and after its names, and the folder, title and id together.
    pub place: Box<str>,
    pub words: Box<str>,
    /// Those that a reviewer may read.
    pub seals: Vec<Seal>,
    pub has_unshared_seals: bool,
}

/// A Run with its checks and findings.
pub struct View {
    pub run: Run,
    pub facts: Vec<CheckedFact>,
    pub findings: Vec<Finding>,
    /// Where each command of the history ran.
    pub folders: Vec<String>,
    /// Differs whenever the Run does.
    pub version: String,
    pub pages: Mutex<LruCache<PageKey, Arc<Evidence>>>,
}

impl View {
    fn load(session: &SessionId, sources: &Sources) -> Self {
        let run = Run::load(session, sources);
        let analysis = Analysis::of(&run.history);
        let (facts, findings) = (analysis.facts(), findings::observe(&run.history, &analysis));
        let folders = (0..run.history.commands.len()).map(|index| analysis.folder(index).to_owned()).collect();
        let version = run.entry("manifest.json").map_or("", |manifest| &manifest.sha256[..8]).to_owned();
        Self { run, facts, findings, folders, version, pages: Mutex::new(LruCache::new(PAGES_KEPT)) }
    }
}

struct Kept {
    sources: Sources,
    epoch: Epoch,
    journals: Vec<Option<Stamp>>,
    view: Arc<View>,
}

pub struct Runs {
    home: Arc<Home>,
    labels: Mutex<HashMap<SessionId, (LabelKey, Arc<Label>)>>,
    views: Mutex<LruCache<SessionId, Arc<Mutex<Option<Kept>>>>>,
}

impl Runs {
    pub fn new(home: Arc<Home>) -> Self {
        Self { home, labels: Mutex::default(), views: Mutex::new(LruCache::new(RUNS_KEPT)) }
    }

    pub fn label(&self, session: &Shared, policy: &Policy, epoch: Epoch) -> Arc<Label> {
        let key = (epoch.coarser(), policy.holds_seals());
        let known = match self.labels.lock().get(session.id()) {
            Some((then, label)) if *then == key => return Arc::clone(label),
            known => known.map(|(_, label)| Arc::clone(label)),
        };
        let all = self.home.runs.seals(session.id());
        let is_shared =
            |seal: &&Seal| seal.state == State::Shared || seal.state == State::Open && !policy.holds_seals();
        let seals: Vec<Seal> = all.iter().filter(is_shared).cloned().collect();
        let title =
            match known.filter(|known| known.seals == seals && seals.iter().all(|seal| seal.state != State::Open)) {
                Some(known) => known.title.clone(),
                None => seals.iter().rev().find_map(Seal::title).map(|title| clip(&title, 300).into()),
            };
        let secrets = self.home.secrets();
        let shown = |text: &Option<String>, room| Some(clip(&secrets.redactor().clean(text.as_ref()?), room).into());
        let (cwd, preset) = (shown(&session.log.header.cwd, 1000), shown(&session.log.header.agent_preset, 100));
        let [folder, heading] = [&cwd, &title].map(|text: &Option<Arc<str>>| text.as_deref().unwrap_or_default());
        let (place, words) =
            (comparable(folder).into(), [folder, heading, session.id()].join("\n").to_lowercase().into());
        let label =
            Arc::new(Label { cwd, preset, title, place, words, has_unshared_seals: all.len() > seals.len(), seals });
        self.labels.lock().insert(session.id().clone(), (key, Arc::clone(&label)));
        label
    }

    /// None for a session that has no Run.
    pub fn view(&self, session: &Shared, policy: &Policy, epoch: Epoch) -> Result<Option<Arc<View>>> {
        let seals = self.label(session, policy, epoch).seals.clone();
        if seals.is_empty() {
            return Ok(None);
        }
        let slot = Arc::clone(self.views.lock().get_or_insert_ref(session.id(), Arc::default));
        let load = |sources: Sources| {
            let journals = journals(&sources).map(stamp).collect();
            Kept { view: Arc::new(View::load(session.id(), &sources)), sources, epoch, journals }
        };
        if let Some(mut kept) =
            slot.try_lock().filter(|kept| kept.is_none() && session.log.header.forked_from().is_none())
        {
            // The log can only add blind spots, and seldom does, so the Run is loaded while it is read.
            block_in_place(|| {
                thread::scope(|scope| {
                    scope.spawn(|| self.home.sessions.summary(&session.log));
                    *kept = Some(load(Sources { seals: seals.clone(), ..Sources::default() }));
                });
            });
        }
        let sources = self.sources(session, seals, policy, epoch)?;
        if let Some(view) = slot.try_lock().and_then(|mut kept| kept.as_mut()?.if_current(&sources, epoch)) {
            return Ok(Some(view));
        }
        Ok(Some(block_in_place(|| {
            let mut kept = slot.lock();
            kept.as_mut()
                .and_then(|kept| kept.if_current(&sources, epoch))
                .unwrap_or_else(|| Arc::clone(&kept.insert(load(sources)).view))
        })))
    }

    /// For the agent itself: all that was captured of it, shared yet or not.
    pub fn own_view(&self, id: &SessionId) -> Result<View> {
        let (policy, seals) = (self.home.sharing.policy()?, self.home.runs.seals(id));
        let sources = match self.home.sessions.find(id)? {
            Some(session) => self.sources(&session, seals, &policy, self.home.pulse.epoch())?,
            None => Sources { seals, ..Sources::default() },
        };
        Ok(View::load(id, &sources))
    }

    fn sources(&self, session: &Session, seals: Vec<Seal>, policy: &Policy, epoch: Epoch) -> Result<Sources> {
        let summary = self.home.sessions.summary(&session.log);
        let mut sources = Sources { seals, inherited: Vec::new(), working_turns: summary.working_turns.clone() };
        let (mut log, mut through) = (Arc::clone(&session.log), summary.inherited_turns);
        for _ in 0..LONGEST_LINE_OF_FORKS {
            let Some(parent) = log.header.forked_from() else { break };
            let Some(parent) = self.home.sessions.session(parent)?.and_then(|it| policy.admit(&it)) else { break };
            sources
                .inherited
                .extend(self.label(&parent, policy, epoch).seals.iter().map(|seal| (seal.clone(), through)));
            through = through.min(self.home.sessions.summary(&parent.log).inherited_turns);
            log = Arc::clone(&parent.log);
        }
        Ok(sources)
    }
}

impl Kept {
    fn if_current(&mut self, sources: &Sources, epoch: Epoch) -> Option<Arc<View>> {
        let may_have_changed = |(seal, _): &(&Seal, _)| seal.state == State::Open || epoch != self.epoch;
        let (run, known) = (&self.view.run, &self.sources);
        let misses_the_same = || run.missed_among(&known.working_turns) == run.missed_among(&sources.working_turns);
        let current = (&known.seals, &known.inherited) == (&sources.seals, &sources.inherited)
            && (known.working_turns == sources.working_turns || misses_the_same())
            && journals(sources).zip(&self.journals).filter(may_have_changed).all(|(seal, then)| stamp(seal) == *then);
        current.then(|| {
            self.epoch = epoch;
            self.sources.working_turns.clone_from(&sources.working_turns);
            Arc::clone(&self.view)
        })
    }
}

pub fn comparable(folder: &str) -> String {
    format!("{}/", folder.replace('\\', "/").trim_end_matches('/').to_lowercase())
}

fn journals(sources: &Sources) -> impl Iterator<Item = &Seal> {
    sources.seals.iter().chain(sources.inherited.iter().map(|(seal, _)| seal))
}

fn stamp(seal: &Seal) -> Option<Stamp> {
    seal.journal().symlink_metadata().ok().map(|metadata| Stamp::of(&metadata))
}

impl Label {
    pub fn has_unsealed_work(&self, view: &View, summary: &Summary) -> bool {
        self.has_unshared_seals
            || self.seals.iter().any(|seal| seal.state == State::Open)
            || summary.working_turns.last().is_some_and(|&(turn, _)| turn > view.run.last_turn())
    }
}
