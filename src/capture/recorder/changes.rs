//! What the session has under way, and the record of what changed meanwhile.

use std::io;

use super::{Call, Recorder};
use crate::{
    capture::{Activity, Focus, Workspace, snapshot::Difference},
    run::record::{Cause, Change, FileChange, FileKind, Origin, Record, Version},
};

impl Recorder {
    pub fn activity(&self) -> Activity {
        let writing = || self.commands.running.iter().filter(|(_, it)| !it.is_read_only && it.origin == Origin::Host);
        let mut commands: Vec<_> = writing().map(|(_, command)| command.id).collect();
        commands.sort_unstable();
        let file = |call: &Call| if let Call::Edit { relative, .. } = call { relative.clone() } else { None };
        let is_writer = |call: &Call| {
            matches!(call, Call::Writer) || matches!(call, Call::Delegate) && self.busy_subagents.is_empty()
        };
        let is_hands_on = !self.engines.is_empty()
            || self.calls.values().any(is_writer)
            || writing().any(|(_, command)| !command.is_job);
        let under_way = self.calls.keys().chain(writing().map(|(key, _)| key));
        let waited_until = under_way.map(|key| self.waits.get(key).copied()).min().flatten();
        Activity {
            commands,
            files: self.calls.values().filter_map(file).collect(),
            focus: if is_hands_on {
                Focus::HandsOn
            } else if self.is_awake() {
                Focus::Near
            } else {
                Focus::Away
            },
            has_detached: self.commands.has_detached,
            // An engine's other calls go on while one waits.
            waited_until: waited_until.filter(|_| self.engines.is_empty()),
        }
    }

    pub fn changed(
        &mut self,
        differences: &[Difference],
        causes: Vec<(Cause, bool)>,
        workspace: &mut Workspace,
    ) -> io::Result<()> {
        let (redactor, mut changes) = (workspace.redactor(), Vec::<Change>::new());
        let is_off_limits = workspace.off_limits();
        for (difference, (cause, contested)) in differences.iter().zip(causes) {
            let Difference { path, before, after, .. } = difference;
            let file = if is_off_limits(&workspace.root.join(path)) {
                // It still makes an earlier result stale.
                let unread = |version: &Option<Version>| version.map(|it| Version { kind: FileKind::Unread, ..it });
                FileChange {
                    path: "(in a folder that is not shared)".into(),
                    before: unread(before),
                    after: unread(after),
                }
            } else {
                FileChange { path: redactor.clean(path), before: *before, after: *after }
            };
            match changes.iter_mut().find(|change| change.cause == cause && change.contested == contested) {
                Some(change) => change.files.push(file),
                None => changes.push(Change { turn: self.journal.turn, cause, contested, files: vec![file] }),
            }
        }
        let looked = workspace.bookmark().map(Record::Looked);
        self.journal.write_together(changes.into_iter().map(Record::Changed).chain(looked).collect())
    }
}
