use std::time::Duration;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed, by what to do next. No text holds a token or a secret address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Try again: not before `after` if the service named a time, else with backoff.
    #[error("{cause}")]
    Retry { after: Option<Duration>, cause: String },
    /// The service takes nothing more for this chat until someone in it writes. WeChat answers a burst in the same
    /// way, so a few spaced retries are worth it.
    #[error("{0}")]
    AwaitInbound(String),
    /// The credentials are refused. Keep what is queued until there are new ones.
    #[error("{0}")]
    LoggedOut(String),
    /// Another program receives this account's messages.
    #[error("{0}")]
    Conflict(String),
    /// The same call will always fail.
    #[error("{0}")]
    Never(String),
}

impl Error {
    pub fn retry(cause: impl Into<String>) -> Self {
        Self::Retry { after: None, cause: cause.into() }
    }
}
