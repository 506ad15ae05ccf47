//! The consent page, in English or Chinese. It runs no script and loads nothing.

use std::sync::LazyLock;

use axum::{
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};
use url::{Position, Url};

/// A browser hashes the style with Unix line ends, whatever git checked out.
static STYLE: LazyLock<String> = LazyLock::new(|| include_str!("page.css").replace('\r', ""));

/// No `form-action`: browsers apply it to the redirect after the form too, and would block the callback.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(Sha256::digest(&*STYLE));
    format!("default-src 'none'; style-src 'sha256-{style}'; base-uri 'none'; frame-ancestors 'none'")
});

#[derive(Clone, Copy)]
pub enum Notice {
    NoPairing,
    WrongCode { left: u8 },
    NoTries,
}

impl Notice {
    pub fn code(self) -> &'static str {
        match self {
            Self::NoPairing => "no_pairing",
            Self::WrongCode { .. } => "wrong_code",
            Self::NoTries => "too_many_tries",
        }
    }
}

pub struct Page {
    chinese: bool,
}

impl Page {
    /// Browsers list their languages best first.
    pub fn new(headers: &HeaderMap) -> Self {
        let accepted = headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let mut languages = accepted.split(',').filter_map(|tag| tag.trim().split(['-', ';']).next());
        Self { chinese: languages.find(|language| matches!(*language, "en" | "zh")) == Some("zh") }
    }

    pub fn consent(&self, client: &str, callback: &Url, notice: Option<Notice>) -> Response {
        let content = html! {
            p { (self.say(
                "It will be able to read the sessions you share: their tasks, commands, output and changed files. \
                 It can't change anything.",
                "连接后，它可以读取你共享的会话，包括任务、命令、输出和改动的文件，但不能做任何修改。",
            )) }
            dl {
                dt { (self.say("Calls itself", "自称")) }
                dd { bdi { (client) } }
                dt { (self.say("Returns you to", "将跳转到")) }
                dd.address {
                    (callback[..Position::BeforeHost])
                    strong { (callback[Position::BeforeHost..Position::AfterPort]) }
                    (callback[Position::AfterPort..])
                }
            }
            @if let Some(notice) = notice {
                p.notice role="alert" { (self.explain(notice)) }
            }
            form method="post" {
                label for="code" { (self.say("Pairing code", "配对码")) }
                input #code name="code" required autofocus autocomplete="off" autocapitalize="characters"
                    spellcheck="false" placeholder="XXXX-XXXX-XXXX" aria-describedby="hint";
                p #hint { (self.say(
                    "Find it in DSH under Settings → GPT Bridge. Enter it only if you began this connection yourself \
                     and know the address above.",
                    "配对码在 DSH 的“设置 → GPT Bridge”中。只有当这次连接由你本人发起，并且你认得上面的地址时，才输入配对码。",
                )) }
                .buttons {
                    button.primary { (self.say("Connect", "连接")) }
                    button name="deny" value="yes" formnovalidate { (self.say("Cancel", "取消")) }
                }
            }
        };
        self.frame(self.say("Connect this reviewer?", "要连接这个审阅方吗？"), &content)
    }

    pub fn failure(&self, cause: &str) -> Response {
        let content = html! {
            p { (self.say(
                "Start pairing in DSH under Settings → GPT Bridge, then remove the connector from your app and add it again.",
                "请在 DSH 的“设置 → GPT Bridge”中开始配对，然后在你的应用中删除此连接器并重新添加。",
            )) }
            p.notice lang="en" { (cause) }
        };
        self.frame(self.say("This sign-in link doesn't work", "此登录链接无效"), &content)
    }

    fn explain(&self, notice: Notice) -> String {
        match notice {
            Notice::NoPairing => self
                .say(
                    "No pairing is open. Start pairing first, in DSH under Settings → GPT Bridge, then enter its code here.",
                    "当前没有进行中的配对。请先在 DSH 的“设置 → GPT Bridge”中开始配对，再在这里输入配对码。",
                )
                .to_owned(),
            Notice::WrongCode { left } if self.chinese => format!("配对码不正确，还可以再试 {left} 次。"),
            Notice::WrongCode { left } => format!("That is not the pairing code. Tries left: {left}."),
            Notice::NoTries => self
                .say(
                    "Too many wrong codes. Start pairing again in DSH, then enter the new code here.",
                    "输错次数过多。请在 DSH 中重新开始配对，再在这里输入新的配对码。",
                )
                .to_owned(),
        }
    }

    fn frame(&self, title: &str, content: &Markup) -> Response {
        let page = html! {
            (DOCTYPE)
            html lang=(self.say("en", "zh-CN")) {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · DSH GPT Bridge" }
                    style { (PreEscaped(&*STYLE)) }
                }
                body { main { header { "DSH GPT Bridge" } h1 { (title) } (content) } }
            }
        };
        let headers = [
            (header::CONTENT_TYPE, "text/html; charset=utf-8"),
            (header::CONTENT_SECURITY_POLICY, &POLICY),
            (header::CACHE_CONTROL, "no-store"),
            (header::REFERRER_POLICY, "no-referrer"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        (headers, page.into_string()).into_response()
    }

    fn say(&self, english: &'static str, chinese: &'static str) -> &'static str {
        if self.chinese { chinese } else { english }
    }
}
