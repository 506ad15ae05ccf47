//! The owner's token, and proving to another process that we hold it.

use serde::Serialize;

use super::{
    Access, Error, Result,
    secret::{Digest, Key},
};

pub(super) const MIN_LENGTH: usize = 24;

/// Rename this when a DSH could no longer manage an older bridge through the store.
const ADOPTION_PROTOCOL: &str = "adoption 1";

/// Only the token's digest is kept.
#[derive(Clone, Copy, PartialEq)]
pub struct Bearer(Digest);

impl Bearer {
    pub fn new(token: &str) -> Result<Self> {
        // HTTP drops the blanks around a header's value, so they could never be presented.
        let token = token.trim();
        if token.chars().count() < MIN_LENGTH { Err(Error::ShortBearer) } else { Ok(Self(Digest::of(token))) }
    }

    pub fn matches(&self, presented: &[u8]) -> bool {
        self.0 == Digest::of(presented)
    }

    /// Tells one Bearer from another in the store.
    pub(super) fn mark(&self, key: &Key) -> Digest {
        key.sign("bearer", &[&self.0.0])
    }
}

/// A bridge's answer to a challenge. It covers the port, so a listener can't relay it from a bridge on another.
#[derive(Serialize)]
pub struct Proof {
    /// Only a compatible bridge of this home can give it.
    pub home: String,
    /// The same, and it holds this Bearer.
    pub bearer: Option<String>,
}

impl Access {
    pub fn prove(&self, challenge: &str, port: u16, bearer: Option<&Bearer>) -> Result<Proof> {
        let key = self.key()?;
        // A copy of a home has the same key, but is another home.
        let home = self.folder.canonicalize().map_err(|source| Error::of_file(&self.folder, source))?;
        let sign = |held: &[u8]| {
            let parts = [home.as_os_str().as_encoded_bytes(), &port.to_be_bytes(), challenge.as_bytes(), held];
            hex::encode(key.sign(ADOPTION_PROTOCOL, &parts).0)
        };
        Ok(Proof { home: sign(&[]), bearer: bearer.map(|bearer| sign(&bearer.0.0)) })
    }
}
