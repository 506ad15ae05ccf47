use std::io;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

/// Why the bus did not do something. The text is for a model, and says what it can do next.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Refusal {
    #[error("the caller is not the live agent of its session")]
    Unauthorized,
    #[error("{0}")]
    InvalidArgument(String),
    #[error("{0}")]
    InvalidText(String),
    #[error("the text is {bytes} bytes and the limit is {limit}; write it to a file and send the path")]
    TooLarge { bytes: usize, limit: usize },
    #[error(
        "no session has the id, id prefix or title {0:?}; an agent finds ids with bus_roster, a person with `/bus id`"
    )]
    UnknownTarget(String),
    #[error("{name:?} matches {count} sessions; use a full id")]
    AmbiguousTarget { name: String, count: usize },
    #[error("a session cannot message itself")]
    SelfSend,
    #[error("{from} may not message {to}; the user can permit it by typing `/bus allow {from}` in that session")]
    Denied { from: String, to: String },
    #[error(
        "{to} has wider permissions than {from}, so a workspace rule is not enough; the user can permit it by typing \
         `/bus allow {from}` in that session"
    )]
    WiderTarget { from: String, to: String },
    #[error("{0} is archived; only the user can restore it")]
    Archived(String),
    #[error(
        "at most {limit} messages per {window_ms} ms go to one session; retry in {retry_ms} ms, or batch with `texts`"
    )]
    RateLimited { limit: usize, window_ms: u64, retry_ms: u64 },
    #[error("{0} of your messages still wait in that session; let it catch up, or send with `supersede`")]
    Backlog(usize),
    #[error(
        "you have sent that session {0} messages since a person last wrote to either of you; stop and tell the user \
         where things stand, and their next prompt renews the budget"
    )]
    BudgetExhausted(u32),
    #[error("that session is not loaded and cannot be woken: {0}")]
    ResumeUnavailable(String),
    #[error("another DSH process has {0} loaded; reaching it takes `crossProcess: true` in both")]
    Busy(String),
    #[error("that session could not be woken: {0}")]
    ResumeFailed(String),
    #[error("nothing was delivered: {0}")]
    DeliveryFailed(String),
    #[error("each would wait for the next: {}; answer the open question first, or use bus_send", .0.join(" -> "))]
    AskCycle(Vec<String>),
    #[error("this turn is not answering a bus_ask question; use bus_send")]
    NoPendingAsk,
    #[error("the call was cancelled")]
    Aborted,
    #[error("the bus has been stopped or is reloading")]
    Disposed,
    #[error("the peer-bus row of cordis.patch.yml is not understood, so nothing is delivered: {0}")]
    InvalidConfig(String),
    #[error("the bus cannot use its files: {0}")]
    Storage(String),
}

impl Refusal {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unauthorized => "unauthorized",
            Self::InvalidArgument(_) => "invalid-argument",
            Self::InvalidText(_) => "invalid-text",
            Self::TooLarge { .. } => "message-too-large",
            Self::UnknownTarget(_) => "unknown-target",
            Self::AmbiguousTarget { .. } => "ambiguous-target",
            Self::SelfSend => "self-send",
            Self::Denied { .. } | Self::WiderTarget { .. } => "denied",
            Self::Archived(_) => "target-archived",
            Self::RateLimited { .. } => "rate-limited",
            Self::Backlog(_) => "target-backlog",
            Self::BudgetExhausted(_) => "budget-exhausted",
            Self::ResumeUnavailable(_) => "resume-unavailable",
            Self::Busy(_) => "target-busy",
            Self::ResumeFailed(_) => "resume-failed",
            Self::DeliveryFailed(_) => "delivery-failed",
            Self::AskCycle(_) => "ask-cycle",
            Self::NoPendingAsk => "no-pending-ask",
            Self::Aborted => "aborted",
            Self::Disposed => "disposed",
            Self::InvalidConfig(_) => "invalid-config",
            Self::Storage(_) => "storage-failed",
        }
    }

    pub fn storage(path: &std::path::Path, cause: &io::Error) -> Self {
        Self::Storage(format!("{}: {cause}", path.display()))
    }
}
