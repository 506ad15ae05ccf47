//! The only module that imports napi. It converts and delegates, and keeps disk work off the JS thread.

#![expect(clippy::needless_pass_by_value, reason = "napi fixes the signatures of exports")]

mod bridge;
mod capture;
mod server;

pub use bridge::Bridge;
use dsh_kit::node::{Failure, Json, off_thread};
use napi_derive::napi;
use schemars::generate::SchemaSettings;
use serde_json::json;
pub use server::{open_api, probe_port};

use crate::{
    access::{AccessEntry, Client, Pairing},
    error::Error,
    owner::{Overview, Sealed, StoredRun, Verification},
    review::{
        reply::{Agents, Bundle, Excerpt},
        request::{AgentsQuery, ArtifactQuery, BundleQuery},
    },
    sharing::Rules,
};

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: error.code(), message: error.to_string() }
    }
}

/// One JSON Schema whose `$defs` are the types that `index.d.ts` names.
#[napi(catch_unwind)]
pub fn type_schemas() -> String {
    let mut taken = SchemaSettings::default().for_deserialize().into_generator();
    taken.subschema_for::<(AgentsQuery, BundleQuery, ArtifactQuery, Rules)>();
    let mut given = SchemaSettings::default().for_serialize().into_generator();
    given.subschema_for::<(Agents, Bundle, Excerpt, Overview, Sealed, StoredRun, Verification, capture::Receipt)>();
    given.subschema_for::<(AccessEntry, Client, Pairing)>();
    let mut definitions = taken.take_definitions(true);
    definitions.append(&mut given.take_definitions(true));
    json!({ "$defs": definitions }).to_string()
}
