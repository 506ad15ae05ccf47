//! JSON or YAML as a tree that keeps what was read before a syntax error, and that can't be made to explode.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Fault, plain_key};

/// YAML aliases can repeat a value without end, so what they expand to is counted.
const MAX_EXPANDED_MIB: usize = 16;
/// The YAML scanner's work on each item grows with the brackets open around it, and it has no limit of its own.
const MAX_BRACKETS: usize = 2500;
const MAX_COMMAS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Syntax {
    Json,
    Yaml,
}

#[derive(Debug, Default)]
pub enum Document {
    #[default]
    Nothing,
    Text(String),
    List(Vec<Document>),
    Map(Vec<(String, Document)>),
}

impl Document {
    pub fn parse(text: &str, syntax: Syntax, faults: &mut Vec<Fault>) -> Self {
        let text = &without_chat_dressing(text);
        let mut document = Self::Nothing;
        let room = Cell::new(MAX_EXPANDED_MIB << 20);
        let fill = Fill { node: &mut document, room: &room };
        let (language, broken_at) = match syntax {
            Syntax::Json => {
                let mut reader = serde_json::Deserializer::from_str(text);
                (
                    "JSON",
                    fill.deserialize(&mut reader).and_then(|()| reader.end()).err().map(|error| Some(error.line())),
                )
            }
            Syntax::Yaml if has_too_much_flow(text) => {
                let message =
                    format!("not read: it has more than {MAX_BRACKETS} opening brackets or {MAX_COMMAS} commas");
                faults.push(Fault::new(None, message));
                return document;
            }
            Syntax::Yaml => {
                let result = fill.deserialize(serde_yaml::Deserializer::from_str(text));
                ("YAML", result.err().map(|error| error.location().map(|place| place.line())))
            }
        };
        if room.get() == 0 {
            faults.push(Fault::new(None, format!("not read: it expands to more than {MAX_EXPANDED_MIB} MiB")));
            return Self::Nothing;
        }
        if let Some(line) = broken_at {
            let line = line.and_then(|line| u32::try_from(line).ok());
            faults.push(Fault::new(line, format!("this is not valid {language}; what follows was not read")));
        }
        document
    }

    /// `key` is a [`plain_key`].
    pub fn field(&self, key: &str) -> Option<&Self> {
        let Self::Map(fields) = self else { return None };
        fields.iter().find(|(name, _)| plain_key(name) == key).map(|(_, value)| value)
    }

    pub fn text(&self) -> Option<&str> {
        let Self::Text(text) = self else { return None };
        Some(text.trim()).filter(|text| !text.is_empty())
    }
}

/// Models wrap a file in a code fence and put comment lines in JSON. The lines keep their numbers.
fn without_chat_dressing(text: &str) -> String {
    let is_dressing = |line: &str| line.starts_with("```") || line.trim_start().starts_with("// ");
    text.lines().map(|line| if is_dressing(line) { "" } else { line }).collect::<Vec<_>>().join("\n")
}

fn has_too_much_flow(yaml: &str) -> bool {
    yaml.matches(['[', '{']).count() > MAX_BRACKETS || yaml.matches(',').count() > MAX_COMMAS
}

/// Builds a node in place, so that an error leaves what came before it.
struct Fill<'a> {
    node: &'a mut Document,
    room: &'a Cell<usize>,
}

impl Fill<'_> {
    fn spend<E: de::Error>(&self, bytes: usize) -> Result<(), E> {
        self.room.set(self.room.get().saturating_sub(bytes + size_of::<Document>()));
        if self.room.get() == 0 { Err(E::custom("too large")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for Fill<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        self.spend(0)?;
        reader.deserialize_any(self)
    }
}

macro_rules! as_text {
    ($($visit:ident($kind:ty)),*) => {$(
        fn $visit<E: de::Error>(self, value: $kind) -> Result<(), E> {
            self.visit_str(&value.to_string())
        }
    )*};
}

impl<'de> Visitor<'de> for Fill<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("plain data")
    }

    as_text!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f64(f64));

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len())?;
        *self.node = Document::Text(text.to_owned());
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let mut items = Vec::new();
        let outcome = loop {
            let mut item = Document::Nothing;
            let read = access.next_element_seed(Fill { node: &mut item, room: self.room });
            if !matches!(item, Document::Nothing) {
                items.push(item);
            }
            if !matches!(read, Ok(Some(()))) {
                break read.map(drop);
            }
        };
        *self.node = Document::List(items);
        outcome
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let mut fields = Vec::new();
        let outcome = loop {
            let (mut key, mut value) = (Document::Nothing, Document::Nothing);
            let read = access
                .next_entry_seed(Fill { node: &mut key, room: self.room }, Fill { node: &mut value, room: self.room });
            if let Document::Text(key) = key {
                fields.push((key, value));
            }
            if !matches!(read, Ok(Some(_))) {
                break read.map(drop);
            }
        };
        *self.node = Document::Map(fields);
        outcome
    }
}
