use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The language of what the plugin itself says in chat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// Chinese on the Chinese services, English on the others.
    Auto,
    En,
    Zh,
}

/// Formats one of two texts, which stand side by side so that neither can be forgotten.
macro_rules! say {
    ($language:expr, $en:literal, $zh:literal $(,)?) => {
        if $language == $crate::language::Language::Zh { format!($zh) } else { format!($en) }
    };
}
