//! The server, and managing it through the store.

use std::sync::Arc;

use jiff::Timestamp;
use napi::{Env, bindgen_prelude::PromiseRaw};
use napi_derive::napi;

use super::{Bridge, Failure, Json, off_thread};
use crate::{
    access::{self, AccessEntry, Client, Pairing},
    server::{self, Occupant},
};

impl From<access::Error> for Failure {
    fn from(error: access::Error) -> Self {
        Self { code: error.code(), message: error.to_string() }
    }
}

impl From<server::Error> for Failure {
    fn from(error: server::Error) -> Self {
        Self { code: error.code(), message: error.to_string() }
    }
}

/// Serves Actions and MCP on 127.0.0.1. It doesn't keep Node alive, and stops if it is garbage-collected.
#[napi]
pub struct Server(Arc<server::Server>);

#[napi]
impl Server {
    /// Port 0 picks a free one. Rejects with the code `port_in_use`, `listen_failed`, `bad_bearer` or `access_store`.
    #[napi(catch_unwind, ts_return_type = "Promise<Server>")]
    pub fn listen<'env>(
        env: &'env Env,
        bridge: &Bridge,
        port: u16,
        bearer: String,
    ) -> napi::Result<PromiseRaw<'env, Server>> {
        let review = bridge.review();
        off_thread(env, move || server::Server::listen(review, port, &bearer).map(|server| Server(Arc::new(server))))
    }

    #[napi(getter, catch_unwind)]
    pub fn port(&self) -> u16 {
        self.0.port()
    }

    /// Takes effect at once. A different Bearer ends every OAuth grant.
    #[napi(catch_unwind)]
    pub fn set_bearer(&self, bearer: String) -> napi::Result<(), &'static str> {
        self.0.set_bearer(&bearer).map_err(|error| napi::Error::new(error.code(), error))
    }

    /// Resolves once the port is free. Requests under way get half a second to finish.
    #[napi(catch_unwind, ts_return_type = "Promise<void>")]
    pub fn stop<'env>(&self, env: &'env Env) -> napi::Result<PromiseRaw<'env, ()>> {
        let server = Arc::clone(&self.0);
        off_thread(env, move || {
            server.stop();
            Ok::<_, Failure>(())
        })
    }
}

/// Never sends the Bearer. `ours`: it proved to be a compatible bridge of this home, with this Bearer if one is given.
#[napi(catch_unwind, ts_return_type = "Promise<'free' | 'ours' | 'foreign'>")]
pub fn probe_port<'env>(
    env: &'env Env,
    bridge: &Bridge,
    port: u16,
    bearer: Option<String>,
) -> napi::Result<PromiseRaw<'env, Json<Occupant>>> {
    Access::new(bridge).call(env, move |access| server::probe(access, port, bearer.as_deref()).map(Json))
}

/// Lives in the store, so it also manages a server that another process runs.
#[napi]
pub struct Access(Arc<access::Access>);

#[napi]
impl Access {
    #[napi(constructor, catch_unwind)]
    pub fn new(bridge: &Bridge) -> Self {
        Self(Arc::new(access::Access::new(bridge.review().store_dir())))
    }

    /// Sets the Current URL of the server on `port`, which `/openapi.json` and OAuth give as its address.
    #[napi(catch_unwind, ts_return_type = "Promise<void>")]
    pub fn publish_url<'env>(
        &self,
        env: &'env Env,
        port: u16,
        url: Option<String>,
    ) -> napi::Result<PromiseRaw<'env, ()>> {
        self.call(env, move |access| access.publish_url(port, url.as_deref()))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
    pub fn current_url<'env>(&self, env: &'env Env, port: u16) -> napi::Result<PromiseRaw<'env, Option<String>>> {
        self.call(env, move |access| access.current_url(port))
    }

    /// Replaces the open code, if there is one.
    #[napi(catch_unwind, ts_return_type = "Promise<Pairing>")]
    pub fn start_pairing<'env>(&self, env: &'env Env) -> napi::Result<PromiseRaw<'env, Json<Pairing>>> {
        self.call(env, |access| access.start_pairing(Timestamp::now()).map(Json))
    }

    /// Null once the code is used, cancelled or expired.
    #[napi(catch_unwind, ts_return_type = "Promise<Pairing | null>")]
    pub fn pairing<'env>(&self, env: &'env Env) -> napi::Result<PromiseRaw<'env, Json<Option<Pairing>>>> {
        self.call(env, |access| access.pairing(Timestamp::now()).map(Json))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<void>")]
    pub fn cancel_pairing<'env>(&self, env: &'env Env) -> napi::Result<PromiseRaw<'env, ()>> {
        self.call(env, access::Access::cancel_pairing)
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Client[]>")]
    pub fn clients<'env>(&self, env: &'env Env) -> napi::Result<PromiseRaw<'env, Json<Vec<Client>>>> {
        self.call(env, |access| access.clients(Timestamp::now()).map(Json))
    }

    /// False if there was no such client.
    #[napi(catch_unwind, ts_return_type = "Promise<boolean>")]
    pub fn revoke<'env>(&self, env: &'env Env, id: String) -> napi::Result<PromiseRaw<'env, bool>> {
        self.call(env, move |access| access.revoke(&id))
    }

    /// Newest first, and up to half a second behind.
    #[napi(catch_unwind, ts_return_type = "Promise<AccessEntry[]>")]
    pub fn log<'env>(&self, env: &'env Env, limit: u32) -> napi::Result<PromiseRaw<'env, Json<Vec<AccessEntry>>>> {
        self.call(env, move |access| access.log(limit as usize).map(Json))
    }
}

impl Access {
    fn call<'env, T: napi::bindgen_prelude::ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        work: impl FnOnce(&access::Access) -> access::Result<T> + Send + 'static,
    ) -> napi::Result<PromiseRaw<'env, T>> {
        let access = Arc::clone(&self.0);
        off_thread(env, move || work(&access))
    }
}

/// The OpenAPI document of the three Actions.
#[napi(catch_unwind)]
pub fn open_api(server_url: String, #[napi(ts_arg_type = "'json' | 'yaml'")] format: String) -> napi::Result<String> {
    let document = server::openapi(&server_url);
    match format.as_str() {
        "json" => Ok(format!("{document:#}\n")),
        "yaml" => serde_yaml::to_string(&document).map_err(|error| napi::Error::from_reason(error.to_string())),
        _ => Err(napi::Error::from_reason("the format must be json or yaml")),
    }
}
