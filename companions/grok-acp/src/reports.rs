//! The answers to `/usage`, `/context`, `/session-info` and `/btw`. DSH shows the first line until it is expanded.

use std::time::Duration;

use agent_client_protocol::UntypedMessage;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    error::{Error, Result},
    session::Session,
    settings::{Choice, Settings},
};

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Report {
    Usage,
    Context,
    Info,
}

type Row = (&'static str, &'static str);

const BILLING: &[Row] = &[
    ("Credits used (%)", "/config/creditUsagePercent"),
    ("Plan", "/subscription_tier"),
    ("Period from", "/config/currentPeriod/start"),
    ("Period until", "/config/currentPeriod/end"),
    ("Included, used", "/config/includedUsed"),
    ("On demand, used", "/config/onDemandUsed"),
    ("Total used", "/config/totalUsed"),
    ("Prepaid balance", "/config/prepaidBalance"),
];
const CONTEXT: &[Row] = &[
    ("Free", "/freeTokens"),
    ("System prompt", "/systemPromptTokens"),
    ("Messages", "/messageTokens"),
    ("Tool definitions", "/toolDefinitionsTokens"),
];
const INFO: &[Row] = &[("Folder", "/cwd"), ("Turn", "/turnIndex"), ("Messages", "/context/messageCount")];

/// Of an engine without Grok's methods, only what ACP itself reports is known.
pub async fn report(session: &Session, report: Report) -> Result<String> {
    let (connection, settings) = (&session.connection, session.settings());
    let reply = match report {
        _ if !connection.profile.is_grok => Value::Null,
        Report::Usage => match connection.call_untyped("_x.ai/billing", json!({})).await {
            // A key is enough for everything else, so this is no sign that the engine is logged out.
            Err(Error::LoggedOut { .. }) => return Ok("Grok shows usage only after `grok login`.".to_owned()),
            reply => reply?,
        },
        _ => connection.call_untyped("_x.ai/session/info", json!({ "sessionId": session.id })).await?,
    };
    let reply = reply.get("result").unwrap_or(&reply);
    let lines = match report {
        Report::Usage => usage(reply, &settings),
        Report::Context => context(&reply["context"], &settings),
        Report::Info => {
            let chosen = |label, choice: Option<Choice>| choice.map(|it| format!("{label}: {}", it.current));
            let title = Some(format!("{} session {}", connection.name(), session.id));
            let own = [title, chosen("Model", settings.model), chosen("Effort", settings.effort)];
            own.into_iter().flatten().chain(rows(reply, INFO)).collect()
        }
    };
    Ok(if lines.is_empty() { format!("{} has reported no figures.", connection.name()) } else { lines.join("\n") })
}

/// Asks Grok a question that does not enter the conversation.
pub async fn side_question(session: &Session, question: &str) -> Result<String> {
    let connection = &session.connection;
    let params = json!({ "sessionId": session.id, "question": question });
    let patience = Duration::from_millis(connection.profile.silence_timeout_ms);
    let reply = connection.call_within(patience, UntypedMessage { method: "_x.ai/btw".into(), params }).await?;
    reply["result"]["answer"].as_str().map(str::to_owned).ok_or_else(|| connection.failed(&reply.to_string()))
}

fn usage(billing: &Value, settings: &Settings) -> Vec<String> {
    let cost = settings.usage.as_ref().and_then(|usage| usage.cost.as_ref());
    rows(billing, BILLING).chain(cost.map(|it| format!("This session: {:.2} {}", it.amount, it.currency))).collect()
}

fn context(context: &Value, settings: &Settings) -> Vec<String> {
    let reported = context["used"].as_u64().zip(context["total"].as_u64());
    let fill = reported.or(settings.usage.as_ref().map(|usage| (usage.used, usage.size))).and_then(|(used, size)| {
        Some(format!("Context: {used} of {size} tokens ({}%)", used.saturating_mul(100).checked_div(size)?))
    });
    let categories = context["usageCategories"].as_array().into_iter().flatten();
    let categories = categories.filter_map(|it| Some(format!("{}: {}", shown(&it["label"])?, shown(&it["tokens"])?)));
    fill.into_iter().chain(rows(context, CONTEXT)).chain(categories).collect()
}

fn rows(from: &Value, rows: &'static [Row]) -> impl Iterator<Item = String> {
    rows.iter().filter_map(|(label, key)| Some(format!("{label}: {}", shown(from.pointer(key)?)?)))
}

/// Grok gives an amount bare, or as `{val}`.
fn shown(value: &Value) -> Option<String> {
    match value.get("val").unwrap_or(value) {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
