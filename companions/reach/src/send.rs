//! `reach_send` and pushes: messages that nobody in chat asked for.

use std::{io::Read, path::Path, sync::Arc, time::Duration};

use dsh_kit::{fence::Fence, files, redact::Redactor, secret_file::is_secret_file, text};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::{sync::oneshot, time::timeout};

use crate::{
    dsh::{Call, Session},
    engine::{Engine, blocking},
    error::{Error, Result},
    outbox::Body,
    secrets::DEEP,
    state::{Address, State, random, service_named},
};

/// How long a caller waits to hear that its message was sent.
const PATIENCE: Duration = Duration::from_secs(10);
const MOST_TEXT_BYTES: usize = 200_000;

#[derive(Default, Serialize, JsonSchema)]
pub struct Delivery {
    /// The service has taken all of it.
    pub sent: bool,
    /// It is stored, and goes out when the service allows.
    pub queued: bool,
    /// Why it waits or was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl From<Error> for Delivery {
    fn from(error: Error) -> Self {
        Self { reason: Some(error.to_string()), ..Self::default() }
    }
}

impl Engine {
    /// To the session's own chat, or else to the owners.
    pub async fn send_from(self: &Arc<Self>, session: Session, text: &str, file: Option<String>) -> Result<Delivery> {
        let own = |state: &State| state.kept.sessions.get(&session.id).map(|own| vec![own.chat.clone()]);
        let chats = self.read(|state| own(state).map_or_else(|| state.recipients(None), Ok))?;
        self.learn_secrets(session.cwd.clone(), DEEP).await;
        let file = match file.filter(|file| !file.trim().is_empty()) {
            Some(file) => Some(self.take_file(&chats, session.cwd, file).await?),
            None => None,
        };
        self.send(&chats, text, file).await
    }

    pub async fn push(self: &Arc<Self>, user: Option<String>, text: String) -> Delivery {
        let attempt = async {
            let chats = self.read(|state| state.recipients(user.as_deref()))?;
            self.learn_secrets(None, 0).await;
            self.send(&chats, &text, None).await
        };
        let delivery = attempt.await.unwrap_or_else(Delivery::from);
        let Delivery { sent, queued, ref reason } = delivery;
        let text = self.read(|state| state.redactor.clean(&text).to_string());
        _ = self.call::<()>(Call::Pushed { user, text, ok: sent || queued, sent, reason: reason.clone() }).await;
        delivery
    }

    async fn send(self: &Arc<Self>, chats: &[Address], text: &str, file: Option<Body>) -> Result<Delivery> {
        if text.trim().is_empty() && file.is_none() {
            return Err(Error::refused("The text is blank."));
        }
        if text.len() > MOST_TEXT_BYTES {
            return Err(Error::refused(format!("The text is over {MOST_TEXT_BYTES} bytes. Send it as a file.")));
        }
        let mut receipts = Vec::new();
        let rows = self.change(|state| {
            let mut rows = Vec::new();
            for chat in chats {
                state.check_room(&chat.channel, 1)?;
                rows.extend(state.post_text(chat, text)?);
                let takes_files = state.limits(&chat.channel).is_some_and(|limits| limits.file_bytes.is_some());
                rows.extend(file.clone().filter(|_| takes_files).map(|file| state.add_letter(chat, file)));
            }
            for row in &rows {
                let (receipt, awaited) = oneshot::channel();
                state.receipts.insert(*row, receipt);
                receipts.push(awaited);
            }
            Ok::<_, Error>(rows)
        })?;
        self.save().await?;
        _ = timeout(PATIENCE, self.when(|state| state.settled(&rows).then_some(()))).await;
        let waits = self.change(|state| {
            state.receipts.retain(|row, _| !rows.contains(row));
            let letter = rows.iter().find_map(|row| state.kept.letters.get(row))?;
            Some(state.held_because(letter).unwrap_or_else(|| "it is on its way".to_owned()))
        });
        let outcomes: Vec<_> = receipts.iter_mut().map(|receipt| receipt.try_recv().ok()).collect();
        match (outcomes.iter().flatten().find_map(|outcome| outcome.as_ref().err()), waits) {
            (Some(refusal), _) => Err(Error::refused(format!("The service refused it: {refusal}"))),
            (None, Some(reason)) => Ok(Delivery { sent: false, queued: true, reason: Some(reason) }),
            (None, None) if outcomes.contains(&None) => Err(Error::refused("The recipient was removed meanwhile.")),
            (None, None) => Ok(Delivery { sent: true, queued: false, reason: None }),
        }
    }

    /// Copies the file into the outbox as it is now, so that a later swap changes nothing.
    async fn take_file(&self, chats: &[Address], cwd: Option<String>, typed: String) -> Result<Body> {
        let (most, redactor) = self.read(|state| {
            let limits = chats.iter().filter_map(|chat| state.limits(&chat.channel)?.file_bytes);
            (limits.min(), Arc::clone(&state.redactor))
        });
        let most = most.ok_or_else(|| Error::refused("The recipient's channel takes no files."))?;
        let cwd = cwd.ok_or_else(|| Error::refused("This session has no workspace to send files from."))?;
        let (folder, own) = (self.outbox_folder(), self.folder.clone());
        blocking(move || {
            let fence = Fence::open(Path::new(&cwd))?;
            let path = fence.relative(typed.trim())?;
            let whole = Path::new(&cwd).canonicalize()?.join(&path);
            // A workspace may hold DSH's home, and with it what other chats have written.
            if is_secret_file(&whole.to_string_lossy()) || whole.starts_with(own.canonicalize()?) {
                return Err(Error::refused("The file was not sent: files of this kind hold secrets."));
            }
            let file = fence.open_file(&path)?;
            let size = file.metadata()?.len();
            if !(1..=most).contains(&size) {
                return Err(Error::refused(format!("The file has {size} bytes, and the channel takes 1 to {most}.")));
            }
            let mut bytes = Vec::new();
            file.take(most).read_to_end(&mut bytes)?;
            let stored = hex::encode(random::<16>());
            files::create_private_dir(&folder)?;
            files::write_atomic(&folder.join(&stored), &without_secrets(bytes, &redactor)?)?;
            let name = redactor.clean(path.as_str().rsplit('/').next().unwrap_or_default()).to_string();
            Ok(Body::File { name, stored })
        })
        .await
    }
}

impl State {
    /// The owners, or the one authorised user who is named by their id or their private chat's.
    fn recipients(&self, named: Option<&str>) -> Result<Vec<Address>> {
        let Some(named) = named.map(str::trim).filter(|named| !named.is_empty()) else {
            let owners = Some(self.owner_chats()).filter(|chats| !chats.is_empty());
            return owners.ok_or_else(|| Error::refused("Nobody is paired on a channel. See Settings → IM Bridge."));
        };
        let homes: Vec<_> = self.authorised().into_iter().map(|(user, _)| [self.home_of(&user), user]).collect();
        let routed = self.address_of(named);
        let foreign = |it: &Address| it.id == named && service_named(&it.channel).is_none();
        let found = homes.iter().find(|both| both.contains(&routed));
        let found = found.or_else(|| homes.iter().find(|both| both.iter().any(foreign)));
        found.map(|[home, _]| vec![home.clone()]).ok_or_else(|| Error::refused("That user is not authorised."))
    }

    /// Whether each letter has gone, or is held for more than a service's usual gap.
    fn settled(&self, rows: &[u64]) -> bool {
        let mut waiting = rows.iter().filter_map(|row| self.kept.letters.get(row));
        waiting.all(|letter| self.held_because(letter).is_some())
    }
}

/// A file without secrets keeps its bytes. A text with some is masked, and a binary with some is refused.
fn without_secrets(bytes: Vec<u8>, redactor: &Redactor) -> Result<Vec<u8>> {
    let decoded = text::decode_bytes(&bytes);
    let is_text = decoded.is_some();
    let text = decoded.unwrap_or_else(|| String::from_utf8_lossy(&bytes));
    let mut clean = Vec::new();
    match redactor.copy(text.as_bytes(), &mut clean)? {
        0 => Ok(bytes),
        _ if is_text => Ok(clean),
        _ => Err(Error::refused("The file was not sent: it holds a secret, which can't be masked in a binary.")),
    }
}
