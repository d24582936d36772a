//! What the chat services have in common.

use countersign_types::Timestamp;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use unicode_segmentation::GraphemeCursor;

use crate::{ExposeSecret, Failure, Json, SecretString, typed};

/// More at once would run into the services' limits for one recipient.
const MOST_PARTS: usize = 5;

/// Begins the text of a message that replaces an earlier one.
pub const EDITED: &str = "(Edited)";

/// Cuts a text into messages of at most `limit` UTF-16 units. Only white space at their ends is lost.
pub fn split(text: &str, limit: usize) -> Result<Vec<&str>, Failure> {
    let (mut rest, mut parts) = (text.trim(), Vec::new());
    if rest.is_empty() {
        return Err(Failure::refused("The message is empty."));
    }
    while !rest.is_empty() {
        if parts.len() == MOST_PARTS {
            let reason =
                format!("The text needs more than {MOST_PARTS} messages of {limit} characters. Shorten it.");
            return Err(Failure::refused(reason));
        }
        let (part, after) = rest.split_at(end_of_part(rest, limit));
        parts.push(part.trim_end());
        rest = after.trim_start();
    }
    Ok(parts)
}

/// After a paragraph, a line or a word if one ends in the second half, or else between graphemes.
fn end_of_part(text: &str, limit: usize) -> usize {
    let mut units = 0;
    let over = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > limit
    });
    let Some((full, _)) = over else { return text.len() };
    let late = |&at: &usize| at > full / 2;
    let gap = ["\n\n", "\n", " "].into_iter().find_map(|gap| text.split_at(full).0.rfind(gap).filter(late));
    let grapheme =
        || GraphemeCursor::new(text.ceil_char_boundary(full + 1), text.len(), true).prev_boundary(text, 0);
    gap.or_else(|| grapheme().ok().flatten().filter(late)).unwrap_or(full)
}

/// Sends the parts in order. `send` returns the service's id of a message.
pub async fn send_parts<P, F>(parts: Vec<P>, mut send: impl FnMut(P) -> F) -> Result<Value, Failure>
where
    F: Future<Output = Result<String, Failure>>,
{
    let (count, mut ids) = (parts.len(), Vec::new());
    for part in parts {
        match send(part).await {
            Ok(id) => ids.push(id),
            Err(failure) if ids.is_empty() => return Err(failure),
            // Anything but an unknown outcome would let the first parts be sent again.
            Err(failure) => {
                return Err(Failure::unknown(format!("{} of {count} parts went out. {failure}", ids.len())));
            }
        }
    }
    Ok(json!({"message_ids": ids}))
}

/// Compares in constant time.
pub fn is_secret(secret: &SecretString, given: &str) -> bool {
    typed(secret.expose_secret()).as_bytes().ct_eq(given.as_bytes()).into()
}

/// A header or a query parameter of a webhook.
pub fn named<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    pairs.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

pub fn unix_time(seconds: i64) -> Option<Timestamp> {
    seconds.checked_mul(1_000_000).map(Timestamp::from_micros)
}

/// Spells out an object with `latitude` and `longitude`.
pub fn location(point: &Value, name: Option<&str>, address: Option<&str>) -> Option<String> {
    let degrees = |pointer| point.at(pointer).as_f64().or_else(|| point.text(pointer)?.parse().ok());
    let point = format!("Location: {}, {}", degrees("/latitude")?, degrees("/longitude")?);
    Some(joined([Some(point.as_str()), name, address], "\n"))
}

pub fn contact<'a>(details: impl IntoIterator<Item = Option<&'a str>>) -> String {
    format!("Contact: {}", joined(details, ", "))
}

/// Those that are there.
pub fn joined<'a>(pieces: impl IntoIterator<Item = Option<&'a str>>, between: &str) -> String {
    pieces.into_iter().flatten().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(between)
}
