//! The three operations as `GET` routes.

use axum::{
    extract::{FromRequestParts, RawPathParams, Request},
    http::{StatusCode, request::Parts},
    response::Response,
};
use url::form_urlencoded;

use super::{
    app::App,
    operations::{Arguments, Operation},
    refusal::{Refusal, json_response},
};
use crate::access::Via;

pub async fn answer(app: &App, operation: &Operation, request: Request) -> Result<Response, Refusal> {
    let (mut request, _) = request.into_parts();
    let caller = app.authenticate(&request, Via::Actions, operation.name)?;
    let arguments = arguments(operation, &mut request).await;
    Ok(json_response(StatusCode::OK, app.perform(operation, arguments, caller, Via::Actions).await?))
}

async fn arguments(operation: &Operation, request: &mut Parts) -> Result<Arguments, Refusal> {
    let in_path = RawPathParams::from_request_parts(request, &())
        .await
        .map_err(|_| Refusal::bad_request("session_id is not UTF-8; take it from recentAgents"))?;
    let in_query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    let given = in_path.iter().map(|(name, value)| (name.to_owned(), value.to_owned())).chain(in_query.into_owned());
    operation.arguments(given.map(|(name, value)| (name, value.into())))
}
