//! The grammar of a reply to a card. It takes what a Chinese keyboard types, too.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Number(u64),
    Token(String),
    /// The one card that is open.
    Only,
    AllApprovals,
    AllQuestions,
}

/// One value for one card.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub target: Target,
    /// Counted from 1.
    pub question: Option<usize>,
    pub value: String,
}

const ALLOW: [&str; 10] = ["yes", "y", "allow", "approve", "agree", "批准", "允许", "同意", "是", "确认"];
const REJECT: [&str; 7] = ["no", "n", "reject", "decline", "deny", "拒绝", "否"];

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let card = r"(?:p(?<number>[0-9]{1,15})|[#＃](?<token>[0-9a-f]{6}))\s*[=＝]";
    let question = |name| format!(r"q(?<{name}>[0-9]{{1,4}})\s*[=＝]");
    pattern(&format!(r"(?:^|[\s,;，；、]+)(?:{card}(?:\s*{})?|{})", question("first"), question("next")))
});
static PHRASE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<word>[a-z\p{Han}]+?)\s*(?:第|p)?\s*(?<number>[0-9]{1,15})\s*张?$"));

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the pattern is valid")
}

/// Empty if the text is no reply.
pub fn parse(text: &str) -> Vec<Reply> {
    let text = text.trim();
    labelled(text).or_else(|| Some(vec![phrase(&plain(text))?])).unwrap_or_default()
}

/// `P3=1 P4=Q1=2 Q2=some text`. A value runs to the next label.
fn labelled(text: &str) -> Option<Vec<Reply>> {
    LABEL.find(text).filter(|first| first.start() == 0)?;
    let mut target = Target::Only;
    let mut replies = Vec::new();
    for (label, value) in LABEL.captures_iter(text).zip(LABEL.split(text).skip(1)) {
        if let Some(number) = label.name("number") {
            target = Target::Number(number.as_str().parse().ok()?);
        } else if let Some(token) = label.name("token") {
            target = Target::Token(token.as_str().to_lowercase());
        }
        let question = label.name("first").or(label.name("next")).and_then(|it| it.as_str().parse().ok());
        replies.push(Reply { target: target.clone(), question, value: value.trim().to_owned() });
    }
    Some(replies)
}

fn phrase(text: &str) -> Option<Reply> {
    let reply = |target, value: &str| Some(Reply { target, question: None, value: value.to_owned() });
    match text {
        "approve all" | "全部批准" => reply(Target::AllApprovals, "yes"),
        "reject all" | "deny all" | "全部拒绝" | "/rp" => reply(Target::AllApprovals, "no"),
        "/rq" => reply(Target::AllQuestions, "no"),
        _ if stance(text).is_some() || numbers(text).is_some() => reply(Target::Only, text),
        _ => {
            let found = PHRASE.captures(text).filter(|found| stance(&found["word"]).is_some())?;
            reply(Target::Number(found["number"].parse().ok()?), &found["word"])
        }
    }
}

/// Whether the word allows or rejects.
pub fn stance(value: &str) -> Option<bool> {
    let word = plain(value);
    [(true, &ALLOW[..]), (false, &REJECT[..])].iter().find(|(_, words)| words.contains(&&*word)).map(|(it, _)| *it)
}

/// `2`, or `1,3`.
pub fn numbers(value: &str) -> Option<Vec<usize>> {
    let value = plain(value);
    let parts = value.split([',', '、', ' ']).filter(|part| !part.is_empty());
    let numbers: Vec<_> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    (!numbers.is_empty()).then_some(numbers)
}

/// In lower case and half width, without the full stop that a phone adds.
fn plain(text: &str) -> String {
    let narrow = |wide| match wide {
        '！'..='～' => char::from_u32(u32::from(wide) - 0xfee0).unwrap_or(wide),
        _ => wide,
    };
    let text: String = text.chars().map(narrow).collect();
    text.trim_end_matches(['.', '。', '!']).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
