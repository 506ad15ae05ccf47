//! Answer DSH's approvals and questions from a chat app.

pub mod channel;
