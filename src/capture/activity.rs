//! Who made a change, judged by what was running while it happened.

use super::snapshot::Difference;
use crate::run::record::{Cause, CommandId};

/// What a session had under way between two looks at the workspace.
#[derive(Debug, Default, Clone)]
pub struct Activity {
    /// Commands that can write, jobs included.
    pub commands: Vec<CommandId>,
    /// The files that its file tools are writing.
    pub files: Vec<String>,
    /// A tool that may write anything, or a process that a command left behind.
    pub has_other_writer: bool,
    /// It is waiting for something that may write anything, as opposed to having left a job running.
    pub is_hands_on: bool,
}

impl Activity {
    /// The cause of each difference for this session, and whether it is contested. `others` are in the same folder.
    pub fn explain(&self, differences: &[Difference], others: &Self) -> Vec<(Cause, bool)> {
        // A file tool's path can differ from the one on disk, by case or through a link.
        let is_unaccounted = self.files.iter().any(|file| differences.iter().all(|it| it.path != *file));
        let explain = |difference: &Difference| {
            if self.files.contains(&difference.path) {
                (Cause::Tool, false)
            } else if others.files.contains(&difference.path) {
                (Cause::Outside, false)
            } else if !self.commands.is_empty() {
                (Cause::Commands(self.commands.clone()), others.is_hands_on)
            } else if self.has_other_writer
                || is_unaccounted && self.files.iter().any(|file| same_name(file, &difference.path))
            {
                (Cause::Tool, others.is_hands_on)
            } else {
                (Cause::Outside, false)
            }
        };
        differences.iter().map(explain).collect()
    }
}

fn same_name(one: &str, other: &str) -> bool {
    let name = |path: &str| path.rsplit('/').next().map(str::to_lowercase);
    name(one) == name(other)
}
