//! An artifact's text once its hash has been checked, readable from any byte or line.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    num::NonZeroUsize,
    sync::Arc,
};

use dsh_kit::files::Stamp;
use lru::LruCache;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::task::block_in_place;

use super::{Seal, blobs::Untrusted, record::Blob};

const BLOCK: usize = 16 << 10;
const FILES_REMEMBERED: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// How many line breaks come before each block, and before the end.
#[derive(Debug)]
pub(super) struct LineIndex(Vec<u64>);

impl LineIndex {
    pub fn of(text: &[u8]) -> Self {
        let mut index = Self(vec![0]);
        index.extend(text);
        index
    }

    fn extend(&mut self, blocks: &[u8]) {
        for block in blocks.chunks(BLOCK) {
            self.0.push(self.total() + line_breaks(block));
        }
    }

    fn total(&self) -> u64 {
        self.0.last().copied().unwrap_or(0)
    }
}

fn line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Files that matched their hash. A stamp has the inode's change time, which no edit can put back.
pub struct Verified(Mutex<LruCache<String, (Stamp, Arc<LineIndex>)>>);

impl Default for Verified {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(FILES_REMEMBERED)))
    }
}

impl Verified {
    pub(super) fn open(&self, seal: &Seal, blob: &Blob) -> Result<Content, Untrusted> {
        let file = seal.open_blob(blob)?;
        let stamp = Stamp::of(&file.metadata()?);
        if stamp.bytes() != blob.bytes {
            return Err(Untrusted::Altered);
        }
        let known =
            self.0.lock().get(&blob.sha256).filter(|(then, _)| *then == stamp).map(|(_, lines)| Arc::clone(lines));
        let lines = if let Some(lines) = known {
            lines
        } else {
            let lines = Arc::new(block_in_place(|| check(&file, blob))?);
            self.0.lock().put(blob.sha256.clone(), (stamp, Arc::clone(&lines)));
            lines
        };
        Ok(Content { source: Source::File(file), bytes: blob.bytes, lines })
    }
}

fn check(file: &File, blob: &Blob) -> Result<LineIndex, Untrusted> {
    let (mut hasher, mut lines, mut blocks) = (Sha256::new(), LineIndex::of(&[]), Vec::with_capacity(16 * BLOCK));
    let mut rest = file.take(blob.bytes + 1);
    while rest.by_ref().take(16 * BLOCK as u64).read_to_end(&mut blocks)? > 0 {
        hasher.update(&blocks);
        lines.extend(&blocks);
        blocks.clear();
    }
    if hex::encode(hasher.finalize()) == blob.sha256 { Ok(lines) } else { Err(Untrusted::Altered) }
}

pub struct Content {
    source: Source,
    bytes: u64,
    lines: Arc<LineIndex>,
}

enum Source {
    File(File),
    Memory(Arc<String>),
}

impl Content {
    pub(super) fn in_memory(text: Arc<String>, lines: Arc<LineIndex>) -> Self {
        Self { bytes: text.len() as u64, source: Source::Memory(text), lines }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Up to `most` bytes, which may begin and end inside a character.
    pub fn read(&self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append(offset, most, &mut bytes)?;
        Ok(bytes)
    }

    pub fn append(&self, offset: u64, most: usize, to: &mut Vec<u8>) -> io::Result<()> {
        let length = usize::try_from(self.bytes.saturating_sub(offset)).map_or(most, |left| left.min(most));
        match &self.source {
            Source::Memory(text) => {
                let start = usize::try_from(offset).map_or(text.len(), |start| start.min(text.len()));
                to.extend_from_slice(&text.as_bytes()[start..start + length]);
                Ok(())
            }
            Source::File(file) => {
                let (mut file, kept) = (file, to.len());
                to.resize(kept + length, 0);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut to[kept..])
            }
        }
    }

    pub fn line_count(&self) -> io::Result<u64> {
        let last_line_is_open = self.bytes > 0 && self.read(self.bytes - 1, 1)? != b"\n";
        Ok(self.lines.total() + u64::from(last_line_is_open))
    }

    /// The number of the line that holds this byte, from 1.
    pub fn line_at(&self, offset: u64) -> io::Result<u64> {
        let offset = usize::try_from(offset.min(self.bytes)).map_err(io::Error::other)?;
        let within = self.read((offset - offset % BLOCK) as u64, offset % BLOCK)?;
        Ok(self.lines.0[offset / BLOCK] + line_breaks(&within) + 1)
    }

    /// The first byte of a line, or the end if there is no such line.
    pub fn start_of_line(&self, line: u64) -> io::Result<u64> {
        let Some(block) = self.lines.0.partition_point(|&before| before + 1 < line).checked_sub(1) else {
            return Ok(0);
        };
        let start = (block * BLOCK) as u64;
        let breaks_to_pass = usize::try_from(line - 2 - self.lines.0[block]).unwrap_or(usize::MAX);
        let found = memchr::memchr_iter(b'\n', &self.read(start, BLOCK)?).nth(breaks_to_pass);
        Ok(found.map_or(self.bytes, |at| start + at as u64 + 1))
    }
}
