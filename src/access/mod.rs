//! Who may call: the Bearer, OAuth grants, and the log of what each caller read.
//!
//! All but the Bearer lives in the store, so any process of this home can manage a server that another one runs.

mod bearer;
mod grants;
mod log;
mod pairing;
mod registration;
mod secret;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use bearer::{Bearer, Proof};
use dsh_kit::files::JsonFile;
pub use grants::{Client, Consent, Denial, Exchange, Tokens};
pub use log::{AccessEntry, Caller, Recorder, Via, Visit};
pub use pairing::Pairing;
pub use registration::Registration;
pub use secret::random_text;
use serde::{Deserialize, Serialize};
use url::Url;

use self::{grants::Grant, log::Log, secret::Key};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the Bearer must have at least {} characters", bearer::MIN_LENGTH)]
    ShortBearer,
    #[error("the Current URL must look like https://host, with no password, query or fragment")]
    BadUrl,
    #[error("{} can't be understood ({source}); delete it, then pair each client again", path.display())]
    Damaged { path: PathBuf, source: io::Error },
    #[error("can't use {}: {source}", path.display())]
    Store { path: PathBuf, source: io::Error },
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::ShortBearer => "bad_bearer",
            Self::BadUrl => "bad_url",
            Self::Damaged { .. } | Self::Store { .. } => "access_store",
        }
    }

    fn of_file(path: &Path, source: io::Error) -> Self {
        let path = path.to_owned();
        match source.kind() {
            io::ErrorKind::InvalidData => Self::Damaged { path, source },
            _ => Self::Store { path, source },
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// The version of this folder's files. Any other fails to parse, so a newer file is never rewritten.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
enum Format {
    #[default]
    #[serde(rename = "1")]
    V1,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    format: Format,
    key: Option<Key>,
    /// By port, since a home may have several servers.
    urls: BTreeMap<u16, String>,
    pairing: Option<Pairing>,
    grants: Vec<Grant>,
}

pub struct Access {
    folder: PathBuf,
    state: JsonFile<State>,
    log: JsonFile<Log>,
}

impl Access {
    /// Touches no file.
    pub fn new(store: &Path) -> Self {
        let folder = store.join("access");
        Self { state: JsonFile::new(folder.join("state.json")), log: JsonFile::new(folder.join("log.json")), folder }
    }

    /// The Current URL, with no closing slash.
    pub fn current_url(&self, port: u16) -> Result<Option<String>> {
        Ok(self.read()?.urls.get(&port).cloned())
    }

    pub fn publish_url(&self, port: u16, url: Option<&str>) -> Result<()> {
        let url = url.map(base_url).transpose()?;
        self.update(|state| {
            state.urls.remove(&port);
            state.urls.extend(url.map(|url| (port, url)));
        })
    }

    fn key(&self) -> Result<Key> {
        match self.read()?.key {
            Some(key) => Ok(key),
            None => self.update(|state| *state.key.get_or_insert_with(Key::random)),
        }
    }

    fn read(&self) -> Result<Arc<State>> {
        self.state.read().map_err(|source| Error::of_file(self.state.path(), source))
    }

    fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> Result<R> {
        self.state.update(change).map_err(|source| Error::of_file(self.state.path(), source))
    }
}

fn base_url(text: &str) -> Result<String> {
    let url = Url::parse(text).map_err(|_| Error::BadUrl)?;
    let plain = matches!(url.scheme(), "http" | "https")
        && !url.authority().contains('@')
        && url.query().is_none()
        && url.fragment().is_none();
    if plain { Ok(url.as_str().trim_end_matches('/').to_owned()) } else { Err(Error::BadUrl) }
}
