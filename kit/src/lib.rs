//! What the bundles share.

pub mod fence;
pub mod files;
pub mod redact;
pub mod secret_file;
pub mod text;
