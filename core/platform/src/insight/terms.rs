//! What the search index holds of a case.
//!
//! Every term begins with the number of its case's *shelf*. A search reads a few shelves at a time,
//! the newest first, so a word that a million cases have costs no more than a page of them.

use std::collections::HashSet;

use countersign_store::Match;
use countersign_types::{Digest, Id};
use serde_json::Value;

use super::words;
use crate::{CaseStatus, cases::CaseState};

const CASES_PER_SHELF: i64 = 8192;
const MOST_NAME_BYTES: usize = 64;
const LONG_TEXT_BYTES: usize = 128;
/// PostgreSQL refuses a text vector of 1 MiB. This leaves room for about 60,000 different words.
const MOST_TERM_BYTES: usize = 900_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shelf(pub i64);

/// What lets the index itself narrow a search. The rows of `cases` have the last word.
#[derive(Clone, Copy)]
pub enum Facet<'a> {
    Character(&'a str),
    Opener(Id),
    Status(CaseStatus),
    Outcome(&'a str),
    Assignee(Option<Id>),
    Overdue,
}

impl Shelf {
    pub fn of(number: i64) -> Self {
        Self(number / CASES_PER_SHELF)
    }

    pub fn word(self, word: &str) -> String {
        format!("{}w{word}", self.0)
    }

    pub fn having(self, facet: Facet<'_>) -> Match {
        Match::Term(self.facet(facet))
    }

    fn facet(self, facet: Facet<'_>) -> String {
        let name =
            |text: &str| hex::encode(text.as_bytes().get(..MOST_NAME_BYTES).unwrap_or(text.as_bytes()));
        let (letter, value) = match facet {
            Facet::Character(slug) => ('c', name(slug)),
            Facet::Opener(person) => ('p', person.short().to_lowercase()),
            // A case can pass between these two without a ledger entry.
            Facet::Status(CaseStatus::Running | CaseStatus::Waiting) => ('s', "underway".to_owned()),
            Facet::Status(status) => ('s', status.as_str().replace('_', "")),
            Facet::Outcome(outcome) => ('o', name(outcome)),
            Facet::Assignee(person) => ('a', person.map(|id| id.short().to_lowercase()).unwrap_or_default()),
            Facet::Overdue => ('l', String::new()),
        };
        format!("{}{letter}{value}", self.0)
    }

    /// `contents` gives the case's [`searchable`] content, in that order.
    pub fn terms(self, state: &CaseState, contents: impl Iterator<Item = Value>) -> String {
        let facets = [
            Some(Facet::Character(&state.slug)),
            Some(Facet::Opener(state.opened_by)),
            Some(Facet::Status(state.status())),
            Some(Facet::Assignee(state.assignee)),
            state.outcome().map(Facet::Outcome),
            (state.overdue && state.status().is_open()).then_some(Facet::Overdue),
        ];
        let mut terms =
            facets.into_iter().flatten().map(|facet| self.facet(facet)).collect::<Vec<_>>().join(" ");
        let (start, mut seen) = (self.word(""), HashSet::<Box<str>>::with_capacity(64));
        let mut add = |word: &str| {
            if terms.len() < MOST_TERM_BYTES && !seen.contains(word) {
                seen.insert(word.into());
                terms.extend([" ", &start, word]);
            }
        };
        words::index(&state.id.short(), &mut add);
        // Steps pass a document on, so a case often holds it several times.
        let mut long_texts = HashSet::new();
        for content in contents {
            each_text(&content, &mut |text| {
                if text.len() < LONG_TEXT_BYTES || long_texts.insert(Digest::of(&[text.as_bytes()])) {
                    words::index(text, &mut add);
                }
            });
        }
        terms
    }
}

/// What people wrote comes before documents, which may fill the index's room.
pub fn searchable(state: &CaseState) -> impl Iterator<Item = Digest> {
    let comments = state.comments.iter().map(|comment| comment.text);
    let messages = state.messages.iter().map(|message| message.text);
    let outputs = state.run.steps().filter_map(|(_, run)| run.output);
    state.title.into_iter().chain(comments).chain(messages).chain([state.input]).chain(outputs)
}

/// Values only: a schema's names are the same in every case.
pub fn each_text(value: &Value, text: &mut impl FnMut(&str)) {
    match value {
        Value::String(words) => text(words),
        Value::Number(number) => text(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, text)),
        Value::Object(fields) => fields.values().for_each(|field| each_text(field, text)),
        Value::Null | Value::Bool(_) => {}
    }
}
