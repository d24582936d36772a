//! The bodies of the messages that we send.

use countersign_blocks::Prompt;
use countersign_http::{Failure, Json, chat};
use serde_json::{Map, Value, json};

// In UTF-16 units.
const LONGEST_TEXT: usize = 4096;
pub(crate) const LONGEST_PROMPT: usize = 1024;
pub(crate) const LONGEST_TEMPLATE: usize = 1024;

const MOST_BUTTONS: usize = 3;

/// Follows the key on every part but the last, whose delivery alone speaks for the whole text.
pub(crate) const EARLY_PART: &str = ":part";

pub(crate) fn messages(operation: &str, payload: &Value, key: &str) -> Result<Vec<Value>, Failure> {
    let to = payload.text("/to").unwrap_or_default();
    match operation {
        "send_message" | "send_template" => texts(to, payload.text("/text").unwrap_or_default(), Some(key)),
        "send_approved_template" => {
            let parameters: Vec<_> = payload
                .list("/parameters")
                .iter()
                .map(|text| json!({"type": "text", "text": text}))
                .collect();
            let body = (!parameters.is_empty()).then(|| json!({"type": "body", "parameters": parameters}));
            let language = json!({"policy": "deterministic", "code": payload.at("/language")});
            let template =
                json!({"name": payload.at("/name"), "language": language, "components": body.as_slice()});
            Ok(vec![message(to, "template", template, Some(key.to_owned()))])
        }
        _ => Err(Failure::refused(format!("The whatsapp block has no operation `{operation}`."))),
    }
}

pub(crate) fn prompt(to: &str, Prompt { text, buttons }: &Prompt) -> Result<Vec<Value>, Failure> {
    if buttons.is_empty() {
        return texts(to, text, None);
    }
    if text.encode_utf16().count() > LONGEST_PROMPT || buttons.len() > MOST_BUTTONS {
        return Err(Failure::refused("The text and its buttons do not fit in one WhatsApp message."));
    }
    let buttons: Value = buttons
        .iter()
        .map(|button| json!({"type": "reply", "reply": {"id": button.data, "title": button.label}}))
        .collect();
    let content = json!({"type": "button", "body": {"text": text}, "action": {"buttons": buttons}});
    Ok(vec![message(to, "interactive", content, None)])
}

fn texts(to: &str, text: &str, key: Option<&str>) -> Result<Vec<Value>, Failure> {
    let parts = chat::split(text, LONGEST_TEXT)?;
    let messages = parts.iter().zip(1..).map(|(part, number)| {
        let key = key.map(|key| format!("{key}{}", if number < parts.len() { EARLY_PART } else { "" }));
        message(to, "text", json!({"body": part, "preview_url": false}), key)
    });
    Ok(messages.collect())
}

fn message(to: &str, kind: &str, content: Value, key: Option<String>) -> Value {
    let recipient = if to.contains('.') { ("recipient", to.into()) } else { ("to", phone(to).into()) };
    let fields = [
        ("messaging_product", "whatsapp".into()),
        ("recipient_type", "individual".into()),
        recipient,
        ("type", kind.into()),
        (kind, content),
    ];
    let key = key.map(|key| ("biz_opaque_callback_data", key.into()));
    fields.into_iter().chain(key).map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}

/// Without the plus, Meta may put the business's own country code in front.
pub(crate) fn phone(number: &str) -> String {
    format!("+{}", number.trim_start_matches('+'))
}
