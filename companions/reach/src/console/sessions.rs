//! The commands about a chat's session.

use super::{Caller, first_word, text, usage};
use crate::{
    dsh::{Call, Choice, Listing, SessionDetails},
    engine::Engine,
    error::{Error, Result},
    state::{Address, ChatRecord},
};

impl Engine {
    fn record(&self, chat: &Address) -> ChatRecord {
        self.read(|state| state.kept.chats.get(chat).cloned().unwrap_or_default())
    }

    /// `None` while the chat has no session.
    pub(super) async fn details(&self, caller: &Caller<'_>) -> Result<Option<SessionDetails>> {
        match caller.chat.and_then(|chat| self.record(chat).session) {
            Some(session) => self.call(Call::Describe { session }).await,
            None => Ok(None),
        }
    }

    async fn live_details(&self, chat: &Address) -> Result<SessionDetails> {
        let mut session = self.session_of(chat).await?;
        loop {
            match self.call(Call::Describe { session: session.clone() }).await? {
                Some(details) => return Ok(details),
                None => session = self.replace_session(chat, &session).await?,
            }
        }
    }

    pub(super) async fn status(&self, caller: &Caller<'_>) -> Result<String> {
        let details = self.details(caller).await?;
        Ok(self.read(|state| {
            let session = caller.chat.map(|_| text::session(state, details.as_ref(), caller.language));
            session.into_iter().chain([text::bridge(state, caller.language)]).collect::<Vec<_>>().join("\n\n")
        }))
    }

    pub(super) async fn stop_turn(&self, caller: &Caller<'_>) -> Result<String> {
        let chat = caller.chat()?;
        let running: Vec<_> = self.read(|state| {
            let own = |session: &&String| state.kept.sessions.get(*session).is_some_and(|own| own.chat == *chat);
            state.running.iter().filter(own).cloned().collect()
        });
        if running.is_empty() {
            return Ok(say!(caller.language, "Nothing is running.", "当前没有运行中的任务。"));
        }
        for session in running {
            self.call::<()>(Call::Cancel { session }).await?;
        }
        // The end of the turn is the answer.
        Ok(String::new())
    }

    pub(super) async fn workspace(&self, caller: &Caller<'_>, rest: &str) -> Result<String> {
        let chat = caller.chat()?;
        self.require_owner(caller, "workspace")?;
        let listed: Vec<Choice> = self.call(Call::List { what: Listing::Workspaces }).await?;
        match first_word(rest) {
            ("" | "list", "") => {
                let current = self.details(caller).await?.and_then(|details| details.session.cwd);
                Ok(text::choices(&listed, current.as_deref(), true, caller.language))
            }
            ("switch", wanted) if !wanted.is_empty() => {
                let is_path = wanted.starts_with('~') || std::path::Path::new(wanted).is_absolute();
                let path = if is_path { wanted } else { &choose(&listed, wanted, caller)?.id };
                self.begin(caller, chat, Some(path.to_owned()), None).await
            }
            _ => Err(usage(caller.language, "/workspace list|switch <number|path|title>")),
        }
    }

    pub(super) async fn preset(&self, caller: &Caller<'_>, rest: &str) -> Result<String> {
        let chat = caller.chat()?;
        let listed: Vec<Choice> = self.call(Call::List { what: Listing::Presets }).await?;
        match first_word(rest) {
            ("" | "list", "") => {
                let current = self.details(caller).await?.and_then(|details| details.preset);
                Ok(text::choices(&listed, current.as_deref(), true, caller.language))
            }
            // DSH fixes a session's preset at its first turn.
            ("switch", wanted) if !wanted.is_empty() => {
                self.require_owner(caller, "preset switch")?;
                self.begin(caller, chat, None, Some(choose(&listed, wanted, caller)?.id.clone())).await
            }
            _ => Err(usage(caller.language, "/preset list|switch <number|name>")),
        }
    }

    pub(super) async fn session(&self, caller: &Caller<'_>, rest: &str) -> Result<String> {
        let chat = caller.chat()?;
        let list = async || {
            self.require_owner(caller, "session list")?;
            self.call::<Vec<Choice>>(Call::List { what: Listing::Sessions }).await
        };
        match first_word(rest) {
            ("new", "") => return self.begin(caller, chat, None, None).await,
            ("list", "") => {
                return Ok(text::choices(&list().await?, self.record(chat).session.as_deref(), false, caller.language));
            }
            ("switch", wanted) if !wanted.is_empty() => {
                let session = choose(&list().await?, wanted, caller)?.id.clone();
                self.change(|state| state.bind(chat, &session));
            }
            ("" | "status", "") => {}
            _ => return Err(usage(caller.language, "/session list|new|status|switch <number|title>")),
        }
        let details = self.details(caller).await?;
        Ok(self.read(|state| text::session(state, details.as_ref(), caller.language)))
    }

    /// Starts a new session. The choices are kept only if it could be made.
    async fn begin(
        &self,
        caller: &Caller<'_>,
        chat: &Address,
        workspace: Option<String>,
        preset: Option<String>,
    ) -> Result<String> {
        let record = self.record(chat);
        let (workspace, preset) = (workspace.or(record.workspace), preset.or(record.preset));
        let folder = workspace.clone().or_else(|| self.config.cwd.clone());
        let session: String = self.call(Call::CreateSession { workspace: folder, preset: preset.clone() }).await?;
        self.change(|state| {
            state.bind(chat, &session);
            let record = state.kept.chats.edit_or_add(chat);
            (record.workspace, record.preset) = (workspace, preset);
        });
        let details = self.details(caller).await?;
        let session = self.read(|state| text::session(state, details.as_ref(), caller.language));
        Ok(say!(caller.language, "A new session begins.\n{session}", "已开始新会话。\n{session}"))
    }

    pub(super) async fn model(&self, caller: &Caller<'_>, rest: &str) -> Result<String> {
        if !matches!(rest, "" | "status") {
            return Err(usage(caller.language, "/model status"));
        }
        let model = self.live_details(caller.chat()?).await?.model.unwrap_or_else(|| "?".to_owned());
        Ok(say!(caller.language, "Model: {model}", "模型：{model}"))
    }

    pub(super) async fn permission(&self, caller: &Caller<'_>, rest: &str) -> Result<String> {
        let line = match first_word(rest) {
            ("" | "status", "") => "/permission".to_owned(),
            ("switch", name) if !name.is_empty() => {
                self.require_owner(caller, "perm switch")?;
                format!("/permission {name}")
            }
            _ => return Err(usage(caller.language, "/perm status|switch <name>")),
        };
        let session = self.live_details(caller.chat()?).await?.session.id;
        let output: Option<String> = self.call(Call::Command { session, line }).await?;
        output.ok_or_else(|| Error::refused(say!(caller.language, "DSH has no /permission.", "DSH 没有 /permission。")))
    }

    /// DSH's commands can widen what the agent may do, so they are the owners'.
    pub(super) async fn pass_to_dsh(&self, caller: &Caller<'_>, name: &str, rest: &str) -> Result<Option<String>> {
        let details = self.live_details(caller.chat()?).await?;
        if !details.commands.iter().any(|known| known == name) {
            return Ok(None);
        }
        self.require_owner(caller, name)?;
        let line = format!("/{name} {rest}").trim_end().to_owned();
        let output: Option<String> = self.call(Call::Command { session: details.session.id, line }).await?;
        Ok(output.map(|text| if text.trim().is_empty() { format!("✓ /{name}") } else { text }))
    }
}

fn choose<'a>(listed: &'a [Choice], wanted: &str, caller: &Caller<'_>) -> Result<&'a Choice> {
    let by_number = wanted.parse::<usize>().ok().and_then(|number| listed.get(number.checked_sub(1)?));
    let named: Vec<_> = listed.iter().filter(|it| it.id == wanted || it.title.eq_ignore_ascii_case(wanted)).collect();
    match (by_number, &named[..]) {
        (Some(found), _) | (None, &[found]) => Ok(found),
        (None, []) => {
            Err(Error::refused(say!(caller.language, "{wanted} is not in the list.", "列表中没有 {wanted}。")))
        }
        (None, _) => Err(Error::refused(say!(
            caller.language,
            "several are called {wanted}. Give the number.",
            "有多个名为 {wanted}，请使用序号。",
        ))),
    }
}
