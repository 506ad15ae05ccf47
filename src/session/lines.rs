//! The complete lines of a log, compressed or plain, in bounded memory.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    iter,
    ops::Range,
    path::Path,
};

use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

const CHUNK: usize = 128 << 10;
const PART: u64 = 1 << 20;
const LONGEST_LINE: usize = 64 << 20;
/// Real logs inflate up to about twenty times.
const MOST_INFLATION: u64 = 200;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is damaged")]
    Damaged,
    #[error("it has an event of over 64 MB, or inflates over 200 times")]
    TooLarge,
    #[error("it could not be read ({})", .0.kind())]
    Io(#[from] io::Error),
}

/// Calls `visit` with each line in these bytes of the file, and returns the byte from which to go on later.
/// That is none when DSH is in the middle of an append, which means "not yet" and is no fault.
pub fn read(path: &Path, bytes: Range<u64>, visit: impl FnMut(&[u8])) -> Result<Option<u64>, Unreadable> {
    let mut file = File::open(path)?;
    let (from, length) = (bytes.start, file.metadata()?.len().min(bytes.end).saturating_sub(bytes.start));
    file.seek(SeekFrom::Start(from))?;
    let mut input = BufReader::with_capacity(CHUNK, file.take(length));
    let mut lines = Splitter { text: Vec::new(), searched: 0, visit };
    let whole = if is_compressed(path) {
        inflate(&mut input, LONGEST_LINE as u64 + length * MOST_INFLATION, &mut lines)?
    } else {
        while input.by_ref().take(CHUNK as u64).read_to_end(&mut lines.text)? > 0 {
            lines.flush()?;
        }
        true
    };
    Ok((whole && lines.text.is_empty()).then_some(from + length))
}

/// The file from byte `from` on, in parts of about a megabyte that can each be read alone.
pub fn parts(path: &Path, from: u64) -> impl Iterator<Item = Range<u64>> + Send {
    let (mut file, is_compressed, mut bytes) = (File::open(path).ok(), is_compressed(path), Vec::new());
    let mut whole_appends = move |start| {
        let file = file.as_mut()?;
        bytes.clear();
        file.seek(SeekFrom::Start(start)).and_then(|_| file.take(PART).read_to_end(&mut bytes)).ok()?;
        let after_frame = |&end: &usize| Some(end + zstd::zstd_safe::find_frame_compressed_size(&bytes[end..]).ok()?);
        let after_line = || memchr::memrchr(b'\n', &bytes).map(|at| at + 1);
        let end = if is_compressed { iter::successors(Some(0), after_frame).last() } else { after_line() }?;
        (end > 0 && bytes.len() as u64 == PART).then_some(start + end as u64)
    };
    let mut next = Some(from);
    iter::from_fn(move || {
        let start = next?;
        next = whole_appends(start);
        Some(start..next.unwrap_or(u64::MAX))
    })
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zstd")
}

/// Whether the input ended where a frame does.
fn inflate(
    input: &mut impl BufRead,
    mut allowance: u64,
    lines: &mut Splitter<impl FnMut(&[u8])>,
) -> Result<bool, Unreadable> {
    let mut decoder = Decoder::new()?;
    let mut between_frames = true;
    loop {
        let mut source = InBuffer::around(input.fill_buf()?);
        let kept = lines.text.len();
        lines.text.reserve(CHUNK);
        let mut target = OutBuffer::around_pos(&mut lines.text, kept);
        let wanted = decoder.run(&mut source, &mut target).map_err(|_| Unreadable::Damaged)?;
        let (consumed, produced) = (source.pos(), target.pos() - kept);
        if consumed == 0 && produced == 0 {
            return Ok(between_frames);
        }
        between_frames = wanted == 0;
        input.consume(consumed);
        allowance = allowance.checked_sub(produced as u64).ok_or(Unreadable::TooLarge)?;
        lines.flush()?;
    }
}

struct Splitter<F> {
    text: Vec<u8>,
    searched: usize,
    visit: F,
}

impl<F: FnMut(&[u8])> Splitter<F> {
    fn flush(&mut self) -> Result<(), Unreadable> {
        let mut start = 0;
        for found in memchr::memchr_iter(b'\n', &self.text[self.searched..]) {
            let end = self.searched + found;
            (self.visit)(&self.text[start..end]);
            start = end + 1;
        }
        self.text.drain(..start);
        self.searched = self.text.len();
        if self.searched > LONGEST_LINE { Err(Unreadable::TooLarge) } else { Ok(()) }
    }
}
