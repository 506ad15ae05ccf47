//! The `reach` row of a profile.

use std::{ops::RangeInclusive, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{
    channel,
    error::{Error, Result},
    language::Language,
};

const YEAR_IN_SECONDS: u32 = 365 * 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum QueueMode {
    Queue,
    Steer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnTimeout {
    Delegate,
    Reject,
    Wait,
}

/// The part of the config that Settings and the console can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Switches {
    pub cross_session_notify: bool,
    pub notify_task_events: bool,
    pub silent: bool,
    pub queue_mode: QueueMode,
    pub language: Language,
}

pub struct Config {
    pub switches: Switches,
    /// `None` if a card never expires.
    pub card_timeout: Option<Duration>,
    pub on_timeout: OnTimeout,
    pub text_chunk_limit: usize,
    pub cwd: Option<String>,
    pub allow_from: Vec<String>,
    pub deny_unauthorized: bool,
    pub max_queue: usize,
    pub send_budget: channel::Rate,
    pub digest: Option<Duration>,
    pub auth_code: Option<String>,
    pub push_token: Option<String>,
    pub push_port: u16,
    pub telegram_token: Option<String>,
    pub channels: channel::Config,
}

impl Config {
    /// No error repeats a value, which may be a secret.
    pub fn parse(row: Value) -> Result<Self> {
        let mut row = match row {
            Value::Null => Row(Map::new()),
            Value::Object(keys) => Row(keys.into_iter().filter(|(_, value)| !value.is_null()).collect()),
            _ => return Err(Error::Config("`config` must be a map of keys to values.".into())),
        };
        let on_timeout = row.take("approvalOnTimeout", OnTimeout::Delegate, "delegate, reject or wait")?;
        Ok(Self {
            switches: Switches {
                cross_session_notify: row.flag("crossSessionNotify", true)?,
                notify_task_events: row.flag("notifyTaskEvents", false)?,
                silent: row.flag("silent", false)?,
                queue_mode: row.take("queueMode", QueueMode::Queue, "queue or steer")?,
                language: row.take("language", Language::Auto, "auto, en or zh")?,
            },
            card_timeout: row.seconds("cardTimeoutSec", 1800)?.filter(|_| on_timeout != OnTimeout::Wait),
            on_timeout,
            text_chunk_limit: row.number("textChunkLimit", 4000, 1..=100_000)?,
            cwd: row.text("cwd")?,
            allow_from: row.ids("allowFrom")?,
            deny_unauthorized: row.flag("denyUnauthorized", true)?,
            max_queue: row.number("maxQueue", 50, 1..=1000)?,
            send_budget: channel::Rate::new(
                row.number("sendBudget", 10, 1..=1000)?,
                row.number("windowSec", 60, 1..=86_400)?,
            ),
            digest: row.seconds("digestSec", 300)?,
            auth_code: row.text("authCode")?,
            push_token: row.text("pushToken")?,
            push_port: row.number("pushPort", 8934, 0..=65_535)?,
            telegram_token: row.text("telegramToken")?,
            channels: row.rest()?,
        })
    }
}

struct Row(Map<String, Value>);

impl Row {
    fn take<T: DeserializeOwned>(&mut self, key: &str, default: T, expected: &str) -> Result<T> {
        self.0.remove(key).map_or(Ok(default), |value| T::deserialize(value).map_err(|_| must_be(key, expected)))
    }

    fn flag(&mut self, key: &str, default: bool) -> Result<bool> {
        self.take(key, default, "true or false")
    }

    fn number<T: TryFrom<u32>>(&mut self, key: &str, default: u32, range: RangeInclusive<u32>) -> Result<T> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        let number = self.text(key).ok().and_then(|text| text.map_or(Some(default), |text| text.parse().ok()));
        number.filter(|it| range.contains(it)).and_then(|it| it.try_into().ok()).ok_or_else(|| must_be(key, &expected))
    }

    fn seconds(&mut self, key: &str, default: u32) -> Result<Option<Duration>> {
        let seconds = self.number(key, default, 0..=YEAR_IN_SECONDS)?;
        Ok((seconds > 0).then(|| Duration::from_secs(seconds)))
    }

    fn text(&mut self, key: &str) -> Result<Option<String>> {
        let text = self.0.remove(key).map(|value| scalar(&value).ok_or_else(|| must_be(key, "text"))).transpose()?;
        Ok(text.filter(|text| !text.is_empty()))
    }

    fn ids(&mut self, key: &str) -> Result<Vec<String>> {
        let listed = match self.0.remove(key) {
            None => Vec::new(),
            Some(Value::Array(listed)) => listed,
            Some(single) => vec![single],
        };
        let id = |value| scalar(value).filter(|id| !id.is_empty() && id != "*");
        listed.iter().map(id).collect::<Option<_>>().ok_or_else(|| must_be(key, "a list of user ids, without `*`"))
    }

    fn rest(mut self) -> Result<channel::Config> {
        let Ok(Value::Object(mut known)) = serde_json::to_value(channel::Config::default()) else {
            unreachable!("a struct of strings is a JSON object")
        };
        for (key, value) in &mut known {
            if let Some(text) = self.text(key)? {
                *value = text.into();
            }
        }
        match self.0.keys().next() {
            Some(key) => Err(Error::Config(format!("`{key}` is not a key of dsh-reach."))),
            None => serde_json::from_value(known.into()).map_err(|error| Error::Config(error.to_string())),
        }
    }
}

/// YAML reads an unquoted Telegram id or code as a number.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn must_be(key: &str, expected: &str) -> Error {
    Error::Config(format!("`{key}` must be {expected}."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn problem(row: Value) -> String {
        Config::parse(row).err().expect("the row is refused").to_string()
    }

    #[test]
    fn unquoted_ids_and_quoted_numbers_are_read() {
        let row =
            json!({ "allowFrom": [7_000_000_001_u64, " ou_a "], "authCode": 4711, "maxQueue": "3", "botType": 3 });
        let config = Config::parse(row).unwrap();
        assert_eq!(config.allow_from, ["7000000001", "ou_a"]);
        assert_eq!((config.auth_code.as_deref(), config.max_queue), (Some("4711"), 3));
    }

    #[test]
    fn wait_and_zero_seconds_never_expire() {
        for row in [json!({ "approvalOnTimeout": "wait" }), json!({ "cardTimeoutSec": 0 })] {
            assert_eq!(Config::parse(row).unwrap().card_timeout, None);
        }
    }

    #[test]
    fn a_bad_row_names_its_key_and_not_its_value() {
        assert_eq!(problem(json!({ "sendBudget": 0 })), "`sendBudget` must be a whole number from 1 to 1000.");
        assert_eq!(problem(json!({ "pushToken": ["hunter2"] })), "`pushToken` must be text.");
        assert_eq!(problem(json!({ "allowfrom": [1] })), "`allowfrom` is not a key of dsh-reach.");
        assert!(problem(json!({ "allowFrom": ["*"] })).contains("without `*`"));
    }
}
