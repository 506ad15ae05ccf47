//! The `submit_report` tool's arguments, and files that the agent presents.

use std::path::Path;

use dsh_kit::redact::Clean;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Journal, Workspace, attach};
use crate::{
    error::{Error, Result},
    run::record::{Fact, Record, Report, Status},
};

const MOST_ITEMS: usize = 200;
const LONGEST_SUMMARY: usize = 200_000;
const LONGEST_FACT: usize = 20_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Submission {
    summary: String,
    facts: Option<Vec<Claim>>,
    artifacts: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claim {
    #[serde(rename = "claim")]
    text: String,
    status: String,
    command: Option<String>,
    exit_code: Option<i64>,
}

/// A file that the agent named, and why it is not attached.
#[derive(Serialize, JsonSchema)]
pub struct Refusal {
    #[schemars(with = "String")]
    pub path: Clean,
    pub cause: String,
}

/// `folder` is the agent's current one.
pub fn submit(
    arguments: Value,
    subagent: Option<Clean>,
    folder: &Path,
    journal: &mut Journal,
    workspace: &mut Workspace,
) -> Result<Vec<Refusal>> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::BadRequest(format!("The report was not recorded: {cause}. Mend it and call again."))
    };
    let submission: Submission = serde_json::from_value(arguments).map_err(|cause| invalid(&cause))?;
    let (claims, named) = (submission.facts.unwrap_or_default(), submission.artifacts.unwrap_or_default());
    if submission.summary.trim().is_empty() || submission.summary.len() > LONGEST_SUMMARY {
        return Err(invalid(&"summary must have from 1 to 200,000 bytes"));
    }
    if claims.len().max(named.len()) > MOST_ITEMS {
        return Err(invalid(&"facts and artifacts can have 200 entries each"));
    }
    let facts = (1..)
        .zip(claims)
        .map(|(number, claim)| claim.into_fact(workspace).map_err(|it| invalid(&format!("fact {number} {it}"))));
    let facts = facts.collect::<Result<_>>()?;
    let (files, refusals) = attach_all(&named, folder, journal, workspace)?;
    let summary = workspace.clean(&submission.summary);
    journal.write(Record::Report(Report { turn: journal.turn, summary, facts, files, folder: None, subagent }))?;
    Ok(refusals)
}

impl Claim {
    fn into_fact(self, workspace: &mut Workspace) -> Result<Fact, &'static str> {
        let status: Status = serde_json::from_value(self.status.trim().to_uppercase().into())
            .map_err(|_| "needs the status CONFIRMED, PARTIAL or UNVERIFIED")?;
        let command = self.command.filter(|command| !command.trim().is_empty());
        if self.text.trim().is_empty() || self.text.len() + command.as_ref().map_or(0, String::len) > LONGEST_FACT {
            return Err("needs a claim, of at most 20,000 bytes with its command");
        }
        let (claim, command) = (workspace.clean(&self.text), command.map(|command| workspace.clean(&command)));
        Ok(Fact { claim, status, command, exit_code: self.exit_code.unwrap_or(0) })
    }
}

pub fn attach_all(
    named: &[String],
    folder: &Path,
    journal: &mut Journal,
    workspace: &mut Workspace,
) -> std::io::Result<(Vec<Clean>, Vec<Refusal>)> {
    let (mut files, mut refusals) = (Vec::new(), Vec::new());
    for typed in named.iter().take(MOST_ITEMS) {
        let from_folder = (folder != workspace.root).then(|| folder.join(typed).to_string_lossy().into_owned());
        match attach(from_folder.as_ref().unwrap_or(typed), journal, workspace)? {
            Ok(attached) => files.push(attached.path),
            Err(cause) => {
                let path = workspace.clean(&typed[..typed.floor_char_boundary(4096)]);
                journal.withheld(
                    format!("The agent named this file, but it is not attached: {cause}."),
                    Some(path.clone()),
                    None,
                )?;
                refusals.push(Refusal { path, cause: cause.to_string() });
            }
        }
    }
    Ok((files, refusals))
}
