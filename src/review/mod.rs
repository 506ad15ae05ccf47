//! The three operations, checks and findings, written once.

pub mod request;
