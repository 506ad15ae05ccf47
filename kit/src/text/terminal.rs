//! Drops what only a terminal would understand. The parsers on crates.io step through every byte and let one
//! unfinished sequence swallow the rest of a log, with which a command could hide its failure.

use std::io::{self, Read};

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// A command's output without escape sequences and NUL bytes. ASCII in UTF-16 that was read as UTF-8 is text again.
pub fn plain_output<R: Read>(from: R) -> impl Read {
    PlainOutput { from, state: State::Text }
}

struct PlainOutput<R> {
    from: R,
    state: State,
}

/// Where in an ECMA-48 sequence the output stands. No sequence outlasts its line.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Text,
    Escape,
    /// After `ESC (` and the like.
    Intermediate,
    /// After `ESC [`: colours and cursor movements.
    Control,
    /// After `ESC ]` and the like: window titles and links.
    Command,
}

impl State {
    /// `None` if the byte belongs to no sequence.
    fn after(self, byte: u8) -> Option<Self> {
        Some(match (self, byte) {
            (_, 0) => self,
            (_, ESCAPE) => Self::Escape,
            (Self::Escape, b'[') | (Self::Control, 0x20..=0x3f) => Self::Control,
            (Self::Escape, b']' | b'P' | b'X' | b'^' | b'_') => Self::Command,
            (Self::Escape | Self::Intermediate, 0x20..=0x2f) => Self::Intermediate,
            (Self::Escape | Self::Intermediate | Self::Control, 0x30..=0x7e) | (Self::Command, BELL) => Self::Text,
            (Self::Command, _) if byte != b'\n' => Self::Command,
            _ => return None,
        })
    }
}

impl<R: Read> Read for PlainOutput<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let filled = self.from.read(buffer)?;
            let (mut at, mut kept) = (0, 0);
            while at < filled {
                if let Some(next) = self.state.after(buffer[at]) {
                    self.state = next;
                    at += 1;
                } else {
                    self.state = State::Text;
                    let run = memchr::memchr2(ESCAPE, 0, &buffer[at..filled]).unwrap_or(filled - at);
                    if at != kept {
                        buffer.copy_within(at..at + run, kept);
                    }
                    at += run;
                    kept += run;
                }
            }
            if kept > 0 || filled == 0 {
                return Ok(kept);
            }
        }
    }
}
