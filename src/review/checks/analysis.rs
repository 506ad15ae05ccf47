//! Every command of a history, traced once.

use std::collections::HashMap;

use super::staleness::FileHistory;
use crate::{
    run::{
        history::{Command, History, Moment},
        record::{CommandId, Dialect, Outcome},
    },
    shell::{Call, Fate, Proof, Setting, Shell, Trace, Writes, folder},
};

pub struct Analysis<'a> {
    pub(super) history: &'a History,
    pub(super) workspace: String,
    /// One for each of the history's commands.
    pub(in crate::review) lines: Vec<Line<'a>>,
    pub(in crate::review) files: FileHistory<'a>,
    by_id: HashMap<CommandId, usize>,
    /// The lines that may have run these words, earliest first.
    by_words: HashMap<Vec<String>, Vec<usize>>,
    /// The latest line with this text that ran.
    pub(super) by_text: HashMap<&'a str, usize>,
    pub(super) unreadable: Vec<usize>,
    pub(super) dialects: Vec<Dialect>,
}

pub struct Line<'a> {
    pub command: &'a Command,
    pub folder: String,
    /// None if it can't be read.
    pub trace: Option<Trace>,
    /// None without an exit code, or with one that the line should not be able to return.
    pub proof: Option<Proof>,
}

impl<'a> Analysis<'a> {
    pub fn of(history: &'a History) -> Self {
        let workspace = folder::join(&history.workspace, ".");
        let mut shells = HashMap::new();
        let trace = |command| Line::of(command, &workspace, &mut shells);
        let lines: Vec<_> = Trace::with_room(|| history.commands.iter().map(trace).collect());
        let (mut by_words, mut unreadable) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let (mut by_text, mut dialects) = (HashMap::new(), Vec::new());
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.ran()) {
            let start = &line.command.start;
            by_text.insert(start.line.trim(), index);
            if !dialects.contains(&start.dialect) {
                dialects.push(start.dialect);
            }
            if line.trace.is_none() {
                unreadable.push(index);
            }
            for (call, _) in line.calls() {
                let indexes = by_words.entry(call.words.clone()).or_default();
                if indexes.last() != Some(&index) {
                    indexes.push(index);
                }
            }
        }
        let by_id = history.commands.iter().enumerate().map(|(index, command)| (command.start.id, index)).collect();
        Self {
            history,
            workspace,
            lines,
            files: FileHistory::of(history),
            by_id,
            by_words,
            by_text,
            unreadable,
            dialects,
        }
    }

    /// The folder in which the history's command with this index started.
    pub fn folder(&self, index: usize) -> &str {
        &self.lines[index].folder
    }

    pub(super) fn lines_with(&self, words: &[String]) -> impl DoubleEndedIterator<Item = &Line<'a>> + use<'_, 'a> {
        self.by_words.get(words).into_iter().flatten().map(|index| &self.lines[*index])
    }

    pub(in crate::review) fn line(&self, id: CommandId) -> Option<&Line<'a>> {
        self.by_id.get(&id).map(|index| &self.lines[*index])
    }

    pub(super) fn ended_after(&self, id: CommandId, moment: Moment) -> bool {
        self.line(id).and_then(|line| line.command.end.as_ref()).is_none_or(|end| end.moment > moment)
    }

    /// Whether the command with this id may have changed what a file holds.
    pub(super) fn may_write(&self, id: CommandId) -> bool {
        let trace = self.line(id).and_then(|line| line.trace.as_ref());
        trace.is_none_or(|trace| trace.writes.iter().any(|(_, writes)| *writes != Writes::NoContent))
    }
}

impl<'a> Line<'a> {
    fn of(command: &'a Command, workspace: &str, shells: &mut HashMap<(Option<&'a str>, u32), Shell>) -> Self {
        let (start, end) = (&command.start, command.end.as_deref());
        let persistent = end.and_then(|end| end.shell);
        let key = persistent.map(|shell| (start.subagent.as_deref(), shell.process));
        let told = end.and_then(|end| end.folder.as_deref());
        let fresh = Shell::at(told.unwrap_or(&start.folder));
        let mut shell = key.and_then(|key| shells.remove(&key)).unwrap_or_else(|| fresh.clone());
        if told.is_some() {
            shell.folder.clone_from(&fresh.folder);
        }
        // The host's own spelling, unless an earlier command moved the shell.
        let folder =
            if shell.folder == fresh.folder { told.unwrap_or(&start.folder) } else { &shell.folder }.to_owned();

        let output = command.tail.as_deref().unwrap_or_default();
        let setting = Setting { dialect: start.dialect, persistent: key.is_some(), workspace, output };
        let trace = Trace::of(&start.line, shell.clone(), setting).ok();
        let mut line = Self { command, folder, trace, proof: None };
        line.proof = line.trace.as_ref().zip(line.exit_code()).and_then(|(trace, code)| trace.proof(code));

        if let Some(key) = key.filter(|_| persistent.is_some_and(|shell| !shell.reset)) {
            if line.ran() {
                match line.trace.as_ref().and_then(|trace| trace.shell_after(line.exit_code())) {
                    Some(after) => shell = after,
                    None => shell.doubt(&start.line),
                }
            }
            shells.insert(key, shell);
        }
        line
    }

    /// None while it runs.
    pub fn outcome(&self) -> Option<&'a Outcome> {
        self.command.end.as_ref().map(|end| &end.outcome)
    }

    pub fn ran(&self) -> bool {
        self.outcome() != Some(&Outcome::NeverRan)
    }

    pub fn exit_code(&self) -> Option<i64> {
        self.command.exit_code()
    }

    pub fn was_stopped(&self) -> bool {
        matches!(self.outcome(), Some(Outcome::Killed { .. } | Outcome::TimedOut | Outcome::Cancelled))
    }

    pub fn artifact(&self) -> Option<String> {
        self.command.tail.as_ref().map(|_| self.command.start.id.log_path())
    }

    /// The calls that may have run, with what may have become of each.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = (&Call, Fate)> {
        let anything = Fate::SKIPPED | Fate::PASSED | Fate::FAILED;
        let fate = move |index| self.proof.as_ref().map_or(anything, |proof: &Proof| proof.fates[index]);
        let calls = self.trace.as_ref().map_or(&[][..], |trace| &trace.calls);
        calls
            .iter()
            .enumerate()
            .map(move |(index, call)| (call, fate(index)))
            .filter(|(_, fate)| *fate != Fate::SKIPPED)
    }
}
