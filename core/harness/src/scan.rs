//! Runs the injection scan over a step's untrusted inputs.

use std::borrow::Cow;

use countersign_blocks::{Hidden, Scan, Scanner};
use serde_json::Value;

const MOST_PASSAGES: usize = 50;

pub(crate) fn scan_all<'a>(scanner: &dyn Scanner, values: impl Iterator<Item = Cow<'a, Value>>) -> Scan {
    let mut all = Scan::default();
    for value in values {
        let scan = match &*value {
            Value::String(text) => scanner.scan(text),
            structured => scanner.scan(&texts(structured).join("\n")),
        };
        all.score = all.score.max(scan.score);
        all.flagged |= scan.flagged;
        all.passages.extend(scan.passages);
    }
    all.passages.truncate(MOST_PASSAGES);
    all
}

/// Keys too: the model reads them like any other text.
fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| std::iter::once(key.as_str()).chain(texts(value))).collect()
        }
        _ => Vec::new(),
    }
}

/// Names the signals and not the passages, which are case text and stay in the trace.
pub(crate) fn reason(scan: &Scan) -> String {
    let mut whys: Vec<_> = scan.passages.iter().map(|passage| passage.why.as_str()).collect();
    whys.sort_unstable();
    whys.dedup();
    let detail = if whys.is_empty() { String::new() } else { format!(" It {}.", whys.join("; it ")) };
    format!("The text looks like an attempt to instruct the AI, so no model has read it.{detail}")
}

pub(crate) fn hidden_reason(hidden: &[Hidden]) -> String {
    let mut whys: Vec<_> = hidden.iter().map(|hidden| hidden.why.trim_end_matches('.')).collect();
    whys.sort_unstable();
    whys.dedup();
    format!(
        "A document holds text that a reader cannot see ({}). If you release it, the model reads only the visible text.",
        whys.join("; ")
    )
}
