//! Where a value ends. Its quotes and the shell's operators are never part of it, so a masked command still parses.

use std::ops::Range;

use crate::redact::bytes::{ends_line, is_quote, near, run_end, skip_colours};

/// A bare value is judged by this many bytes.
pub const SAMPLE_BYTES: usize = 256;

pub struct Literal {
    /// Never empty.
    pub span: Range<usize>,
    pub is_quoted: bool,
}

impl Literal {
    /// A bare value is cut at [`SAMPLE_BYTES`]; [`bare_end`] finds the rest.
    pub fn at(text: &[u8], at: usize) -> Option<Self> {
        let (span, is_quoted) = match opening_quote(text, at) {
            Some((escapes, quote, start)) => {
                let start = skip_colours(text, start);
                (start..closing_quote(text, start, escapes, quote).unwrap_or_else(|| bare_end(text, start)), true)
            }
            None => (at..bare_end(near(text, at, SAMPLE_BYTES), at), false),
        };
        (!span.is_empty()).then_some(Self { span, is_quoted })
    }
}

/// How many backslashes escape the quote, the quote, and where its content starts.
fn opening_quote(text: &[u8], at: usize) -> Option<(usize, u8, usize)> {
    let at = at + usize::from(matches!(text[at..], [b'b' | b'r' | b'u' | b'L' | b'@', b'"' | b'\'', ..]));
    let quote_at = run_end(near(text, at, 7), at, |byte| byte == b'\\');
    let quote = *text.get(quote_at).filter(|&&byte| is_quote(byte))?;
    let is_triple = text[quote_at..].starts_with(&[quote; 3]);
    Some((quote_at - at, quote, quote_at + if is_triple { 3 } else { 1 }))
}

fn closing_quote(text: &[u8], start: usize, escapes: usize, quote: u8) -> Option<usize> {
    for at in memchr::memchr3_iter(quote, b'\n', 0x1b, &near(text, start, 4096)[start..]).map(|offset| start + offset) {
        let backslashes = text[start..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        match text[at] {
            b'\n' => return None,
            0x1b => return Some(at),
            // Each level of JSON doubles the backslashes and adds one.
            _ if backslashes % (2 * escapes + 2) == escapes => return Some(at - escapes),
            _ if backslashes < escapes => return None,
            _ => {}
        }
    }
    None
}

pub fn bare_end(text: &[u8], mut at: usize) -> usize {
    loop {
        at = run_end(text, at, |byte| byte > b' ' && byte < 0x7f && !is_quote(byte) && !b"\\;|&<>(),".contains(&byte));
        match text[at..] {
            // A shell's escape, or PHP's of a slash.
            [b'\\', next, ..] if b"/!$&#*@;|()".contains(&next) => at += 2,
            // An accented letter, though not the Chinese that follows a value without a space.
            [0xc3..=0xd7, _, ..] => at += 2,
            _ => return at,
        }
    }
}

/// On a line of its own in a settings file, a value may hold what a shell would take for operators.
pub fn setting_end(text: &[u8], start: usize, bare_end: usize) -> usize {
    let end = run_end(near(text, start, SAMPLE_BYTES), start, |byte| byte > b' ' && byte != b'\\' && !is_quote(byte));
    let rest = text.get(bare_end..end).unwrap_or_default();
    let is_shell = rest.len() > 2 && rest[1..].iter().all(u8::is_ascii_lowercase)
        || rest.windows(2).any(|pair| matches!(pair, b"&&" | b"||" | b"./" | b">/"))
        || matches!(rest, [b';' | b',' | b')' | b'&']);
    if !is_shell && ends_line(text, end) { end.max(bare_end) } else { bare_end }
}
