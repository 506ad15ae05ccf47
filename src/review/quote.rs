//! Bounds for the agent's text inside a fact or a finding.

const MAX_PATHS: usize = 10;
const MAX_BYTES_OF_PATHS: usize = 400;

/// At most `bytes` once it is JSON. The middle goes, since the end of a command line often decides its exit code.
pub fn clip(text: &str, bytes: usize) -> String {
    const GAP: &str = " […] ";
    fn fitting(characters: impl Iterator<Item = char>, mut room: usize) -> usize {
        let fits = |character: &char| {
            let cost = match character {
                '"' | '\\' | '\n' | '\r' | '\t' => 2,
                ..' ' => 6,
                _ => character.len_utf8(),
            };
            room.checked_sub(cost).inspect(|left| room = *left).is_some()
        };
        characters.take_while(fits).map(char::len_utf8).sum()
    }
    if fitting(text.chars(), bytes) == text.len() {
        return text.to_owned();
    }
    let half = bytes.saturating_sub(GAP.len()) / 2;
    [&text[..fitting(text.chars(), half)], GAP, &text[text.len() - fitting(text.chars().rev(), half)..]].concat()
}

pub fn command(line: &str) -> String {
    clip(line, 260)
}

pub fn path(path: &str) -> String {
    clip(path, 160)
}

/// The first few, and how many were left out.
pub fn paths<'a>(all: impl ExactSizeIterator<Item = &'a str>) -> (Vec<String>, Option<usize>) {
    let (count, mut bytes) = (all.len(), 0);
    let fits = |path: &String| {
        bytes += path.len();
        bytes <= MAX_BYTES_OF_PATHS
    };
    let shown: Vec<_> = all.take(MAX_PATHS).map(path).take_while(fits).collect();
    let left_out = count - shown.len();
    (shown, (left_out > 0).then_some(left_out))
}
