use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command};

use serde_json::json;

use crate::{
    assert_has,
    stage::{Stage, refusal},
};

fn sealed() -> Stage {
    let stage = Stage::new();
    let agent = stage.agent("a");
    agent.turn(&["echo 1 failed | tee a.txt; exit 1"]);
    agent.turn(&["echo more >> a.txt"]);
    stage
}

fn file(stage: &Stage, seal: &str, ending: &str) -> PathBuf {
    stage.stored(&format!("runs/a/{seal}")).into_iter().find(|file| file.to_string_lossy().ends_with(ending)).unwrap()
}

fn damage(stage: &Stage) -> String {
    json!(stage.owner.verify(Some("a"), &|_, _| ()).unwrap().damage).to_string()
}

#[test]
fn an_artifact_that_was_tampered_with_is_refused_and_named() {
    for (tampering, cause) in [
        ("cp -p $0 $0.ref; echo 1 passed > $0; touch -r $0.ref $0", "no longer matches its hash"),
        ("echo more >> $0", "no longer matches its hash"),
        ("mv $0 $0.real; ln -s $0.real $0", "symbolic link"),
        ("ln $0 $0.other", "hard links"),
        ("rm $0; mkfifo $0", "pipe"),
        ("rm $0", "no such file"),
    ] {
        let stage = sealed();
        assert_eq!((stage.text("a", "commands/1.1.log"), damage(&stage)), ("1 failed\n".to_owned(), "[]".to_owned()));
        assert!(
            Command::new("sh").args(["-c", tampering]).arg(file(&stage, "0001", "1.1.log")).status().unwrap().success()
        );
        let refused = refusal(stage.read("a", json!({ "path": "commands/1.1.log" })));
        assert!(refused.starts_with("integrity") && refused.contains(cause), "{tampering}: {refused}");
        assert_has!(damage(&stage), "commands/1.1.log");
        assert_has!(stage.read("a", json!({ "search": "passed" })).unwrap()["note"].to_string(), "1 artifacts failed");
    }
}

#[test]
fn a_diff_is_not_derived_from_a_file_that_was_tampered_with() {
    let stage = sealed();
    for text in stage.stored("runs/a/0002").iter().filter(|file| file.to_string_lossy().ends_with("a.txt")) {
        fs::write(text, "forged\n").unwrap();
    }
    assert_has!(refusal(stage.read("a", json!({ "path": "changes.diff" }))), "integrity");
    assert_has!(stage.findings("a", "integrity"), "no longer matches");
    assert_has!(damage(&stage), "files/a.txt");
}

#[test]
fn a_journal_that_was_edited_is_left_out_and_the_rest_is_served() {
    let stage = sealed();
    let journal = stage.home.join("gpt-bridge/runs/a/0001.jsonl");
    fs::write(&journal, fs::read_to_string(&journal).unwrap().replace(r#""exited":1"#, r#""exited":0"#)).unwrap();
    assert_has!(stage.findings("a", "integrity"), "Seal 1 is left out");
    assert_eq!(stage.bundle("a")["commands"][0]["id"], "2.1");
    assert_has!(damage(&stage), "journal no longer matches");
    fs::remove_file(journal).unwrap();
    assert_has!(damage(&stage), "it is missing");
}

#[test]
fn a_seal_of_a_newer_format_says_so() {
    let stage = sealed();
    fs::write(stage.home.join("gpt-bridge/runs/a/0003.jsonl"), "{\"opened\":{\"format\":99}}\n").unwrap();
    assert_has!(stage.findings("a", "integrity"), "needs a newer bridge");
}

#[test]
fn the_store_is_for_its_owner_alone() {
    let stage = sealed();
    stage.owner.set_hidden("b", true).unwrap();
    for entry in walkdir::WalkDir::new(stage.home.join("gpt-bridge")).into_iter().flatten() {
        assert_eq!(entry.path().metadata().unwrap().permissions().mode() & 0o077, 0, "{}", entry.path().display());
    }
}
