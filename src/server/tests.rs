//! What hosts demand of the documents that we give them. The routes are tested over HTTP, in `__test__/server/`.

use serde_json::{Value, json};

use super::{
    mcp::{INSTRUCTIONS, TOOLS},
    openapi,
    operations::OPERATIONS,
    refusal::Refusal,
};

const GPT_INSTRUCTIONS: &str = include_str!("../../custom-gpt/GPT_INSTRUCTIONS.md");

fn document() -> Value {
    openapi("https://bridge.example/")
}

fn operations() -> Vec<Value> {
    let document = document();
    let methods = document["paths"].as_object().unwrap().values().flat_map(|path| path.as_object().unwrap());
    methods.inspect(|(method, _)| assert_eq!(*method, "get")).map(|(_, operation)| operation.clone()).collect()
}

fn parameters() -> Vec<Value> {
    operations().iter().flat_map(|operation| operation["parameters"].as_array().unwrap().clone()).collect()
}

fn everything_in(value: &Value) -> Vec<&Value> {
    let children: Vec<&Value> = match value {
        Value::Object(fields) => fields.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(everything_in).chain([value]).collect()
}

fn assert_length(text: &Value, most: usize) {
    assert!((1..=most).contains(&text.as_str().unwrap().chars().count()), "{text}");
}

#[test]
fn document_is_openapi_3_1_0_with_one_server() {
    assert_eq!(document()["openapi"], "3.1.0");
    assert_eq!(document()["servers"], json!([{ "url": "https://bridge.example" }]));
}

#[test]
fn there_are_exactly_three_operations_each_with_its_id() {
    let ids: Vec<_> = operations().iter().map(|operation| operation["operationId"].clone()).collect();
    assert_eq!(ids, ["recentAgents", "getAgentBundle", "readArtifact"]);
}

#[test]
fn summaries_and_descriptions_have_at_most_300_characters() {
    for operation in operations() {
        assert_length(&operation["summary"], 300);
        assert_length(&operation["description"], 300);
    }
}

#[test]
fn parameter_descriptions_have_at_most_700_characters() {
    for parameter in parameters() {
        assert_length(&parameter["description"], 700);
    }
}

#[test]
fn no_operation_is_consequential() {
    assert!(operations().iter().all(|operation| operation["x-openai-isConsequential"] == false));
}

#[test]
fn no_parameter_is_a_header_or_an_array() {
    for parameter in parameters() {
        assert_eq!(parameter["in"], if parameter["name"] == "session_id" { "path" } else { "query" });
        assert!(matches!(parameter["schema"]["type"].as_str(), Some("string" | "integer" | "boolean")), "{parameter}");
    }
}

#[test]
fn nothing_sits_behind_a_ref() {
    assert!(everything_in(&document()).iter().all(|value| value.get("$ref").is_none()));
}

#[test]
fn every_object_has_properties() {
    let document = document();
    let is_object = |schema: &&Value| everything_in(&schema["type"]).iter().any(|kind| *kind == "object");
    let objects: Vec<_> = everything_in(&document).into_iter().filter(is_object).collect();
    assert!(objects.len() > 6);
    for object in objects {
        assert!(object["properties"].is_object(), "{object}");
    }
}

#[test]
fn replies_are_text_and_the_only_credential_is_a_bearer() {
    for operation in operations() {
        for response in operation["responses"].as_object().unwrap().values() {
            assert_eq!(response["content"].as_object().unwrap().keys().collect::<Vec<_>>(), ["application/json"]);
        }
    }
    assert_eq!(
        document()["components"]["securitySchemes"],
        json!({ "bearer": { "type": "http", "scheme": "bearer" } })
    );
}

#[test]
fn document_keeps_the_reply_cap() {
    assert!(document().to_string().len() <= 48_000);
}

#[test]
fn gpt_instructions_have_under_8000_characters() {
    assert!(GPT_INSTRUCTIONS.chars().count() < 8000);
}

#[test]
fn skill_is_the_gpt_instructions_under_a_heading() {
    let (_, text) = include_str!("../../custom-gpt/dsh-review/SKILL.md").split_once("\n---\n\n").unwrap();
    assert!(text == GPT_INSTRUCTIONS, "copy GPT_INSTRUCTIONS.md into dsh-review/SKILL.md, below its front matter");
}

#[test]
fn gpt_instructions_name_only_what_the_schema_has() {
    let schema = document().to_string();
    let names = GPT_INSTRUCTIONS.split('`').skip(1).step_by(2);
    for field in names.filter(|name| name.contains('_')).flat_map(|name| name.split('.')) {
        assert!(schema.contains(&format!("\"{field}\"")), "{field}");
    }
}

#[test]
fn mcp_instructions_and_tools_fit_chatgpt() {
    assert!(INSTRUCTIONS.len() <= 512);
    // It takes 5,000 tokens, and a token is rarely under two bytes.
    assert!(serde_json::to_string(&*TOOLS).unwrap().len() < 10_000);
}

#[test]
fn arguments_are_read_as_models_write_them() {
    let given = json!({ "session_id": "s", "line": " 7", "tail": 2.0, "regex": "True", "search": 404, "path": "", "cursor": null });
    let arguments = OPERATIONS[2].arguments(given.as_object().unwrap().clone()).unwrap();
    assert_eq!(
        Value::from(arguments),
        json!({ "session_id": "s", "line": 7, "tail": 2, "regex": true, "search": "404" })
    );
}

#[test]
fn long_message_is_cut_in_the_middle() {
    let message = Refusal::bad_request(format!("cause {} advice", "界".repeat(9000))).message;
    assert!(message.starts_with("cause") && message.ends_with("advice") && message.len() < 2010);
}
