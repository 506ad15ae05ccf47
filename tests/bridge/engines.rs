//! Sessions whose agent is an ACP engine, which acts before DSH shows the call.

use serde_json::{Value, json};

use crate::stage::{Agent, Stage, column};

fn step(agent: &Agent, provider: &str) {
    let content = json!([{ "type": "tool-call" }]);
    agent.emit("assistant/message", json!({ "message": { "content": content, "source": { "provider": provider } } }));
}

/// `meanwhile` happens while the card is open.
fn mirror(agent: &Agent, line: &str, text: &str, exit_code: Value, meanwhile: impl FnOnce()) {
    step(agent, "acp:grok-build");
    let call = agent.begin_call("bash", json!({ "command": line }));
    meanwhile();
    let message = json!({ "source": { "callId": call }, "content": [{ "type": "text", "text": text }] });
    let mut data = json!({ "message": message, "meta": {} });
    data["meta"]["exitCode"] = exit_code;
    agent.emit("tool/result", data);
}

fn ask(agent: &Agent) {
    agent.start("Do the work");
    // A log never has this event.
    if agent.is_captured.get() {
        agent.emit("engine/asked", json!({}));
    }
}

#[test]
fn what_an_engine_changes_ahead_of_its_calls_is_the_agents() {
    let stage = Stage::with(&[("a.txt", "1")]);
    let agent = stage.agent("s");
    ask(&agent);
    stage.put("a.txt", "2");
    mirror(&agent, "ls", "", json!(0), || ());
    let call = agent.begin_call("write", json!({ "file_path": "c.txt", "content": "" }));
    agent.emit("approval/asked", json!({ "id": "1", "toolName": "write", "callId": call }));
    stage.put("b.txt", "1");
    agent.end("Done.");
    assert_eq!(stage.changes("s"), ["modified a.txt", "added b.txt"]);
    assert_eq!(stage.findings("s", "changed_outside_agent"), "");
    assert_ne!(stage.findings("s", "sandbox_lifted"), "");

    stage.put("a.txt", "by hand");
    ask(&agent);
    agent.end("Done.");
    assert!(stage.findings("s", "changed_outside_agent").contains("a.txt"));
}

#[test]
fn a_reported_command_never_matches_but_can_be_contradicted_or_stale() {
    let stage = Stage::with(&[("a.txt", "1")]);
    let agent = stage.agent("s");
    ask(&agent);
    mirror(&agent, "make early", "", json!(0), || ());
    stage.put("a.txt", "2");
    mirror(&agent, "make during", "", json!(0), || stage.put("a.txt", "3"));
    mirror(&agent, "make bad", "no\n[exit code: 2]", json!(2), || ());
    mirror(&agent, "make last", "", json!(0), || ());
    let fact = |goal| json!({ "claim": goal, "status": "CONFIRMED", "command": format!("make {goal}") });
    agent.submit(json!({ "summary": "Done.", "facts": (["early", "during", "bad", "last"].map(fact)) })).unwrap();
    agent.end("Done.");
    assert_eq!(stage.checks("s"), ["stale", "unknown", "contradicted", "unknown"]);
}

#[test]
fn the_origin_comes_from_the_provider_live_and_from_a_log() {
    for is_captured in [true, false] {
        let stage = Stage::new();
        let agent = stage.agent("s");
        agent.is_captured.set(is_captured);
        ask(&agent);
        mirror(&agent, "make", "out\n[exit code: 2]", json!(2), || ());
        mirror(&agent, "make untold", "out", Value::Null, || ());
        agent.end("Done.");
        agent.start("Now as DSH");
        step(&agent, "deepseek");
        agent.bash("echo acp:grok-build");
        agent.end("Done.");
        stage.owner.seal("s", &|_, _| ()).unwrap();

        let bundle = stage.bundle("s");
        let of = |path: &str| bundle["artifacts"].as_array().unwrap().iter().find(|it| it["path"] == path).unwrap();
        let origins = ["commands/1.1.log", "commands/1.2.log", "commands/2.1.log"].map(|path| &of(path)["origin"]);
        assert_eq!(origins, ["engine", "engine", "host"]);
        let mut codes = column(&bundle["commands"], "exit_code");
        codes.sort();
        assert_eq!(codes, ["0", "2", "null"]);
        assert_eq!(stage.text("s", "commands/1.1.log"), "out");
    }
}
