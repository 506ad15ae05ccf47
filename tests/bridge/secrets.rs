//! Secrets are gone before anything is stored. The kit's own tests cover the shapes of keys.

use std::fs;

use serde_json::json;

use crate::{
    assert_has,
    stage::{Stage, column},
};

#[test]
fn a_key_is_masked_wherever_it_enters() {
    let stage = Stage::new();
    let (shaped, known) = (format!("sk-{}", "0123456789abcdef".repeat(2)), "plain words as a bearer");
    stage.owner.home.add_secrets(vec![known.to_owned()]);
    for (id, key) in [("a", &*shaped), ("b", known)] {
        let agent = stage.agent(id);
        agent.start(&format!("Use {key}"));
        agent.emit("session/title", json!({ "title": key[..20], "source": { "kind": "fallback" } }));
        agent.emit("session/title", json!({ "title": format!("About {key}") }));
        agent.emit("approval/asked", json!({ "id": "1", "toolName": "bash", "reason": key }));
        agent.emit("approval/decided", json!({ "id": "1", "outcome": "rejected" }));
        agent.bash(&format!("mkdir '{key}'; echo '{key}' | tee '{key}/{key}.txt'"));
        let fact = json!({ "claim": key, "status": "CONFIRMED", "command": format!("echo '{key}'") });
        agent
            .submit(json!({ "summary": key, "facts": [fact], "artifacts": [format!("{key}/{key}.txt"), key] }))
            .unwrap();
        agent.end(key);
        assert!(!stage.runs_hold(&key[..20]) && !stage.bundle(id).to_string().contains(key));
        assert_eq!(stage.read(id, json!({ "search": key[3..12] })).unwrap()["matches"], json!([]));
        assert_eq!(stage.text(id, "commands/1.1.log"), "[REDACTED]\n");
    }
    stage.agent_with(json!({ "id": "c", "cwd": format!("/{shaped}") }));
    assert!(!stage.agents(json!({})).unwrap().to_string().contains(&shaped));
    assert_eq!(stage.agents(json!({ "workspace": shaped[..12] })).unwrap()["agents"], json!([]));
}

#[test]
fn secret_files_are_withheld_and_their_values_masked_wherever_they_turn_up() {
    let stage = Stage::in_git(&[
        (".gitignore", ".env\nprivate/\n"),
        (".env", "DB_PASSWORD=tiger-lily-42\nPORT=3000\n"),
        ("private/prod.env", "API_TOKEN=marmot-pass-77\n"),
    ]);
    fs::create_dir_all(&stage.home).unwrap();
    fs::write(stage.home.join(".credentials.yaml"), "version: 1\nrefs:\n  my_token: \"heron-word-9931\"\n").unwrap();
    let lines = [
        "cat .env",
        "grep -rh -e DB_ -e API_ . | cut -d= -f2 | tee copy.txt",
        "grep -rh my_token ../home --include=.cred* | cut -d: -f2",
        "printf 'HOOK_SECRET=osprey-call-58\\n' > .npmrc; echo port 3000",
    ];
    stage.agent("a").turn(&lines);
    for value in ["tiger-lily-42", "marmot-pass-77", "heron-word-9931", "osprey-call-58", "PORT="] {
        assert!(!stage.runs_hold(value), "{value}");
    }
    let bundle = stage.bundle("a");
    assert_eq!(column(&bundle["commands"], "artifact")[0], "null");
    assert_eq!(stage.text("a", "commands/1.4.log"), "port 3000\n");
    assert_eq!(stage.text("a", "files/copy.txt"), "[REDACTED]\n[REDACTED]\n");
    assert_eq!(
        (&bundle["changes"][0]["path"], &bundle["changes"][0]["withheld"]),
        (&json!(".npmrc"), &json!("a secret file"))
    );
    assert_has!(stage.findings("a", "withheld"), "prints a secret file");
}

#[test]
fn snapshots_keep_no_copy_of_a_secret_file() {
    let stage = Stage::with(&[(".env", "X=qZ7wK2"), ("a.txt", "pL4vN8")]);
    stage.agent("a").turn(&["true"]);
    let copies: Vec<u8> = stage.stored("snapshots").iter().flat_map(|file| fs::read(file).unwrap()).collect();
    let holds = |text: &str| memchr::memmem::find(&copies, text.as_bytes()).is_some();
    assert!(holds("pL4vN8") && !holds("qZ7wK2"));
}

#[test]
fn a_hunk_from_the_middle_of_a_private_key_shows_nothing_of_it() {
    let body: Vec<_> = (0..20).map(|line| format!("{line:02}{}", "Zm9vYmFyQmF6".repeat(5))).collect();
    let source =
        format!("const pem = `-----BEGIN PRIVATE {0}-----\n{1}\n-----END PRIVATE {0}-----`\n", "KEY", body.join("\n"));
    let stage = Stage::with(&[("tls.js", &source)]);
    stage.agent("a").turn(&["sed -i s/^10/99/ tls.js"]);
    assert!(!stage.runs_hold("Zm9vYmFyQmF6"));
    assert_has!(stage.text("a", "changes.diff"), "Only masked text");
}

#[test]
fn a_utf16_log_is_readable_with_its_key_masked_when_attached_or_printed() {
    let key = format!("ghp_{}", "aB3dE6".repeat(6));
    let stage = Stage::new();
    stage.put(
        "ps.log",
        format!("\u{feff}using {key}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let agent = stage.agent("a");
    agent.attach(&["ps.log"]);
    agent.turn(&["cat ps.log"]);
    assert_eq!(stage.text("a", "attachments/ps.log"), "using [REDACTED]\r\n");
    assert_has!(stage.text("a", "commands/2.1.log"), "using [REDACTED]");
}
