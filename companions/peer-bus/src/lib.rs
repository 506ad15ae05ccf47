//! Lets DSH sessions message, ask and wake each other.
//!
//! - A **letter** is what travels: a message, a question, or the answer to one.
//! - A session's **ledger** records the letters it was sent and what became of each. It lives outside the session's
//!   log, and only the process that has the session loaded writes it, so DSH's own lock decides who that is.
//! - The **host** is the DSH of this process. A **peer** is another DSH on the same home.
//!
//! The receiving side decides everything: permission, limits and whether it has seen a letter before.

pub mod binding;
mod bus;
mod config;
mod grants;
mod host;
mod ledger;
mod letter;
mod peers;
mod policy;
mod refusal;
mod session;

use std::time::{SystemTime, UNIX_EPOCH};

/// Milliseconds since 1970: times are stored, and compared between processes.
fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis().try_into().unwrap_or(u64::MAX))
}

fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    hex::encode(bytes)
}
