//! What the bundles share.

pub mod fence;
pub mod files;
#[cfg(feature = "node")]
pub mod node;
pub mod redact;
pub mod secret_file;
pub mod text;
