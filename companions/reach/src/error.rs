use std::io;

use dsh_kit::fence::FenceError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Config(String),
    #[error("Another DSH with this home runs IM Bridge. This one takes over when that one stops.")]
    InUse,
    #[error("A newer dsh-reach wrote the stored state (format {0}). Update the plugin.")]
    NewerFormat(u64),
    #[error("The stored state can't be used: {0}.")]
    Store(String),
    #[error("{0}")]
    Refused(String),
    #[error("The file was not sent: {0}. Only files in the session's workspace can be.")]
    Fence(#[from] FenceError),
    /// DSH refused a call, in its own words.
    #[error("{0}")]
    Dsh(String),
    #[error("{0}")]
    Channel(#[from] crate::channel::Error),
    #[error("{0}")]
    Io(#[from] io::Error),
}

impl Error {
    pub fn refused(reason: impl Into<String>) -> Self {
        Self::Refused(reason.into())
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::Config(_) => "bad_config",
            Self::InUse => "in_use",
            Self::NewerFormat(_) | Self::Store(_) | Self::Io(_) => "storage",
            Self::Refused(_) | Self::Fence(_) => "refused",
            Self::Dsh(_) => "dsh",
            Self::Channel(_) => "channel",
        }
    }
}
