//! Copies a file that the agent named into the Run.

use std::io::{self, Read, Seek};

use dsh_kit::{
    fence::{Fence, FenceError},
    redact::Clean,
    secret_file::is_secret_file,
    text,
};

use super::{Journal, Workspace, output::LARGEST_TEXT};
use crate::run::record::{Artifact, Blob, Kind, Origin, Record, Source};

#[derive(Debug, thiserror::Error)]
pub enum NotAttached {
    #[error("it is a secret file")]
    Secret,
    #[error("it is in a folder that is not shared")]
    OffLimits,
    #[error("it is larger than 512 MB")]
    TooLarge,
    #[error("a log holds only its name")]
    OnlyLogged,
    #[error(transparent)]
    Refused(#[from] FenceError),
}

pub struct Attached {
    /// From the workspace's root.
    pub path: Clean,
    file: std::fs::File,
}

impl Attached {
    /// Of the file as it is on disk, before decoding and redaction.
    pub fn sha256(mut self) -> io::Result<String> {
        self.file.rewind()?;
        Ok(Blob::describe(self.file.take(LARGEST_TEXT))?.sha256)
    }
}

/// `typed` is relative to the workspace's root, or absolute. The outer error is the store's.
pub fn attach(
    typed: &str,
    journal: &mut Journal,
    workspace: &mut Workspace,
) -> io::Result<Result<Attached, NotAttached>> {
    let (name, mut file) = match open(typed, workspace) {
        Ok(opened) => opened,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let (name, redactor, turn) = (workspace.clean(&name), workspace.redactor(), journal.turn);
    let (path, draft) = (format!("attachments/{name}"), journal.draft()?);
    let stored =
        text::decode((&file).take(LARGEST_TEXT))?.map(|text| draft.blobs.store(&path, |to| redactor.copy(text, to)));
    let (kind, (blob, redactions)) = if let Some(stored) = stored {
        (Kind::Attachment, stored?)
    } else {
        file.rewind()?;
        (Kind::Binary, (Blob::describe((&file).take(LARGEST_TEXT))?, 0))
    };
    draft.append([Record::Artifact(Artifact { path, kind, origin: Origin::Agent, turn, redactions, blob })])?;
    Ok(Ok(Attached { path: name, file }))
}

fn open(typed: &str, workspace: &mut Workspace) -> Result<(String, std::fs::File), NotAttached> {
    if workspace.source == Source::Log {
        return Err(NotAttached::OnlyLogged);
    }
    let fence = Fence::open(&workspace.root).map_err(FenceError::from)?;
    let path = fence.relative(typed.trim())?;
    let path = path.as_str();
    if is_secret_file(path) {
        return Err(NotAttached::Secret);
    }
    if path.split('/').any(|name| name.eq_ignore_ascii_case(".git"))
        || workspace.is_off_limits(&workspace.root.join(path))
    {
        return Err(NotAttached::OffLimits);
    }
    let file = fence.open_file(path)?;
    if file.metadata().map_err(FenceError::from)?.len() > LARGEST_TEXT {
        return Err(NotAttached::TooLarge);
    }
    Ok((path.to_owned(), file))
}
