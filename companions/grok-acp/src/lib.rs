//! An ACP client that lets another coding agent stand in for DSH's model.
//!
//! - An **engine** is such an agent. One process of it, behind one **connection**, serves all its **sessions**.
//! - A session's **transcript** is what the engine says and does, queued in the order in which DSH will show it.
//! - A **mirror** is a DSH tool that does nothing but show one of the engine's own tool calls.
//! - An **ask** is a question to the user. It overtakes the transcript, since the engine waits for the answer.
//! - A **link** ties a DSH session to the engine's, across restarts.

pub mod binding;
mod connection;
mod error;
mod files;
mod grok;
mod links;
mod permission;
mod profile;
mod reports;
mod requests;
mod session;
mod settings;
mod tool;
mod transcript;
mod wire;
