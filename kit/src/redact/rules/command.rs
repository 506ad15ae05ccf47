//! Programs that take a password after an option whose name does not say so.

use super::{header, literal::Literal, url, value::is_placeholder};
use crate::redact::{
    bytes::{after, is_quote, near, run_end, skip_blanks, starts_word},
    scan::Spans,
};

#[derive(Clone, Copy)]
enum Takes {
    Password,
    /// With no space before it: `mysql -p name` names a database.
    JoinedPassword,
    UserAndPassword,
    SqlString,
    Cookies,
}

const OPTIONS: [(&str, &[&str], Takes); 9] = [
    ("curl", &[" -u", " --user ", " --user=", " --proxy-user "], Takes::UserAndPassword),
    ("curl", &[" -b "], Takes::Cookies),
    ("mysql", &[" -p"], Takes::JoinedPassword),
    ("mariadb", &[" -p"], Takes::JoinedPassword),
    ("sshpass", &[" -p"], Takes::Password),
    ("redis-cli", &[" -a "], Takes::Password),
    ("mongo", &[" -p "], Takes::Password),
    ("docker login", &[" -p "], Takes::Password),
    ("identified ", &[" by ", " BY "], Takes::SqlString),
];

pub fn option(text: &[u8], at: usize, found: &mut Spans) -> Option<()> {
    let program_end = run_end(near(text, at, 16), at, |byte| byte.is_ascii_alphabetic() || byte == b'-');
    if !starts_word(text, at) || text.get(program_end) != Some(&b' ') {
        return None;
    }
    let command = &text[..command_end(near(text, at, 1024), at)];
    for (_, options, takes) in OPTIONS.iter().filter(|(program, ..)| after(text, at, program).is_some()) {
        let after_option =
            |at: usize| options.iter().find(|it| command[at..].starts_with(it.as_bytes())).map(|it| at + it.len());
        if let Some(start) = memchr::memchr_iter(b' ', &command[at..]).find_map(|space| after_option(at + space)) {
            argument(text, start, *takes, found);
        }
    }
    Some(())
}

fn command_end(text: &[u8], from: usize) -> usize {
    let ends = |at: usize| match text[at..] {
        [b'\n', ..] => !text[..at].ends_with(b"\\") && !text[..at].ends_with(b"\\\r"),
        [b'&', b'&', ..] | [b' ', b'|', ..] | [b';', b' ', ..] => true,
        _ => false,
    };
    (from..text.len()).find(|&at| ends(at)).unwrap_or(text.len())
}

fn argument(text: &[u8], at: usize, takes: Takes, found: &mut Spans) -> Option<()> {
    let at = if matches!(takes, Takes::JoinedPassword) { at } else { skip_blanks(text, at) };
    let Literal { span, .. } = Literal::at(text, at)?;
    let word = &text[span.clone()];
    match takes {
        Takes::Cookies => header::cookies(text, run_end(text, at, is_quote), found),
        Takes::UserAndPassword => {
            let colon = span.start + word.iter().position(|&byte| byte == b':')?;
            // Some APIs take their key as the user, with no password.
            if colon + 1 == span.end {
                url::password(text, span.start, colon, found)
            } else {
                url::password(text, colon + 1, span.end, found)
            }
        }
        Takes::SqlString if text[at] != b'\'' => None,
        Takes::Password | Takes::JoinedPassword | Takes::SqlString => {
            // `docker run --name mongo -p 27017:27017`
            let is_port = word.contains(&b':') && word.iter().all(|byte| byte.is_ascii_digit() || b":.".contains(byte));
            (!is_port && !is_placeholder(word) && word[0] != b'-').then(|| found.push(span))
        }
    }
}
