use serde::{Deserialize, Serialize};

/// The keys of the `reach` row that channels read. All are text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    /// An `http`, `https`, `socks5` or `socks5h` address. If empty, `HTTPS_PROXY` and its like apply.
    pub proxy: String,
    pub telegram_base_url: String,
    /// How long Telegram holds a poll open. Lower it behind a proxy that cuts idle connections.
    pub telegram_poll_sec: String,
    pub feishu_base_url: String,
    #[serde(rename = "baseUrl")]
    pub weixin_base_url: String,
    #[serde(rename = "cdnBaseUrl")]
    pub weixin_cdn_base_url: String,
    #[serde(rename = "botType")]
    pub weixin_bot_type: String,
    pub qq_base_url: String,
    pub qq_token_base_url: String,
    pub dingtalk_base_url: String,
    pub wecom_base_url: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            proxy: String::new(),
            telegram_base_url: "https://api.telegram.org".into(),
            telegram_poll_sec: "25".into(),
            feishu_base_url: "https://open.feishu.cn".into(),
            weixin_base_url: "https://ilinkai.weixin.qq.com".into(),
            weixin_cdn_base_url: "https://novac2c.cdn.weixin.qq.com/c2c".into(),
            weixin_bot_type: "3".into(),
            qq_base_url: "https://api.sgroup.qq.com".into(),
            qq_token_base_url: "https://bots.qq.com".into(),
            dingtalk_base_url: "https://api.dingtalk.com".into(),
            wecom_base_url: "wss://openws.work.weixin.qq.com".into(),
        }
    }
}
