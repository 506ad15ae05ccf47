//! Seals the drafts that a killed process, or a failed write, left behind.

use std::{io, sync::Arc};

use super::{automatic_state, open_workspace, seal};
use crate::{
    capture::{Recorder, snapshot::Occasion},
    home::Home,
    run::{
        Draft, Run, Sources, State,
        record::{self, Blindness, Cause, CommandEnd, Outcome, Record, Source},
    },
    session::Header,
};

/// Goes on past a session that fails, and returns the first failure.
pub fn recover(home: &Arc<Home>) -> io::Result<()> {
    let has_a_draft = |id: &_| home.runs.seals(id).iter().any(|seal| seal.state == State::Open);
    let sessions =
        home.runs.sessions().into_iter().filter(has_a_draft).filter_map(|id| home.sessions.find(&id).ok()?);
    let outcomes: Vec<_> = sessions.map(|found| session(home, &found.log.header)).collect();
    outcomes.into_iter().collect()
}

pub fn session(home: &Arc<Home>, header: &Header) -> io::Result<()> {
    for abandoned in home.runs.seals(&header.id).iter().filter(|seal| seal.state == State::Open) {
        if let Some(draft) = Draft::adopt(&home.runs, abandoned, automatic_state(home))? {
            finish(home, header, draft)?;
        }
    }
    Ok(())
}

fn finish(home: &Arc<Home>, header: &Header, draft: Draft) -> io::Result<()> {
    let is_shared = home.sharing.policy().is_ok_and(|policy| policy.allows(header));
    let is_live = matches!(draft.records().first(), Some(Record::Opened(opening)) if opening.source == Source::Live);
    let mut workspace =
        open_workspace(home, header.cwd.as_deref(), if is_shared && is_live { Source::Live } else { Source::Log });
    let mut recorder = Recorder::new(header, &mut workspace);
    recorder.journal.resume(draft);
    let (turn, at) = (recorder.journal.turn, record::now());
    let history = Run::load(&header.id, &Sources { seals: home.runs.seals(&header.id), ..Sources::default() }).history;
    let is_cut_short = history.turns.get(&turn).is_some_and(|turn| turn.end.is_none());
    let ids = || history.commands.iter().map(|command| (command.start.id, command.end.is_none()));
    let unfinished: Vec<_> = ids().filter_map(|(id, is_running)| is_running.then_some(id)).collect();
    recorder.commands.count = ids().filter(|(id, _)| id.turn == turn).map(|(id, _)| id.number).max().unwrap_or(0);

    // Anyone may have changed files since, so a change is at most possibly the agent's.
    workspace.look(Occasion::TurnEnd);
    let looked = |record: &Record| if let Record::Looked(bookmark) = record { Some(bookmark.clone()) } else { None };
    let bookmark = recorder.journal.records().iter().rev().find_map(looked);
    let differences = bookmark.and_then(|bookmark| workspace.since(&bookmark));
    if differences.is_none() && !is_cut_short {
        recorder.journal.blind_spot(Blindness::NoSnapshot, None)?;
    }
    let differences = differences.unwrap_or_default();
    let cause = match (unfinished.is_empty(), is_cut_short) {
        (false, _) => (Cause::Commands(unfinished.clone()), true),
        (true, true) => (Cause::Tool, true),
        (true, false) => (Cause::Outside, false),
    };
    recorder.changed(&differences, vec![cause; differences.len()], &mut workspace)?;
    for id in unfinished {
        let end = CommandEnd {
            id,
            at,
            outcome: Outcome::Unknown,
            inferred: false,
            folder: None,
            unsandboxed: false,
            shell: None,
        };
        recorder.journal.write(Record::CommandEnded(end))?;
    }
    if is_cut_short {
        recorder.journal.blind_spot(Blindness::Interrupted, None)?;
        recorder.journal.write(Record::TurnEnded { turn, at, reason: "interrupted".into(), git: None })?;
    }
    seal(&mut recorder, &mut workspace, automatic_state(home))
}
