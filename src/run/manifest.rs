//! The allowlist of a Run. Only it has an [`Entry`], and only an entry can be opened.

use std::{collections::BTreeMap, sync::Arc};

use dsh_kit::fence::RelativePath;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{
    Content, Seal, Verified,
    blobs::Untrusted,
    content::LineIndex,
    record::{Artifact, Blob, Kind, Origin},
};
use crate::error::{Error, Result};

#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
    pub kind: Kind,
    pub origin: Origin,
    pub turn: u32,
    pub redactions: u32,
    /// Its seal's place in the Run. What spans seals has none.
    #[serde(skip)]
    pub position: Option<usize>,
    #[serde(skip)]
    body: Body,
}

#[derive(Debug, Clone)]
enum Body {
    Stored(Seal, Blob),
    Derived(Arc<LineIndex>, Arc<String>),
    /// Derived from a file that can't be trusted, for this reason.
    Spoilt(String),
}

impl Entry {
    pub(super) fn stored(artifact: Artifact, seal: &Seal, position: usize) -> Self {
        let Artifact { path, kind, origin, turn, redactions, blob } = artifact;
        let (bytes, sha256, position) = (blob.bytes, blob.sha256.clone(), Some(position));
        Self { path, bytes, sha256, kind, origin, turn, redactions, position, body: Body::Stored(seal.clone(), blob) }
    }

    pub(super) fn derived(path: &str, kind: Kind, origin: Origin, turn: u32, text: Result<String, Untrusted>) -> Self {
        let spoilt = text.as_ref().err().map(|cause| format!("it is made from a file that can't be trusted ({cause})"));
        let text = text.unwrap_or_default();
        let redactions = memchr::memmem::find_iter(text.as_bytes(), dsh_kit::redact::MASK).count();
        let (bytes, sha256) = (text.len() as u64, hex::encode(Sha256::digest(&text)));
        let body = spoilt
            .map_or_else(|| Body::Derived(Arc::new(LineIndex::of(text.as_bytes())), Arc::new(text)), Body::Spoilt);
        let redactions = redactions.try_into().unwrap_or(u32::MAX);
        Self { path: path.to_owned(), bytes, sha256, kind, origin, turn, redactions, position: None, body }
    }

    /// None for a binary, whose content is not kept.
    pub fn open(&self, verified: &Verified) -> Result<Option<Content>> {
        match &self.body {
            Body::Stored(_, Blob { file: None, .. }) => Ok(None),
            Body::Stored(seal, blob) => {
                verified.open(seal, blob).map(Some).map_err(|cause| Error::Integrity(cause.to_string()))
            }
            Body::Derived(lines, text) => Ok(Some(Content::in_memory(Arc::clone(text), Arc::clone(lines)))),
            Body::Spoilt(cause) => Err(Error::Integrity(cause.clone())),
        }
    }

    pub(super) fn is_spoilt(&self) -> bool {
        matches!(self.body, Body::Spoilt(_))
    }
}

#[derive(Default, Clone)]
pub(super) struct Manifest(pub BTreeMap<String, Entry>);

impl Manifest {
    pub fn add(&mut self, entry: Entry) {
        self.0.insert(entry.path.clone(), entry);
    }

    pub fn find(&self, typed: &str) -> Result<&Entry> {
        if let Some(entry) = self.0.get(typed) {
            return Ok(entry);
        }
        let path: RelativePath = typed.parse().map_err(|cause| Error::InvalidPath(format!("{cause}")))?;
        let listed_under = |folder: &str| self.0.contains_key(&format!("{folder}/{}", path.as_str()));
        self.0.get(path.as_str()).ok_or_else(|| {
            Error::NotListed(if listed_under("files") {
                "Put files/ before it to read that changed file."
            } else if listed_under("attachments") {
                "Put attachments/ before it to read that attached file."
            } else {
                "Only what manifest.json lists can be read; the workspace itself can't. The agent can attach a file \
                 with submit_report."
            })
        })
    }
}
