use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::channel::Result;

const MARGIN_SECONDS: i64 = 60;

/// An access token that is fetched when needed. It expires by the wall clock, which also runs while a laptop sleeps.
#[derive(Default)]
pub struct Token(Mutex<Option<(String, SystemTime)>>);

impl Token {
    /// `fetch` gives a token and the seconds that it lasts. It runs only if there is no fresh one.
    pub async fn get(&self, fetch: impl Future<Output = Result<(String, Option<i64>)>>) -> Result<String> {
        let fresh = self.0.lock().clone().filter(|(_, until)| SystemTime::now() < *until);
        if let Some((token, _)) = fresh {
            return Ok(token);
        }
        let (token, seconds) = fetch.await?;
        let seconds = seconds.unwrap_or(0).clamp(MARGIN_SECONDS, 86_400) - MARGIN_SECONDS;
        *self.0.lock() = Some((token.clone(), SystemTime::now() + Duration::from_secs(seconds.unsigned_abs())));
        Ok(token)
    }

    pub fn forget(&self) {
        *self.0.lock() = None;
    }
}
