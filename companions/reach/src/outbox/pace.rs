//! Decides which letter goes next, and when.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    time::{Duration, Instant},
};

use super::{Body, Letter};
use crate::{
    channel::{Error, Rate},
    state::{Address, State},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_mins(1);
/// WeChat answers a burst as it answers a spent quota, so these waits come before the wait for a message.
const BURST_WAITS: [Duration; 3] = [Duration::from_secs(2), Duration::from_secs(6), Duration::from_secs(20)];
/// More than any budget or rate counts.
const REMEMBERED_SENDS: usize = 1000;

/// What one channel has sent lately, and what it was told.
#[derive(Default)]
pub struct Pace {
    sends: Sends,
    /// The service has named a time, which holds for all chats.
    pause: Option<Hold>,
    chats: HashMap<String, ChatPace>,
}

#[derive(Default)]
struct ChatPace {
    sends: Sends,
    failures: usize,
    hold: Option<Hold>,
}

/// Why a letter waits.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Hold {
    /// `None` if time alone won't end it.
    until: Option<Instant>,
    /// `None` for the short gaps that a service wants between messages.
    reason: Option<String>,
}

#[derive(Default)]
struct Sends(VecDeque<Instant>);

impl Sends {
    fn add(&mut self, at: Instant) {
        self.0.push_front(at);
        self.0.truncate(REMEMBERED_SENDS);
    }

    fn free_at(&self, rate: Rate) -> Option<Instant> {
        self.0.get((rate.sends as usize).checked_sub(1)?).map(|oldest| *oldest + rate.per)
    }
}

impl Pace {
    pub fn sent(&mut self, letter: &Letter, at: Instant) {
        let chat = self.chats.entry(letter.chat.id.clone()).or_default();
        (chat.failures, chat.hold) = (0, None);
        if !matches!(letter.body, Body::Close { .. }) {
            chat.sends.add(at);
            self.sends.add(at);
        }
    }

    pub fn failed(&mut self, chat: &str, error: &Error, at: Instant) {
        let chat = self.chats.entry(chat.to_owned()).or_default();
        let hold = |wait: Option<Duration>| {
            Some(Hold { until: wait.and_then(|wait| at.checked_add(wait)), reason: Some(error.to_string()) })
        };
        match error {
            Error::Retry { after: Some(wait), .. } => self.pause = hold(Some(*wait)),
            Error::LoggedOut(_) => self.pause = hold(Some(LONGEST_BACKOFF)),
            Error::AwaitInbound(_) => chat.hold = hold(BURST_WAITS.get(chat.failures).copied()),
            _ => chat.hold = hold(Some((FIRST_BACKOFF * (1 << chat.failures.min(16))).min(LONGEST_BACKOFF))),
        }
        chat.failures += 1;
    }

    /// Someone has written in the chat.
    pub fn heard_from(&mut self, chat: &str) {
        if let Some(chat) = self.chats.get_mut(chat) {
            (chat.failures, chat.hold) = (0, None);
        }
    }

    /// What the service itself demands still holds.
    pub fn reset_budget(&mut self) {
        self.sends = Sends::default();
    }
}

pub enum Next {
    Send(u64),
    /// Until then, or until something changes.
    Wait(Option<Instant>),
}

impl State {
    /// Cards go first, then the closing of cards, then the rest. Within each, a chat's letters keep their order.
    pub fn next_letter(&self, channel: &str, now: Instant) -> Next {
        let mut firsts = HashSet::new();
        let mut heads: Vec<_> = (self.kept.letters.iter())
            .filter(|(_, letter)| letter.chat.channel == channel && firsts.insert((rank(letter), &letter.chat.id)))
            .collect();
        heads.sort_by_key(|(_, letter)| rank(letter));
        let mut soonest = None;
        for (row, letter) in heads {
            match self.hold_on(letter, now) {
                None => return Next::Send(*row),
                Some(hold) => soonest = soonest.into_iter().chain(hold.until).min(),
            }
        }
        Next::Wait(soonest)
    }

    /// Whether a letter is on its way, or only waits out a service's usual gap.
    pub fn is_sending(&self) -> bool {
        self.kept.letters.values().any(|letter| self.held_because(letter).is_none())
    }

    pub fn held_because(&self, letter: &Letter) -> Option<String> {
        self.hold_on(letter, Instant::now())?.reason
    }

    fn hold_on(&self, letter: &Letter, now: Instant) -> Option<Hold> {
        let Address { channel, id } = &letter.chat;
        let held = |until, reason: &str| Hold { until, reason: Some(reason.to_owned()) };
        let Some((link, limits)) = self.links.get(channel).zip(self.limits(channel)) else {
            return Some(held(None, "the channel is not set up"));
        };
        let chat = link.pace.chats.get(id);
        let mut holds = vec![link.pace.pause.clone(), chat.and_then(|chat| chat.hold.clone())];
        let is_card = matches!(letter.body, Body::Card { .. });
        if !matches!(letter.body, Body::Close { .. }) {
            let used = self.kept.chats.get(&letter.chat).map_or(0, |chat| chat.sends_since_inbound);
            // The last send is kept for a card.
            let spent = limits.sends_per_inbound.filter(|most| used + u32::from(!is_card) >= *most);
            holds.push(spent.map(|_| held(None, "the service takes no more until someone writes in the chat")));
            let budget = link.pace.sends.free_at(self.config.send_budget).filter(|_| !is_card);
            holds.push(budget.map(|at| held(Some(at), "`sendBudget` is used up for now")));
            let gaps = limits.rates.iter().filter_map(|rate| chat?.sends.free_at(*rate));
            holds.push(gaps.max().map(|at| Hold { until: Some(at), reason: None }));
        }
        holds.into_iter().flatten().find(|hold| hold.until.is_none_or(|until| until > now))
    }
}

fn rank(letter: &Letter) -> u8 {
    match letter.body {
        Body::Card { .. } => 0,
        Body::Close { .. } => 1,
        Body::Text { .. } | Body::File { .. } => 2,
    }
}
