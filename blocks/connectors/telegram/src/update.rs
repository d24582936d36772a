//! Reads what Telegram delivers.

use countersign_blocks::{Body, Inbound, Incoming, IncomingFile, Press};
use countersign_http::{Json, chat};
use serde_json::Value;

/// Files that are kept for a person: the field, its kind, and a name and a type if it has none.
/// An animation also has a `document`.
const RECORDINGS: [(&str, &str, &str, &str); 5] = [
    ("/voice", "a voice message", "voice.ogg", "audio/ogg"),
    ("/audio", "a recording", "audio", "audio/mpeg"),
    ("/video", "a video", "video.mp4", "video/mp4"),
    ("/video_note", "a video", "video.mp4", "video/mp4"),
    ("/animation", "an animation", "animation.mp4", "video/mp4"),
];
const OTHER_KINDS: [(&str, &str); 5] = [
    ("/sticker", "a sticker"),
    ("/poll", "a poll"),
    ("/story", "a story"),
    ("/checklist", "a checklist"),
    ("/rich_message", "a formatted message"),
];
/// What happens in a private chat without anybody writing.
const NOTICES: [&str; 9] = [
    "/pinned_message",
    "/message_auto_delete_timer_changed",
    "/write_access_allowed",
    "/connected_website",
    "/chat_background_set",
    "/proximity_alert_triggered",
    "/forum_topic_created",
    "/forum_topic_edited",
    "/dice",
];

pub(crate) fn read(update: &Value) -> Option<Inbound> {
    if let Some(query) = update.get("callback_query") {
        return press(query).map(Inbound::Press);
    }
    let incoming = match update.get("edited_message") {
        // A live location is edited every few seconds.
        Some(edited) if edited.has("/location") => return None,
        Some(edited) => {
            let new = message(edited)?;
            Incoming {
                id: format!("{}:{}", new.id, update.at("/update_id")),
                text: chat::joined([Some(chat::EDITED), Some(&new.text)], " "),
                sent_at: edited.integer("/edit_date").and_then(chat::unix_time),
                ..new
            }
        }
        None => message(update.get("message")?)?,
    };
    Some(Inbound::Message(Box::new(incoming)))
}

fn press(query: &Value) -> Option<Press> {
    let (person, message) = (query.integer("/from/id")?, query.at("/message"));
    let own_chat =
        message.text("/chat/type") == Some("private") && message.integer("/chat/id") == Some(person);
    let copy =
        message.has("/forward_origin") || message.has("/via_bot") || message.at("/from/is_bot") == false;
    Some(Press {
        id: query.text("/id")?.to_owned(),
        address: person.to_string(),
        data: query.text("/data")?.to_owned(),
        // The date is 0 where the bot cannot see the message.
        private: own_chat && !copy && message.integer("/date") != Some(0),
        context: message.integer("/message_id").map(|id| id.to_string()).unwrap_or_default(),
    })
}

fn message(message: &Value) -> Option<Incoming> {
    let from_a_person = message.text("/chat/type") == Some("private") && message.at("/from/is_bot") != true;
    // Telegram sends a bare /start for everyone who opens the chat.
    if !from_a_person
        || message.text("/text") == Some("/start")
        || NOTICES.iter().any(|notice| message.has(notice))
    {
        return None;
    }
    let address = message.integer("/chat/id")?.to_string();
    let text = text(message);
    let recording = RECORDINGS.iter().find(|(field, ..)| message.has(field));
    let largest =
        message.list("/photo").iter().max_by_key(|size| (size.integer("/width"), size.integer("/height")));
    let file = match (recording, largest) {
        (Some((field, _, name, media_type)), _) => file(message.at(field), name, media_type),
        (None, Some(photo)) => file(photo, "photo.jpg", "image/jpeg"),
        (None, None) => file(message.at("/document"), "document", "application/octet-stream"),
    };
    let unreadable = recording
        .map(|(_, kind, ..)| *kind)
        .or_else(|| OTHER_KINDS.iter().find(|(field, _)| message.has(field)).map(|(_, kind)| *kind))
        .or((text.is_empty() && file.is_none()).then_some("a message of an unknown kind"));
    Some(Incoming {
        // Not the update's id, since those start again at random.
        id: format!("{address}:{}", message.integer("/message_id")?),
        address,
        name: Some(full_name(message.at("/from"))).filter(|name| !name.is_empty()),
        sent_at: message.integer("/date").and_then(chat::unix_time),
        text,
        files: file.into_iter().collect(),
        unreadable: unreadable.map(str::to_owned),
        forwarded: message.has("/forward_origin"),
        ..Incoming::default()
    })
}

fn text(message: &Value) -> String {
    let place =
        chat::location(message.at("/location"), message.text("/venue/title"), message.text("/venue/address"));
    let contact = message
        .get("contact")
        .map(|card| chat::contact([Some(full_name(card).as_str()), card.text("/phone_number")]));
    // The address behind linked words is not in the text.
    let entities = message.list("/entities").iter().chain(message.list("/caption_entities"));
    let written = [message.text("/text"), message.text("/caption"), place.as_deref(), contact.as_deref()];
    chat::joined(written.into_iter().chain(entities.map(|entity| entity.text("/url"))), "\n")
}

fn full_name(person: &Value) -> String {
    chat::joined([person.text("/first_name"), person.text("/last_name")], " ")
}

fn file(file: &Value, name: &str, media_type: &str) -> Option<IncomingFile> {
    Some(IncomingFile {
        body: Body::Remote(file.text("/file_id")?.to_owned()),
        name: file.text("/file_name").unwrap_or(name).to_owned(),
        media_type: file.text("/mime_type").unwrap_or(media_type).to_owned(),
    })
}
