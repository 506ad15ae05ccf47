//! The OpenAPI 3.1 document, within the limits of GPT Actions.

use serde_json::{Map, Value, json};

use super::operations::{OPERATIONS, Operation};

pub fn openapi(server_url: &str) -> Value {
    let paths: Map<_, _> = OPERATIONS
        .iter()
        .map(|operation| (operation.route.to_owned(), json!({ "get": describe(operation) })))
        .collect();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "DSH GPT Bridge",
            "description": "Read-only access to what a DSH coding agent claims and what its host saw happen.",
            "version": env!("CARGO_PKG_VERSION"),
        },
        "servers": [{ "url": server_url.trim_end_matches('/') }],
        "security": [{ "bearer": [] }],
        "paths": paths,
        // The GPT editor complains unless `schemas` is an object.
        "components": { "schemas": {}, "securitySchemes": { "bearer": { "type": "http", "scheme": "bearer" } } },
    })
}

fn describe(operation: &Operation) -> Value {
    let parameters: Vec<_> =
        operation.parameters().iter().map(|(name, schema)| parameter(operation, name, schema)).collect();
    let error = json!({
        "type": "object",
        "required": ["error"],
        "properties": {
            "error": {
                "type": "object",
                "required": ["code", "message"],
                "properties": { "code": { "type": "string" }, "message": { "type": "string" } },
            },
        },
    });
    json!({
        "operationId": operation.name,
        "summary": operation.title,
        "description": operation.description,
        "x-openai-isConsequential": false,
        "parameters": parameters,
        "responses": {
            "200": response("The reply. Whatever is cut says so, and how to get the rest.", &(operation.output)().into()),
            "default": response("A refusal. Its message says what to do next.", &error),
        },
    })
}

fn parameter(operation: &Operation, name: &str, schema: &Value) -> Value {
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    let in_path = operation.route.contains(&format!("{{{name}}}"));
    json!({
        "name": name,
        "in": if in_path { "path" } else { "query" },
        "required": in_path,
        "description": schema.shift_remove("description"),
        "schema": schema,
    })
}

fn response(description: &str, schema: &Value) -> Value {
    json!({ "description": description, "content": { "application/json": { "schema": schema } } })
}
