//! Grok's additions to ACP that keep its work in view and within the session's mode.

use serde_json::{Value, json};

use crate::profile::Access;

const LOOKING_TOOLS: &[&str] = &[
    "ask_user_question",
    "enter_plan_mode",
    "exit_plan_mode",
    "get_command_or_subagent_output",
    "grep",
    "kill_command_or_subagent",
    "list_dir",
    "read_file",
    "search_tool",
    "todo_write",
    "web_fetch",
    "web_search",
];
/// These write through us, where the plan is let through and all else is not. A subagent's go straight to disk.
const FILE_TOOLS: &[&str] = &["search_replace", "write"];

pub fn session_meta() -> Value {
    json!({
        // Left out, these follow the user's settings for Grok's terminal, and DSH might never be asked.
        "yoloMode": false,
        "autoMode": false,
        // Grok runs commands that it deems harmless, `touch` among them, without asking.
        "x.ai/hooks": { "PreToolUse": [{ "matcher": "*", "hookCallbackIds": ["dsh"] }] },
    })
}

/// An empty reply leaves the matter to Grok's usual request for permission.
pub fn before_tool(access: Access, tool: &str, is_subagent: bool) -> Value {
    if access != Access::ReadOnly || LOOKING_TOOLS.contains(&tool) || FILE_TOOLS.contains(&tool) && !is_subagent {
        json!({})
    } else {
        json!({ "decision": "deny", "systemMessage": "this session is read-only" })
    }
}

/// The parent's and the child's session, if this notification announces a subagent.
pub fn subagent<'a>(method: &str, params: &'a Value) -> Option<(&'a str, &'a str)> {
    let update = &params["update"];
    let is_spawn = method == "_x.ai/session_notification" && update["sessionUpdate"] == "subagent_spawned";
    params["sessionId"].as_str().zip(update["child_session_id"].as_str()).filter(|_| is_spawn)
}
