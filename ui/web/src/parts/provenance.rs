//! Where each value of a proposal comes from: the model, the request, a person, or code.

use std::{
    collections::{BTreeSet, HashSet},
    ops::Range,
};

use countersign_kit::{self as kit, Summary, Tone};
use countersign_platform::{ApprovalView, Origin};
use maud::{Markup, html};
use serde_json::Value;

/// A shorter text could turn up inside another by chance.
const SHORTEST_PASSAGE: usize = 20;
const MOST_PASSAGES: usize = 200;
/// A longer value is left to be read in the effect, so that the decision stays in view.
const LONGEST_STEERED_VALUE: usize = 254;

/// Finds the model's own words in the fields that it fed.
pub struct ModelWords<'v> {
    fed: HashSet<&'v str>,
    written: HashSet<&'v str>,
    passages: Vec<&'v str>,
}

impl<'v> ModelWords<'v> {
    pub fn of(view: &'v ApprovalView) -> Self {
        let by_model =
            |origins: &BTreeSet<Origin>| origins.iter().any(|origin| matches!(origin, Origin::Model(_)));
        let fed = view.origins.iter().filter(|(_, origins)| by_model(origins));
        let answers = view.model_work.iter().filter(|work| work.by_hand.is_none());
        let written = texts(answers.filter_map(|work| work.output.as_deref()));
        Self {
            fed: texts(fed.filter_map(|(field, _)| view.action.payload.get(field))).into_iter().collect(),
            passages: written
                .iter()
                .copied()
                .filter(|text| text.len() >= SHORTEST_PASSAGE)
                .take(MOST_PASSAGES)
                .collect(),
            written: written.into_iter().collect(),
        }
    }

    pub fn within(&self, text: &str) -> Vec<Range<usize>> {
        match (self.fed.contains(text), self.written.contains(text)) {
            (false, _) => Vec::new(),
            (true, true) => std::iter::once(0..text.len()).collect(),
            (true, false) => self
                .passages
                .iter()
                .filter_map(|passage| text.find(passage).map(|start| start..start + passage.len()))
                .collect(),
        }
    }

    pub fn are_shown(&self) -> bool {
        self.fed.iter().any(|text| !self.within(text).is_empty())
    }
}

fn texts<'v>(values: impl Iterator<Item = &'v Value>) -> Vec<&'v str> {
    let (mut ahead, mut found) = (values.collect::<Vec<_>>(), Vec::new());
    while let Some(value) = ahead.pop() {
        match value {
            Value::String(text) => found.push(text.as_str()),
            Value::Array(items) => ahead.extend(items),
            Value::Object(fields) => ahead.extend(fields.values()),
            _ => {}
        }
    }
    found
}

pub fn fields(view: &ApprovalView) -> Summary {
    let names = view.action.payload.as_object().into_iter().flat_map(|fields| fields.keys());
    names.fold(Summary::default(), |summary, field| {
        let sources = sources(view, field);
        let row = html! {
            div.actions {
                @if edited(view, field) { (kit::tag(Tone::Attention, "Changed by a person")) }
                @if view.origins.get(field).is_some_and(|origins| sources.is_empty() || origins.contains(&Origin::Fixed)) { (kit::tag(Tone::Neutral, "Code and settings")) }
                @if view.action.by_client { (kit::tag(Tone::Model, "An MCP client")) }
                @else if view.action.to_sender.is_some() && !view.origins.contains_key(field) { (kit::tag(Tone::Neutral, "The conversation")) }
                @for alike in sources.chunk_by(|one, next| one.1 == next.1) {
                    @let steps = Vec::from_iter(alike.iter().filter_map(|(.., step)| *step)).join(" · ");
                    span { @if let Some(&(tone, label, _)) = alike.first() { (kit::tag(tone, label)) } " " span.muted { (kit::text(&steps)) } }
                }
            }
        };
        summary.row(&title(view, field), row)
    })
}

/// The fields that decide where the effect lands, and that no setting or template fixed.
pub fn steering(view: &ApprovalView) -> Markup {
    let steering = view.operation.iter().flat_map(|operation| &operation.steering);
    html! {
        @for field in steering.filter(|field| view.steered.contains(field) || edited(view, field)) {
            @if let Some(value) = view.action.payload.get(field) {
                @let words = value.as_str().map(str::to_owned).or(value.as_number().map(ToString::to_string));
                @let sources = BTreeSet::from_iter(sources(view, field).into_iter().map(|(_, label, _)| label.to_lowercase()));
                p {
                    (kit::tag(Tone::Attention, "Check this")) " " (kit::text(&title(view, field)))
                    @if let Some(words) = words.filter(|words| words.len() <= LONGEST_STEERED_VALUE) { ": " strong { (kit::text(&words)) } }
                    @if edited(view, field) { " was changed by a person." }
                    @else if sources.is_empty() { " comes from outside." }
                    @else { " comes from " (Vec::from_iter(sources).join(" and ")) "." }
                }
            }
        }
    }
}

fn edited(view: &ApprovalView, field: &str) -> bool {
    view.action.unedited.as_ref().is_some_and(|first| first.get(field) != view.action.payload.get(field))
}

fn title(view: &ApprovalView, field: &str) -> String {
    kit::field_title(field, view.record_schema.as_ref().or(super::action::schema(view)))
}

/// Each with the title of its step, if it has one.
fn sources<'v>(view: &'v ApprovalView, field: &str) -> Vec<(Tone, &'static str, Option<&'v str>)> {
    // An origin names a step's id, which inside a loop is only the end of its key.
    let is = |key: &str, id: &str| key.rsplit('.').next() == Some(id);
    let title = |id: &str| {
        view.case.steps.iter().find(|step| is(step.key.as_str(), id)).map(|step| step.title.as_str())
    };
    let by_hand = |id: &str| {
        let mut runs = view.model_work.iter().filter(|work| is(work.step.as_str(), id)).peekable();
        runs.peek().is_some() && runs.all(|work| work.by_hand.is_some())
    };
    // A tool can join its own values with those of an answer. One that the answer could have and lacks is the tool's.
    let origins = || view.origins.get(field).into_iter().flatten();
    let left_out = |id: &str| {
        let mut runs = view.model_work.iter().filter(|work| is(work.step.as_str(), id)).peekable();
        origins().any(|origin| matches!(origin, Origin::Tool(_)))
            && runs.peek().is_some()
            && runs.all(|work| {
                let fields = work.output_schema.as_ref().and_then(|schema| schema.json().get("properties"));
                fields.is_some_and(|fields| fields.get(field).is_some())
                    && work.output.as_ref().is_some_and(|answer| answer.get(field).is_none())
            })
    };
    let source = |origin: &Origin| match origin {
        Origin::Fixed => None,
        Origin::Model(step) if left_out(step) => None,
        Origin::Input => Some((Tone::Neutral, "The request", None)),
        Origin::Model(step) if !by_hand(step) => Some((Tone::Model, "The model's answer", title(step))),
        Origin::Model(step) | Origin::Task(step) => Some((Tone::Progress, "A person's answer", title(step))),
        Origin::Tool(step) => Some((Tone::Neutral, "A tool", title(step))),
        Origin::Action(step) => Some((Tone::Neutral, "Another system", title(step))),
    };
    origins().filter_map(source).collect()
}
