//! Makes a draft's diff from the changes that it recorded.

use std::{
    collections::{BTreeMap, HashSet},
    io,
};

use dsh_kit::{redact::Redactor, text};
use rayon::prelude::*;

use crate::{
    capture::{Edits, Journal, Workspace},
    run::{
        Blobs, diff, importance, is_generated,
        record::{Artifact, Blob, Cause, FileChange, FileKind, Kind, Origin, Patch, Record, Version, turn_diff_path},
    },
};

/// Past either limit, a seal lists the remaining files without their lines.
const MOST_FILES: usize = 5_000;
const MOST_BYTES: u64 = 256 << 20;
/// These are shown however many bytes came before them.
const FOREMOST_FILES: usize = 50;
/// Bounds the memory that files in flight take.
const FILES_AT_ONCE: usize = 16;
const MOST_NOTES: usize = 100;

struct Side {
    text: String,
    blob: Blob,
    redactions: u32,
}

pub fn add(journal: &mut Journal, edits: &Edits, workspace: &mut Workspace) -> io::Result<()> {
    let files = net_changes(journal.records());
    if files.is_empty() {
        return Ok(());
    }
    let (redactor, turn, snapshot) = (workspace.redactor(), journal.turn, workspace.snapshot());
    let content = |version: Version| edits.content(version).or_else(|| snapshot?.content(version));
    let mut texts: Vec<_> =
        files.iter().filter(|file| [file.before, file.after].iter().flatten().any(is_text)).collect();
    texts.sort_by_cached_key(|file| importance(file));
    let [foremost, shown] = [FOREMOST_FILES, MOST_FILES]
        .map(|most| texts.iter().take(most).map(|file| &*file.path).collect::<HashSet<_>>());
    let (draft, path) = (journal.draft()?, turn_diff_path(turn));
    let (blob, patches) = draft.blobs.store(&path, |diff| {
        let (mut patches, mut offset, mut kept) = (Vec::new(), 0, 0);
        for batch in files.chunks(FILES_AT_ONCE) {
            let made = batch.par_iter().map(|file| {
                let has_room = shown.contains(&*file.path) && (kept < MOST_BYTES || foremost.contains(&*file.path));
                make(file, turn, &|version| has_room.then(|| content(version)).flatten(), &redactor, &draft.blobs)
            });
            for (mut patch, text) in made.collect::<io::Result<Vec<_>>>()? {
                diff.write_all(text.as_bytes())?;
                patch.range = offset..offset + text.len() as u64;
                offset = patch.range.end;
                kept += patch.before_text.iter().chain(&patch.after_text).map(|blob| blob.bytes).sum::<u64>();
                patches.push(patch);
            }
        }
        Ok(patches)
    })?;

    let withheld = patches.iter().filter_map(|Patch { file, before_text, after_text, .. }| {
        let is_binary = [file.before, file.after].iter().flatten().any(|version| version.kind == FileKind::Binary);
        let what = diff::not_shown(file, before_text.is_some(), after_text.is_some()).filter(|_| !is_binary)?;
        Some((format!("The diff lacks the lines of this change: it is {what}."), file.path.clone()))
    });
    let withheld: Vec<_> = withheld.take(MOST_NOTES).collect();
    let redactions = patches.iter().map(|patch| patch.redactions).sum();
    let artifact = Artifact { path, kind: Kind::Diff, origin: Origin::Host, turn, redactions, blob };
    draft.append(patches.into_iter().map(Record::Patch).chain([Record::Artifact(artifact)]))?;
    withheld.into_iter().try_for_each(|(message, path)| journal.withheld(message, Some(path), None))
}

/// The agent's own, by path with generated files last. A change by someone else splits a file's in two.
fn net_changes(records: &[Record]) -> Vec<FileChange> {
    let changes =
        records.iter().filter_map(|record| if let Record::Changed(change) = record { Some(change) } else { None });
    let mut by_path: BTreeMap<_, Vec<FileChange>> = BTreeMap::new();
    for file in changes.filter(|change| change.cause != Cause::Outside).flat_map(|change| &change.files) {
        let stretches = by_path.entry((is_generated(&file.path), &file.path)).or_default();
        match stretches.last_mut() {
            Some(stretch) if stretch.after == file.before => stretch.after = file.after,
            _ => stretches.push(file.clone()),
        }
    }
    by_path.into_values().flatten().filter(|file| file.before != file.after).collect()
}

fn is_text(version: &Version) -> bool {
    matches!(version.kind, FileKind::Text | FileKind::Fragment | FileKind::Link)
}

fn make(
    file: &FileChange,
    turn: u32,
    content: &impl Fn(Version) -> Option<Vec<u8>>,
    redactor: &Redactor,
    blobs: &Blobs,
) -> io::Result<(Patch, String)> {
    // Whole files are redacted, not the diff, since a hunk can show a part of a key that can't be known by itself.
    let side = |version: Option<Version>| -> io::Result<Option<Side>> {
        let Some(raw) = version.filter(is_text).and_then(content) else { return Ok(None) };
        let Some(decoded) = text::decode_bytes(&raw) else { return Ok(None) };
        let mut masked = Vec::with_capacity(decoded.len());
        let redactions = redactor.copy(decoded.as_bytes(), &mut masked)?;
        let (blob, ()) = blobs.store(&file.path, |to| to.write_all(&masked))?;
        Ok(Some(Side { text: String::from_utf8(masked).map_err(io::Error::other)?, blob, redactions }))
    };
    let (before, after) = (side(file.before)?, side(file.after)?);
    let rendered = diff::render(file, before.as_ref().map(|it| &*it.text), after.as_ref().map(|it| &*it.text));
    let patch = Patch {
        turn,
        file: file.clone(),
        added: rendered.added,
        removed: rendered.removed,
        redactions: after.as_ref().or(before.as_ref()).map_or(0, |side| side.redactions),
        range: 0..0,
        before_text: before.map(|side| side.blob),
        after_text: after.map(|side| side.blob),
    };
    Ok((patch, rendered.text))
}
