//! The stored format of a seal: its journal holds one [`Record`] a line, in the order things happened.
//!
//! Every string that came from a session or a workspace is [`Clean`], so nothing unredacted can be written.

use std::fmt;

use dsh_kit::redact::Clean;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Raised whenever an older bridge would misread a seal.
pub const FORMAT: u32 = 1;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

/// RFC 3339, in UTC.
pub fn show_time(at: Millis) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap_or_default().to_string()
}

pub fn turn_diff_path(turn: u32) -> String {
    format!("turns/{turn}/changes.diff")
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Opened(Opening),
    Title(Clean),
    Model(Clean),
    SandboxMode(Clean),
    TurnStarted {
        turn: u32,
        at: Millis,
        git: Option<GitHead>,
    },
    Prompt {
        turn: u32,
        text: Clean,
    },
    Answer {
        turn: u32,
        text: Clean,
    },
    TurnEnded {
        turn: u32,
        at: Millis,
        reason: Clean,
        git: Option<GitHead>,
    },
    Approval(Approval),
    CommandStarted(CommandStart),
    CommandEnded(CommandEnd),
    /// The end of the command's log, which is the artifact at [`CommandId::log_path`].
    CommandOutput {
        id: CommandId,
        tail: Clean,
    },
    Changed(Change),
    /// All that the snapshot knew up to here is recorded. Recovery goes on from the last one.
    Looked(Bookmark),
    BlindSpot(BlindSpot),
    Report(Report),
    Note(Note),
    Artifact(Artifact),
    Patch(Patch),
    Sealed(Closing),
}

impl Record {
    /// The files that it refers to, each with the name by which a person knows it.
    pub fn blobs(&self) -> Vec<(String, &Blob)> {
        match self {
            Self::Artifact(artifact) => vec![(artifact.path.clone(), &artifact.blob)],
            Self::Patch(Patch { file, before_text, after_text, .. }) => {
                let before = before_text.iter().map(|blob| (format!("{} as it was before", file.path), blob));
                before.chain(after_text.iter().map(|blob| (format!("files/{}", file.path), blob))).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Opening {
    pub format: u32,
    pub source: Source,
    pub at: Millis,
    pub turn: u32,
    pub workspace: Clean,
}

/// What a seal was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Live,
    Log,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Closing {
    /// How many commands the turn has had, so that a later seal of the same turn numbers on.
    pub commands: u32,
    pub bookmark: Option<Bookmark>,
    /// Of every journal byte before this record.
    pub sha256: String,
}

/// A state of a workspace's snapshot, from which the next turn learns what changed in between.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub snapshot: String,
    pub offset: u64,
    pub tree: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitHead {
    pub commit: Option<Clean>,
    pub branch: Option<Clean>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    pub turn: u32,
    pub tool: Clean,
    pub reason: Clean,
    pub outcome: Clean,
}

/// The `number`th command of a turn, shown as `3.1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CommandId {
    pub turn: u32,
    pub number: u32,
}

impl CommandId {
    pub fn log_path(self) -> String {
        format!("commands/{self}.log")
    }
}

impl fmt::Display for CommandId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.turn, self.number)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Bash,
    PowerShell,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CommandStart {
    pub id: CommandId,
    pub at: Millis,
    pub dialect: Dialect,
    pub line: Clean,
    /// Absolute. For a persistent shell, the folder that the shell was started in.
    pub folder: Clean,
    pub subagent: Option<Clean>,
    pub origin: Origin,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CommandEnd {
    pub id: CommandId,
    pub at: Millis,
    pub outcome: Outcome,
    /// The outcome was read from text, since the host gave no structured value.
    pub inferred: bool,
    /// The host's own word on the folder, which overrides the one worked out at the start.
    pub folder: Option<Clean>,
    pub unsandboxed: bool,
    pub shell: Option<PersistentShell>,
}

/// Commands of one agent with the same `process` share a shell: its folder, variables and options.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PersistentShell {
    pub process: u32,
    /// The shell ended with this command, so the next starts afresh.
    pub reset: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Exited(i64),
    Killed {
        signal: Option<Clean>,
    },
    TimedOut,
    Cancelled,
    /// Rejected, denied or malformed.
    NeverRan,
    /// It started, but how it ended was not seen.
    Unknown,
}

/// Files that differ between two looks at the workspace. One is taken before and after every tool that can write.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Change {
    pub turn: u32,
    pub cause: Cause,
    /// It may be wrong either way: another session was at work too, or the agent only in the background.
    pub contested: bool,
    pub files: Vec<FileChange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A tool of the agent other than a shell, or a process that it detached.
    Tool,
    /// These commands, background jobs included, were running. Recorded before their ends.
    Commands(Vec<CommandId>),
    /// Nothing of the agent was running.
    Outside,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileChange {
    /// Relative to the workspace, with `/`.
    pub path: Clean,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// A state of a file. Equal versions mean equal content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    #[serde(with = "hex::serde")]
    pub digest: [u8; 16],
    pub kind: FileKind,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Text,
    /// Only the piece that a log shows of an edit.
    Fragment,
    Link,
    Binary,
    Large,
    Secret,
    /// Has hard links, or could not be opened.
    Unread,
}

/// From here, or during one command, files may have changed unseen.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BlindSpot {
    pub turn: u32,
    pub reason: Blindness,
    pub during: Option<CommandId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blindness {
    /// A log does not show what a command did to files.
    LogOnly,
    /// The workspace could not be snapshotted, or not in time.
    NoSnapshot,
    /// What changed before the turn is not known, since the earlier snapshot is gone.
    BetweenTurns,
    /// Capture stopped or began within the turn. Commands may be missing too.
    Interrupted,
    /// The turn is not in the Run. Commands may be missing too.
    TurnNotSealed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub turn: u32,
    pub summary: Clean,
    pub facts: Vec<Fact>,
    /// Workspace paths that came with the report: its attachments, and a workspace Run's own files.
    pub files: Vec<Clean>,
    /// The folder of the workspace Run that it was read from; none for `submit_report`.
    pub folder: Option<Clean>,
    pub subagent: Option<Clean>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fact {
    pub claim: Clean,
    pub status: Status,
    pub command: Option<Clean>,
    pub exit_code: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Confirmed,
    Partial,
    Unverified,
}

/// Something the sealer left out or found wrong. `message` is the host's own text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Note {
    pub turn: u32,
    pub kind: NoteKind,
    pub message: String,
    pub path: Option<Clean>,
    pub line: Option<u32>,
    pub command: Option<CommandId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Withheld,
    Integrity,
}

/// A file in the seal's folder, as the manifest lists it. A later one with the same path replaces it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Artifact {
    pub path: String,
    pub kind: Kind,
    pub origin: Origin,
    pub turn: u32,
    pub redactions: u32,
    pub blob: Blob,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob {
    /// Its name in the seal's folder. A binary has none: only its size and hash are kept.
    pub file: Option<String>,
    pub bytes: u64,
    pub sha256: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Run,
    Manifest,
    Task,
    Report,
    Facts,
    Diff,
    Log,
    File,
    Attachment,
    Binary,
}

/// Who vouches for the content: DSH, the agent, or an outside engine that only reported it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Host,
    Agent,
    Engine,
}

/// The agent's change to one file within one seal, with nobody else's change in between.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Patch {
    pub turn: u32,
    pub file: FileChange,
    pub added: u32,
    pub removed: u32,
    pub redactions: u32,
    /// Where it stands in the seal's own diff.
    pub range: std::ops::Range<u64>,
    /// The redacted sides, from which patches of several seals are joined.
    pub before_text: Option<Blob>,
    pub after_text: Option<Blob>,
}
