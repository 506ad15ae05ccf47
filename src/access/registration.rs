//! Dynamic client registration with nothing stored: the client's id is its registration, signed.
//! Strangers therefore have no table to fill, and no way to push the owner's client out of one.

use std::{net::Ipv4Addr, sync::LazyLock};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use regex::Regex;
use subtle::ConstantTimeEq;
use url::{Host, Url};

use super::{Access, Result, secret::random_text};

const MAX_NAME_CHARS: usize = 60;
const MAX_REDIRECT_BYTES: usize = 2000;
const SIGNATURE_BYTES: usize = 16;

/// A browser would run or show these itself, where other schemes open an app.
const BROWSER_SCHEMES: [&str; 10] =
    ["about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "ws", "wss"];

pub struct Registration {
    /// Tells apart two clients that registered the same things.
    pub serial: String,
    /// What the client calls itself. Nobody has checked it.
    pub name: String,
    pub redirect_uris: Vec<String>,
}

impl Registration {
    /// The error says what is wrong with the redirect URIs.
    pub fn new(name: Option<&str>, redirect_uris: Vec<String>) -> std::result::Result<Self, &'static str> {
        // Line breaks, and the marks that hide or reverse text on the consent page.
        static UNSEEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\s\p{Cc}\p{Cf}]+").expect("a valid pattern"));
        if redirect_uris.is_empty() {
            return Err("redirect_uris must list at least one URI");
        }
        if redirect_uris.iter().map(String::len).sum::<usize>() > MAX_REDIRECT_BYTES {
            return Err("redirect_uris may hold 2,000 bytes in all");
        }
        if !redirect_uris.iter().all(|uri| is_safe_redirect(uri)) {
            return Err(
                "a redirect URI must be https, http on loopback or an app's own scheme, with no user or fragment",
            );
        }
        let name: String =
            UNSEEN.replace_all(name.unwrap_or_default(), " ").trim().chars().take(MAX_NAME_CHARS).collect();
        let name = if name.is_empty() { "Unnamed client".to_owned() } else { name };
        Ok(Self { serial: random_text::<9>(), name, redirect_uris })
    }

    /// An exact match, but for the port on loopback, which an app picks anew each time (RFC 8252).
    pub fn allows_redirect(&self, uri: &str) -> bool {
        let without_port = |uri: &str| {
            let mut url = Url::parse(uri).ok().filter(is_loopback)?;
            url.set_port(None).ok().map(|()| url)
        };
        let on_loopback = without_port(uri);
        self.redirect_uris
            .iter()
            .any(|known| known == uri || on_loopback.is_some() && without_port(known) == on_loopback)
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address == Ipv4Addr::LOCALHOST,
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn is_safe_redirect(uri: &str) -> bool {
    let Ok(url) = Url::parse(uri) else { return false };
    uri.bytes().all(|byte| byte.is_ascii_graphic())
        && url.fragment().is_none()
        && !url.authority().contains('@')
        && !BROWSER_SCHEMES.contains(&url.scheme())
        && (url.scheme() != "http" || is_loopback(&url))
}

impl Access {
    pub fn client_id(&self, registration: &Registration) -> Result<String> {
        let Registration { serial, name, redirect_uris } = registration;
        let content = format!("{serial}\n{name}\n{}", redirect_uris.join("\n"));
        let signature = self.sign_registration(content.as_bytes())?;
        Ok(BASE64_URL_SAFE_NO_PAD.encode([&signature, content.as_bytes()].concat()))
    }

    /// `None` unless this home issued the id.
    pub fn registration(&self, client_id: &str) -> Result<Option<Registration>> {
        let signed = BASE64_URL_SAFE_NO_PAD.decode(client_id).unwrap_or_default();
        let Some((signature, content)) = signed.split_at_checked(SIGNATURE_BYTES) else { return Ok(None) };
        if self.sign_registration(content)?.ct_ne(signature).into() {
            return Ok(None);
        }
        let content = String::from_utf8_lossy(content);
        let mut lines = content.lines().map(str::to_owned);
        let heading = lines.next().zip(lines.next());
        Ok(heading.map(|(serial, name)| Registration { serial, name, redirect_uris: lines.collect() }))
    }

    fn sign_registration(&self, content: &[u8]) -> Result<Vec<u8>> {
        Ok(self.key()?.sign("client", &[content]).0[..SIGNATURE_BYTES].to_vec())
    }
}
