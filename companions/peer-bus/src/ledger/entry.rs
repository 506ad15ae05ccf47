//! One letter's life in its target.

use serde::{Deserialize, Serialize};

use crate::{
    host::{InboxMessage, Observation},
    letter::{Kind, Letter, key_of},
    now,
};

const PREVIEW_CHARS: usize = 160;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub letter: Letter,
    pub progress: Progress,
    /// The claiming turn's text so far. The session's log has it too, so it is not stored.
    #[serde(skip)]
    said: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub stage: Stage,
    pub settled_at: Option<u64>,
    pub turn: Option<u64>,
    /// A question that is put a second time, since DSH stopped during its turn.
    pub repeated: bool,
    /// From `bus_reply`, and in the end the answer.
    pub reply: Option<String>,
    /// Why it was discarded, or why a question has no answer.
    pub reason: Option<String>,
    /// The asker has yet to be told how its question ended.
    pub owed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Queued,
    Claimed,
    Read,
    /// The turn that read it has ended.
    Done,
    /// Handed to a tool call, and so to no turn of its own.
    Received,
    Discarded,
}

impl Progress {
    pub fn settled(stage: Stage) -> Self {
        Self { stage, settled_at: Some(now()), ..Self::default() }
    }
}

impl Entry {
    pub fn new(letter: Letter) -> Self {
        Self { letter, progress: Progress::default(), said: Vec::new() }
    }

    pub fn is_question(&self) -> bool {
        self.letter.kind == Kind::Question
    }

    pub fn is_underway(&self) -> bool {
        matches!(self.progress.stage, Stage::Queued | Stage::Claimed | Stage::Read)
    }

    pub fn is_open(&self) -> bool {
        self.is_underway() || self.progress.owed
    }

    /// A log holds no two messages of one id.
    pub fn inbox_id(&self) -> String {
        format!("{}{}", self.letter.id, if self.progress.repeated { "-again" } else { "" })
    }

    pub fn inbox_message(&self, replaces: Option<String>) -> InboxMessage {
        InboxMessage {
            id: self.inbox_id(),
            text: self.letter.framed(self.progress.repeated),
            from: self.letter.from.clone(),
            ask_id: self.letter.ask_id().map(str::to_owned),
            steer: matches!(self.letter.kind, Kind::Message { steer: true, .. }),
            replaces,
        }
    }

    pub fn preview(&self) -> String {
        self.letter
            .parts
            .iter()
            .flat_map(|part| part.chars().chain([' ']))
            .take(PREVIEW_CHARS)
            .collect::<String>()
            .trim_end()
            .to_owned()
    }

    /// Keeps only what a receipt and the Settings page show.
    pub fn shrink(&mut self) {
        self.letter.parts = vec![self.preview()];
        self.progress.reply = None;
        self.said = Vec::new();
    }

    /// Its id follows from the question's, so however often it is sent, it arrives once.
    pub fn answer(&self) -> Letter {
        let (Letter { id, from, to, .. }, Progress { turn, reply, reason, .. }) = (&self.letter, &self.progress);
        Letter {
            id: format!("bus-{}-{}", key_of(from), key_of(id)),
            from: to.clone(),
            from_title: None,
            to: from.clone(),
            kind: Kind::Answer { ask_id: id.clone(), turn: *turn, failed: reason.is_some() },
            parts: reason.clone().or_else(|| reply.clone()).into_iter().collect(),
            sent_at: now(),
        }
    }

    pub fn discarded(&self, reason: &str) -> Progress {
        Progress { owed: self.is_question(), reason: Some(reason.to_owned()), ..Progress::settled(Stage::Discarded) }
    }

    /// Where an observation takes an entry that is underway.
    pub fn after(&mut self, observation: &Observation) -> Option<Progress> {
        let progress = &self.progress;
        let mine = |id: &str| id.starts_with(&self.letter.id) && id == self.inbox_id();
        match observation {
            Observation::Claimed { id, turn } if mine(id) => {
                self.said.clear();
                let settled_at = progress.settled_at.or_else(|| Some(now()));
                Some(Progress { stage: Stage::Claimed, turn: Some(*turn), settled_at, ..progress.clone() })
            }
            Observation::Read { id } if mine(id) => Some(Progress { stage: Stage::Read, ..progress.clone() }),
            Observation::Removed { id } if mine(id) => Some(self.discarded("it was removed from the target's queue")),
            Observation::Said { turn, text } if progress.turn == Some(*turn) && self.is_question() => {
                self.said.push(text.clone());
                None
            }
            Observation::Ended { turn, reason } if progress.turn == Some(*turn) => Some(self.at_turn_end(reason)),
            _ => None,
        }
    }

    fn at_turn_end(&self, reason: &str) -> Progress {
        let progress = &self.progress;
        let ending = match reason {
            "aborted" => "was cancelled",
            "error" => "failed",
            "max-tokens" => "ran out of tokens",
            "interrupted" => "was cut off when DSH stopped",
            "completed" => "ended",
            _ => "was blocked",
        };
        match (progress.stage, reason) {
            (Stage::Claimed, "interrupted") => Progress { repeated: progress.repeated, ..Progress::default() },
            (Stage::Claimed, _) => self.discarded(&format!("the target's turn {ending} before its model read it")),
            _ if !self.is_question() => Progress { stage: Stage::Done, ..progress.clone() },
            // Once only: the question itself may be what brings DSH down.
            (_, "interrupted") if !progress.repeated => Progress { repeated: true, ..Progress::default() },
            _ => {
                let text = progress.reply.clone().unwrap_or_else(|| self.said.join("\n\n"));
                let reply = (reason == "completed" && !text.trim().is_empty()).then_some(text);
                let reason = reply.is_none().then(|| format!("the target's turn {ending} without an answer"));
                Progress { stage: Stage::Done, owed: true, reply, reason, ..progress.clone() }
            }
        }
    }
}
