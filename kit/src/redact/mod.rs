//! Masks secrets in text before it is stored or sent.

mod clean;

use std::{
    io::{self, Read, Write},
    sync::LazyLock,
};

pub use clean::Clean;
use regex::Regex;

/// What stands in place of every secret.
pub const MASK: &str = "[REDACTED]";

static SHAPES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b(?:sk-|ghp_|AKIA|LTAI)[\w-]{16,}").expect("the pattern is valid"));

#[derive(Debug, Default)]
pub struct Redactor {
    known: Vec<String>,
}

impl Redactor {
    pub fn new<S: AsRef<str>>(known: impl IntoIterator<Item = S>) -> Self {
        Self { known: known.into_iter().map(|value| value.as_ref().to_owned()).filter(|it| it.len() >= 4).collect() }
    }

    pub fn clean(&self, text: &str) -> Clean {
        Clean(self.known.iter().fold(SHAPES.replace_all(text, MASK).into_owned(), |text, it| text.replace(it, MASK)))
    }

    pub fn copy(&self, from: impl Read, mut to: impl Write) -> io::Result<u32> {
        let text = io::read_to_string(from)?;
        let clean = self.clean(&text);
        to.write_all(clean.as_bytes())?;
        Ok((clean.matches(MASK).count() - text.matches(MASK).count()).try_into().unwrap_or(u32::MAX))
    }
}

pub fn secret_env_values(vars: impl Iterator<Item = (String, String)>) -> Vec<String> {
    vars.filter(|(name, _)| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.ends_with(word)))
        .map(|(_, value)| value)
        .collect()
}
