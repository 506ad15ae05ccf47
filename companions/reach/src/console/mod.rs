//! The slash commands of a chat, and of `/reach` in DSH.

mod sessions;
mod text;

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::{
    access::AuditKind,
    engine::Engine,
    error::{Error, Result},
    language::Language,
    state::Address,
};

pub struct Caller<'a> {
    /// `None` in DSH.
    pub chat: Option<&'a Address>,
    pub user: Option<&'a Address>,
    pub is_owner: bool,
    pub language: Language,
}

impl Caller<'_> {
    fn chat(&self) -> Result<&Address> {
        self.chat.ok_or_else(|| Error::refused(say!(self.language, "Send this one in chat.", "请在聊天中发送此命令。")))
    }
}

impl Engine {
    /// `None` if neither we nor DSH know the command.
    pub async fn run_command(self: &Arc<Self>, caller: &Caller<'_>, line: &str) -> Result<Option<String>> {
        let language = caller.language;
        let (typed, rest) = first_word(line.trim_start_matches('/'));
        // In a group, Telegram appends the bot's name.
        let name = typed.split('@').next().unwrap_or_default().to_lowercase();
        let output = match name.as_str() {
            "reach" if !rest.is_empty() => {
                let known = Box::pin(self.run_command(caller, rest)).await?;
                known.unwrap_or_else(|| text::help(language, &[]))
            }
            "reach" => self.read(|state| text::bridge(state, language)),
            "help" | "start" => text::help(language, &self.details(caller).await?.map_or(Vec::new(), |it| it.commands)),
            "status" => self.status(caller).await?,
            "silent" => self.switch(caller, &name, "silent", rest)?,
            "notify" => self.switch(caller, &name, "crossSessionNotify", rest)?,
            "tasks" => self.switch(caller, &name, "notifyTaskEvents", rest)?,
            "enter" => self.switch(caller, &name, "queueMode", rest)?,
            "history" => {
                let chat = caller.chat()?;
                let shown = self.change(|state| state.show_cards_again(chat, caller.is_owner));
                if shown == 0 {
                    say!(language, "No card is open.", "没有待处理的卡片。")
                } else {
                    String::new()
                }
            }
            "next" => self.flush(caller),
            "stop" => self.stop_turn(caller).await?,
            "workspace" => self.workspace(caller, rest).await?,
            "session" => self.session(caller, rest).await?,
            "preset" => self.preset(caller, rest).await?,
            "model" => self.model(caller, rest).await?,
            "perm" => self.permission(caller, rest).await?,
            _ if caller.chat.is_none() => return Ok(None),
            _ => return self.pass_to_dsh(caller, &name, rest).await,
        };
        Ok(Some(output))
    }

    fn require_owner(&self, caller: &Caller<'_>, command: &str) -> Result<()> {
        let Some(user) = caller.user.filter(|_| !caller.is_owner) else { return Ok(()) };
        self.change(|state| state.audit(AuditKind::Refused, user, &format!("/{command}")));
        Err(Error::refused(say!(
            caller.language,
            "only an owner may use /{command}.",
            "只有所有者可以使用 /{command}。"
        )))
    }

    fn switch(&self, caller: &Caller<'_>, command: &str, name: &str, word: &str) -> Result<String> {
        let choices = match name {
            "queueMode" => [("queue", json!("queue")), ("steer", json!("steer"))],
            _ => [("on", Value::Bool(true)), ("off", Value::Bool(false))],
        };
        if let Some((_, value)) = choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(word)) {
            self.require_owner(caller, command)?;
            self.change(|state| state.set_switches(Map::from_iter([(name.to_owned(), value.clone())])))?;
        } else if !matches!(word, "" | "status") {
            return Err(usage(caller.language, &format!("/{command} {}|{}|status", choices[0].0, choices[1].0)));
        }
        let current = self.read(|state| json!(state.switches)[name].take());
        let (word, _) = &choices[usize::from(choices[1].1 == current)];
        Ok(format!("/{command} {word}"))
    }

    fn flush(&self, caller: &Caller<'_>) -> String {
        let is_meant = |channel: &str| caller.chat.is_none_or(|chat| chat.channel == channel);
        let waiting = self.change(|state| {
            state.links.iter_mut().filter(|(id, _)| is_meant(id)).for_each(|(_, link)| link.pace.reset_budget());
            state.kept.letters.values().filter(|letter| is_meant(&letter.chat.channel)).count()
        });
        match (waiting, caller.chat) {
            (0, _) => say!(caller.language, "Nothing is waiting.", "没有待发送的消息。"),
            (_, None) => say!(caller.language, "Sending {waiting} waiting messages.", "正在发送 {waiting} 条消息。"),
            // The messages themselves are the answer.
            (_, Some(_)) => String::new(),
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

fn usage(language: Language, form: &str) -> Error {
    Error::refused(say!(language, "use {form}", "用法：{form}"))
}
