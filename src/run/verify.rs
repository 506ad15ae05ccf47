//! Checks every journal and file of a Run against its hash.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Seal, Store, record::Record};
use crate::session::SessionId;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Damage {
    pub session_id: String,
    pub seal: u32,
    /// The artifact, or none if the seal as a whole is damaged.
    pub path: Option<String>,
    pub problem: String,
}

/// How many files were checked, and what is wrong.
pub fn verify(store: &Store, session: &SessionId) -> (usize, Vec<Damage>) {
    let damage = |seal, path, problem| Damage { session_id: session.to_string(), seal, path, problem };
    let check = |seal: &Seal| match seal.read_even_if_just_closed() {
        Err(cause) => (1, vec![damage(seal.number, None, cause.to_string())]),
        Ok(journal) => {
            let blobs: Vec<_> = journal.records.iter().flat_map(Record::blobs).collect();
            let damaged = blobs.par_iter().filter_map(|(path, blob)| {
                Some(damage(seal.number, Some(path.clone()), seal.check_blob(blob).err()?.to_string()))
            });
            (1 + blobs.len(), damaged.collect())
        }
    };
    let seals = store.seals(session);
    let (counts, found): (Vec<usize>, Vec<Vec<Damage>>) = seals.par_iter().map(check).unzip();
    let after_a_gap = (0..).zip(&seals).filter(|&(index, seal): &(usize, _)| {
        seal.number > index.checked_sub(1).map_or(0, |previous| seals[previous].number) + 1
    });
    let missing = after_a_gap.map(|(_, seal)| damage(seal.number - 1, None, "it is missing".to_owned()));
    (counts.into_iter().sum(), missing.chain(found.into_iter().flatten()).collect())
}
