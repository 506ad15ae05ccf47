//! Gives a reviewing model read-only access to what a DSH agent claims and what really happened.

pub mod review;
pub mod run;
pub mod seal;
