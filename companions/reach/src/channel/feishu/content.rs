//! Feishu's events and message bodies.

use serde_json::{Value, json};

use crate::channel::{Attachment, Button, Chat, Content, Inbound, net::Fields};

/// A `text` message would read `<at>`, `<b>` and links as markup. The text node of a `post` doesn't.
pub fn post(text: &str) -> Value {
    json!({"zh_cn": {"content": [[{"tag": "text", "text": text}]]}})
}

pub fn card(text: &str, buttons: &[Button]) -> Value {
    let plain = |text: &str| json!({"tag": "plain_text", "content": text});
    let buttons = buttons.iter().map(|button| {
        let callback = json!({"type": "callback", "value": {"data": button.data}});
        json!({"tag": "button", "text": plain(&button.label), "behaviors": [callback]})
    });
    let elements: Value = std::iter::once(json!({"tag": "div", "text": plain(text)})).chain(buttons).collect();
    json!({"schema": "2.0", "config": {"update_multi": true, "enable_forward": false}, "body": {"elements": elements}})
}

/// `bot` is the bot's own `open_id`.
pub fn read_event(envelope: &Value, bot: &str) -> Option<Inbound> {
    let event = &envelope["event"];
    let (id, chat, user, content) = match envelope.text("/header/event_type") {
        // The event's own id may change when a message is delivered again.
        "im.message.receive_v1" => (
            event.id("/message/message_id")?,
            event.id("/message/chat_id")?,
            event.id("/sender/sender_id/open_id")?,
            read_message(&event["message"], bot),
        ),
        "card.action.trigger" => (
            envelope.id("/header/event_id")?,
            event.id("/context/open_chat_id")?,
            event.id("/operator/open_id")?,
            Content::Click { data: event.id("/action/value/data")? },
        ),
        _ => return None,
    };
    Some(Inbound { id, chat: Chat { id: chat, context: None }, user, user_name: None, content })
}

fn read_message(message: &Value, bot: &str) -> Content {
    let body: Value = serde_json::from_str(message.text("/content")).unwrap_or_default();
    let (mut text, nodes) = match message.text("/message_type") {
        "post" => read_post(&body),
        "sticker" => (String::new(), Vec::new()),
        _ => (body.text("/text").to_owned(), vec![&body]),
    };
    // Backwards, since `@_user_1` is the start of `@_user_10`.
    for mention in message.list("/mentions").iter().rev().filter(|mention| !mention.text("/key").is_empty()) {
        let name =
            if mention.text("/id/open_id") == bot { String::new() } else { format!("@{}", mention.text("/name")) };
        text = text.replace(mention.text("/key"), &name);
    }
    let files = nodes.into_iter().filter_map(|node| attachment(message.text("/message_id"), node)).collect();
    Content::Message { text: text.trim().to_owned(), files, in_group: message.text("/chat_type") != "p2p" }
}

fn read_post(post: &Value) -> (String, Vec<&Value>) {
    let words = |node: &Value| match node.text("/tag") {
        "at" => node.text("/user_id").to_owned(),
        "a" if node["text"] != node["href"] => format!("{} ({})", node.text("/text"), node.text("/href")),
        _ => node.text("/text").to_owned(),
    };
    let paragraphs = post.list("/content").iter().map(|paragraph| paragraph.list(""));
    let lines = paragraphs.clone().map(|nodes| nodes.iter().map(words).collect());
    (post.id("/title").into_iter().chain(lines).collect::<Vec<String>>().join("\n"), paragraphs.flatten().collect())
}

fn attachment(message: &str, node: &Value) -> Option<Attachment> {
    let (key, kind, fallback) = match node.id("/file_key") {
        Some(key) => (key, "file", "file"),
        None => (node.id("/image_key")?, "image", "image.png"),
    };
    let name = node.id("/file_name").unwrap_or_else(|| fallback.into());
    Some(Attachment { name, handle: format!("{message}/resources/{key}?type={kind}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rich_text_gives_its_words_links_and_images() {
        let post = json!({"title": "", "content": [
            [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " ask "}, {"tag": "at", "user_id": "@_user_2"}],
            [{"tag": "a", "text": "here", "href": "https://example.com"}, {"tag": "img", "image_key": "img_1"}],
        ]});
        let message = json!({"message_id": "om_1", "message_type": "post", "content": post.to_string(), "mentions": [
            {"key": "@_user_1", "id": {"open_id": "ou_bot"}, "name": "Bot"},
            {"key": "@_user_2", "id": {"open_id": "ou_2"}, "name": "Sales"},
        ]});
        let files = vec![Attachment { name: "image.png".into(), handle: "om_1/resources/img_1?type=image".into() }];
        let text = "ask @Sales\nhere (https://example.com)".into();
        assert_eq!(read_message(&message, "ou_bot"), Content::Message { text, files, in_group: true });
    }
}
