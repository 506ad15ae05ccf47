//! The diff, and who is said to have made it.

use std::{fs, time::Instant};

use serde_json::{Value, json};

use crate::{
    assert_has,
    stage::{Stage, column, exited},
};

#[test]
fn the_diff_applies_to_the_files_as_they_were_however_they_changed() {
    let files = [
        ("a.txt", "one\ntwo\n"),
        ("gone.txt", "x\n"),
        ("old/b.txt", "b"),
        ("run.sh", "true\n"),
        ("crlf.txt", "a\r\nb\rc\r\n"),
    ];
    for stage in [Stage::with(&files), Stage::in_git(&files)] {
        stage.sh("cp -r . ../before");
        let agent = stage.agent("a");
        agent.turn(&[
            "sed -i s/two/2/ a.txt",
            "rm gone.txt",
            "mv old new",
            "chmod +x run.sh",
            "sed -i s/c/d/ crlf.txt",
        ]);
        agent.turn(&[
            "echo three >> a.txt",
            "mkdir -p 深/x && echo hi > '深/x/a \"b\" c.txt'",
            "touch new/empty",
            "echo more >> new/b.txt",
        ]);
        agent.turn(&["echo t > temp && rm temp", "ln -s a.txt link"]);
        fs::write(stage.workspace.join("../net.diff"), stage.text("a", "changes.diff")).unwrap();
        stage
            .sh("cd ../before && git apply ../net.diff && test -x run.sh && test -L link && diff -r -x .git . ../work");
        assert_eq!(stage.text("a", "files/a.txt"), "one\n2\nthree\n");
        assert_has!(stage.text("a", "turns/2/changes.diff"), " 2\n+three\n");
        let change = &stage.bundle("a")["changes"][0];
        assert_eq!(change, &json!({ "path": "a.txt", "status": "modified", "added": 2, "removed": 1, "turn": 2 }));
    }
}

#[test]
fn what_was_dirty_before_is_left_out_and_a_commit_changes_nothing() {
    let stage = Stage::in_git(&[("a.txt", "1\n"), ("b.txt", "1\n")]);
    stage.sh("echo mine >> a.txt && echo mine >> b.txt && echo draft > notes.txt");
    stage.agent("a").turn(&["echo agent >> a.txt", "git add -A && git commit -qm work"]);
    assert_eq!(stage.changes("a"), ["modified a.txt"]);
    assert_has!(stage.text("a", "changes.diff"), " mine\n+agent\n");
    let turn = &serde_json::from_str::<Value>(&stage.text("a", "RUN.json")).unwrap()["turns"][0];
    assert_ne!(turn["git_at_start"]["commit"], turn["git_at_end"]["commit"]);
}

#[test]
fn changes_between_turns_stay_apart_also_across_a_restart() {
    let first = Stage::with(&[("a.txt", "1\n")]);
    first.agent("a").turn(&["echo agent1 >> a.txt"]);
    let stage = first.another_process();
    drop(first);
    stage.sh("echo human >> a.txt && echo private > human.txt");
    stage.agent("a").turn(&["echo agent2 >> a.txt"]);
    let diff = stage.text("a", "changes.diff");
    assert!(diff.contains("+agent1\n") && diff.contains("+agent2\n") && !diff.contains("+human"), "{diff}");
    assert_eq!(stage.changes("a"), ["modified a.txt"]);
    assert_has!(stage.findings("a", "changed_outside_agent"), "human.txt");
    assert!(!stage.runs_hold("private"));
}

#[test]
fn a_change_that_was_undone_is_no_change() {
    let stage = Stage::with(&[("a.txt", "1\n")]);
    let agent = stage.agent("a");
    agent.turn(&["echo 2 > a.txt"]);
    agent.turn(&["echo 1 > a.txt"]);
    assert!(stage.changes("a").is_empty());
    assert_eq!(stage.text("a", "changes.diff"), "");
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let stage = Stage::with(&[("a.txt", "aaa\n")]);
    stage.agent("a").turn(&["cp -p a.txt ../ref && echo bbb > a.txt && touch -r ../ref a.txt"]);
    assert_eq!(stage.changes("a"), ["modified a.txt"]);
}

#[test]
fn each_change_is_placed_among_the_commands() {
    let stage = Stage::new();
    let agent = stage.agent("a");
    agent.start("Work");
    agent.bash("echo 1 > during.txt");
    agent.write("tool.txt", "2\n");
    stage.put("human.txt", "3\n");
    agent.bash("sh -c true");
    agent.end("Done.");
    let run: Value = serde_json::from_str(&stage.text("a", "RUN.json")).unwrap();
    let expected = json!([
        { "turn": 1, "by": "agent", "after_command": null, "during_commands": ["1.1"], "paths": ["during.txt"] },
        { "turn": 1, "by": "agent", "after_command": "1.1", "during_commands": [], "paths": ["tool.txt"] },
        { "turn": 1, "by": "someone_else", "after_command": "1.1", "during_commands": [], "paths": ["human.txt"] },
    ]);
    assert_eq!(run["changes"], expected);
}

#[test]
fn a_second_session_in_the_folder_is_not_taken_for_the_first() {
    let stage = Stage::new();
    let (one, two) = (stage.agent("one"), stage.agent("two"));
    one.start("Work");
    two.start("Work");
    two.bash("echo 2 > by-command.txt");
    let slow = one.begin_call("bash", json!({ "command": "make" }));
    two.write("by-tool.txt", "2\n");
    two.bash("echo ? > either.txt");
    one.end_call(&slow, "", exited(0, "", ""));
    one.end("Done.");
    two.end("Done.");
    assert_eq!(stage.changes("one"), ["added either.txt"]);
    assert_eq!(stage.changes("two").len(), 3);
    for name in ["by-command.txt", "by-tool.txt", "either.txt"] {
        assert_has!(stage.findings("one", "changed_outside_agent"), name);
    }
}

#[test]
fn ignored_files_are_left_out_unless_git_tracks_them() {
    let stage = Stage::in_git(&[(".gitignore", "\u{feff}out/\r\n*.log\r\n"), ("sub/.gitignore", "!keep.log\n")]);
    stage.sh("mkdir out && echo 1 > out/forced.js && git add -f out/forced.js");
    let caches = "mkdir -p node_modules/x venv && echo 1 > node_modules/x/i.js && touch venv/pyvenv.cfg venv/lib.py";
    stage.agent("a").turn(&["echo 1 | tee a.log sub/keep.log out/built.js >> out/forced.js", caches]);
    assert_eq!(stage.changes("a"), ["modified out/forced.js", "added sub/keep.log"]);
}

#[test]
fn a_new_ignore_rule_hides_no_edit_in_its_turn_and_holds_from_the_next() {
    let stage = Stage::with(&[("src/a.js", "1\n")]);
    let agent = stage.agent("a");
    agent.turn(&["echo src > .gitignore && echo 2 > src/a.js", "echo 3 > src/a.js"]);
    agent.turn(&["echo 4 > src/a.js"]);
    assert_eq!(stage.changes("a"), ["added .gitignore", "modified src/a.js"]);
    assert_eq!(stage.text("a", "files/src/a.js"), "3\n");
    assert_eq!(stage.findings("a", "changed_outside_agent"), "");
}

#[test]
fn a_workspace_that_an_outer_repository_ignores_is_still_seen() {
    let stage = Stage::new();
    stage.sh("cd .. && git init -q && echo '*' > .gitignore");
    stage.agent("a").turn(&["echo 1 > a.txt"]);
    assert_eq!(stage.changes("a"), ["added a.txt"]);
}

#[test]
fn nothing_in_the_workspace_is_run_followed_or_written() {
    let stage = Stage::in_git(&[("a.txt", "1\n"), (".gitattributes", "* filter=x diff=x\n")]);
    stage.sh("mkdir ../outside && echo elsewhere > ../outside/o.txt");
    stage.sh("for key in core.fsmonitor filter.x.clean diff.x.textconv diff.external; do git config $key 'touch ../ran; cat'; done");
    let traps = "ln -s ../outside dir && ln -s ../outside/o.txt file && ln -s loop loop && ln ../outside/o.txt hard && mkfifo pipe";
    let agent = stage.agent("a");
    agent.start("Work");
    agent.bash(traps);
    agent.bash("echo 2 > a.txt && mkdir sub && mkfifo sub/.gitignore && truncate -s 10G huge && printf 'a\\0b' > bin");
    stage.sh("sleep 0.05 && touch ../mark");
    agent.end("Done.");
    stage.sh("test ! -e ../ran && test -z \"$(find . -cnewer ../mark)\"");
    assert!(!stage.runs_hold("elsewhere"));
    assert_eq!(column(&stage.bundle("a")["changes"], "path"), ["a.txt", "bin", "dir", "file", "hard", "huge", "loop"]);
    assert_has!(stage.findings("a", "withheld"), "over 16 MB");
}

#[test]
fn a_file_name_cannot_forge_a_line_of_the_diff() {
    let stage = Stage::new();
    stage.agent("a").turn(&["echo x > $'a\\n+++ forged'"]);
    assert!(!stage.text("a", "changes.diff").contains("\n+++ forged"));
    assert_eq!(stage.text("a", "files/a\n+++ forged"), "x\n");
}

#[test]
fn writes_that_no_snapshot_sees_are_named() {
    let stage = Stage::with(&[(".gitignore", "local/\n")]);
    let agent = stage.agent("a");
    agent.start("Work");
    agent.write("local/settings.json", "unseen");
    agent.write("../elsewhere.txt", "unseen");
    agent.end("Done.");
    let withheld = stage.findings("a", "withheld");
    assert!(withheld.contains("local/settings.json") && withheld.contains("elsewhere.txt"), "{withheld}");
    assert!(!stage.runs_hold("unseen"));
}

#[test]
fn a_burst_that_overflows_the_watches_loses_nothing() {
    let stage = Stage::with(&[("deep/last.txt", "1\n")]);
    let agent = stage.agent("a");
    agent.start("Work");
    agent.bash("for i in $(seq 20000); do : > a; : > b; done; rm a b; echo 2 > deep/last.txt");
    agent.end("Done.");
    assert_eq!(stage.changes("a"), ["modified deep/last.txt"]);
}

#[test]
fn a_tool_that_could_not_wait_gives_no_match() {
    let stage = Stage::new();
    let agent = stage.agent("a");
    agent.start("Work");
    let data = json!({ "callId": "late", "name": "bash", "arguments": { "command": "make test && make fix" } });
    agent.emit_by("tool/call", data, Some(Instant::now()));
    agent.end_call("late", "", exited(0, "", ""));
    agent.claim("make test");
    agent.end("Done.");
    assert_eq!(stage.checks("a"), ["unknown"]);
}

#[test]
fn without_a_snapshot_the_file_tools_still_give_a_diff() {
    let stage = Stage::with(&[("a.txt", "1\n")]);
    fs::create_dir_all(stage.home.join("gpt-bridge")).unwrap();
    fs::write(stage.home.join("gpt-bridge/snapshots"), "in the way").unwrap();
    let agent = stage.agent("a");
    agent.start("Work");
    agent.write("a.txt", "2\n");
    agent.bash("sh -c 'exit 0'");
    agent.claim("sh -c 'exit 0'");
    agent.bash("sed -i s/2/3/ a.txt");
    agent.end("Done.");
    assert_has!(stage.text("a", "changes.diff"), "-1\n+2\n");
    assert_has!(stage.findings("a", "withheld"), "could not be snapshotted");
    assert_eq!(stage.checks("a"), ["unknown"]);
}
