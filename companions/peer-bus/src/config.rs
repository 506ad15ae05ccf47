//! The `peer-bus` row of `cordis.patch.yml`.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::refusal::{Refusal, Result};

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    pub allow: Vec<Rule>,
    pub max_message_bytes: usize,
    pub max_sends_per_window: usize,
    pub rate_window_ms: u64,
    pub max_pending_per_pair: usize,
    pub max_sends_without_human: u32,
    pub roster_scope: RosterScope,
    pub wait_timeout_ms: u64,
    pub max_wait_ms: u64,
    pub ask_busy_timeout_ms: u64,
    pub resumed_idle_ms: u64,
    pub cross_process: bool,
    pub cross_process_timeout_ms: u64,
    pub cross_process_deliver_timeout_ms: u64,
    pub cross_process_roster_cache_ms: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            max_message_bytes: 16_384,
            max_sends_per_window: 10,
            rate_window_ms: 60_000,
            max_pending_per_pair: 0,
            max_sends_without_human: 50,
            roster_scope: RosterScope::Allowed,
            wait_timeout_ms: 60_000,
            max_wait_ms: 600_000,
            ask_busy_timeout_ms: 30_000,
            resumed_idle_ms: 600_000,
            cross_process: false,
            cross_process_timeout_ms: 2000,
            cross_process_deliver_timeout_ms: 60_000,
            cross_process_roster_cache_ms: 3000,
        }
    }
}

impl Config {
    pub fn parse(mut row: Value) -> Result<Self> {
        match &mut row {
            Value::Null => return Ok(Self::default()),
            // YAML gives null for a key whose lines are all commented out.
            Value::Object(keys) => keys.retain(|_, value| !value.is_null()),
            _ => return Err(Refusal::InvalidConfig("`config` must be a map of keys".into())),
        }
        serde_path_to_error::deserialize(row).map_err(|cause| Refusal::InvalidConfig(cause.to_string()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RosterScope {
    Allowed,
    All,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "WrittenRule")]
pub enum Rule {
    Ids { from: Pattern, to: Pattern },
    Workspace { cwd: Option<PathBuf>, include_subagents: bool },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a rule such as {from, to}")]
struct WrittenRule {
    from: Option<String>,
    to: Option<String>,
    same_workspace: Option<bool>,
    cwd: Option<PathBuf>,
    include_subagents: Option<bool>,
}

impl TryFrom<WrittenRule> for Rule {
    type Error = &'static str;

    fn try_from(rule: WrittenRule) -> Result<Self, Self::Error> {
        match rule {
            WrittenRule {
                from: Some(from),
                to: Some(to),
                same_workspace: None,
                cwd: None,
                include_subagents: None,
            } => Ok(Self::Ids { from: Pattern::parse(&from)?, to: Pattern::parse(&to)? }),
            WrittenRule { from: None, to: None, same_workspace: Some(true), cwd, include_subagents } => {
                let cwd = cwd.map(folder).transpose()?;
                Ok(Self::Workspace { cwd, include_subagents: include_subagents.unwrap_or(false) })
            }
            _ => Err("a rule is either {from, to} or {sameWorkspace: true, cwd?, includeSubagents?}"),
        }
    }
}

fn folder(written: PathBuf) -> Result<PathBuf, &'static str> {
    let path = match (written.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => written,
    };
    if path.is_absolute() { Ok(path) } else { Err("`cwd` must be an absolute path") }
}

/// A session id, `prefix*` or `*`.
#[derive(Debug)]
pub struct Pattern(String);

impl Pattern {
    fn parse(written: &str) -> Result<Self, &'static str> {
        let pattern = written.trim();
        if pattern.is_empty() || pattern.strip_suffix('*').unwrap_or(pattern).contains('*') {
            return Err("`from` and `to` are each a session id, `prefix*` or `*`");
        }
        Ok(Self(pattern.to_owned()))
    }

    pub fn matches(&self, id: &str) -> bool {
        self.0.strip_suffix('*').map_or(self.0 == id, |prefix| id.starts_with(prefix))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn empty_keys_take_their_defaults() {
        let config = Config::parse(json!({ "allow": null, "maxWaitMs": 5 })).unwrap();
        assert!(config.allow.is_empty());
        assert_eq!((config.max_wait_ms, config.max_message_bytes), (5, 16_384));
    }

    #[test]
    fn a_slip_is_named_and_never_widens_a_rule() {
        for (row, named) in [
            (json!({ "alow": [] }), "alow"),
            (json!({ "maxWaitMs": -1 }), "maxWaitMs"),
            (json!({ "crossProcess": "false" }), "crossProcess"),
            (json!({ "allow": [{ "from": "a" }] }), "allow[0]"),
            (json!({ "allow": [{ "from": "*a", "to": "b" }] }), "prefix*"),
            (json!({ "allow": [{ "sameWorkspace": false }] }), "allow[0]"),
            (json!({ "allow": [{ "sameWorkspace": true, "to": "b" }] }), "allow[0]"),
            (json!({ "allow": [{ "sameWorkspace": true, "cdw": "/a" }] }), "cdw"),
            (json!({ "allow": [{ "sameWorkspace": true, "cwd": "here" }] }), "absolute"),
            (json!([]), "map"),
        ] {
            let message = Config::parse(row).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }
}
