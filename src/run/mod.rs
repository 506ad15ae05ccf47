//! A Run's files and manifest: the only door to an artifact.
//!
//! A Run is a row of seals. What spans them (the net diff, the documents, the manifest) is derived on loading.

mod blobs;
mod content;
pub mod diff;
mod documents;
mod draft;
pub mod history;
mod journal;
mod load;
mod manifest;
mod net;
pub mod record;
mod store;
mod verify;

pub use blobs::Blobs;
pub use content::{Content, Verified};
pub use documents::quote;
pub use draft::Draft;
pub use load::{Run, Sources};
pub use manifest::Entry;
pub use net::{NetChange, importance, is_generated};
pub use store::{Seal, State, Store};
pub use verify::{Damage, verify};
