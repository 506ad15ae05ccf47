//! `bus_status`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bus, Call};
use crate::{
    ledger::{Entry, Stage},
    letter::key_in,
    refusal::Result,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct StatusArgs {
    message_id: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    message_id: String,
    status: Fate,
    to: Option<String>,
    sent_at: Option<u64>,
    settled_at: Option<u64>,
    latency_ms: Option<u64>,
    turn: Option<u64>,
    reason: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Queued,
    Claimed,
    Received,
    Discarded,
    #[default]
    Unknown,
}

impl From<Stage> for Fate {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Queued => Self::Queued,
            Stage::Claimed | Stage::Read | Stage::Done => Self::Claimed,
            Stage::Received => Self::Received,
            Stage::Discarded => Self::Discarded,
        }
    }
}

impl Bus {
    /// To anybody but its sender, a message is unknown.
    pub fn status(&self, call: &Call, args: &StatusArgs) -> Result<Receipt> {
        let id = args.message_id.trim();
        let own = |entry: &&Entry| entry.letter.from == call.caller.id;
        let found =
            key_in(id).map(|key| self.inspect(key, |ledger| ledger.get(id).filter(own).map(receipt))).transpose()?;
        Ok(found.flatten().unwrap_or_else(|| Receipt { message_id: id.to_owned(), ..Receipt::default() }))
    }
}

fn receipt(Entry { letter, progress, .. }: &Entry) -> Receipt {
    Receipt {
        message_id: letter.id.clone(),
        status: progress.stage.into(),
        to: Some(letter.to.clone()),
        sent_at: Some(letter.sent_at),
        settled_at: progress.settled_at,
        latency_ms: progress.settled_at.map(|settled| settled.saturating_sub(letter.sent_at)),
        turn: progress.turn,
        reason: progress.reason.clone(),
    }
}
