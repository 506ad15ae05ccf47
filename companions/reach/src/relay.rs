//! Tells chats what their sessions say, and owners when other sessions finish.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::time::sleep;

use crate::{
    dsh::{Event, Session},
    engine::Engine,
    link::Tasks,
    secrets::{DEEP, SHALLOW},
    state::{Address, State},
};

const SUMMARY_CHARACTERS: usize = 500;

#[derive(Default)]
pub struct Turn {
    /// The latest reply, if it was not sent.
    unsent: Option<String>,
    _digest: Tasks,
}

impl Engine {
    pub async fn relay(self: &Arc<Self>, event: Event) {
        match event {
            Event::Close { key, ending } => self.change(|state| state.end_request(&key, ending)),
            Event::TurnStart { session } => {
                self.change(|state| {
                    let chat = state.kept.sessions.edit(&session.id).map(|own| {
                        own.working = true;
                        own.chat.clone()
                    });
                    let digest = chat.and_then(|chat| self.spawn(Arc::clone(self).digest(session.id.clone(), chat)));
                    state
                        .turns
                        .insert(session.id.clone(), Turn { unsent: None, _digest: digest.into_iter().collect() });
                });
                self.learn_from(&session, DEEP).await;
            }
            Event::Reply { session, text } => {
                self.learn_from(&session, SHALLOW).await;
                self.change(|state| state.relay_reply(session.id, text));
            }
            Event::TurnEnd { session, kind, error } => self.change(|state| state.end_turn(&session, &kind, error)),
        }
    }

    async fn learn_from(self: &Arc<Self>, session: &Session, depth: usize) {
        if self.read(|state| !state.links.is_empty()) {
            self.learn_secrets(session.cwd.clone(), depth).await;
        }
    }

    async fn digest(self: Arc<Self>, session: String, chat: Address) {
        let started = Instant::now();
        if let Some((channel, to)) = self.read(|state| Some((state.channel(&chat.channel)?, state.chat(&chat)))) {
            _ = channel.typing(&to).await;
        }
        while let Some(every) = self.config.digest {
            sleep(every).await;
            self.change(|state| {
                // Not while it is the agent that waits, and never on top of what the chat has yet to get.
                let backlog = state.kept.letters.values().any(|letter| letter.chat == chat);
                if !state.switches.silent && !state.has_card_of(&session) && !backlog {
                    let (language, time) = (state.language(&chat.channel), clock(started.elapsed()));
                    state.post(&chat, &say!(language, "⏳ Still working ({time}).", "⏳ 仍在处理（{time}）。"));
                }
            });
        }
    }
}

impl State {
    pub fn set_running(&mut self, session: String, running: bool) {
        if running {
            self.running.insert(session);
        } else {
            self.running.remove(&session);
        }
    }

    fn relay_reply(&mut self, session: String, text: String) {
        let chat = self.kept.sessions.get(&session).map(|own| own.chat.clone()).filter(|_| !self.switches.silent);
        if let Some(chat) = &chat {
            self.post(chat, &text);
        }
        self.turns.entry(session).or_default().unsent = chat.is_none().then_some(text);
    }

    fn end_turn(&mut self, session: &Session, kind: &str, error: Option<String>) {
        let reply = self.turns.remove(&session.id).and_then(|turn| turn.unsent).unwrap_or_default();
        let cause = error.unwrap_or_else(|| kind.to_owned());
        let ending = |language| match kind {
            "completed" => say!(language, "✅ Finished", "✅ 已完成"),
            "aborted" => say!(language, "⏹ Stopped", "⏹ 已停止"),
            _ => say!(language, "⚠ The turn failed: {cause}", "⚠ 本轮失败：{cause}"),
        };
        if let Some(own) = self.kept.sessions.edit(&session.id) {
            own.working = false;
            let chat = own.chat.clone();
            self.post(&chat, &reply);
            if kind != "completed" || self.switches.notify_task_events {
                self.post(&chat, &ending(self.language(&chat.channel)));
            }
        } else if self.switches.notify_task_events {
            // Redacted before it is cut, since half a secret is no longer recognised.
            let reply = self.redactor.clean(&reply);
            let cut = reply.char_indices().nth(SUMMARY_CHARACTERS);
            let summary = cut.map_or_else(|| reply.to_string(), |(at, _)| format!("{}…", &reply[..at]));
            for chat in self.owner_chats() {
                self.post(
                    &chat,
                    &format!("{}\n{}\n\n{summary}", ending(self.language(&chat.channel)), session.label()),
                );
            }
        }
    }

    pub fn report_cut_off_turns(&mut self) {
        let cut_off = self.kept.sessions.iter().filter(|(id, own)| own.working && !self.running.contains(*id));
        for (session, chat) in cut_off.map(|(id, own)| (id.clone(), own.chat.clone())).collect::<Vec<_>>() {
            self.kept.sessions.edit(&session).into_iter().for_each(|own| own.working = false);
            let notice = say!(
                self.language(&chat.channel),
                "⚠ DSH stopped in the middle of a turn. If no answer follows, send a message to go on.",
                "⚠ DSH 在一轮进行中停止了。如果没有后续回复，发送消息即可继续。",
            );
            self.post(&chat, &notice);
        }
    }
}

fn clock(elapsed: Duration) -> String {
    format!("{}:{:02}", elapsed.as_secs() / 60, elapsed.as_secs() % 60)
}
