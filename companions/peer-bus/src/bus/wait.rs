//! `bus_wait`: takes one letter out of the caller's inbox, so that it starts no turn.

use std::{sync::Arc, time::Instant};

use serde::{Deserialize, Serialize};

use super::{Bus, Call, mailbox::Mailbox};
use crate::{
    ledger::{Entry, Progress, Stage},
    letter::{Kind, Letter},
    refusal::{Refusal, Result},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct WaitArgs {
    from: Option<String>,
    ask_id: Option<String>,
    timeout_ms: Option<u64>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Waited {
    received: bool,
    from: Option<String>,
    text: Option<String>,
    ask_id: Option<String>,
    /// Why a question will have no answer.
    reason: Option<String>,
}

impl Bus {
    pub async fn wait(self: &Arc<Self>, call: &Call, args: WaitArgs) -> Result<Waited> {
        let given = |name: &String| !name.trim().is_empty();
        let from = match args.from.filter(given) {
            Some(name) => Some(self.resolve(&name).await?),
            None => None,
        };
        let ask_id = args.ask_id.filter(given);
        let wanted = |letter: &Letter| {
            letter.kind != Kind::Question
                && from.as_ref().is_none_or(|from| letter.from == *from)
                && ask_id.as_deref().is_none_or(|id| letter.ask_id() == Some(id))
        };
        let own = self.own_mailbox(call).await?;
        let timeout_ms = args.timeout_ms.unwrap_or(self.config.wait_timeout_ms).min(self.config.max_wait_ms);
        let began = Instant::now();
        loop {
            let changed = own.changed.notified();
            if let Some(letter) = self.take_next(call, &own, &wanted).await? {
                let failed = matches!(letter.kind, Kind::Answer { failed: true, .. });
                return Ok(Waited {
                    received: true,
                    text: (!failed).then(|| letter.text()),
                    reason: failed.then(|| letter.text()),
                    ask_id: letter.ask_id().map(str::to_owned),
                    from: Some(letter.from),
                });
            }
            let left_ms = timeout_ms.saturating_sub(began.elapsed().as_millis().try_into().unwrap_or(u64::MAX));
            if self.wait_for(call, left_ms, changed).await?.is_none() {
                return Ok(Waited::default());
            }
        }
    }

    async fn take_next(&self, call: &Call, own: &Mailbox, wanted: &impl Fn(&Letter) -> bool) -> Result<Option<Letter>> {
        let _gate = own.gate.lock().await;
        let waits = |entry: &&Entry| entry.progress.stage == Stage::Queued && wanted(&entry.letter);
        while let Some(letter) = own.with(|ledger| ledger.open().find(waits).map(|entry| entry.letter.clone())) {
            if call.cancelled.is_cancelled() {
                return Err(Refusal::Aborted);
            }
            let taken = self.host.take(&own.session, &letter.id).await?;
            let cancelled = call.cancelled.is_cancelled();
            own.with(|ledger| {
                ledger.advance(&letter.id, |entry| match (taken, entry.progress.stage) {
                    (true, _) if cancelled => {
                        entry.discarded("the target's turn was cancelled while it took the message")
                    }
                    (true, _) => Progress::settled(Stage::Received),
                    (false, Stage::Queued) => entry.discarded("it was removed from the target's queue"),
                    (false, _) => entry.progress.clone(),
                });
            });
            if let Err(problem) = own.save() {
                self.host.warn(&problem).await;
            }
            if taken && !cancelled {
                return Ok(Some(letter));
            }
        }
        Ok(None)
    }
}
