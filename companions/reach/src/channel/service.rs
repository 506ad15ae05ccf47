use std::sync::Arc;

use serde_json::Value;

use super::{
    Channel, Config, Error, Host, Result, dingtalk::Dingtalk, feishu::Feishu, net::Fields, qq::Qq, telegram::Telegram,
    wecom::Wecom, weixin::Weixin,
};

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
    pub fn open(self, credential: &Value, config: &Config, host: Arc<dyn Host>) -> Result<Arc<dyn Channel>> {
        let (record, names) = self.credential();
        let field = |index: usize| {
            // Pasted values come with spaces, and YAML turns QQ's app id into a number.
            let value = credential.id(&format!("/{}", names[index])).map(|value| value.trim().to_owned());
            value
                .filter(|value| !value.is_empty())
                .ok_or_else(|| Error::LoggedOut(format!("the credential dsh-reach/{record} has no {}", names[index])))
        };
        let first = &field(0)?;
        Ok(match self {
            Self::Telegram => Arc::new(Telegram::new(first, config, host)?),
            Self::Feishu => Arc::new(Feishu::new(first, &field(1)?, config, host)?),
            Self::Weixin => Arc::new(Weixin::new(first, credential, config, host)?),
            Self::Qq => Arc::new(Qq::new(first, &field(1)?, config, host)?),
            Self::Dingtalk => Arc::new(Dingtalk::new(first, &field(1)?, config, host)?),
            Self::Wecom => Arc::new(Wecom::new(first, &field(1)?, config, host)?),
        })
    }
}
