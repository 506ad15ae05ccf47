use dsh_gpt_bridge::review::Wire;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::{
    assert_has,
    stage::{Stage, column, refusal},
};

const FILE: &str = "attachments/f.txt";

fn holding(content: impl AsRef<[u8]>) -> Stage {
    let stage = Stage::new();
    stage.put("f.txt", content);
    assert!(stage.agent("a").attach(&["f.txt"]).is_empty());
    stage
}

/// Over all cursors.
fn search(stage: &Stage, mut query: Value) -> Vec<Value> {
    let mut matches = Vec::new();
    loop {
        let mut page = stage.read("a", query.clone()).unwrap();
        assert!(page.to_string().len() <= 47_000);
        matches.append(page["matches"].as_array_mut().unwrap());
        query["cursor"] = page["next_cursor"].take();
        if query["cursor"].is_null() {
            return matches;
        }
    }
}

#[test]
fn pages_lines_tails_and_searches_agree_with_the_file() {
    let line = ("[ab界😀\"\\\\\t ]{0,12}", prop_oneof![8 => 0..8usize, 1 => 0..6000usize], any::<bool>());
    let texts = (prop::collection::vec(line, 1..60), any::<bool>()).prop_map(|(lines, ends_in_a_break)| {
        let lines =
            lines.iter().map(|(piece, times, marked)| piece.repeat(*times) + if *marked { "needle" } else { "." });
        lines.collect::<Vec<_>>().join("\n") + if ends_in_a_break { "\n" } else { "" }
    });
    let config = Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let check = |(text, pick): (String, prop::sample::Index)| {
        let (stage, lines) = (holding(&text), text.split_inclusive('\n').collect::<Vec<_>>());
        prop_assert!(stage.text("a", FILE) == text);
        let number = pick.index(lines.len());
        let page = stage.read("a", json!({ "path": FILE, "line": number + 1 })).unwrap();
        prop_assert_eq!((&page["offset"], &page["line"]), (&json!(lines[..number].concat().len()), &json!(number + 1)));
        prop_assert_eq!(&page["total_lines"], lines.len());

        let tail = stage.read("a", json!({ "path": FILE, "tail": lines.len() - number })).unwrap();
        let (shown, wanted) = (tail["text"].as_str().unwrap(), lines[number..].concat());
        prop_assert!(tail["next_offset"].is_null() && wanted.ends_with(shown));
        prop_assert_eq!(shown == wanted, tail["note"].is_null());

        let marked: Vec<_> = (1..)
            .zip(&lines)
            .filter(|(_, line)| line.contains("needle"))
            .map(|(number, _)| number.to_string())
            .collect();
        let matches = search(&stage, json!({ "path": FILE, "search": "needle" }));
        prop_assert_eq!(column(&json!(matches), "line"), marked);
        for hit in matches {
            let (offset, shown) =
                (usize::try_from(hit["offset"].as_u64().unwrap()).unwrap(), hit["text"].as_str().unwrap());
            prop_assert!(shown.contains("needle") && text[offset..].starts_with(shown));
        }
        let query = serde_json::from_value(json!({ "session_id": "a", "path": FILE })).unwrap();
        let quoted = json!(json!(stage.review.read_artifact(&query, Wire::Quoted).unwrap()).to_string());
        prop_assert!(quoted.to_string().len() <= 47_000);
        Ok(())
    };
    TestRunner::new(config).run(&(texts, any::<prop::sample::Index>()), check).unwrap();
}

#[test]
fn a_five_megabyte_line_pages_whole_and_every_match_in_it_is_found() {
    let text = format!("{}needle", "界".repeat(5_000)).repeat(350);
    let stage = holding(&text);
    assert!(stage.text("a", FILE) == text);
    let matches = search(&stage, json!({ "path": FILE, "search": "needle" }));
    assert_eq!(column(&json!(matches), "cut"), ["true"; 350]);
    assert_eq!(stage.read("a", json!({ "path": FILE, "offset": 1 })).unwrap()["offset"], 3);
}

#[test]
fn search_is_literal_unless_asked_and_stays_within_lines() {
    let stage = holding("a.c\r\nabc\r\nError one\r\nerror two\r\nlast");
    let lines = |pattern: &str, regex| {
        column(&json!(search(&stage, json!({ "path": FILE, "search": pattern, "regex": regex }))), "line")
    };
    assert_eq!(lines("a.c", false), ["1"]);
    assert_eq!(lines("^a.c$", true), ["1", "2"]);
    assert_eq!(
        (lines("error", false).len(), lines("Error", false).len(), lines(r"error\Sx|error\s", true).len()),
        (2, 1, 2)
    );
    assert!(lines(r"abc\s+Error", true).is_empty());
    assert_eq!(lines("x*", true).len(), 5);
    let hit = &search(&stage, json!({ "path": FILE, "search": "two", "context": 2 }))[0];
    assert_eq!(
        (&hit["before"], &hit["text"], &hit["after"]),
        (&json!(["abc", "Error one"]), &json!("error two"), &json!(["last"]))
    );
}

#[test]
fn search_without_a_path_covers_the_run() {
    let stage = Stage::new();
    stage.agent("a").turn(&["seq -f 'row %g' 500 | tee rows.txt"]);
    let mut paths = column(&json!(search(&stage, json!({ "search": r"row \d+$", "regex": true }))), "path");
    assert_eq!(paths.len(), 2000);
    paths.dedup();
    assert_eq!(paths, ["changes.diff", "commands/1.1.log", "files/rows.txt", "turns/1/changes.diff"]);
}

#[test]
fn encodings_give_the_same_text_and_a_binary_gives_none() {
    let utf16: Vec<u8> = "\u{feff}测试通过\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["测试通过\n".as_bytes(), &utf16, b"\xb2\xe2\xca\xd4\xcd\xa8\xb9\xfd\n"] {
        assert_eq!(holding(bytes).text("a", FILE), "测试通过\n");
    }
    let binary = holding(b"\x89PNG\0\0").read("a", json!({ "path": FILE })).unwrap();
    assert_eq!((&binary["kind"], &binary["bytes"], &binary["text"]), (&json!("binary"), &json!(6), &Value::Null));
}

#[test]
fn bad_requests_name_their_cause() {
    let stage = holding("one\n");
    stage.put("unlisted.txt", "x");
    for (query, cause) in [
        (json!({ "path": "/etc/passwd" }), "invalid_path: The path is refused: the path is absolute"),
        (json!({ "path": "attachments/../RUN.json" }), "`..`"),
        (json!({ "path": "unlisted.txt" }), "not_in_manifest"),
        (json!({ "path": "0001.jsonl" }), "not_in_manifest"),
        (json!({ "path": "f.txt" }), "Put attachments/ before it"),
        (json!({}), "Pass path"),
        (json!({ "path": FILE, "line": 1, "tail": 1 }), "only one of"),
        (json!({ "path": FILE, "offset": 5 }), "offset 5 is past the end, which is at 4"),
        (json!({ "path": FILE, "line": 2 }), "line 2 is past the end"),
        (json!({ "search": "(", "regex": true }), "unclosed group"),
        (json!({ "search": "(\\w{500}){500}", "regex": true }), "size limit"),
        (json!({ "search": "x".repeat(1001) }), "at most 1000"),
        (json!({ "search": "x", "context": 21 }), "from 0 to 20"),
    ] {
        assert_has!(refusal(stage.read("a", query)), cause);
    }
    assert_eq!(stage.text("a", ".\\attachments\\f.txt"), "one\n");
}

#[test]
fn only_plain_files_inside_the_workspace_are_attached() {
    let stage = Stage::in_git(&[("报告 'a' \"b\".md", "fine\n"), (".env", "A=1\n")]);
    stage.sh("mkdir ../work-other && echo foreign > ../work-other/o.txt && ln -s ../work-other/o.txt link && ln ../work-other/o.txt hard");
    stage.sh("mkfifo pipe && truncate -s 10G huge");
    let [inside, beside] =
        ["/报告 'a' \"b\".md", "-other/o.txt"].map(|rest| format!("{}{rest}", stage.workspace.display()));
    let named =
        [&inside, &beside, "../work-other/o.txt", "link", "hard", "pipe", "typo.md", ".env", ".git/HEAD", "huge"];
    let causes = stage.agent("a").attach(&named);
    let expected =
        ["outside", "`..`", "symbolic link", "hard links", "pipe", "no such file", "secret", "not shared", "512 MB"];
    assert_eq!(causes.len(), expected.len());
    causes.iter().zip(expected).for_each(|(cause, part)| assert_has!(cause, part));
    assert_eq!(stage.text("a", "attachments/报告 'a' \"b\".md"), "fine\n");
    assert!(!stage.runs_hold("foreign"));
}
