//! Walks a workspace and compares it with the known tree, by stamps alone.

use std::{
    collections::{BTreeMap, VecDeque},
    ffi::OsStr,
    fs::{self, DirEntry},
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use dsh_kit::{fence::Fence, files::Stamp};
use ignore::gitignore::Gitignore;
use rayon::prelude::*;

use super::{
    Failure,
    git::{self, Repository},
    watch::{Dirty, Watch},
};
use crate::run::record::Version;

const MOST_FILES: usize = 200_000;
const DEEPEST: usize = 100;
const SURVEYED_PER_FOLDER: usize = 5_000;
/// Folders that hold other people's code or a tool's own state. They are not even surveyed.
const FOREIGN: [&str; 6] = [".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__"];
/// A folder with one of these files is a cache or a virtual environment.
const CACHE_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(Debug, Clone, Copy)]
pub struct Seen {
    /// None if the file was so new that it could change again under the same stamp.
    pub stamp: Option<Stamp>,
    pub version: Version,
}

#[derive(Default)]
pub struct Folder {
    files: BTreeMap<Box<OsStr>, Seen>,
    folders: BTreeMap<Box<OsStr>, Folder>,
    rules: Option<(Stamp, Box<Gitignore>)>,
    /// Only what git tracks in it counts.
    is_ignored: bool,
    is_listed: bool,
}

impl Folder {
    pub fn put(&mut self, path: &Path, seen: Option<Seen>) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return };
        let folder = parent.iter().fold(self, |folder, name| folder.folders.entry(name.into()).or_default());
        match seen {
            Some(seen) => folder.files.insert(name.into(), seen),
            None => folder.files.remove(name),
        };
    }

    pub fn remove_folder(&mut self, path: &Path) {
        let parent = path.parent().and_then(|parent| parent.iter().try_fold(self, |it, name| it.folders.get_mut(name)));
        parent.zip(path.file_name()).map(|(parent, name)| parent.folders.remove(name));
    }

    pub fn has(&self, path: &Path) -> bool {
        let parent = path.parent().and_then(|parent| parent.iter().try_fold(self, |it, name| it.folders.get(name)));
        parent.zip(path.file_name()).is_some_and(|(parent, name)| parent.files.contains_key(name))
    }

    fn list_all(&self, path: &Path, files: &mut Vec<(PathBuf, Version)>) {
        files.extend(self.files.iter().map(|(name, seen)| (path.join(&**name), seen.version)));
        self.folders.iter().for_each(|(name, folder)| folder.list_all(&path.join(&**name), files));
    }
}

pub struct Candidate {
    pub path: PathBuf,
    pub metadata: fs::Metadata,
    pub was: Option<Version>,
}

#[derive(Default)]
pub struct Found {
    pub changed: Vec<Candidate>,
    /// With its last version if it was deleted, and without if it is only ignored now.
    pub gone: Vec<(PathBuf, Option<Version>)>,
    pub gone_folders: Vec<PathBuf>,
    pub noted: Vec<(PathBuf, Stamp)>,
    pub has_new_rules: bool,
}

impl Found {
    fn join(mut self, mut other: Self) -> Self {
        self.changed.append(&mut other.changed);
        self.gone.append(&mut other.gone);
        self.gone_folders.append(&mut other.gone_folders);
        self.noted.append(&mut other.noted);
        self.has_new_rules |= other.has_new_rules;
        self
    }
}

/// The `.gitignore` files from a folder up to the root.
struct Rules<'a> {
    own: Option<&'a Gitignore>,
    above: Option<&'a Rules<'a>>,
}

pub struct Scan<'a> {
    pub root: &'a Path,
    pub home: &'a Path,
    pub fence: &'a Fence,
    pub repository: &'a Repository,
    pub watch: Option<&'a Watch>,
    /// None walks everything.
    pub dirty: Option<&'a Dirty>,
    /// Whether known files that are ignored by now are let go.
    pub forgets: bool,
    pub is_noted: fn(&str) -> bool,
}

impl Scan<'_> {
    pub fn run(&self, tree: &mut Folder) -> Result<Found, Failure> {
        self.visit(tree, Path::new(""), None, self.dirty.is_none(), &AtomicUsize::new(0))
    }

    fn visit(
        &self,
        folder: &mut Folder,
        path: &Path,
        above: Option<&Rules>,
        whole: bool,
        count: &AtomicUsize,
    ) -> Result<Found, Failure> {
        let whole = whole || !folder.is_listed || self.dirty.is_some_and(|dirty| dirty.is_replaced(path));
        let mut found = Found::default();
        if whole || self.dirty.is_some_and(|dirty| dirty.has_files_in(path)) {
            let entries = self.list(path, whole);
            if count.fetch_add(entries.len(), Ordering::Relaxed) + entries.len() > MOST_FILES {
                return Err(Failure::TooManyFiles);
            }
            self.compare(folder, path, above, &entries, whole, &mut found);
        }
        let Folder { folders, rules, .. } = folder;
        let rules = Rules { own: rules.as_ref().map(|(_, rules)| &**rules), above };
        let below: Vec<_> = folders
            .iter_mut()
            .map(|(name, child)| (path.join(&**name), child))
            .filter(|(path, child)| whole || !child.is_listed || self.dirty.is_some_and(|dirty| dirty.reaches(path)))
            .filter(|(path, _)| !found.gone_folders.contains(path))
            .collect();
        let below = below.into_par_iter().map(|(path, child)| self.visit(child, &path, Some(&rules), whole, count));
        Ok(found.join(below.try_reduce(Found::default, |one, other| Ok(one.join(other)))?))
    }

    /// A folder that can't be listed counts as empty.
    fn list(&self, path: &Path, whole: bool) -> Vec<(Box<OsStr>, DirEntry)> {
        let absolute = self.root.join(path);
        if let Some(watch) = self.watch.filter(|_| whole) {
            watch.add(&absolute, path);
        }
        let entries = fs::read_dir(absolute).into_iter().flatten().flatten().take(MOST_FILES + 1);
        let mut entries: Vec<_> = entries.map(|entry| (entry.file_name().into_boxed_os_str(), entry)).collect();
        entries.retain(|(name, _)| &**name != ".git");
        entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        entries
    }

    fn compare(
        &self,
        folder: &mut Folder,
        path: &Path,
        above: Option<&Rules>,
        entries: &[(Box<OsStr>, DirEntry)],
        whole: bool,
        found: &mut Found,
    ) {
        let entry =
            |name: &OsStr| entries.binary_search_by(|(other, _)| (**other).cmp(name)).ok().map(|at| &entries[at].1);
        let stamp = entry(".gitignore".as_ref()).and_then(|it| it.metadata().ok()).map(|it| Stamp::of(&it));
        if stamp != folder.rules.as_ref().map(|(stamp, _)| *stamp) {
            found.has_new_rules = true;
            let read = || Box::new(git::ignore_rules(self.fence, &path.join(".gitignore"), &self.root.join(path)));
            folder.rules = stamp.map(|stamp| (stamp, read()));
        }
        let is_cache = path.parent().is_some() && CACHE_MARKS.iter().any(|mark| entry(mark.as_ref()).is_some());
        let all_ignored = folder.is_ignored || is_cache;
        let rules = Rules { own: folder.rules.as_ref().map(|(_, rules)| &**rules), above };

        let is_folder = |name: &OsStr| {
            Some(
                entry(name)?
                    .file_type()
                    .ok()
                    .filter(|&kind| kind.is_dir() || kind.is_file() || kind.is_symlink())?
                    .is_dir(),
            )
        };
        for (name, seen) in folder.files.iter().filter(|(name, _)| is_folder(name) != Some(false)) {
            found.gone.push((path.join(&**name), Some(seen.version)));
        }
        for (name, child) in folder.folders.iter().filter(|(name, _)| is_folder(name) != Some(true)) {
            found.drop_folder(path.join(&**name), child, true);
        }
        let mut below = path.join("_");
        for (name, entry) in entries {
            let Ok(kind) = entry.file_type() else { continue };
            below.set_file_name(&**name);
            let is_ignored = || all_ignored || self.ignores(&rules, &below, kind.is_dir());
            if kind.is_dir() {
                let (is_ignored, known) = (is_ignored(), folder.folders.get(name));
                let is_kept = !is_ignored || known.is_some() && !self.forgets || self.repository.tracks_below(&below);
                if is_kept && below.iter().count() <= DEEPEST && entry.path() != self.home {
                    folder.folders.entry(name.clone()).or_default().is_ignored = is_ignored;
                    continue;
                }
                known.inspect(|child| found.drop_folder(below.clone(), child, false));
                if !is_cache
                    && entry.path() != self.home
                    && (whole || self.dirty.is_some_and(|it| it.is_replaced(&below)))
                {
                    found.noted.extend(survey(self.root, &below, self.is_noted));
                }
            } else if kind.is_file() || kind.is_symlink() {
                let known = folder.files.get(name);
                let is_kept = known.is_some() && !self.forgets || !is_ignored() || self.repository.tracks(&below);
                self.compare_file(entry, &below, known, is_kept, found);
            }
        }
        folder.is_listed = true;
    }

    fn compare_file(&self, entry: &DirEntry, path: &Path, known: Option<&Seen>, is_kept: bool, found: &mut Found) {
        if !is_kept && known.is_some() {
            found.gone.push((path.to_owned(), None));
        }
        let is_noted = (self.is_noted)(&path.to_string_lossy());
        let Some(metadata) = (is_kept || is_noted).then(|| entry.metadata().ok()).flatten() else { return };
        let stamp = Stamp::of(&metadata);
        if is_noted {
            found.noted.push((path.to_owned(), stamp));
        }
        if is_kept && known.and_then(|seen| seen.stamp) != Some(stamp) {
            found.changed.push(Candidate { path: path.to_owned(), metadata, was: known.map(|seen| seen.version) });
        }
    }

    fn ignores(&self, rules: &Rules, path: &Path, is_folder: bool) -> bool {
        let absolute = self.root.join(path);
        let nested = std::iter::successors(Some(rules), |rules| rules.above).filter_map(|rules| rules.own);
        let mut verdicts = nested.chain(self.repository.outer_rules()).map(|rules| rules.matched(&absolute, is_folder));
        is_folder && is_foreign(path) || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|it| it.is_ignore())
    }
}

impl Found {
    fn drop_folder(&mut self, path: PathBuf, folder: &Folder, is_deleted: bool) {
        let mut files = Vec::new();
        folder.list_all(&path, &mut files);
        self.gone.extend(files.into_iter().map(|(path, version)| (path, is_deleted.then_some(version))));
        self.gone_folders.push(path);
    }
}

fn is_foreign(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| FOREIGN.iter().any(|foreign| name == *foreign))
}

/// Looks through a folder that is not snapshotted, nearest entries first and only so far, for noted names.
pub fn survey(root: &Path, folder: &Path, is_noted: fn(&str) -> bool) -> Vec<(PathBuf, Stamp)> {
    let (mut noted, mut waiting, mut left) = (Vec::new(), VecDeque::from([folder.to_owned()]), SURVEYED_PER_FOLDER);
    while let Some(folder) = waiting.pop_front().filter(|_| left > 0) {
        if is_foreign(&folder) {
            continue;
        }
        let entries: Vec<_> = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten().take(left).collect();
        left -= entries.len();
        if entries.iter().any(|entry| CACHE_MARKS.iter().any(|mark| entry.file_name() == *mark)) {
            continue;
        }
        let mut folders = Vec::new();
        for entry in entries {
            let path = folder.join(entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push((std::cmp::Reverse(entry.metadata().and_then(|it| it.modified()).ok()), path));
            } else if is_noted(&path.to_string_lossy()) {
                noted.extend(entry.metadata().ok().map(|metadata| (path, Stamp::of(&metadata))));
            }
        }
        // The newest first: among a thousand old reports, the one of this turn must be found.
        folders.sort();
        waiting.extend(folders.into_iter().map(|(_, path)| path));
    }
    noted
}
