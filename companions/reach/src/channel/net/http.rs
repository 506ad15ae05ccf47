use std::{error::Error as _, time::Duration};

use reqwest::{
    Client, Method, NoProxy, Proxy, RequestBuilder, Response, StatusCode, Url,
    header::{HeaderMap, HeaderValue},
};
use serde_json::Value;

use super::{DOWNLOAD_BYTES, MESSAGE_BYTES};
use crate::channel::{Error, Result};

pub const CALL_DEADLINE: Duration = Duration::from_secs(15);
pub const TRANSFER_DEADLINE: Duration = Duration::from_mins(5);
const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const QUOTED_CHARS: usize = 300;

/// A service's base address, checked.
#[derive(Clone)]
pub struct Address(String);

impl Address {
    /// `key` is where the owner wrote it.
    pub fn parse(key: &str, text: &str) -> Result<Self> {
        Url::parse(text.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss") && url.query().is_none())
            .map(|url| Self(url.as_str().trim_end_matches('/').to_owned()))
            .ok_or_else(|| Error::Never(format!("{key} must be an address such as https://example.com")))
    }

    pub fn join(&self, path: &str) -> String {
        format!("{}{path}", self.0)
    }

    /// Adds a segment that someone else chose, so that it can't change the rest of the address.
    pub fn join_id(&self, before: &str, id: &str, after: &str) -> Result<String> {
        if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(Error::Never(format!("{id:?} is not an id of this service")));
        }
        Ok(self.join(&format!("{before}/{id}{after}")))
    }
}

/// One service's HTTP client. Its sockets start here too, so they take the same proxy and certificates.
#[derive(Clone)]
pub struct Http {
    client: Client,
    service: &'static str,
    secret: String,
}

impl Http {
    /// `secret` is kept out of every error.
    pub fn new(service: &'static str, proxy: &str, secret: &str) -> Result<Self> {
        // Fails only if a provider is there already.
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds in seconds with any C compiler"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = Client::builder()
            .user_agent(concat!("dsh-reach/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_DEADLINE)
            .timeout(CALL_DEADLINE)
            .referer(false)
            // A WebSocket can only be upgraded from HTTP/1.1.
            .http1_only();
        if !proxy.trim().is_empty() {
            builder = builder.proxy(parse_proxy(proxy.trim())?);
        }
        let client = builder.build().map_err(|error| Error::Never(format!("can't set up TLS: {}", causes(error))))?;
        Ok(Self { client, service, secret: secret.to_owned() })
    }

    pub fn request(&self, method: Method, url: &str) -> RequestBuilder {
        self.client.request(method, url)
    }

    pub fn get(&self, url: &str) -> RequestBuilder {
        self.client.get(url)
    }

    pub fn post(&self, url: &str) -> RequestBuilder {
        self.client.post(url)
    }

    /// Fails only if no whole reply came. The caller judges the status.
    pub async fn call(&self, request: RequestBuilder) -> Result<Reply> {
        self.read(request, MESSAGE_BYTES).await
    }

    pub async fn download(&self, request: RequestBuilder) -> Result<Reply> {
        self.read(request.timeout(TRANSFER_DEADLINE), DOWNLOAD_BYTES).await
    }

    async fn read(&self, request: RequestBuilder, limit: usize) -> Result<Reply> {
        let request = request.build().map_err(|error| self.failure(error))?;
        let credentials = request.headers().values().filter(|value| value.is_sensitive());
        let tokens = credentials.filter_map(|value| value.to_str().ok()?.rsplit(' ').next());
        let secrets = tokens.chain([self.secret.as_str()]).filter(|text| !text.is_empty()).map(str::to_owned).collect();

        let mut response = self.client.execute(request).await.map_err(|error| self.failure(error))?;
        let too_large = || Error::Never(format!("{} sent more than the limit of {} MB", self.service, limit >> 20));
        if response.content_length().is_some_and(|length| length > limit as u64) {
            return Err(too_large());
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.failure(error))? {
            if body.len() + chunk.len() > limit {
                return Err(too_large());
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(response.headers_mut());
        Ok(Reply { status: response.status(), headers, body, service: self.service, secrets })
    }

    pub(super) async fn start(&self, request: RequestBuilder) -> Result<Response> {
        request.send().await.map_err(|error| self.failure(error))
    }

    pub(super) fn service(&self) -> &'static str {
        self.service
    }

    pub(super) fn failure(&self, error: reqwest::Error) -> Error {
        let service = self.service;
        if error.is_timeout() {
            Error::retry(format!("{service} did not answer in time"))
        } else if error.is_builder() {
            Error::Never(format!("can't make a request to {service}: {}", causes(error)))
        } else {
            Error::retry(format!("can't reach {service}: {}", causes(error)))
        }
    }
}

/// A header value that errors leave out.
pub fn secret_header(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text).map_err(|_| Error::retry("the service gave a malformed token"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn parse_proxy(text: &str) -> Result<Proxy> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h"))
        .and_then(|url| Proxy::all(url).ok())
        .map(|proxy| proxy.no_proxy(NoProxy::from_env()))
        .ok_or_else(|| Error::Never("proxy must begin with http://, https://, socks5:// or socks5h://".into()))
}

/// Without the address, which may hold a token.
fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes: Vec<_> = std::iter::successors(error.source(), |&cause| cause.source()).map(<_>::to_string).collect();
    if causes.is_empty() { error.to_string() } else { causes.join(": ") }
}

pub struct Reply {
    pub status: StatusCode,
    pub body: Vec<u8>,
    headers: HeaderMap,
    service: &'static str,
    secrets: Vec<String>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn seconds(&self, header: &str) -> Option<Duration> {
        self.header(header)?.parse().ok().map(Duration::from_secs)
    }

    /// A body that is not JSON comes from something in between, such as a proxy, so a later try may pass.
    pub fn json(&self) -> Result<Value> {
        serde_json::from_slice(&self.body).map_err(|_| self.retry("the reply is not JSON"))
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        if self.status.is_success() { Ok(self.body) } else { Err(self.refusal("the file is not available")) }
    }

    /// A cause that quotes the service.
    pub fn quote(&self, words: &str) -> String {
        let words = self.secrets.iter().fold(words.to_owned(), |words, secret| words.replace(secret, "[REDACTED]"));
        let words: String = words.chars().take(QUOTED_CHARS).collect();
        match self.status {
            StatusCode::OK => format!("{}: {words}", self.service),
            status => format!("{} (HTTP {}): {words}", self.service, status.as_u16()),
        }
    }

    pub fn retry(&self, words: &str) -> Error {
        Error::Retry { after: self.seconds("retry-after"), cause: self.quote(words) }
    }

    pub fn is_transient(&self) -> bool {
        self.status.is_server_error() || matches!(self.status.as_u16(), 407 | 408 | 429)
    }

    /// For a failure that the service's own codes say nothing more about.
    pub fn refusal(&self, words: &str) -> Error {
        if self.is_transient() { self.retry(words) } else { Error::Never(self.quote(words)) }
    }
}
