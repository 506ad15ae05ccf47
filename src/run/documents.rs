//! The documents of a Run, written from its history.

use std::fmt::Write;

use dsh_kit::redact::Clean;
use serde_json::{Value, json};

use super::{
    history::{Command, History, Turn},
    manifest::Manifest,
    record::{Cause, Change, FORMAT, Report, show_time},
};
use crate::session::SessionId;

impl History {
    /// The agent's last closing message, with its turn.
    pub fn final_answer(&self) -> Option<(u32, &Clean)> {
        self.turns.iter().rev().find_map(|(&number, turn)| Some((number, turn.answer.as_ref()?)))
    }
}

pub fn run_json(session: &SessionId, history: &History) -> String {
    let git = history.turns.values().rev().find_map(|turn| turn.end.as_ref()?.git.as_ref());
    pretty(&json!({
        "format": FORMAT,
        "session_id": session,
        "workspace": history.workspace,
        "model": history.model,
        "git": git,
        "sandbox_mode": history.sandbox_modes.last().map(|(_, mode)| mode),
        "turns": history.turns.iter().map(|(&number, turn)| turn_json(history, number, turn)).collect::<Value>(),
        "approvals": history.approvals,
        "commands": history.commands.iter().map(command_json).collect::<Value>(),
        "changes": history.changes.iter().map(|change| {
            let ended = history.commands.iter().filter(|command| command.end.as_ref().is_some_and(|end| end.moment < change.moment));
            change_json(change, ended.max_by_key(|command| command.end.as_ref().map(|end| end.moment)))
        }).collect::<Value>(),
    }))
}

fn turn_json(history: &History, number: u32, turn: &Turn) -> Value {
    json!({
        "turn": number,
        "source": turn.source,
        "inherited": history.inherited_turns.contains(&number),
        "started_at": show_time(turn.started_at),
        "ended_at": turn.end.as_ref().map(|end| show_time(end.at)),
        "end_reason": turn.end.as_ref().map(|end| &end.reason),
        "git_at_start": turn.git_at_start,
        "git_at_end": turn.end.as_ref().and_then(|end| end.git.as_ref()),
    })
}

fn command_json(command: &Command) -> Value {
    let end = command.end.as_ref();
    json!({
        "id": command.start.id.to_string(),
        "command": command.start.line,
        "subagent": command.start.subagent,
        "started_at": show_time(command.start.at),
        "ended_at": end.map(|end| show_time(end.at)),
        "status": command.status(),
        "exit_code": command.exit_code(),
        "exit_code_inferred": end.is_some_and(|end| end.inferred),
    })
}

fn change_json(change: &Change, last_ended: Option<&Command>) -> Value {
    let during = if let Cause::Commands(ids) = &change.cause { ids.as_slice() } else { &[] };
    json!({
        "turn": change.turn,
        "by": match change.cause {
            Cause::Outside => "someone_else",
            _ if change.contested => "agent_or_another_session",
            _ => "agent",
        },
        "after_command": last_ended.map(|command| command.start.id.to_string()),
        "during_commands": during.iter().map(ToString::to_string).collect::<Value>(),
        "paths": change.files.iter().map(|file| &*file.path).collect::<Value>(),
    })
}

pub fn manifest_json(manifest: &Manifest) -> String {
    pretty(&json!({ "format": FORMAT, "artifacts": manifest.0.values().collect::<Vec<_>>() }))
}

pub fn task(history: &History) -> String {
    let mut page = "# Task\n\nQuoted lines are the human's or the agent's own words.\n".to_owned();
    for (number, turn) in &history.turns {
        let _ = write!(page, "\n## Turn {number}\n");
        if turn.prompts.is_empty() {
            page.push_str("\nNo prompt from the human was recorded.\n");
        }
        for prompt in &turn.prompts {
            let _ = write!(page, "\nThe human:\n\n{}", quote(prompt));
        }
        if let Some(answer) = &turn.answer {
            let _ = write!(page, "\nThe agent:\n\n{}", quote(answer));
        }
    }
    page
}

/// Newest first.
pub fn report(history: &History) -> Option<String> {
    if history.reports.is_empty() {
        return history.final_answer().map(|(_, answer)| format!("{}\n", answer.trim_end()));
    }
    let section = |report: &Report| format!("## {}\n\n{}", heading(report), quote(&report.summary));
    let sections: Vec<_> = history.reports.iter().rev().map(|report| section(report)).collect();
    Some(format!("# Reports by the agent\n\n{}", sections.join("\n")))
}

pub fn facts(history: &History) -> Option<String> {
    let mut page = String::new();
    for report in history.reports.iter().rev().filter(|report| !report.facts.is_empty()) {
        let _ = write!(page, "\n## {}\n", heading(report));
        for fact in &report.facts {
            let status = json!(fact.status);
            let _ = writeln!(page, "\n- {}\n  STATUS_BY_AUTHOR: {}", one_line(&fact.claim), status.as_str()?);
            if let Some(command) = &fact.command {
                let _ = writeln!(page, "  COMMAND: {}\n  EXIT_CODE: {}", one_line(command), fact.exit_code);
            }
        }
    }
    (!page.is_empty()).then(|| format!("# Facts claimed by the agent\n{page}"))
}

fn heading(report: &Report) -> String {
    let from = match (&report.folder, &report.subagent) {
        (Some(_), _) => ", from files in the workspace",
        (None, Some(_)) => ", from a subagent",
        (None, None) => "",
    };
    format!("Turn {}{from}", report.turn)
}

/// No line of it can pass for a heading of ours.
pub fn quote(text: &str) -> String {
    text.lines().flat_map(|line| line.split('\r')).flat_map(|line| ["> ", line, "\n"]).collect()
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}
