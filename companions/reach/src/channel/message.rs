use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// Where a message came from, or goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chat {
    /// A user's id also serves, for the private chat with them.
    pub id: String,
    /// What the service wants back with a reply, such as WeChat's `context_token`. The core stores each chat's latest
    /// with the message that brought it, and hands it back on every send. It is a secret.
    pub context: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inbound {
    /// Unique within the channel, and the same when the service delivers the message again.
    pub id: String,
    pub chat: Chat,
    /// Who wrote or clicked, never a group.
    pub user: String,
    /// Chosen by the user, so only for display.
    pub user_name: Option<String>,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Content {
    /// The text is without the mention of the bot. Both text and files are empty for what can't be read, such as a
    /// sticker.
    Message { text: String, files: Vec<Attachment>, in_group: bool },
    /// The [`Button::data`] of a button. A client can forge it.
    Click { data: String },
}

/// An inbound file that is still with the service.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// Chosen by the sender, so not safe as a path.
    pub name: String,
    /// How the channel finds the file. It is a secret.
    pub handle: String,
}

/// Every text is shown as it is, never as markup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outgoing {
    Text(String),
    Card { text: String, buttons: Vec<Button> },
    File { name: String, bytes: Vec<u8> },
}

impl Outgoing {
    /// For a service that takes no files.
    pub(super) fn text_for(&self, service: &str) -> Result<&str> {
        match self {
            Self::Text(text) | Self::Card { text, .. } => Ok(text),
            Self::File { .. } => Err(Error::Never(format!("files can't be sent to {service}"))),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    /// At most 64 bytes.
    pub data: String,
}

/// The service has taken the message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sent {
    /// Empty where the service gives none.
    pub id: String,
}
