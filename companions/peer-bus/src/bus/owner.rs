//! What only a person can do: `/bus` and the Settings page. No tool leads here.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    path::PathBuf,
    time::Duration,
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Bus, directory::RECENT, receipt::Fate};
use crate::{
    config::Rule,
    ledger::Entry,
    letter::{Kind, Letter},
    refusal::{Refusal, Result},
    session::{Session, pick},
};

const SHOWN_TRAFFIC: usize = 50;
const SHOWN_SENDERS: usize = 50;

const HELP: &str = "\
/bus id                this session's id
/bus list              who may message this session
/bus allow <session>   let that session message this one
/bus revoke <session>  take that back
A session is named by its id, the start of its id, or its title.";

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    problems: Vec<String>,
    grants: Vec<GrantRow>,
    rules: Vec<RuleRow>,
    traffic: Vec<Traffic>,
    /// Of the sessions named above.
    titles: BTreeMap<String, String>,
    /// How many other DSH processes there are, if `crossProcess` is on.
    peers: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct GrantRow {
    from: String,
    to: String,
    at: u64,
    /// A rule permits it too, so revoking alone would not stop it.
    ruled: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum RuleRow {
    Ids { from: String, to: String },
    Workspace { cwd: Option<PathBuf>, subagents: bool },
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Traffic {
    at: u64,
    from: String,
    to: String,
    kind: TrafficKind,
    preview: String,
    fate: Fate,
    /// The code, if it was never delivered.
    refused: Option<&'static str>,
    reason: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TrafficKind {
    Message,
    Question,
    Answer,
    Notice,
}

impl From<&Entry> for Traffic {
    fn from(entry: &Entry) -> Self {
        let Letter { from, to, kind, sent_at, .. } = &entry.letter;
        let kind = match kind {
            Kind::Message { .. } => TrafficKind::Message,
            Kind::Question => TrafficKind::Question,
            Kind::Answer { failed: false, .. } => TrafficKind::Answer,
            Kind::Answer { failed: true, .. } => TrafficKind::Notice,
        };
        let (fate, reason) = (entry.progress.stage.into(), entry.progress.reason.clone());
        Self {
            at: *sent_at,
            from: from.clone(),
            to: to.clone(),
            kind,
            preview: entry.preview(),
            fate,
            refused: None,
            reason,
        }
    }
}

impl Bus {
    pub async fn command(&self, session: &Session, line: &str) -> Result<String> {
        let (verb, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
        let name = rest.trim();
        let name =
            name.strip_prefix(['"', '“', '<']).and_then(|name| name.strip_suffix(['"', '”', '>'])).unwrap_or(name);
        match (verb.to_lowercase().as_str(), name) {
            ("" | "help", _) => Ok(HELP.to_owned()),
            ("id", "") => Ok(session.id.clone()),
            ("list", "") => self.list_senders(session).await,
            ("allow", name) if !name.is_empty() => self.allow(name, session).await,
            ("revoke", name) if !name.is_empty() => self.revoke_named(name, session).await,
            _ => Err(Refusal::InvalidArgument(format!("Use one of:\n{HELP}"))),
        }
    }

    async fn allow(&self, name: &str, to: &Session) -> Result<String> {
        let id = self.resolve(name).await?;
        if id == to.id {
            return Err(Refusal::SelfSend);
        }
        let from = self.host.describe(&id).await?;
        let state = if self.grants.add(&id, &to.id)? { "may now" } else { "could already" };
        let caution =
            if to.access > from.access { " This session has wider permissions, which it can now draw on." } else { "" };
        Ok(format!("{} {state} message this session.{caution}", label(&from)))
    }

    async fn revoke_named(&self, name: &str, to: &Session) -> Result<String> {
        // A grant outlives a deleted session, and must still be found.
        let granted = self.granted_to(to)?;
        let id = match pick(granted.iter(), name) {
            Ok(session) if session.id == name => name.to_owned(),
            by_prefix => self
                .resolve(name)
                .await
                .or_else(|unknown| by_prefix.map(|session| session.id.clone()).or(Err(unknown)))?,
        };
        let had = self.revoke(&id, &to.id)?;
        let from = self.host.describe(&id).await.unwrap_or(Session { id, ..Session::default() });
        let outcome = match (had, self.policy()?.check_rules(&from, to).is_ok()) {
            (true, false) => "may no longer message this session.",
            (true, true) => "has lost its grant, but a rule in the config still permits it.",
            (false, true) => "had no grant; a rule in the config permits it.",
            (false, false) => "had no grant.",
        };
        Ok(format!("{} {outcome}", label(&from)))
    }

    pub fn revoke(&self, from: &str, to: &str) -> Result<bool> {
        self.grants.remove(from, to)
    }

    fn granted_to(&self, to: &Session) -> Result<Vec<Session>> {
        let granted = self.grants.read()?;
        let grants = granted.grants.iter().filter(|grant| grant.to == to.id);
        Ok(grants.map(|grant| Session { id: grant.from.clone(), ..Session::default() }).collect())
    }

    async fn list_senders(&self, to: &Session) -> Result<String> {
        let directory = self.directory(Duration::ZERO).await?;
        let mut gone = self.granted_to(to)?;
        gone.retain(|granted| directory.iter().all(|session| session.id != granted.id));
        let policy = self.policy()?;
        let (mut lines, mut ruled) = (Vec::new(), Vec::new());
        for from in directory.iter().chain(&gone).filter(|from| from.id != to.id) {
            match (policy.grants(from, to), policy.check_rules(from, to).is_ok()) {
                (true, true) => lines.push(format!("{}: both", label(from))),
                (true, false) => lines.push(format!("{}: runtime", label(from))),
                (false, true) if !from.archived => ruled.push(format!("{}: config", label(from))),
                (false, _) => {}
            }
        }
        let more = ruled.len().saturating_sub(SHOWN_SENDERS);
        lines.extend(
            ruled.into_iter().take(SHOWN_SENDERS).chain((more > 0).then(|| format!("and {more} more: config"))),
        );
        if lines.is_empty() {
            return Ok("No session may message this one. Permit one with /bus allow <session>.".to_owned());
        }
        Ok(format!("May message this session:\n{}", lines.join("\n")))
    }

    pub(super) fn note_refused(&self, letter: &Letter, refusal: &Refusal) {
        // A cancelled send may still arrive.
        if *refusal == Refusal::Aborted {
            return;
        }
        let traffic = Traffic::from(&Entry::new(letter.clone()));
        let mut refused = self.refused.lock();
        refused.push_front(Traffic { fate: Fate::Unknown, refused: Some(refusal.code()), ..traffic });
        refused.truncate(SHOWN_TRAFFIC);
    }

    pub async fn overview(&self) -> Result<Overview> {
        let directory = self.directory(RECENT).await?;
        let find = |id: &str| directory.iter().find(|session| session.id == id);
        let mut problems: Vec<_> =
            self.peers.get().and_then(|joined| joined.as_ref().err()).map(Refusal::to_string).into_iter().collect();
        let granted = self.grants.read().inspect_err(|problem| problems.push(problem.to_string())).unwrap_or_default();
        let policy = self.policy().ok();
        let grants: Vec<_> = (granted.grants.iter().rev())
            .map(|grant| {
                let pair = find(&grant.from).zip(find(&grant.to));
                let ruled =
                    pair.zip(policy.as_ref()).is_some_and(|((from, to), policy)| policy.check_rules(from, to).is_ok());
                GrantRow { from: grant.from.clone(), to: grant.to.clone(), at: grant.at, ruled }
            })
            .collect();
        let traffic = self.recent_traffic(&mut problems);
        let named: HashSet<&String> = (grants.iter().flat_map(|grant| [&grant.from, &grant.to]))
            .chain(traffic.iter().flat_map(|row| [&row.from, &row.to]))
            .collect();
        let shown = directory.iter().filter(|session| named.contains(&session.id));
        let titles = shown.filter_map(|session| Some((session.id.clone(), session.title.clone()?))).collect();
        let rules = self.config.allow.iter().map(RuleRow::from).collect();
        Ok(Overview { problems, grants, rules, traffic, titles, peers: self.peers().map(|peers| peers.others().len()) })
    }

    fn recent_traffic(&self, problems: &mut Vec<String>) -> Vec<Traffic> {
        let mut traffic: Vec<_> = self.refused.lock().iter().cloned().collect();
        let mut files = self.ledger_files();
        files.sort_by_key(|(_, modified)| Reverse(*modified));
        for key in files.iter().take(SHOWN_TRAFFIC).filter_map(|(path, _)| path.file_stem()?.to_str()) {
            let read = self
                .inspect(key, |ledger| traffic.extend(ledger.newest_first().take(SHOWN_TRAFFIC).map(Traffic::from)));
            problems.extend(read.err().map(|problem| problem.to_string()));
        }
        traffic.sort_by_key(|row| Reverse(row.at));
        traffic.truncate(SHOWN_TRAFFIC);
        traffic
    }
}

impl From<&Rule> for RuleRow {
    fn from(rule: &Rule) -> Self {
        match rule {
            Rule::Ids { from, to } => Self::Ids { from: from.as_str().to_owned(), to: to.as_str().to_owned() },
            Rule::Workspace { cwd, include_subagents } => {
                Self::Workspace { cwd: cwd.clone(), subagents: *include_subagents }
            }
        }
    }
}

fn label(session: &Session) -> String {
    session.title.as_ref().map_or_else(|| session.id.clone(), |title| format!("{} ({title:?})", session.id))
}
