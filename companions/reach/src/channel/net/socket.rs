use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use reqwest::{StatusCode, Upgraded, header};
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Bytes, Message,
        handshake::{client::generate_key, derive_accept_key},
        protocol::{Role, WebSocketConfig},
    },
};

use super::{CALL_DEADLINE, Http, MESSAGE_BYTES};
use crate::channel::{Error, Result};

/// A connection is dead when this many heartbeats in a row get nothing back.
const MISSED_BEATS: u32 = 2;

pub enum Event {
    Frame(Bytes),
    /// Time to send the service's heartbeat.
    Beat,
}

pub struct Socket {
    stream: WebSocketStream<Upgraded>,
    service: &'static str,
    beat: Duration,
    next_beat: Instant,
    unanswered: u32,
    /// The code with which the service closed the connection.
    pub close_code: Option<u16>,
}

impl Socket {
    pub async fn connect(http: &Http, url: &str, beat: Duration) -> Result<Self> {
        let service = http.service();
        let url = url.strip_prefix("ws").map_or_else(|| url.to_owned(), |rest| format!("http{rest}"));
        let key = generate_key();
        let request = http
            .get(&url)
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, &key);
        let response = http.start(request).await?;
        let accept = response.headers().get(header::SEC_WEBSOCKET_ACCEPT);
        let accepted = accept.is_some_and(|accept| *accept == derive_accept_key(key.as_bytes()));
        if response.status() != StatusCode::SWITCHING_PROTOCOLS || !accepted {
            return Err(Error::retry(format!("{service} refused the WebSocket (HTTP {})", response.status().as_u16())));
        }
        let upgraded = response.upgrade().await.map_err(|error| http.failure(error))?;
        let config = WebSocketConfig::default().max_message_size(Some(MESSAGE_BYTES));
        let stream = WebSocketStream::from_raw_socket(upgraded, Role::Client, Some(config)).await;
        Ok(Self { stream, service, beat, next_beat: Instant::now() + beat, unanswered: 0, close_code: None })
    }

    /// Takes the service's interval, within reason.
    pub fn beat_every(&mut self, milliseconds: i64) {
        self.beat = Duration::from_millis(milliseconds.clamp(1_000, 120_000).unsigned_abs());
        self.next_beat = self.next_beat.min(Instant::now() + self.beat);
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Event> {
        loop {
            if Instant::now() >= self.next_beat {
                if self.unanswered == MISSED_BEATS {
                    return Err(self.lost("it stopped answering"));
                }
                self.unanswered += 1;
                self.next_beat = Instant::now() + self.beat;
                return Ok(Event::Beat);
            }
            let message = tokio::select! {
                message = self.stream.next() => message,
                () = sleep_until(self.next_beat) => continue,
            };
            self.unanswered = 0;
            match message {
                Some(Ok(Message::Close(Some(frame)))) => {
                    self.close_code = Some(frame.code.into());
                    return Err(self.lost(format!("it was closed with code {}", frame.code)));
                }
                Some(Ok(Message::Close(None))) | None => return Err(self.lost("it was closed")),
                Some(Ok(frame @ (Message::Text(_) | Message::Binary(_)))) => {
                    return Ok(Event::Frame(frame.into_data()));
                }
                Some(Ok(_)) => {}
                Some(Err(error)) => return Err(self.lost(error)),
            }
        }
    }

    pub async fn send_json(&mut self, frame: &Value) -> Result<()> {
        self.send(Message::text(frame.to_string())).await
    }

    pub async fn send_binary(&mut self, frame: Vec<u8>) -> Result<()> {
        self.send(Message::binary(frame)).await
    }

    pub async fn ping(&mut self) -> Result<()> {
        self.send(Message::Ping(Bytes::new())).await
    }

    async fn send(&mut self, message: Message) -> Result<()> {
        match timeout(CALL_DEADLINE, self.stream.send(message)).await {
            Ok(sent) => sent.map_err(|error| self.lost(error)),
            Err(_) => Err(self.lost("it stopped reading")),
        }
    }

    pub fn lost(&self, why: impl std::fmt::Display) -> Error {
        Error::retry(format!("lost the connection to {}: {why}", self.service))
    }
}
