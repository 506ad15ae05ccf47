//! What people have permitted with `/bus allow`. One file, shared by every DSH of the home.

use std::{io, path::Path, sync::Arc};

use dsh_kit::files::JsonFile;
use serde::{Deserialize, Serialize};

use crate::{
    now,
    refusal::{Refusal, Result},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Grant {
    pub from: String,
    pub to: String,
    pub at: u64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Granted {
    version: Version,
    pub grants: Vec<Grant>,
}

impl Granted {
    pub fn has(&self, from: &str, to: &str) -> bool {
        self.grants.iter().any(|grant| grant.from == from && grant.to == to)
    }
}

/// The format of the bus's files. Another does not parse, so a later version's file is never overwritten.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub enum Version {
    #[default]
    #[serde(rename = "1")]
    One,
}

pub struct Grants(JsonFile<Granted>);

impl Grants {
    pub fn new(folder: &Path) -> Self {
        Self(JsonFile::new(folder.join("grants.json")))
    }

    pub fn read(&self) -> Result<Arc<Granted>> {
        self.explain(self.0.read())
    }

    /// False if it was granted already.
    pub fn add(&self, from: &str, to: &str) -> Result<bool> {
        self.explain(self.0.update(|granted| {
            let new = !granted.has(from, to);
            granted.grants.extend(new.then(|| Grant { from: from.to_owned(), to: to.to_owned(), at: now() }));
            new
        }))
    }

    /// False if there was no such grant.
    pub fn remove(&self, from: &str, to: &str) -> Result<bool> {
        self.explain(
            self.0.update(|granted| {
                granted.grants.extract_if(.., |grant| grant.from == from && grant.to == to).count() > 0
            }),
        )
    }

    fn explain<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(|cause| Refusal::storage(self.0.path(), &cause))
    }
}
