//! What a reviewer can ask. The doc comments here are the parameter descriptions that models read.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentsQuery {
    /// How many sessions to return, 1 to 100. Default 20.
    pub limit: Option<u32>,
    /// Only sessions in this folder or below it. A part of the path, such as the project's name, works too.
    pub workspace: Option<String>,
    /// Only sessions whose title, folder or id contains this text, in any case.
    pub query: Option<String>,
    /// The `next_cursor` of the previous reply.
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BundleQuery {
    /// From recentAgents.
    pub session_id: String,
    /// Only what happened after this turn: pass the `run.last_turn` of your last look. Facts and findings always cover the whole Run.
    pub since_turn: Option<u32>,
    /// The `next_cursor` of the previous reply, for what did not fit in it.
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArtifactQuery {
    /// From recentAgents.
    pub session_id: String,
    /// An artifact's path from getAgentBundle, such as `changes.diff`. Leave it out to search the whole Run.
    pub path: Option<String>,
    /// Read from this byte: the `next_offset` of the previous reply, or the `offset` of a match.
    pub offset: Option<u64>,
    /// Read from this line. The first is 1.
    pub line: Option<u64>,
    /// Read this many lines from the end.
    pub tail: Option<u64>,
    /// Find the lines that contain this text. Case is ignored unless it has a capital letter.
    pub search: Option<String>,
    /// Treat `search` as a regular expression (RE2 syntax).
    pub regex: Option<bool>,
    /// Lines to show before and after each match, 0 to 20. Default 0.
    pub context: Option<u32>,
    /// The `next_cursor` of the previous search, for more matches.
    pub cursor: Option<String>,
}
