use crate::{
    review::checks::tests::story::{Story, clean},
    run::record::{Blindness, Cause, CommandEnd, GitHead, Note, NoteKind, Outcome, Record},
};

fn kinds(story: &Story) -> Vec<&'static str> {
    story.findings().iter().map(|finding| finding.kind.as_str()).collect()
}

#[test]
fn a_failure_stands_until_the_same_command_runs_again() {
    for (runs, failed) in [
        (&[("npm test", 1)][..], &["1.1"][..]),
        (&[("npm test", 1), ("cd /w && npm run test 2>&1", 0)], &[]),
        (&[("npm test", 1), ("npm test", 1)], &["1.2"]),
        (&[("npm test", 1), ("npm test -- one.js", 0)], &["1.1"]),
        (&[("npm test", 1), ("echo npm test", 0), ("ls || npm test", 0)], &["1.1"]),
        (&[("cd api && npm test", 1), ("cd web && npm test", 0)], &["1.1"]),
        (&[("mkdir x && npm test", 1), ("npm test", 0)], &[]),
        (&[("npm run lint && npm test", 1), ("npm test", 0)], &["1.1"]),
        (&[("npm test || exit 1", 1)], &["1.1"]),
        (&[("grep x a", 1), ("cat a | grep x", 1), ("git diff --quiet", 1), ("which rg", 1)], &[]),
        (&[("ls src && grep -rn x src", 1)], &[]),
        (&[("npm test 2>&1 | grep FAIL", 1), ("npm test", 0)], &[]),
        (&[("grep x gone", 2)], &["1.1"]),
        (&[("false", 1), ("exit 3", 3)], &["1.2", "1.1"]),
        (&[("npm test", 1), ("cat gone", 1), ("make", 2)], &["1.1", "1.3", "1.2"]),
    ] {
        let mut story = Story::new();
        for (line, code) in runs {
            story.run(line, *code);
        }
        assert_eq!(story.findings().into_iter().filter_map(|it| it.command_id).collect::<Vec<_>>(), failed, "{runs:?}");
    }
    assert_eq!(kinds(Story::new().stop("npm test", Outcome::TimedOut)), ["command_failed"]);
}

#[test]
fn a_last_test_run_with_a_hidden_code_is_named() {
    assert_eq!(kinds(Story::new().run("npm test", 1).run("npm test | tail", 0)), ["withheld"]);
    assert!(kinds(Story::new().run("npm test | tail", 0).run("npm test", 0).run("ls tests | head", 0)).is_empty());
}

#[test]
fn looking_around_does_not_count_as_checking_an_edit() {
    let mut story = Story::new();
    story.run("npm test", 0).edit("a.js", 2).run("ls", 0).run("git status && git diff | head", 0);
    story.run_changing("python3 -c 'edit()'", "b.js", 2).run("git commit -am x", 0);
    let [finding] = &story.findings()[..] else { panic!() };
    assert_eq!((finding.kind.as_str(), finding.command_id.as_deref()), ("changed_after_last_command", Some("1.1")));
    assert_eq!(finding.paths, ["b.js", "a.js"]);
    assert_eq!(finding.artifact.as_deref(), Some("turns/1/changes.diff"));
    assert!(kinds(story.run("npm test", 0)).is_empty());
    assert_eq!(kinds(Story::new().run("ls", 0).edit("a.js", 2).run("ls", 0)), ["changed_after_last_command"]);
    assert_eq!(kinds(Story::new().edit("a.js", 2).stop("npm test", Outcome::NeverRan)), ["no_command_ran"]);
}

#[test]
fn only_existing_tests_that_the_agent_changed_are_named() {
    let mut story = Story::new();
    story.edit("src/a.test.ts", 2).edit("pkg/a_test.go", 0).edit("tests/new.py", 2).edit("tests/new.py", 3);
    story.edit("tests/back.py", 2).edit("tests/back.py", 1).edit("src/latest.js", 2).edit("src/contest.rs", 2);
    story.change(Cause::Outside, "tests/theirs.py", 2).run("make", 0);
    let paths: Vec<_> =
        story.findings().into_iter().map(|finding| (finding.kind.as_str(), finding.paths.concat())).collect();
    let expected = [
        ("tests_changed", "pkg/a_test.go"),
        ("tests_changed", "src/a.test.ts"),
        ("changed_outside_agent", "tests/theirs.py"),
    ];
    assert_eq!(paths, expected.map(|(kind, path)| (kind, path.to_owned())));
}

#[test]
fn changes_by_others_are_not_laid_at_the_agents_door() {
    assert_eq!(kinds(Story::new().run("make", 0).change(Cause::Outside, "a.js", 2)), ["changed_outside_agent"]);
    let mut story = Story::new();
    story.contested = true;
    assert_eq!(kinds(story.run_changing("make", "a.js", 2)), ["changed_outside_agent"]);

    let head = |branch| Some(GitHead { commit: Some(clean("1")), branch: Some(clean(branch)) });
    let mut story = Story::new();
    assert!(kinds(story.run("make", 0).next_turn("completed", head("a"), head("a"))).is_empty());
    let findings = story.next_turn("completed", head("a"), head("b")).findings();
    assert_eq!(
        findings[0].message,
        "Git was on another branch at the start of turn 3 than at the end of the turn before."
    );
}

#[test]
fn gaps_and_a_lifted_sandbox_are_named_the_most_important_first() {
    let mut story = Story::new();
    let id = story.start("make");
    let (outcome, folder, shell) = (Outcome::Exited(0), None, None);
    story.add(Record::CommandEnded(CommandEnd {
        id,
        at: 0,
        outcome,
        inferred: false,
        folder,
        unsandboxed: true,
        shell,
    }));
    story.next_turn("aborted", None, None).blind(Blindness::NoSnapshot, None);
    let (message, path) = ("The hash is wrong.".to_owned(), Some(clean("manifest.json")));
    story.add(Record::Note(Note { turn: 2, kind: NoteKind::Integrity, message, path, line: Some(4), command: None }));
    assert_eq!(kinds(&story), ["integrity", "sandbox_lifted", "turn_not_completed", "withheld"]);
    assert_eq!(story.findings()[0].line, Some(4));
    assert_eq!(
        kinds(Story::new().add(Record::SandboxMode(clean("danger-full-access"))).run("ls", 0)),
        ["sandbox_lifted"]
    );
}

#[test]
fn a_long_run_gives_a_short_list() {
    let mut story = Story::new();
    for turn in 1..=200 {
        story
            .run(&format!("node {turn}.js"), 1)
            .change(Cause::Outside, &format!("{turn}.js"), 2)
            .edit(&format!("tests/{turn}.js"), 2);
        let (message, path) = ("A secret file is withheld.".to_owned(), Some(clean(&format!("{turn}/.env"))));
        story.add(Record::Note(Note { turn, kind: NoteKind::Withheld, message, path, line: None, command: None }));
        story.next_turn("error", None, None);
    }
    let findings = story.findings();
    assert_eq!(findings.len(), 14);
    assert!(findings[8].message.ends_with("191.1, 192.1 and 180 earlier."), "{}", findings[8].message);
}
