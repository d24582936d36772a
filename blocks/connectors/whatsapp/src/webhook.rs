//! Reads what Meta delivers. An item that makes no sense is passed over, and the rest are kept.

use std::{collections::HashMap, sync::LazyLock};

use countersign_blocks::{Body, DeliveryStatus, HookError, Inbound, Incoming, IncomingFile, Press};
use countersign_http::{Json, chat};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{
    errors,
    number::Number,
    outgoing::{EARLY_PART, phone},
};

/// What happens in a chat without anybody writing.
const NOTICES: [&str; 6] = ["reaction", "revoke", "request_welcome", "pin", "keep_in_chat", "poll_update"];

/// By phone number and by business-scoped id.
type Contacts<'a> = HashMap<&'a str, &'a Value>;

pub(crate) fn read(number: &Number, body: &[u8]) -> Result<Vec<Inbound>, HookError> {
    let batch = parse(body).ok_or_else(|| HookError::Malformed("The body is not JSON.".into()))?;
    let changes = batch.list("/entry").iter().flat_map(|entry| entry.list("/changes"));
    let mut events = Vec::new();
    for change in changes.filter(|change| change.text("/field").is_none_or(|field| field == "messages")) {
        let value = change.at("/value");
        // One app gets the webhooks of all its numbers.
        if value.text("/metadata/phone_number_id") != Some(&number.info.account) {
            continue;
        }
        let mut contacts = Contacts::new();
        for contact in value.list("/contacts") {
            contacts.extend(
                ["/wa_id", "/user_id"].into_iter().filter_map(|id| Some((contact.text(id)?, contact))),
            );
        }
        for item in value.list("/messages").iter().filter(|item| !item.has("/group_id")) {
            match item.text("/type") {
                Some("system") => events.extend(moves(item)),
                _ => events.extend(message(item, &contacts)),
            }
        }
        events.extend(value.list("/statuses").iter().filter_map(|item| status(number, item)));
    }
    Ok(events)
}

/// A name that was cut in the middle of an emoji would make the whole batch unreadable.
fn parse(body: &[u8]) -> Option<Value> {
    static ESCAPE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)").ok());
    serde_json::from_slice(body).ok().or_else(|| {
        let mend =
            |found: &Captures| found.get(1).map_or(found.get_match().as_str(), |_half| "\u{fffd}").to_owned();
        serde_json::from_str(&ESCAPE.as_ref()?.replace_all(&String::from_utf8_lossy(body), mend)).ok()
    })
}

fn status(number: &Number, item: &Value) -> Option<Inbound> {
    let key = item.text("/biz_opaque_callback_data")?;
    let status = match item.text("/status")? {
        "failed" => DeliveryStatus::Failed(errors::explain(&number.service, item.at("/errors/0"))),
        _ if key.ends_with(EARLY_PART) => return None,
        "sent" => DeliveryStatus::Sent,
        "delivered" => DeliveryStatus::Delivered,
        "read" | "played" => DeliveryStatus::Read,
        _ => return None,
    };
    Some(Inbound::Status { key: key.trim_end_matches(EARLY_PART).to_owned(), status })
}

fn moves(item: &Value) -> impl Iterator<Item = Inbound> {
    let moved = |what: &str, from: Option<String>, to: Option<String>| {
        let (from, to) = from.zip(to).filter(|(from, to)| from != to)?;
        Some(Inbound::Moved { id: format!("{}:{what}", item.text("/id")?), from, to })
    };
    let old_id = item.text("/system/previous_user_id").or(item.text("/from_user_id"));
    let new_phone = item.text("/system/wa_id").or(item.text("/system/new_wa_id"));
    let id = moved("id", old_id.map(str::to_owned), item.text("/system/user_id").map(str::to_owned));
    id.into_iter().chain(moved("phone", item.text("/from").map(phone), new_phone.map(phone)))
}

fn message(item: &Value, contacts: &Contacts) -> Option<Inbound> {
    let kind = item.text("/unsupported/type").or(item.text("/type")).unwrap_or_default();
    if NOTICES.contains(&kind) {
        return None;
    }
    let (user_id, number) = (item.text("/from_user_id"), item.text("/from"));
    let contact =
        [user_id, number].into_iter().find_map(|id| contacts.get(id?).copied()).unwrap_or(&Value::Null);
    let user_id = user_id.or(contact.text("/user_id")).map(str::to_owned);
    // The business-scoped id comes first: people with a username can hide their number.
    let mut addresses = user_id.into_iter().chain(number.or(contact.text("/wa_id")).map(phone));
    let (id, address) = (item.text("/id")?.to_owned(), addresses.next()?);
    let forwarded = item.at("/context/forwarded") == true || item.at("/context/frequently_forwarded") == true;
    if let Some(data) = item.text("/interactive/button_reply/id") {
        return Some(Inbound::Press(Press {
            id,
            address,
            data: data.to_owned(),
            private: !forwarded,
            context: String::new(),
        }));
    }
    let content = match item.pointer("/edit/message").map(content) {
        Some(new) => Incoming { text: chat::joined([Some(chat::EDITED), Some(&new.text)], " "), ..new },
        None => content(item),
    };
    Some(Inbound::Message(Box::new(Incoming {
        id,
        address,
        aliases: addresses.collect(),
        name: contact.text("/profile/name").map(str::to_owned),
        sent_at: item.integer("/timestamp").and_then(chat::unix_time),
        forwarded,
        ..content
    })))
}

fn content(item: &Value) -> Incoming {
    let kind = item.text("/type").unwrap_or_default();
    let body = item.get(kind).unwrap_or(&Value::Null);
    let text = match kind {
        "location" => chat::location(body, body.text("/name"), body.text("/address")).unwrap_or_default(),
        "contacts" => body.list("").iter().map(contact).collect::<Vec<_>>().join("\n"),
        _ => {
            let fields = ["/body", "/caption", "/text", "/list_reply/title", "/list_reply/description"];
            chat::joined(fields.map(|field| body.text(field)), "\n")
        }
    };
    let file =
        body.text("/id").filter(|_| matches!(kind, "image" | "document" | "audio" | "video")).map(|id| {
            let media_type = body.text("/mime_type").and_then(|full| full.split(';').next());
            let ending = media_type.and_then(|known| known.rsplit('/').next());
            IncomingFile {
                name: body
                    .text("/filename")
                    .map_or_else(|| chat::joined([Some(kind), ending], "."), str::to_owned),
                media_type: media_type.unwrap_or("application/octet-stream").to_owned(),
                body: Body::Remote(id.to_owned()),
            }
        });
    let unreadable = match kind {
        "audio" if body.at("/voice") == true => Some("a voice message"),
        "audio" => Some("a recording"),
        "video" => Some("a video"),
        "sticker" => Some("a sticker"),
        "order" => Some("an order"),
        _ => (text.is_empty() && file.is_none()).then_some("a message of an unknown kind"),
    };
    Incoming {
        text,
        files: file.into_iter().collect(),
        unreadable: unreadable.map(str::to_owned),
        ..Incoming::default()
    }
}

fn contact(card: &Value) -> String {
    let phones = card.list("/phones").iter().map(|phone| phone.text("/phone"));
    let emails = card.list("/emails").iter().map(|email| email.text("/email"));
    chat::contact(
        [card.text("/name/formatted_name"), card.text("/org/company")]
            .into_iter()
            .chain(phones)
            .chain(emails),
    )
}
