//! Who may message whom. Nobody may, until a rule or a grant says so.

use std::{
    cell::RefCell,
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    config::Rule,
    grants::Granted,
    refusal::{Refusal, Result},
    session::{Access, Session},
};

/// The rules and grants of one moment.
pub struct Policy<'a> {
    rules: &'a [Rule],
    granted: Arc<Granted>,
    /// A roster compares thousands of sessions in a few folders.
    real_paths: RefCell<HashMap<PathBuf, PathBuf>>,
}

impl<'a> Policy<'a> {
    pub fn new(rules: &'a [Rule], granted: Arc<Granted>) -> Self {
        Self { rules, granted, real_paths: RefCell::default() }
    }

    pub fn check(&self, from: &Session, to: &Session) -> Result<()> {
        if self.grants(from, to) { Ok(()) } else { self.check_rules(from, to) }
    }

    pub fn grants(&self, from: &Session, to: &Session) -> bool {
        self.granted.has(&from.id, &to.id)
    }

    pub fn check_rules(&self, from: &Session, to: &Session) -> Result<()> {
        let mut shared_workspace = false;
        for rule in self.rules {
            match rule {
                Rule::Ids { from: sender, to: target } if sender.matches(&from.id) && target.matches(&to.id) => {
                    return Ok(());
                }
                Rule::Ids { .. } => {}
                Rule::Workspace { cwd, include_subagents } => {
                    shared_workspace |= (*include_subagents || !(from.subagent || to.subagent))
                        && self.same_folder(from.cwd.as_deref(), to.cwd.as_deref())
                        && (cwd.is_none() || self.same_folder(cwd.as_deref(), to.cwd.as_deref()));
                }
            }
        }
        match (shared_workspace, is_wider(to, from)) {
            (true, false) => Ok(()),
            (true, true) => Err(Refusal::WiderTarget { from: from.id.clone(), to: to.id.clone() }),
            (false, _) => Err(Refusal::Denied { from: from.id.clone(), to: to.id.clone() }),
        }
    }

    fn same_folder(&self, one: Option<&Path>, other: Option<&Path>) -> bool {
        one.zip(other).is_some_and(|(one, other)| one == other || self.real_path(one) == self.real_path(other))
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        let resolve = || path.canonicalize().unwrap_or_else(|_| path.to_owned());
        self.real_paths.borrow_mut().entry(path.to_owned()).or_insert_with(resolve).clone()
    }
}

/// Only a listing leaves `access` out, and nothing is delivered on a listing's word.
fn is_wider(target: &Session, sender: &Session) -> bool {
    target.access.zip(sender.access).is_some_and(|(target, sender)| target > sender || sender == Access::Unknown)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::config::Config;

    fn session(id: &str, cwd: impl Into<PathBuf>) -> Session {
        Session { id: id.into(), cwd: Some(cwd.into()), access: Some(Access::WorkspaceWrite), ..Session::default() }
    }

    fn permits(rule: &Value, from: &Session, to: &Session) -> bool {
        let config = Config::parse(json!({ "allow": [rule] })).unwrap();
        Policy::new(&config.allow, Arc::default()).check(from, to).is_ok()
    }

    #[test]
    fn an_id_rule_goes_one_way() {
        let rule = json!({ "from": "lead", "to": "worker-*" });
        let [lead, leader, worker] = ["lead", "leader", "worker-1"].map(|id| session(id, "/a"));
        assert!(permits(&rule, &lead, &worker));
        assert!(!permits(&rule, &worker, &lead));
        assert!(!permits(&rule, &leader, &worker));
    }

    #[test]
    fn a_workspace_rule_needs_one_recorded_folder_and_leaves_subagents_out() {
        let rule = json!({ "sameWorkspace": true });
        let (a, b) = (session("a", "/a"), session("b", "/a/"));
        let nowhere = Session { cwd: None, ..b.clone() };
        let child = Session { subagent: true, ..b.clone() };
        assert!(permits(&rule, &a, &b));
        assert!(!permits(&rule, &a, &session("b", "/a/b")));
        assert!(!permits(&rule, &nowhere, &nowhere));
        assert!(!permits(&rule, &a, &child) && !permits(&rule, &child, &a));
        assert!(permits(&json!({ "sameWorkspace": true, "includeSubagents": true }), &child, &a));
        assert!(!permits(&json!({ "sameWorkspace": true, "cwd": "~/elsewhere" }), &a, &b));
    }

    #[test]
    fn a_workspace_rule_never_reaches_wider_permissions() {
        use Access::{Full, ReadOnly, Reviewed, Unknown, WorkspaceWrite};
        let with = |access| Session { access: Some(access), ..session("a", "/a") };
        let rule = json!({ "sameWorkspace": true });
        for (narrow, wide) in [(ReadOnly, WorkspaceWrite), (WorkspaceWrite, Reviewed), (Reviewed, Full)] {
            assert!(permits(&rule, &with(wide), &with(narrow)));
            assert!(!permits(&rule, &with(narrow), &with(wide)));
        }
        assert!(!permits(&rule, &with(Unknown), &with(Full)) && !permits(&rule, &with(Full), &with(Unknown)));
        assert!(permits(&json!({ "from": "a", "to": "a" }), &with(ReadOnly), &with(Full)));
    }

    #[cfg(unix)]
    #[test]
    fn a_link_to_the_workspace_is_the_workspace() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink(folder.path(), &link).unwrap();
        assert!(permits(
            &json!({ "sameWorkspace": true, "cwd": link }),
            &session("a", &link),
            &session("b", folder.path())
        ));
    }
}
