use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

/// Text that holds no secret: a redactor made it, or it was read back from where one's output was stored.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Clean(pub(super) String);

impl From<&'static str> for Clean {
    fn from(literal: &'static str) -> Self {
        Self(literal.to_owned())
    }
}

impl Deref for Clean {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Clean {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
