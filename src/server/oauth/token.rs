//! The endpoints that issue and revoke tokens.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::State,
    http::StatusCode,
    response::Response,
    routing::post,
};
use jiff::Timestamp;
use serde_json::json;
use subtle::ConstantTimeEq;
use tokio::{
    sync::Mutex,
    task::spawn_blocking,
    time::{Instant, sleep_until},
};

use super::{Form, SCOPES, invalid, record, reply};
use crate::{
    access::{Caller, Denial, Exchange, Tokens},
    server::{app::App, refusal::Refusal, routes::read_body},
};

/// A host whose tool calls run in parallel refreshes once for each, with the same token, and would end its own
/// grant as a replay. So the answer to a refresh waits this long, and copies that arrive meanwhile share it.
const GATHERING: Duration = Duration::from_secs(1);

struct Issuer {
    app: Arc<App>,
    gathering: Mutex<Vec<Refresh>>,
}

struct Refresh {
    request: Bytes,
    tokens: Tokens,
    answer_at: Instant,
}

pub fn router(app: &Arc<App>) -> Router {
    let issuer = Arc::new(Issuer { app: Arc::clone(app), gathering: Mutex::default() });
    Router::new().route("/oauth/token", post(token)).route("/oauth/revoke", post(revoke)).with_state(issuer)
}

async fn token(State(issuer): State<Arc<Issuer>>, body: Body) -> Response {
    let outcome = issuer.issue(body).await;
    match &outcome {
        Ok(tokens) => record(&issuer.app, tokens.caller.clone(), "token", None),
        Err(refusal) => record(&issuer.app, Caller::Stranger, "token", Some(refusal.code)),
    }
    let describe = |tokens: Tokens| {
        json!({
            "access_token": tokens.access,
            "token_type": "Bearer",
            "expires_in": tokens.expires_in,
            "refresh_token": tokens.refresh,
            "scope": SCOPES.join(" "),
        })
    };
    reply(StatusCode::OK, outcome.map(describe))
}

async fn revoke(State(issuer): State<Arc<Issuer>>, body: Body) -> Response {
    let revoked = async {
        let form = Form::parse(&read_body(body).await?)?;
        let _one_at_a_time = issuer.gathering.lock().await;
        issuer.on_disk(move |app| Ok(app.access.surrender(form.require("token")?)?)).await?;
        Ok(json!({}))
    };
    reply(StatusCode::OK, revoked.await)
}

impl Issuer {
    async fn issue(&self, body: Body) -> Result<Tokens, Refusal> {
        let request = read_body(body).await?;
        let form = Form::parse(&request)?;
        let is_refresh = form.get("grant_type") == Some("refresh_token");
        let mut gathering = self.gathering.lock().await;
        gathering.retain(|refresh| Instant::now() < refresh.answer_at);
        let (tokens, answer_at) =
            if let Some(first) = gathering.iter().find(|first| first.request.ct_eq(&request).into()) {
                (first.tokens.clone(), first.answer_at)
            } else {
                let tokens = self.on_disk(move |app| exchange(app, &form)).await?;
                if !is_refresh {
                    return Ok(tokens);
                }
                let answer_at = Instant::now() + GATHERING;
                gathering.push(Refresh { request, tokens: tokens.clone(), answer_at });
                (tokens, answer_at)
            };
        drop(gathering);
        sleep_until(answer_at).await;
        Ok(tokens)
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&App) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let app = Arc::clone(&self.app);
        spawn_blocking(move || work(&app)).await.map_err(|_| Refusal::internal())?
    }
}

fn exchange(app: &App, form: &Form) -> Result<Tokens, Refusal> {
    let (secret, verifier) = match form.require("grant_type")? {
        "authorization_code" => (form.require("code")?, Some(form.require("code_verifier")?)),
        "refresh_token" => (form.require("refresh_token")?, None),
        _ => return Err(invalid("unsupported_grant_type", "grant_type must be authorization_code or refresh_token")),
    };
    let client = form.client(app)?;
    let resource = form.resource();
    let offer = Exchange {
        client: &client,
        secret,
        verifier,
        redirect_uri: form.get("redirect_uri"),
        resource: resource.as_deref(),
    };
    app.access.exchange(&offer, &app.bearer(), Timestamp::now())?.map_err(|denial| {
        invalid(if denial == Denial::OtherResource { "invalid_target" } else { "invalid_grant" }, denial.to_string())
    })
}
