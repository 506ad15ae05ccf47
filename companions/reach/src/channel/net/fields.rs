use serde_json::Value;

use crate::channel::{Error, Result};

/// Lenient reading, by JSON pointer. One odd message must not fail its batch, which would then come again forever.
pub trait Fields {
    /// Empty if missing.
    fn text(&self, pointer: &str) -> &str;
    /// A string or a number, as a string. `None` if missing or empty.
    fn id(&self, pointer: &str) -> Option<String>;
    fn number(&self, pointer: &str) -> Option<i64>;
    fn list(&self, pointer: &str) -> &[Value];

    fn required(&self, pointer: &str) -> Result<String> {
        self.id(pointer).ok_or_else(|| Error::retry(format!("the service's reply has no {pointer}")))
    }
}

impl Fields for Value {
    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    fn id(&self, pointer: &str) -> Option<String> {
        match self.pointer(pointer)? {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    fn number(&self, pointer: &str) -> Option<i64> {
        self.id(pointer)?.parse().ok()
    }

    fn list(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }
}
