/// The length of `(9999/9999) `.
const PREFIX_UNITS: usize = 12;

/// Cuts a text into messages of at most `limit` UTF-16 units, at line ends where it can, and numbers them if there is
/// room for that.
pub fn split(text: &str, limit: usize) -> Vec<String> {
    let text = text.trim_end();
    if text.is_empty() {
        return Vec::new();
    }
    if fitting(text, limit) == text.len() {
        return vec![text.to_owned()];
    }
    let numbered = limit >= 2 * PREFIX_UNITS;
    let room = if numbered { limit - PREFIX_UNITS } else { limit };
    let mut parts = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let most = fitting(rest, room);
        let after = |mark| rest[..most].rfind(mark).map(|at| at + 1).filter(|end| *end > most / 2);
        let end = if most == rest.len() { most } else { after('\n').or_else(|| after(' ')).unwrap_or(most) };
        let part;
        (part, rest) = rest.split_at(end);
        // Services refuse a blank message.
        if !part.trim().is_empty() {
            parts.push(part.strip_suffix('\n').unwrap_or(part));
        }
    }
    let count = parts.len();
    let label = |(index, part): (usize, &str)| {
        if numbered { format!("({}/{count}) {part}", index + 1) } else { part.to_owned() }
    };
    parts.into_iter().enumerate().map(label).collect()
}

/// How many bytes of `text` fit. One character always does.
fn fitting(text: &str, limit: usize) -> usize {
    let mut units = 0;
    let overflows = |(at, character): &(usize, char)| {
        units += character.len_utf16();
        units > limit && *at > 0
    };
    text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at)
}
