//! Sessions as the host describes them, and how a name picks one.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::refusal::{Refusal, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub id: String,
    /// Only a loaded session has one.
    pub status: Option<Status>,
    pub title: Option<String>,
    pub cwd: Option<PathBuf>,
    pub subagent: bool,
    pub archived: bool,
    /// A listing does not always know.
    pub access: Option<Access>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Idle,
    Running,
}

/// What a session may do, from narrow to wide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    ReadOnly,
    WorkspaceWrite,
    /// No sandbox, but calls are reviewed.
    Reviewed,
    Full,
    /// A mode of a later DSH, which compares with nothing.
    Unknown,
}

/// The exact id, else a unique id prefix, else a unique title. An archived session is named only if no other is.
pub fn pick<'a>(sessions: impl IntoIterator<Item = &'a Session, IntoIter: Clone>, name: &str) -> Result<&'a Session> {
    let sessions = sessions.into_iter();
    if let Some(exact) = sessions.clone().find(|session| session.id == name) {
        return Ok(exact);
    }
    let title = name.to_lowercase();
    let by_prefix = |session: &Session| session.id.starts_with(name);
    let by_title = |session: &Session| session.title.as_ref().is_some_and(|own| own.trim().to_lowercase() == title);
    let mut ambiguous = None;
    for archived in [false, true] {
        for matches in [&by_prefix as &dyn Fn(&Session) -> bool, &by_title] {
            let found: Vec<_> =
                sessions.clone().filter(|session| session.archived == archived && matches(session)).collect();
            match found[..] {
                [] => {}
                [only] => return Ok(only),
                _ => ambiguous = ambiguous.or(Some(found.len())),
            }
        }
        if let Some(count) = ambiguous {
            return Err(Refusal::AmbiguousTarget { name: name.to_owned(), count });
        }
    }
    Err(Refusal::UnknownTarget(name.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_beats_a_prefix_which_beats_a_title() {
        let sessions =
            [("a", "b-1"), ("ab", "Écrire"), ("b-12", "Twin"), ("c-1", "twin"), ("c-2", "c"), ("old", "écrire")].map(
                |(id, title)| Session {
                    id: id.into(),
                    title: Some(title.into()),
                    archived: id == "old",
                    ..Session::default()
                },
            );
        let picked = |name| pick(sessions.iter(), name).map_or_else(|refusal| refusal.code(), |session| &session.id);
        assert_eq!(
            ["a", "b-1", "ÉCRIRE", "c", "c-", "TWIN", "ol", "z"].map(picked),
            ["a", "b-12", "ab", "c-2", "ambiguous-target", "ambiguous-target", "old", "unknown-target"]
        );
    }
}
