//! What the bundles share.

pub mod redact;
