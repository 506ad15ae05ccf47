//! What a reply costs on the wire, where none may exceed 48,000 bytes.

use std::io;

use serde::Serialize;

/// The cap, less what a protocol's envelope takes.
pub const ROOM: usize = 47_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wire {
    /// The reply is the body.
    Json,
    /// The reply is a string inside JSON, so it is escaped twice.
    Quoted,
}

impl Wire {
    pub fn size(self, value: &impl Serialize) -> usize {
        struct Meter(Wire, usize);
        impl io::Write for Meter {
            fn write(&mut self, json: &[u8]) -> io::Result<usize> {
                self.1 += if self.0 == Wire::Json { json.len() } else { Wire::Json.cost(json) };
                Ok(json.len())
            }
            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        let mut meter = Meter(self, 0);
        serde_json::to_writer(&mut meter, value).map_or(usize::MAX / 2, |()| meter.1)
    }

    /// Of these bytes as the content of a string.
    fn cost(self, text: &[u8]) -> usize {
        let twice = u8::from(self == Self::Quoted);
        // Without branches, so that it compiles to vector code.
        let extra = |&byte: &u8| {
            let quote = u8::from(byte == b'"') + u8::from(byte == b'\\');
            let short = u8::from(matches!(byte, 8..=13)) - u8::from(byte == 11);
            quote * (1 + 2 * twice) + u8::from(byte < 0x20) * (5 + twice) - short * 4
        };
        text.len() + text.chunks(32).map(|lane| usize::from(lane.iter().map(extra).sum::<u8>())).sum::<usize>()
    }

    /// How many bytes of these pieces fit, taken whole and in order, and the room that is left.
    fn fit<'a>(self, pieces: impl Iterator<Item = &'a [u8]>, mut room: usize) -> (usize, usize) {
        let fitting = pieces.map_while(|piece| {
            room = room.checked_sub(self.cost(piece))?;
            Some(piece.len())
        });
        (fitting.sum(), room)
    }

    pub fn prefix(self, text: &str, room: usize) -> &str {
        let (coarse, room) = self.fit(text.as_bytes().chunks(512), room);
        let (fine, _) = self.fit(text.as_bytes()[coarse..].chunks(1), room);
        &text[..text.floor_char_boundary(coarse + fine)]
    }

    pub fn suffix(self, text: &str, room: usize) -> &str {
        let (coarse, room) = self.fit(text.as_bytes().rchunks(512), room);
        let (fine, _) = self.fit(text.as_bytes()[..text.len() - coarse].rchunks(1), room);
        &text[text.ceil_char_boundary(text.len() - coarse - fine)..]
    }
}

/// Keeps the start and the end, within `room` bytes on either wire.
pub fn clip(text: &str, room: usize) -> String {
    if Wire::Quoted.prefix(text, room).len() == text.len() {
        return text.to_owned();
    }
    let room = room.saturating_sub(16);
    format!("{} […cut…] {}", Wire::Quoted.prefix(text, room - room / 3), Wire::Quoted.suffix(text, room / 3))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn costs_are_what_serialising_gives(text in "[a界\"\\\\\n\t\u{1}\u{8}\u{7f}😀]{0,900}", room in 0usize..3000) {
            let once = serde_json::to_string(&text).unwrap();
            let twice = serde_json::to_string(&once).unwrap();
            prop_assert_eq!(Wire::Json.cost(text.as_bytes()), once.len() - 2);
            prop_assert_eq!(Wire::Quoted.cost(text.as_bytes()), twice.len() - 6);
            prop_assert_eq!(Wire::Quoted.size(&text), twice.len() - 2);
            for part in [Wire::Quoted.prefix(&text, room), Wire::Quoted.suffix(&text, room)] {
                let cost = Wire::Quoted.cost(part.as_bytes());
                prop_assert!(cost <= room && (part == text || cost + 7 > room));
            }
        }
    }
}
