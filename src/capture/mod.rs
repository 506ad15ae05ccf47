//! Turns a session's events, and what changed on disk between them, into the records of a draft.
//!
//! The same recorder serves live turns and old logs. Everything passes the redactor here, once.

mod activity;
mod attach;
mod commands;
mod edits;
mod journal;
mod output;
mod recorder;
mod remask;
mod report;
mod shell_result;
pub mod snapshot;
mod workspace;

pub use activity::{Activity, Focus};
pub use attach::{NotAttached, attach};
pub use edits::Edits;
pub use journal::Journal;
pub use recorder::Recorder;
pub use report::Refusal;
pub use workspace::Workspace;
