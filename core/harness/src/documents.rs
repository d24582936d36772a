//! Finds the documents among a step's inputs. Whatever an input is declared as, only their visible text is read.

use std::borrow::Cow;

use countersign_blocks::{Document, Hidden};
use countersign_evidence::Given;
use serde::Deserialize;
use serde_json::Value;

pub(crate) fn is_document(value: &Value) -> bool {
    let has_list = |name| value.get(name).is_some_and(Value::is_array);
    has_list("paragraphs") && has_list("hidden") && value.get("text").is_some_and(Value::is_string)
}

/// What [`crate::Evidence`] points into.
pub(crate) fn text_of(value: &Value) -> Option<&str> {
    if is_document(value) { value.get("text")?.as_str() } else { value.as_str() }
}

pub(crate) fn paragraphed(value: &Value) -> Option<Document> {
    let own = || Given::deserialize(value).ok()?.into_document().ok();
    is_document(value).then(own).flatten().or_else(|| text_of(value).map(Document::of_text))
}

/// The value, with each document in it replaced by its visible text.
pub fn visible(value: &Value) -> Cow<'_, Value> {
    if documents_in(value).is_empty() {
        return Cow::Borrowed(value);
    }
    Cow::Owned(match value {
        _ if let Some(text) = text_of(value) => text.into(),
        Value::Array(items) => items.iter().map(|item| visible(item).into_owned()).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key, visible(field).into_owned())).collect()
        }
        _ => value.clone(),
    })
}

/// What a reader cannot see, in every document that the value holds.
pub fn hidden_in(value: &Value) -> Vec<Hidden> {
    let entries =
        documents_in(value).into_iter().filter_map(|document| document.get("hidden")?.as_array()).flatten();
    let unexplained =
        |entry: &Value| Hidden { text: entry.to_string(), why: "no reason was given".to_owned() };
    entries.map(|entry| Hidden::deserialize(entry).unwrap_or_else(|_| unexplained(entry))).collect()
}

fn documents_in(value: &Value) -> Vec<&Value> {
    match value {
        _ if is_document(value) => vec![value],
        Value::Array(items) => items.iter().flat_map(documents_in).collect(),
        Value::Object(fields) => fields.values().flat_map(documents_in).collect(),
        _ => Vec::new(),
    }
}
