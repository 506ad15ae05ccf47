//! What the bus asks of DSH, and what DSH tells it. The shim in `host/` is the other half.

use std::{future::Future, pin::Pin};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    refusal::{Refusal, Result},
    session::Session,
};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "op", rename_all = "camelCase")]
pub enum HostRequest {
    Live,
    Stored,
    Exists {
        session: String,
    },
    Describe {
        session: String,
    },
    Wake {
        session: String,
    },
    /// Unloads a session that `Wake` loaded, unless it has work.
    Release {
        session: String,
    },
    Put {
        session: String,
        message: InboxMessage,
    },
    /// Takes a message out of the inbox, without reporting it as discarded.
    Take {
        session: String,
        id: String,
    },
    Holds {
        session: String,
        id: String,
    },
    /// Reports again what the session's log says of these messages and of the turns since.
    Replay {
        session: String,
        ids: Vec<String>,
    },
    Warn {
        text: String,
    },
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InboxMessage {
    pub id: String,
    pub text: String,
    pub from: String,
    pub ask_id: Option<String>,
    pub steer: bool,
    /// A message whose place it takes, if that one still waits.
    pub replaces: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Placed {
    pub replaced: bool,
    pub busy: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "camelCase")]
pub enum Waking {
    Woken,
    /// Somebody else in this process loaded it first.
    Loaded,
    Held,
    Unavailable {
        reason: String,
    },
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Observation {
    Loaded,
    Unloaded,
    Human,
    /// A turn took the message from the inbox. It can still end before the model sees it.
    Claimed {
        id: String,
        turn: u64,
    },
    Read {
        id: String,
    },
    Removed {
        id: String,
    },
    Said {
        turn: u64,
        text: String,
    },
    /// `reason` is DSH's, and `interrupted` whenever DSH itself stopped.
    Ended {
        turn: u64,
        reason: String,
    },
}

pub type Reply = Pin<Box<dyn Future<Output = Result<Value, String>> + Send>>;

pub struct Host(pub Box<dyn Fn(HostRequest) -> Reply + Send + Sync>);

impl Host {
    pub async fn call<T: DeserializeOwned>(&self, request: HostRequest) -> Result<T> {
        let loads = matches!(request, HostRequest::Describe { .. } | HostRequest::Wake { .. });
        let reply =
            self.0(request).await.and_then(|reply| serde_json::from_value(reply).map_err(|cause| cause.to_string()));
        reply.map_err(if loads { Refusal::ResumeFailed } else { Refusal::DeliveryFailed })
    }

    pub async fn describe(&self, session: &str) -> Result<Session> {
        let found: Option<Session> = self.call(HostRequest::Describe { session: session.to_owned() }).await?;
        found.ok_or_else(|| Refusal::UnknownTarget(session.to_owned()))
    }

    pub async fn take(&self, session: &str, id: &str) -> Result<bool> {
        self.call(HostRequest::Take { session: session.to_owned(), id: id.to_owned() }).await
    }

    pub async fn warn(&self, problem: &Refusal) {
        // Nowhere is left to report a failure to warn.
        let _ = self.0(HostRequest::Warn { text: problem.to_string() }).await;
    }
}
