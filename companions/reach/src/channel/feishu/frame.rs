//! The protobuf frames of Feishu's long connection.

use std::collections::BTreeMap;

use prost::Message;

const CONTROL: i32 = 0;
/// Bounds what unfinished events can hold.
const PENDING_PARTS: usize = 64;

#[derive(Clone, PartialEq, Message)]
pub struct Frame {
    #[prost(uint64, required, tag = "1")]
    seq_id: u64,
    #[prost(uint64, required, tag = "2")]
    log_id: u64,
    #[prost(int32, required, tag = "3")]
    service: i32,
    #[prost(int32, required, tag = "4")]
    method: i32,
    #[prost(message, repeated, tag = "5")]
    headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    payload_type: Option<String>,
    #[prost(bytes = "vec", optional, tag = "8")]
    payload: Option<Vec<u8>>,
    #[prost(string, optional, tag = "9")]
    log_id_new: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
struct Header {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    pub fn ping(service: i32) -> Vec<u8> {
        let headers = vec![Header { key: "type".into(), value: "ping".into() }];
        Self { service, method: CONTROL, headers, ..Self::default() }.encode_to_vec()
    }

    pub fn header(&self, key: &str) -> &str {
        self.headers.iter().find(|header| header.key == key).map_or("", |header| &header.value)
    }

    pub fn acknowledgement(mut self, milliseconds: u128) -> Vec<u8> {
        self.headers.push(Header { key: "biz_rt".into(), value: milliseconds.to_string() });
        self.payload = Some(br#"{"code":200}"#.to_vec());
        self.encode_to_vec()
    }
}

/// Joins events that come in several frames, in any order.
#[derive(Default)]
pub struct Parts(BTreeMap<(String, usize), Vec<u8>>);

impl Parts {
    /// The whole payload, if this frame completes it.
    pub fn add(&mut self, frame: &Frame) -> Option<Vec<u8>> {
        let (id, sum) = (frame.header("message_id"), frame.header("sum").parse().unwrap_or(1));
        if self.0.len() >= PENDING_PARTS {
            // Nothing of these was acknowledged, so they come again.
            self.0.clear();
        }
        self.0.insert((id.to_owned(), frame.header("seq").parse().unwrap_or(0)), frame.payload().to_vec());
        let keys = (0..sum).map(|seq| (id.to_owned(), seq));
        let whole = keys.clone().all(|key| self.0.contains_key(&key));
        whole.then(|| keys.filter_map(|key| self.0.remove(&key)).flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_ping_has_the_bytes_of_the_vendors_client() {
        assert_eq!(hex::encode(super::Frame::ping(7)), "08001000180720002a0c0a0474797065120470696e67");
    }
}
