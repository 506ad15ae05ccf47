//! `readArtifact`: pages by byte, by line and from the end.

use std::io;

use tokio::task::block_in_place;

use super::{Review, Wire, given, reply::Excerpt, request::ArtifactQuery, search::Search, wire::ROOM};
use crate::{
    error::{Error, Result},
    run::Content,
};

/// For the numbers around a page, and a note.
const ROOM_FOR_THE_REST: usize = 500;

impl Review {
    pub fn read_artifact(&self, query: &ArtifactQuery, wire: Wire) -> Result<Excerpt> {
        let (policy, session) = self.admit(&query.session_id)?;
        let (path, search) = (given(query.path.as_ref()), given(query.search.as_ref()));
        // A zero is what a model sends for a parameter that it has no use for.
        let [offset, line, tail] = [query.offset, query.line, query.tail].map(|number| number.filter(|&it| it > 0));
        if [offset, line, tail].iter().flatten().count() + usize::from(search.is_some()) > 1 {
            return Err(Error::BadRequest("Pass only one of offset, line, tail and search.".into()));
        }
        let view = self.runs.view(&session, &policy, self.home.pulse.epoch())?.ok_or(Error::NoRun)?;
        let entry = path.map(|path| view.run.entry(path)).transpose()?;
        let mut excerpt = Excerpt {
            artifact: entry.map(Into::into),
            redactions: entry.map(|entry| entry.redactions),
            ..Excerpt::default()
        };
        let room = ROOM.saturating_sub(ROOM_FOR_THE_REST + wire.size(&excerpt));
        let Some(entry) = entry else {
            let missing = || Error::BadRequest("Pass path to read an artifact, or search to search them all.".into());
            let search = Search::new(search.ok_or_else(missing)?, query, wire, room)?;
            return block_in_place(|| search.in_run(&view.run, &self.verified));
        };
        let Some(content) = entry.open(&self.verified)? else {
            excerpt.note = Some("This file is binary, so only its size and hash are kept.".into());
            return Ok(excerpt);
        };
        let total_lines = content.line_count()?;
        excerpt.total_lines = Some(total_lines);
        if let Some(pattern) = search {
            let search = Search::new(pattern, query, wire, room)?;
            return block_in_place(|| search.in_artifact(&content, excerpt));
        }
        let past =
            |what, asked, most| Error::BadRequest(format!("{what} {asked} is past the end, which is at {most}."));
        let start = match (offset, line, tail) {
            (Some(offset), ..) if offset > content.bytes() => return Err(past("offset", offset, content.bytes())),
            (_, Some(line), _) if line > total_lines.max(1) => return Err(past("line", line, total_lines)),
            (_, Some(line), _) => content.start_of_line(line)?,
            (.., Some(tail)) => {
                let wanted = content.start_of_line(total_lines.saturating_sub(tail) + 1)?;
                let start = start_of_ending(&content, wanted, wire, room)?;
                excerpt.note = (start > wanted)
                    .then(|| format!("Only the end of those lines fits. They start at offset {wanted}."));
                start
            }
            (offset, ..) => offset.unwrap_or(0),
        };
        let (start, mut text) = whole_characters(&content, start, room)?;
        text.truncate(wire.prefix(&text, room).len());
        if start + (text.len() as u64) < content.bytes() {
            let near_the_end = text.rfind('\n').filter(|&at| at > text.len() / 4 * 3);
            text.truncate(near_the_end.map_or(text.len(), |at| at + 1));
            excerpt.next_offset = Some(start + text.len() as u64);
        }
        Ok(Excerpt { offset: Some(start), line: Some(content.line_at(start)?), text: Some(text), ..excerpt })
    }
}

/// The earliest byte, from `wanted` on, whose text to the end fits in one reply.
fn start_of_ending(content: &Content, wanted: u64, wire: Wire, room: usize) -> io::Result<u64> {
    let (_, text) = whole_characters(content, wanted.max(content.bytes().saturating_sub(room as u64)), room)?;
    Ok(content.bytes() - wire.suffix(&text, room).len() as u64)
}

/// Up to `most` bytes from `offset`, less any character that either end would split, and where they start.
pub fn whole_characters(content: &Content, offset: u64, most: usize) -> io::Result<(u64, String)> {
    let mut bytes = content.read(offset, most)?;
    let split = bytes.iter().take_while(|&&byte| byte & 0xC0 == 0x80).count();
    bytes.drain(..split);
    let text = String::from_utf8(bytes).or_else(|error| {
        let whole = error.utf8_error().valid_up_to();
        let mut bytes = error.into_bytes();
        bytes.truncate(whole);
        String::from_utf8(bytes).map_err(io::Error::other)
    })?;
    Ok((offset + split as u64, text))
}
