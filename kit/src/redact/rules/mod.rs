//! What a secret looks like, and what stands around one.

mod assignment;
mod command;
mod header;
mod judgement;
mod link;
mod literal;
pub mod name;
mod private_key;
mod provider;
mod url;
pub mod value;

use std::sync::LazyLock;

use super::{bytes::after, scan::Spans};

/// Given a window and the position of its anchor in it, adds the spans to mask. No span holds a line break.
type Rule = fn(&[u8], usize, &mut Spans) -> Option<()>;

/// Anchors match in any case.
const RULES: [(&[&str], Rule); 12] = [
    (&["key", "token", "secret", "pass", "pwd", "auth", "credential", "sig=", "signature="], assignment::named),
    (&["密码", "密钥", "秘钥", "口令", "令牌"], assignment::named_in_chinese),
    (&["authorization"], header::authorization),
    (&["bearer"], header::bearer),
    (&["cookie"], header::cookie),
    (&["://", r":\/\/"], url::user_info),
    (&["@tcp("], url::go_dsn),
    (&["eyJ"], provider::jwt),
    (&[":AA"], provider::telegram),
    (&["PRIVATE KEY"], private_key::marked),
    (
        &["MII", "MHcCAQEE", "MIGHAgEA", "MIGkAgEB", "MC4CAQAw", "b3BlbnNzaC1rZXk", "LS0tLS1CRUdJTi"],
        private_key::unmarked,
    ),
    (&["curl", "mysql", "mariadb", "sshpass", "redis-cli", "mongo", "docker login", "identified "], command::option),
];

fn table() -> impl Iterator<Item = (&'static str, Rule)> {
    let rules = RULES.into_iter().flat_map(|(anchors, rule)| anchors.iter().map(move |&anchor| (anchor, rule)));
    rules.chain(provider::prefixes().map(|prefix| (prefix, provider::prefixed as Rule)))
}

pub(super) fn anchors() -> impl Iterator<Item = &'static [u8]> {
    table().map(|(anchor, _)| anchor.as_bytes())
}

pub(super) fn apply(text: &[u8], at: usize, found: &mut Spans) {
    fn bucket(bytes: &[u8]) -> usize {
        usize::from(bytes[0] & 31) * 32 + usize::from(bytes[2] & 31)
    }
    static BUCKETS: LazyLock<Vec<Vec<(&str, Rule)>>> = LazyLock::new(|| {
        let mut buckets = vec![Vec::new(); 32 * 32];
        table().for_each(|entry| buckets[bucket(entry.0.as_bytes())].push(entry));
        buckets
    });
    for (anchor, rule) in &BUCKETS[bucket(&text[at..])] {
        if after(text, at, anchor).is_some() {
            rule(text, at, found);
        }
    }
}
