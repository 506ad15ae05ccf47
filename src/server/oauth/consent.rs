//! The authorization endpoint: shows who is asking, and takes the owner's pairing code as the answer.

use std::{collections::VecDeque, sync::Arc};

use axum::{
    Router,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::task::block_in_place;
use url::Url;

use super::{
    Form, invalid,
    page::{Notice, Page},
    record,
};
use crate::{
    access::{Caller, Consent, Pairing, Registration},
    server::{app::App, refusal::Refusal, routes::read_body},
};

const MAX_TRIES: u8 = 5;
const CLIENTS_TRACKED: usize = 1024;

struct Desk {
    app: Arc<App>,
    tries: Mutex<Tries>,
}

/// Tries at the open code, counted for each client, so that a stranger can use up only their own.
#[derive(Default)]
struct Tries {
    pairing: Option<Timestamp>,
    by_client: VecDeque<(String, u8)>,
}

impl Tries {
    /// Takes one try and tells how many remain, or `None` if there was none to take.
    fn take(&mut self, pairing: &Pairing, client: &Registration) -> Option<u8> {
        if self.pairing.replace(pairing.expires_at) != Some(pairing.expires_at) {
            self.by_client.clear();
        }
        let known = self.by_client.iter().position(|(serial, _)| *serial == client.serial);
        if known.is_none() {
            self.by_client.truncate(CLIENTS_TRACKED - 1);
            self.by_client.push_front((client.serial.clone(), MAX_TRIES));
        }
        let (_, left) = &mut self.by_client[known.unwrap_or(0)];
        *left = left.checked_sub(1)?;
        Some(*left)
    }
}

pub fn router(app: &Arc<App>) -> Router {
    let desk = Arc::new(Desk { app: Arc::clone(app), tries: Mutex::default() });
    Router::new().route("/oauth/authorize", get(ask).post(decide)).with_state(desk)
}

async fn ask(State(desk): State<Arc<Desk>>, uri: Uri, headers: HeaderMap) -> Response {
    desk.answer(&uri, &headers, None).unwrap_or_else(|refusal| desk.refuse(&headers, &refusal))
}

/// The form posts back to the URL that showed it, so nothing is kept between the two steps.
async fn decide(State(desk): State<Arc<Desk>>, uri: Uri, headers: HeaderMap, body: Body) -> Response {
    let answer = read_body(body).await.and_then(|body| desk.answer(&uri, &headers, Some(&Form::parse(&body)?)));
    answer.unwrap_or_else(|refusal| desk.refuse(&headers, &refusal))
}

impl Desk {
    fn answer(&self, uri: &Uri, headers: &HeaderMap, decision: Option<&Form>) -> Result<Response, Refusal> {
        let query = Form::parse(uri.query().unwrap_or_default().as_bytes())?;
        let (client, redirect_uri) = self.identify(&query)?;
        let callback = Url::parse(&redirect_uri).map_err(|_| Refusal::internal())?;
        let (issuer, resource) = (self.app.base_url(headers)?, self.app.mcp_url(headers)?);
        let send_back = |fields: &[(&str, &str)]| {
            let mut url = callback.clone();
            let state = query.get("state").map(|state| ("state", state));
            url.query_pairs_mut().extend_pairs(fields).extend_pairs(state).append_pair("iss", &issuer);
            ([(header::CACHE_CONTROL, "no-store")], Redirect::to(url.as_str())).into_response()
        };
        let pairing = self.app.access.pairing(Timestamp::now())?;
        let challenge = match check(&query, &resource) {
            Ok(challenge) => challenge.to_owned(),
            // Outside a pairing, a link to us must not send anyone on to a client's site.
            Err(refusal) if pairing.is_none() => return Err(refusal),
            Err(refusal) => {
                self.record(Some(refusal.code));
                return Ok(send_back(&[("error", refusal.code), ("error_description", &refusal.message)]));
            }
        };
        let consent = Consent { client, redirect_uri, resource, port: self.app.port, challenge };
        let notice = match (decision, pairing) {
            (Some(form), _) if form.get("deny").is_some() => {
                self.record(Some("access_denied"));
                return Ok(send_back(&[("error", "access_denied")]));
            }
            (_, None) => Notice::NoPairing,
            (None, Some(_)) => return Ok(Page::new(headers).consent(&consent.client.name, &callback, None)),
            (Some(form), Some(pairing)) => {
                match self.try_code(&consent, &pairing, form.get("code").unwrap_or_default())? {
                    Ok(code) => {
                        self.record(None);
                        return Ok(send_back(&[("code", &code)]));
                    }
                    Err(notice) => notice,
                }
            }
        };
        self.record(Some(notice.code()));
        Ok((StatusCode::FORBIDDEN, Page::new(headers).consent(&consent.client.name, &callback, Some(notice)))
            .into_response())
    }

    /// Until both are known to be good, no error may be sent to the redirect URI.
    fn identify(&self, query: &Form) -> Result<(Registration, String), Refusal> {
        let client = query.client(&self.app)?;
        let redirect_uri = match (query.get("redirect_uri"), client.redirect_uris.as_slice()) {
            (Some(uri), _) if client.allows_redirect(uri) => uri.to_owned(),
            (None, [only]) => only.clone(),
            _ => return Err(invalid("invalid_redirect_uri", "redirect_uri is not one that the client registered")),
        };
        Ok((client, redirect_uri))
    }

    fn try_code(&self, consent: &Consent, pairing: &Pairing, typed: &str) -> Result<Result<String, Notice>, Refusal> {
        let Some(left) = self.tries.lock().take(pairing, &consent.client) else { return Ok(Err(Notice::NoTries)) };
        // Checked here first, so that a wrong guess never takes the store's lock.
        if !pairing.accepts(typed) {
            return Ok(Err(if left == 0 { Notice::NoTries } else { Notice::WrongCode { left } }));
        }
        let code = block_in_place(|| self.app.access.approve(consent, typed, &self.app.bearer(), Timestamp::now()))?;
        Ok(code.ok_or(Notice::NoPairing))
    }

    fn refuse(&self, headers: &HeaderMap, refusal: &Refusal) -> Response {
        self.record(Some(refusal.code));
        (refusal.status, Page::new(headers).failure(&refusal.message)).into_response()
    }

    fn record(&self, refused: Option<&'static str>) {
        record(&self.app, Caller::Stranger, "consent", refused);
    }
}

/// Returns the PKCE challenge of a request that is in order.
fn check<'a>(query: &'a Form, resource: &str) -> Result<&'a str, Refusal> {
    if query.require("response_type")? != "code" {
        return Err(invalid("unsupported_response_type", "response_type must be code"));
    }
    let challenge = query.require("code_challenge")?;
    if query.get("code_challenge_method") != Some("S256") || challenge.len() != 43 {
        return Err(invalid("invalid_request", "code_challenge must be made by the method S256"));
    }
    if query.resource().is_some_and(|asked| asked != resource) {
        return Err(invalid("invalid_target", format!("resource must be {resource}")));
    }
    Ok(challenge)
}
