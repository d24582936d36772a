//! An approval as a chat shows it: whole, with buttons, or not at all.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use countersign_blocks::{Button, FileRef, Prompt, Risk};
use countersign_types::Digest;
use serde_json::Value;

use crate::{ApprovalView, ItemId, Platform, Verdict};

/// What a button carries: 64 bytes at most, so the digest is cut to 128 bits.
#[derive(Debug, PartialEq)]
pub struct Pressed {
    pub verdict: Verdict,
    pub id: ItemId,
    digest: [u8; 16],
}

impl Pressed {
    pub fn is_about(&self, digest: Digest) -> bool {
        digest.0.starts_with(&self.digest)
    }

    pub fn parse(data: &str) -> Option<Self> {
        let (verdict, rest) = data.split_at_checked(1)?;
        let verdict = [("a", Verdict::Approve), ("r", Verdict::Reject)]
            .into_iter()
            .find(|(letter, _)| *letter == verdict)?
            .1;
        let bytes = URL_SAFE_NO_PAD.decode(rest).ok()?;
        let (case, rest) = bytes.split_first_chunk::<16>()?;
        let (serial, digest) = rest.split_first_chunk()?;
        let id = ItemId { case: hex::encode(case).parse().ok()?, serial: u32::from_be_bytes(*serial) };
        Some(Self { verdict, id, digest: digest.try_into().ok()? })
    }
}

fn button(label: &str, letter: char, id: ItemId, digest: Digest) -> Button {
    let case = hex::decode(id.case.to_string().replace('-', "")).unwrap_or_default();
    let bytes: Vec<_> =
        case.into_iter().chain(id.serial.to_be_bytes()).chain(digest.0.into_iter().take(16)).collect();
    Button { label: label.to_owned(), data: format!("{letter}{}", URL_SAFE_NO_PAD.encode(bytes)) }
}

impl Platform {
    /// It has buttons only if it shows all that a decision needs.
    pub(super) fn prompt(&self, view: &ApprovalView, limit: usize) -> Prompt {
        let (action, link) = (&view.action, format!("{}/approvals/{}", self.site(), view.action.id));
        let heading = format!(
            "{} ({} risk)\n{}, case {}",
            action.title,
            action.risk,
            view.case.character_name,
            view.case.id.short()
        );
        let mut text = format!("{heading}\nThrough {}: {}\n", action.route.provider, action.route.account);
        for line in action.why.iter().chain(&action.note) {
            text += &format!("Note: {}\n", quoted(line));
        }
        text += &format!("\nThe case:\n> {}\n", quoted(&view.case.title));
        let schema = view.operation.as_ref().map(|operation| operation.input.json());
        for (field, value) in action.payload.as_object().into_iter().flatten() {
            let title = schema
                .and_then(|schema| schema.get("properties")?.get(field)?.get("title")?.as_str())
                .unwrap_or(field);
            let mark = if view.steered.contains(field) { " (from outside: check it)" } else { "" };
            text += &format!("\n{title}{mark}:\n> {}\n", quoted(&spelled(value)));
        }
        text += &format!("\n{link}");

        let needs_the_web = action.risk == Risk::Critical
            || !action.warnings.is_empty()
            || action.has_caution
            || !FileRef::find_all(&action.payload).is_empty()
            || text.contains(is_deceptive);
        if needs_the_web || text.encode_utf16().count() > limit {
            return Prompt {
                text: format!("{heading}\nThis one is decided on the web: {link}"),
                buttons: Vec::new(),
            };
        }
        Prompt {
            text,
            buttons: vec![
                button("Approve", 'a', action.id, action.digest),
                button("Reject", 'r', action.id, action.digest),
            ],
        }
    }
}

/// Keeps a case's text from passing for the prompt's own lines.
fn quoted(text: &str) -> String {
    text.replace("\r\n", "\n").replace(['\n', '\r', '\u{2028}', '\u{2029}', '\u{85}'], "\n> ")
}

fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items
            .iter()
            .map(|item| format!("- {}", spelled(item).replace('\n', "\n  ")))
            .collect::<Vec<_>>()
            .join("\n"),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, item)| format!("{name}: {}", spelled(item).replace('\n', "\n  ")))
            .collect::<Vec<_>>()
            .join("\n"),
        other => other.to_string(),
    }
}

/// Characters that a chat would hide, or that would reorder what it shows.
fn is_deceptive(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
        || (character.is_control() && !character.is_whitespace())
}

#[cfg(test)]
mod tests {
    use countersign_types::Id;

    use super::*;

    #[test]
    fn a_button_fits_telegrams_limit_and_reads_back() {
        let (id, digest) = (ItemId { case: Id::generate(), serial: u32::MAX }, Digest::of(&[b"proposal"]));
        let data = button("Approve", 'a', id, digest).data;
        let pressed = Pressed::parse(&data).unwrap();
        assert!(
            data.len() <= 64
                && pressed.id == id
                && pressed.is_about(digest)
                && !pressed.is_about(Digest::of(&[]))
        );
        assert_eq!(
            [
                Pressed::parse(""),
                Pressed::parse("é"),
                Pressed::parse(&data[..45]),
                Pressed::parse(&data.replacen('a', "x", 1))
            ],
            [None, None, None, None]
        );
    }
}
