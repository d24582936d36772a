//! Replaces personal data with placeholders, and puts it back.

mod addresses;
mod blind;
mod checksums;
mod known;
mod lexicon;
mod names;
mod patterns;
mod placeholders;
#[cfg(test)]
mod tests;
mod words;

use std::{cmp::Reverse, ops::Range};

use countersign_blocks::{Computed, ManifestError, Redaction, Redactor};
use known::Known;
use placeholders::Placeholders;
use serde_json::{Value, json};
use words::Words;

/// Long texts are read in pieces, which bounds the memory that their words take.
const PIECE_BYTES: usize = 128 * 1024;

/// The word lists and patterns are built on first use.
pub struct PiiRedact;

pub fn tool() -> Result<Computed, ManifestError> {
    Computed::new(include_str!("../block.yaml"), compute)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Person,
    Address,
    Email,
    Phone,
    Iban,
    Card,
    Id,
    Ip,
    BirthDate,
    /// Input that looks like a placeholder, and would otherwise be restored as one.
    Text,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Person => "PERSON",
            Self::Address => "ADDRESS",
            Self::Email => "EMAIL",
            Self::Phone => "PHONE",
            Self::Iban => "IBAN",
            Self::Card => "CARD",
            Self::Id => "ID",
            Self::Ip => "IP",
            Self::BirthDate => "BIRTH_DATE",
            Self::Text => "TEXT",
        }
    }
}

#[derive(Debug)]
struct Span {
    bytes: Range<usize>,
    kind: Kind,
}

struct Masker {
    known: Known,
    placeholders: Placeholders,
}

impl Masker {
    fn new(known: &[String]) -> Self {
        Self { known: Known::new(known), placeholders: Placeholders::default() }
    }

    /// What to mask, in order and without overlaps.
    fn find(&mut self, text: &str) -> Vec<Span> {
        let lookalikes = placeholders::FORM.find_iter(text);
        let mut spans: Vec<_> =
            lookalikes.map(|found| Span { bytes: found.range(), kind: Kind::Text }).collect();
        let mut rest = text;
        while !rest.is_empty() {
            let (offset, first) = (text.len() - rest.len(), spans.len());
            let piece;
            (piece, rest) = rest.split_at(piece_length(rest));
            let mut words = Words::split(piece);
            patterns::find(&mut words, &mut spans);
            for span in spans.iter().skip(first).filter(|span| span.kind == Kind::Email) {
                self.known.learn_mailbox(
                    words.slice(words.index_at(span.bytes.start)..words.index_at(span.bytes.end)),
                );
            }
            addresses::find(&mut words, &mut spans);
            for name in names::find(&words, offset == 0) {
                self.known.learn(words.slice(name.clone()));
                spans.push(Span { bytes: words.bytes(name), kind: Kind::Person });
            }
            self.known.find(&words, &mut spans);
            for Span { bytes, .. } in spans.iter_mut().skip(first) {
                *bytes = bytes.start + offset..bytes.end + offset;
            }
        }
        spans.sort_by_key(|span| (span.bytes.start, Reverse(span.bytes.end)));
        spans.dedup_by(|next, last| {
            let is_one_name = (last.kind, next.kind) == (Kind::Person, Kind::Person)
                && matches!(text.get(last.bytes.end..next.bytes.start), Some(" " | "-"));
            let merges = next.bytes.start < last.bytes.end || is_one_name;
            if merges {
                last.bytes.end = last.bytes.end.max(next.bytes.end);
            }
            merges
        });
        spans
    }

    fn replace(&mut self, text: &str, spans: &[Span]) -> String {
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for Span { bytes, kind } in spans {
            masked.push_str(text.get(done..bytes.start).unwrap_or_default());
            self.placeholders.write(*kind, text.get(bytes.clone()).unwrap_or_default(), &mut masked);
            done = bytes.end;
        }
        masked + text.get(done..).unwrap_or_default()
    }
}

/// Cuts where a name or a number is least likely to be cut in two.
fn piece_length(text: &str) -> usize {
    if text.len() <= PIECE_BYTES {
        return text.len();
    }
    let half = text.floor_char_boundary(PIECE_BYTES / 2);
    let window = text.get(half..text.floor_char_boundary(PIECE_BYTES)).unwrap_or_default();
    let cut = ["\n\n", "\n\r\n", "\n", ". ", ",", " "].iter().find_map(|mark| window.rfind(mark));
    half + cut.unwrap_or(window.len())
}

impl Redactor for PiiRedact {
    fn begin(&self, known: &[String]) -> Box<dyn Redaction> {
        Box::new(Masker::new(known))
    }
}

impl Redaction for Masker {
    fn mask(&mut self, text: &str) -> String {
        let spans = self.find(text);
        self.replace(text, &spans)
    }

    fn restore(&self, text: &str) -> String {
        self.placeholders.restore(text)
    }
}

fn redact(text: &str, known: &[String]) -> Value {
    let mut masker = Masker::new(known);
    let spans = masker.find(text);
    let (mut done, mut count) = (0, 0);
    let mut code_points = |byte| {
        count += text.get(done..byte).map_or(0, |part| part.chars().count());
        done = byte;
        count
    };
    let places = spans.iter().map(|Span { bytes, kind }| {
        json!({"start": code_points(bytes.start), "end": code_points(bytes.end), "type": kind.name()})
    });
    Value::from_iter([("text", masker.replace(text, &spans).into()), ("spans", Value::from_iter(places))])
}

fn compute(operation: &str, input: &Value) -> Result<Value, String> {
    let known = input.get("known").and_then(Value::as_array).into_iter().flatten();
    let known: Vec<_> = known.filter_map(Value::as_str).map(String::from).collect();
    match (operation, input.get("text").and_then(Value::as_str)) {
        ("redact", Some(text)) => Ok(redact(text, &known)),
        ("blind", Some(text)) => Ok(blind::blind(text, &known)),
        ("redact" | "blind", None) => Err("There is no text to redact.".into()),
        _ => Err(format!("The pii_redact block has no operation `{operation}`.")),
    }
}
