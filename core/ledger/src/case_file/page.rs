//! The page of format 1. Verification compares it byte for byte, so files that were handed out
//! stop verifying if it changes: a new look needs a new format beside this one.

use std::collections::{BTreeMap, HashSet};

use countersign_types::{Digest, Timestamp};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use super::evidence::Checked;
use crate::Entry;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub fn render(file: &Checked) -> String {
    let (evidence, mut actions) = (file.evidence, BTreeMap::<u64, Vec<_>>::new());
    for (number, entry) in &file.entries {
        if let Some(serial) = entry.facts.get("action").and_then(Value::as_u64) {
            actions.entry(serial).or_default().push((*number, entry));
        }
    }
    let opened = file.entries.iter().map(|(_, entry)| entry).find(|entry| entry.kind == "case.opened");
    let mut shown = HashSet::new();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "Case file " (evidence.case.short()) }
                style { (PreEscaped(include_str!("page.css").replace('\r', ""))) }
            }
            body { main {
                h1 { "Case file " (evidence.case.short()) }
                p.note {
                    "Rely on this page only after " code { "countersign ledger verify FILE --key KEY" }
                    " has accepted it, with a key that reached you by another route."
                }
                @for gap in &file.gaps { aside { (gap) " Entries about this case may be among those lost." } }
                @if evidence.contents.is_none() { aside { "This file was made for a reader who may see the case's record, but not its content." } }
                dl {
                    (row("Case", html! { code { (evidence.case) } }))
                    (row("Character", text(&evidence.labels.character)))
                    @if let Some(entry) = opened {
                        (row("Package", fact(entry, "package")))
                        (row("Opened", html! { (time(entry.at)) " by " (who(file, &entry.actor)) }))
                    }
                    (row("Standing", standing(file)))
                }
                @if let Some(input) = opened.and_then(|entry| entry.content.first()) {
                    h2 { "Request" }
                    article { (content(file, *input, None)) }
                }
                h2 { "Actions and approvals" }
                @if actions.is_empty() { p { "No action was proposed." } }
                @for (serial, entries) in &actions { (action(file, *serial, entries)) }
                h2 { "Every entry" }
                @for (number, entry) in &file.entries { (recorded(file, *number, entry, &mut shown)) }
                h2 { "Proof" }
                p {
                    "Each entry is proved to be among the first " (file.checkpoint.size) " of the ledger, and each piece of "
                    "content to be what its entry refers to. The names of people and of the character, and that no entry was "
                    "left out, rest on the signature of this file alone."
                }
                dl {
                    (row("Signed by", html! { code { (text(&file.key.to_string())) } }))
                    (row("Checkpoint", html! { pre { (text(&file.checkpoint.note)) } }))
                }
            } }
        }
    };
    page.into_string()
}

/// As an actor is written.
pub fn stood_in_for(entry: &Entry) -> Option<String> {
    Some(format!("person:{}", entry.facts.get("standing_in_for")?.as_str()?))
}

fn standing(file: &Checked) -> Markup {
    let latest = file.entries.iter().rev().find_map(|(_, entry)| {
        let words = match &*entry.kind {
            "case.closed" => html! { "Closed, with the outcome " (fact(entry, "outcome")) "," },
            "case.cancelled" => html! { "Cancelled" },
            "case.reopened" => html! { "Reopened" },
            "case.erased" => html! { "Erased" },
            _ => return None,
        };
        Some(html! { (words) " " (time(entry.at)) })
    });
    latest.unwrap_or_else(|| html! { "Open when this file was made" })
}

fn action(file: &Checked, serial: u64, entries: &[(u64, &Entry)]) -> Markup {
    let (mut versions, mut events) = (BTreeMap::new(), Vec::new());
    for (number, entry) in entries {
        let proposal = ["action.proposed", "action.edited", "action.revised"].contains(&&*entry.kind);
        let proposal = entry.content.first().filter(|_| proposal);
        if let Some(digest) = proposal {
            let next = versions.len() + 1;
            versions.entry(digest.to_string()).or_insert(next);
        }
        let digest = proposal.map(Digest::to_string).or(word(entry, "digest").map(str::to_owned));
        events.push(html! {
            li {
                strong { (happening(entry)) }
                @if let Some(version) = digest.and_then(|digest| versions.get(&digest)) { ", version " (version) }
                @if entry.actor != "engine" { ", by " (who(file, &entry.actor)) }
                @if let Some(absent) = stood_in_for(entry) { ", standing in for " (who(file, &absent)) }
                @if entry.facts.get("by_maker").is_some() { ", who helped to make it" }
                br;
                small { (time(entry.at)) " · " a href={ "#entry-" (number) } { "Entry " (number) } }
                @if let Some(&digest) = proposal { (content(file, digest, Some("payload"))) }
            }
        });
    }
    html! {
        article {
            h3 {
                "Action " (serial)
                @if let Some((_, first)) = entries.iter().find(|(_, entry)| entry.kind == "action.proposed") {
                    ": " (fact(first, "operation")) ", " (fact(first, "risk")) " risk"
                }
            }
            ol.events { @for event in events { (event) } }
        }
    }
}

fn happening(entry: &Entry) -> Markup {
    text(match (&*entry.kind, word(entry, "decision")) {
        ("action.decided", Some("approve")) => "Approved",
        ("action.decided", Some("reject")) => "Rejected",
        ("action.decided", Some("request_changes")) => "Changes requested",
        ("action.proposed", _) => "Proposed",
        ("action.edited", _) => "Edited",
        ("action.checked", _) => "Spot-checked",
        ("action.revised", _) => "Put up for approval again",
        ("action.waived", _) => "Needed no approval",
        ("action.vote_lapsed", _) => "An approval lapsed",
        ("action.sending", _) => "Being sent",
        ("action.confirmed", _) => "Carried out",
        ("action.failed", _) => "Not carried out",
        ("action.unknown", _) => "Outcome unknown",
        ("action.withdrawn", _) => "Withdrawn",
        (kind, _) => kind,
    })
}

fn recorded(file: &Checked, number: u64, entry: &Entry, shown: &mut HashSet<Digest>) -> Markup {
    html! {
        article id={ "entry-" (number) } {
            h3 { (text(&entry.kind)) }
            small { "Entry " (number) " · " (time(entry.at)) " · " (who(file, &entry.actor)) }
            @if entry.facts.as_object().is_none_or(|facts| !facts.is_empty()) { (value(&entry.facts)) }
            @for &digest in &entry.content {
                @if shown.insert(digest) {
                    details id={ "content-" (digest) } { summary { "Content " code { (digest) } } (content(file, digest, None)) }
                } @else {
                    p { a href={ "#content-" (digest) } { "Content " code { (digest) } } }
                }
            }
        }
    }
}

/// All of it, or the `part` if it has one.
fn content(file: &Checked, digest: Digest, part: Option<&str>) -> Markup {
    let Some(contents) = &file.evidence.contents else { return html! { p.note { "Withheld" } } };
    let Some(content) = contents.get(&digest) else { return html! { p.note { "Erased" } } };
    match serde_json::from_str::<Value>(&content.text) {
        Ok(whole) => value(part.and_then(|part| whole.get(part)).unwrap_or(&whole)),
        Err(_) => text(&content.text),
    }
}

fn value(shown: &Value) -> Markup {
    match shown {
        Value::Object(fields) if !fields.is_empty() => {
            html! { dl { @for (name, field) in fields { (row(name, value(field))) } } }
        }
        Value::Array(items) if !items.is_empty() => {
            html! { ol { @for item in items { li { (value(item)) } } } }
        }
        Value::String(words) => text(words),
        other => html! { code { (other) } },
    }
}

fn row(label: &str, value: Markup) -> Markup {
    html! { div { dt { (text(label)) } dd { (value) } } }
}

fn word<'e>(entry: &'e Entry, name: &str) -> Option<&'e str> {
    entry.facts.get(name)?.as_str()
}

fn fact(entry: &Entry, name: &str) -> Markup {
    text(word(entry, name).unwrap_or_default())
}

fn who(file: &Checked, actor: &str) -> Markup {
    text(match (file.evidence.labels.people.get(actor), actor) {
        (Some(name), _) => name,
        (None, "engine") => "Countersign",
        (None, "command_line") => "the command line",
        (None, actor) => actor,
    })
}

fn time(at: Timestamp) -> Markup {
    html! { time datetime=(at.utc().format("%Y-%m-%dT%H:%M:%SZ")) { (at.utc().format("%Y-%m-%d %H:%M:%S UTC")) } }
}

/// A character that would hide or turn the text around it is spelled out.
fn text(words: &str) -> Markup {
    let mut plain = String::with_capacity(words.len());
    for character in words.replace("\r\n", "\n").chars() {
        match character {
            '\n' | '\t' => plain.push(character),
            '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                plain.extend(character.escape_unicode());
            }
            _ => plain.push(character),
        }
    }
    html! { bdi { (plain) } }
}
