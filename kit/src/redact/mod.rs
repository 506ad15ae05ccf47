//! Masks secrets in text before it is stored or sent.

mod clean;

pub use clean::Clean;
