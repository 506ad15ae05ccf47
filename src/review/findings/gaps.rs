//! Findings about what a Run lacks: turns cut short, blind spots, and the sealer's notes.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, FindingKind, count, listed};
use crate::{
    review::{checks::Analysis, quote},
    run::{
        history::History,
        record::{Blindness, Note, NoteKind},
    },
};

/// Of each kind. Further notes share one finding.
const NOTES_SHOWN: usize = 10;

pub fn observe(history: &History, analysis: &Analysis) -> Vec<Finding> {
    let mut findings = unfinished_turns(history);
    findings.extend(blind_spots(history));
    findings.extend(notes(history, analysis, NoteKind::Integrity, FindingKind::Integrity));
    findings.extend(notes(history, analysis, NoteKind::Withheld, FindingKind::Withheld));
    findings
}

fn unfinished_turns(history: &History) -> Vec<Finding> {
    let mut by_cause: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
    let latest = history.turns.keys().next_back();
    for (number, turn) in &history.turns {
        let cause = match turn.end.as_ref().map(|end| &*end.reason) {
            Some("completed") => continue,
            None if Some(number) == latest => continue,
            Some("aborted") => "was cancelled",
            Some("error") => "was stopped by an error",
            Some("max-tokens") => "ran into the model's output limit",
            Some("interrupted") | None => "was interrupted",
            Some(_) => "was stopped",
        };
        by_cause.entry(cause).or_default().push(*number);
    }
    let finding = |(cause, turns): (&str, Vec<u32>)| {
        let message = format!("The agent {cause} before it finished {}.", listed("turn", &turns));
        Some(Finding::new(FindingKind::TurnNotCompleted, message).in_turn(*turns.last()?))
    };
    by_cause.into_iter().filter_map(finding).collect()
}

fn blind_spots(history: &History) -> impl Iterator<Item = Finding> {
    let mut by_reason: BTreeMap<Blindness, BTreeSet<u32>> = BTreeMap::new();
    for spot in &history.blind_spots {
        by_reason.entry(spot.reason).or_default().insert(spot.turn);
    }
    by_reason.into_iter().filter_map(|(reason, numbers)| {
        let turns = listed("turn", &numbers);
        let message = match reason {
            // The sealer's own note says what a log can't show.
            Blindness::LogOnly => return None,
            Blindness::NoSnapshot => {
                format!("The workspace could not be snapshotted in {turns}, so changes to files may be missing.")
            }
            Blindness::BetweenTurns => format!("What changed in the workspace before {turns} began is not known."),
            Blindness::Interrupted => {
                format!("Capture did not cover all of {turns}, so commands and changes to files may be missing.")
            }
            Blindness::TurnNotSealed => {
                format!("The Run leaves out {turns}, with whatever commands and changes were made there.")
            }
        };
        let kind = if reason == Blindness::Interrupted { FindingKind::TurnNotCompleted } else { FindingKind::Withheld };
        Some(Finding::new(kind, message).in_turn(*numbers.last()?))
    })
}

/// Notes that say the same share a finding, unless they point at a line.
fn notes(history: &History, analysis: &Analysis, of_kind: NoteKind, kind: FindingKind) -> Vec<Finding> {
    let mut groups: BTreeMap<_, Vec<&Note>> = BTreeMap::new();
    for note in history.notes.iter().filter(|note| note.kind == of_kind) {
        groups.entry((&note.message, note.line.map(|line| (&note.path, line)))).or_default().push(note);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.last().map(|note| note.turn)));
    let others = groups.split_off(groups.len().min(NOTES_SHOWN));

    let describe = |group: &Vec<&Note>| {
        let latest = group.last()?;
        let commands: BTreeSet<_> = group.iter().filter_map(|note| note.command).collect();
        let also = if commands.len() > 1 {
            format!(" This holds for {}.", listed("command", &commands))
        } else {
            String::new()
        };
        let mut finding = Finding::new(kind, quote::clip(&latest.message, 600) + &also);
        if let Some(line) = latest.command.and_then(|id| analysis.line(id)) {
            finding = finding.about(line);
        }
        Some(Finding { line: latest.line, ..finding.in_turn(latest.turn).with_paths(paths_of(group.iter().copied())) })
    };
    let mut findings: Vec<_> = groups.iter().filter_map(describe).collect();
    if !others.is_empty() {
        let message = format!("The sealer made {} of this kind besides.", count(others.len(), "note"));
        findings.push(Finding::new(kind, message).with_paths(paths_of(others.iter().flatten().copied())));
    }
    findings
}

fn paths_of<'a>(notes: impl Iterator<Item = &'a Note>) -> BTreeSet<&'a str> {
    notes.filter_map(|note| note.path.as_deref()).collect()
}
