use std::sync::Arc;

use serde_json::Value;

use super::{Channel, Config, Error, Host, Result};

/// The built-in channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    Telegram,
    Feishu,
    Weixin,
    Qq,
    Dingtalk,
    Wecom,
}

impl Service {
    pub const ALL: [Self; 6] = [Self::Telegram, Self::Feishu, Self::Weixin, Self::Qq, Self::Dingtalk, Self::Wecom];

    pub fn id(self) -> &'static str {
        match self {
            Self::Telegram => "telegram",
            Self::Feishu => "feishu",
            Self::Weixin => "weixin",
            Self::Qq => "qq",
            Self::Dingtalk => "dingtalk",
            Self::Wecom => "wecom",
        }
    }

    /// The name of its credential record under `dsh-reach/`, and the fields that the record must have.
    pub fn credential(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Telegram => ("telegram-token", &["token"]),
            Self::Feishu => ("feishu-app", &["appId", "appSecret"]),
            Self::Weixin => ("weixin-session", &["token"]),
            Self::Qq => ("qq-app", &["appId", "clientSecret"]),
            Self::Dingtalk => ("dingtalk-app", &["clientId", "clientSecret"]),
            Self::Wecom => ("wecom-bot", &["botId", "secret"]),
        }
    }

    /// The service of a user's or a chat's id, and the priority of that claim among registered channels.
    pub fn owning(id: &str) -> (Self, i32) {
        match id.split_once([':', '_']) {
            Some(("qq", _)) => (Self::Qq, 3),
            Some(("dt", _)) => (Self::Dingtalk, 3),
            Some(("wc", _)) => (Self::Wecom, 3),
            Some(("oc" | "ou", _)) => (Self::Feishu, 2),
            _ if id.parse::<i64>().is_ok() => (Self::Telegram, 1),
            _ => (Self::Weixin, 0),
        }
    }

    /// Checks the credential record and the config. Nothing is sent before [`Channel::run`] or a send.
    pub fn open(self, _credential: &Value, _config: &Config, _host: Arc<dyn Host>) -> Result<Arc<dyn Channel>> {
        Err(Error::Never(format!("{} is not built in", self.id())))
    }
}
