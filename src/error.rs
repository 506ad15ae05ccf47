//! Every way an operation can fail. Messages say what to do next and hold no path of the host.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadRequest(String),
    /// The same for a hidden session as for a missing one.
    #[error("No shared session has this id. Call recentAgents for the ids.")]
    SessionNotFound,
    #[error("This session has no Run, so it has no artifacts. Ask the user to type /bridge seal in that session.")]
    NoRun,
    #[error("The path is refused: {0}. Pass an artifact's path exactly as getAgentBundle lists it.")]
    InvalidPath(String),
    #[error("The Run has no artifact with this path. {0}")]
    NotListed(&'static str),
    #[error("The artifact is refused: {0}. Don't rely on it, and tell the user to run `dsh-gpt-bridge verify`.")]
    Integrity(String),
    #[error("Nothing is shared, because {0}")]
    SharingFailed(String),
    #[error(
        "DSH keeps its sessions in its SQLite store here, which the bridge can't read, and the older logs would be \
         out of date. The user must switch DSH back to its JSONL store."
    )]
    UnsupportedStore,
    /// For the owner alone, who may know that the session exists.
    #[error("{0}")]
    CannotSeal(String),
    #[error("The bridge could not use its files: {0}. The user can run `dsh-gpt-bridge doctor`.")]
    Io(#[from] io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn code(&self) -> &'static str {
        self.class().0
    }

    pub fn status(&self) -> u16 {
        self.class().1
    }

    fn class(&self) -> (&'static str, u16) {
        match self {
            Self::BadRequest(_) => ("bad_request", 400),
            Self::InvalidPath(_) => ("invalid_path", 400),
            Self::SessionNotFound => ("session_not_found", 404),
            Self::NoRun => ("no_run", 404),
            Self::NotListed(_) => ("not_in_manifest", 404),
            Self::Integrity(_) => ("integrity", 409),
            Self::CannotSeal(_) => ("cannot_seal", 409),
            Self::Io(_) => ("io", 500),
            Self::SharingFailed(_) => ("sharing_failed", 503),
            Self::UnsupportedStore => ("unsupported_store", 503),
        }
    }
}
