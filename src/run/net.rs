//! Joins the patches of several seals into the agent's net change.
//!
//! Where somebody else changed a file between two patches they stay apart, so the agent is not shown as its author.

use std::collections::{BTreeMap, HashMap};

use dsh_kit::redact::Clean;
use rayon::prelude::*;

use super::{
    Seal,
    blobs::Untrusted,
    diff::{self, Rendered},
    record::{Blob, FileChange, Patch},
};

/// The net diff is held in memory. The diffs of single turns are not, and have no such limit.
const LARGEST_NET_DIFF: usize = 32 << 20;

#[derive(Clone)]
pub(super) struct SealedPatch {
    pub patch: Patch,
    /// Its seal's place in the Run.
    pub position: usize,
}

pub(super) struct SealedDiff {
    pub seal: Seal,
    pub diff: Option<Blob>,
}

#[derive(Debug, Clone)]
pub struct NetChange {
    pub file: FileChange,
    pub added: u32,
    pub removed: u32,
    pub redactions: u32,
    /// The last turn that changed it.
    pub turn: u32,
    pub not_shown: Option<&'static str>,
}

/// Consecutive patches to one file, by their first and last.
struct Chain<'a> {
    first: &'a SealedPatch,
    last: &'a SealedPatch,
    joined: Option<Result<Rendered, Untrusted>>,
}

pub(super) struct Net<'a> {
    seals: &'a [SealedDiff],
    chains: Vec<Chain<'a>>,
}

impl<'a> Net<'a> {
    pub fn of(patches: impl IntoIterator<Item = &'a SealedPatch>, seals: &'a [SealedDiff]) -> Self {
        let mut by_path: BTreeMap<(bool, &Clean), Vec<Chain>> = BTreeMap::new();
        for next in patches {
            let file = &next.patch.file;
            let chains = by_path.entry((is_generated(&file.path), &file.path)).or_default();
            match chains.last_mut() {
                Some(chain) if chain.last.patch.file.after == file.before => chain.last = next,
                _ => chains.push(Chain { first: next, last: next, joined: None }),
            }
        }
        let changes_something = |chain: &Chain| chain.first.patch.file.before != chain.last.patch.file.after;
        let mut chains: Vec<_> = by_path.into_values().flatten().filter(changes_something).collect();
        let mut long: Vec<_> = chains.iter_mut().filter(|chain| !std::ptr::eq(chain.first, chain.last)).collect();
        long.par_iter_mut().for_each(|chain| chain.joined = Some(chain.join(seals)));
        Self { seals, chains }
    }

    /// One a file, generated files last.
    pub fn changes(&self) -> Vec<NetChange> {
        let of_one_file = self.chains.chunk_by(|one, next| one.first.patch.file.path == next.first.patch.file.path);
        let change = |chains: &[Chain]| {
            let (first, last) = (&chains[0].first.patch, &chains[chains.len() - 1].last.patch);
            let file = FileChange { after: last.file.after, ..first.file.clone() };
            NetChange {
                added: chains.iter().map(|chain| chain.counts().0).sum(),
                removed: chains.iter().map(|chain| chain.counts().1).sum(),
                redactions: chains.iter().map(|chain| chain.last.patch.redactions).sum(),
                turn: last.turn,
                not_shown: diff::not_shown(&file, first.before_text.is_some(), last.after_text.is_some()),
                file,
            }
        };
        of_one_file.map(change).collect()
    }

    pub fn into_text(self) -> Result<String, Untrusted> {
        let mut diffs: HashMap<usize, String> = HashMap::new();
        let mut text = String::new();
        for chain in self.chains {
            if text.len() > LARGEST_NET_DIFF {
                text.push_str("# Cut here, past 32 MB. The rest is in each turn's turns/<turn>/changes.diff.\n");
                break;
            }
            if let Some(joined) = chain.joined {
                text.push_str(&joined?.text);
                continue;
            }
            let SealedPatch { patch, position } = chain.first;
            if !diffs.contains_key(position) {
                let SealedDiff { seal, diff } = &self.seals[*position];
                diffs.insert(*position, seal.read_blob(diff.as_ref().ok_or(Untrusted::Altered)?)?);
            }
            let [start, end] = [patch.range.start, patch.range.end].map(|at| usize::try_from(at).unwrap_or(usize::MAX));
            text.push_str(diffs[position].get(start..end).ok_or(Untrusted::Altered)?);
        }
        Ok(text)
    }
}

impl Chain<'_> {
    fn join(&self, seals: &[SealedDiff]) -> Result<Rendered, Untrusted> {
        let read = |of: &SealedPatch, blob: &Option<Blob>| {
            blob.as_ref().map(|blob| seals[of.position].seal.read_blob(blob)).transpose()
        };
        let before = read(self.first, &self.first.patch.before_text)?;
        let after = read(self.last, &self.last.patch.after_text)?;
        let file = FileChange { after: self.last.patch.file.after, ..self.first.patch.file.clone() };
        Ok(diff::render(&file, before.as_deref(), after.as_deref()))
    }

    fn counts(&self) -> (u32, u32) {
        match &self.joined {
            Some(Ok(joined)) => (joined.added, joined.removed),
            _ => (self.last.patch.added, self.last.patch.removed),
        }
    }
}

/// Lockfiles and build output, which a reviewer needs last.
pub fn is_generated(path: &str) -> bool {
    const ENDINGS: [&str; 14] = [
        ".lock",
        ".lockb",
        "-lock.json",
        "-lock.yaml",
        "shrinkwrap.json",
        "go.sum",
        ".min.js",
        ".min.css",
        ".map",
        ".snap",
        ".pb.go",
        "_pb2.py",
        ".g.dart",
        ".tsbuildinfo",
    ];
    const FOLDERS: [&str; 11] = [
        "dist",
        "build",
        "target",
        "vendor",
        "coverage",
        "generated",
        "__generated__",
        "node_modules",
        ".next",
        ".venv",
        ".pnpm-store",
    ];
    let is_generated_folder = |name: &str| FOLDERS.contains(&name) || name.starts_with('.') && name.ends_with("cache");
    ENDINGS.iter().any(|ending| path.ends_with(ending))
        || path.contains(".generated.")
        || path.rsplit('/').skip(1).any(is_generated_folder)
}

/// The lowest come first when not all changes fit: a flood of new files must not push out the real edit.
pub fn importance(file: &FileChange) -> impl Ord + use<> {
    (is_generated(&file.path), file.before.is_none() || file.after.is_none(), file.path.matches('/').count())
}
