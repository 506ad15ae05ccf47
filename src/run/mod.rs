//! A Run's files and manifest: the only door to an artifact.

pub mod history;
pub mod record;
