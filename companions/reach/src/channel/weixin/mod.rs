//! WeChat, through the iLink bot API.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Config, Error, Result};

/// The credential record that a login gives.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WeixinSession {
    pub token: String,
    pub base_url: String,
    pub account_id: String,
    /// Who scanned the code.
    pub user_id: String,
}

/// The page on which the owner logs in.
#[async_trait]
pub trait LoginPrompt: Send + Sync {
    /// Draw `content` as a QR code. Called again when a code expires.
    fn show_code(&self, content: &str);
    fn scanned(&self);
    /// Asks for the number that the phone shows.
    async fn verify_code(&self) -> String;
}

/// Runs one QR login. Drop the future to cancel it.
pub async fn weixin_login(_config: &Config, _prompt: &dyn LoginPrompt) -> Result<WeixinSession> {
    Err(Error::Never("weixin is not built in".into()))
}
