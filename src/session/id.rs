use std::{borrow::Borrow, fmt, fmt::Write, ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};

/// A session's id. Callers of DSH choose it, so it can be any text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SessionId(Arc<str>);

impl SessionId {
    /// One safe path segment, spelled as DSH spells it: other characters become `~` and a UTF-16 unit in hex.
    pub fn folder_name(&self) -> String {
        let only_dots = matches!(&*self.0, "." | "..");
        self.0.encode_utf16().fold(String::new(), |mut name, unit| {
            match u8::try_from(unit) {
                Ok(byte) if !only_dots && (byte.is_ascii_alphanumeric() || b"._-".contains(&byte)) => {
                    name.push(byte.into());
                }
                _ => write!(name, "~{unit:04X}").expect("a String takes any text"),
            }
            name
        })
    }

    pub fn from_folder_name(name: &str) -> Option<Self> {
        let mut pieces = name.split('~');
        let mut units: Vec<u16> = pieces.next()?.encode_utf16().collect();
        for piece in pieces {
            let (hex, rest) = piece.split_at_checked(4)?;
            units.push(u16::from_str_radix(hex, 16).ok()?);
            units.extend(rest.encode_utf16());
        }
        String::from_utf16(&units).ok().map(|id| id.as_str().into())
    }
}

impl From<&str> for SessionId {
    fn from(id: &str) -> Self {
        Self(id.into())
    }
}

impl Deref for SessionId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for SessionId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
