//! Keeps the redactor aware of the secrets that an agent can read.

use std::{path::Path, sync::Arc};

use dsh_kit::{
    fence::Fence,
    files::Stamp,
    secret_file::{Secrets, is_secret_file},
};
use walkdir::WalkDir;

use crate::engine::{Engine, blocking};

/// How deep a workspace is searched for secret files at the start of a turn, and before a file is sent.
pub const DEEP: usize = 4;
/// The same before each card and reply.
pub const SHALLOW: usize = 1;
const MOST_WALKED: usize = 5000;
const NOT_WALKED: [&str; 5] = ["node_modules", ".git", "target", ".venv", "venv"];

impl Engine {
    /// Masks these values from the next [`Self::learn_secrets`] on.
    pub fn mask(&self, values: impl IntoIterator<Item = String>) {
        self.secrets.lock().learn_values(values);
    }

    /// Brings the redactor up to date with DSH's credentials, and with the secret files down to a depth in a folder.
    pub async fn learn_secrets(self: &Arc<Self>, folder: Option<String>, depth: usize) {
        let engine = Arc::clone(self);
        blocking(move || {
            let mut secrets = engine.secrets.lock();
            secrets.learn_home(&engine.home);
            if let Some(folder) = folder
                && let Ok(fence) = Fence::open(Path::new(&folder))
            {
                learn_secret_files(&mut secrets, &fence, Path::new(&folder), depth);
            }
            let redactor = secrets.redactor();
            engine.change(|state| state.redactor = redactor);
        })
        .await;
    }
}

fn learn_secret_files(secrets: &mut Secrets, fence: &Fence, root: &Path, depth: usize) {
    // The files of a folder come before its subfolders, so that a large one can't use up the walk first.
    let walk = WalkDir::new(root).max_depth(depth).sort_by_key(|entry| entry.file_type().is_dir()).into_iter();
    let walk = walk.filter_entry(|it| it.depth() == 0 || !NOT_WALKED.iter().any(|name| it.file_name() == *name));
    for entry in walk.flatten().take(MOST_WALKED).filter(|entry| entry.file_type().is_file()) {
        if let Ok(path) = entry.path().strip_prefix(root)
            && is_secret_file(&path.to_string_lossy())
            && let Ok(metadata) = entry.path().symlink_metadata()
        {
            secrets.learn_file(fence, path, Stamp::of(&metadata));
        }
    }
}
