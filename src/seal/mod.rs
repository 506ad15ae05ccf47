//! Turns a capture, or a log alone, into a seal.

pub mod workspace_run;
