//! The one-time code with which the owner consents.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Access, Result, State,
    secret::{Digest, random},
};

const LIFETIME: SignedDuration = SignedDuration::from_mins(10);

/// No 0, O, 1 or I. Twelve of these make 60 bits, out of reach of any flood within the code's lifetime,
/// so wrong guesses need never close a pairing, which would let a stranger lock the owner out.
const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    pub code: String,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
}

impl Pairing {
    /// Case, blanks and dashes don't matter, nor do the full-width letters of a Chinese keyboard.
    pub fn accepts(&self, typed: &str) -> bool {
        let digest = |code: &str| {
            let narrow = code.chars().filter_map(|letter| match letter {
                '！'..='～' => char::from_u32(u32::from(letter) - u32::from('！') + u32::from('!')),
                _ => Some(letter),
            });
            Digest::of(narrow.filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_uppercase())
        };
        digest(&self.code) == digest(typed)
    }
}

impl State {
    pub(super) fn open_pairing(&self, now: Timestamp) -> Option<&Pairing> {
        self.pairing.as_ref().filter(|pairing| now < pairing.expires_at)
    }
}

impl Access {
    /// Replaces the open code, if there is one.
    pub fn start_pairing(&self, now: Timestamp) -> Result<Pairing> {
        let group = || String::from_iter(random::<4>().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])));
        let pairing = Pairing { code: [group(), group(), group()].join("-"), expires_at: now + LIFETIME };
        self.update(|state| state.pairing = Some(pairing.clone()))?;
        Ok(pairing)
    }

    pub fn pairing(&self, now: Timestamp) -> Result<Option<Pairing>> {
        Ok(self.read()?.open_pairing(now).cloned())
    }

    pub fn cancel_pairing(&self) -> Result<()> {
        self.update(|state| state.pairing = None)
    }
}
