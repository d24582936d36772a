//! Ledger entries, in words.

use countersign_kit as kit;
use countersign_platform::{EntryView, StepView};
use maud::{Markup, html};
use serde_json::Value;

/// `steps` supplies titles, for a reader who may see them.
pub fn describe(entry: &EntryView, steps: &[StepView]) -> String {
    let fact = |name| entry.facts.get(name).and_then(Value::as_str);
    let what = match (entry.kind.as_str(), fact("decision"), fact("status")) {
        ("action.decided", Some("approve"), _) => "Action approved".to_owned(),
        ("action.decided", Some("reject"), _) => "Action rejected".to_owned(),
        ("action.sending", ..) => "Action being sent".to_owned(),
        ("action.confirmed", ..) => "Action carried out".to_owned(),
        ("action.unknown", ..) => "Action's outcome unknown".to_owned(),
        ("person.link_created", ..) => "Sign-in link created".to_owned(),
        ("person.password_set", ..) => "Password set".to_owned(),
        ("step.traced", ..) => "Trace saved".to_owned(),
        ("step.ended", _, Some(status)) => format!("Step {status}"),
        (kind, ..) => kit::humanize(&kind.replace('.', " ")),
    };
    let step = fact("step")
        .map(|key| steps.iter().find(|step| step.key.as_str() == key).map_or(key, |step| &step.title));
    match step.or(fact("outcome")).or(fact("resolution")).or(fact("character")) {
        Some(about) => format!("{what}: {}", about.replace('_', " ")),
        None => what,
    }
}

pub fn number(entry: &EntryView) -> Markup {
    html! { @match entry.number { Some(number) => { "Entry " (number) }, None => "Not yet sealed" } }
}
