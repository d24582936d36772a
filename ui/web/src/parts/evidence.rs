//! What a case was given, and what a model made of it.

use std::ops::Range;

use countersign_kit::{self as kit, Tone};
use countersign_platform::{CaseView, FileRef, ModelWork};
use maud::{Markup, html};
use serde_json::Value;

/// About a screenful.
const MOST_MARKUP_UNBOUNDED: usize = 2_500;

/// The case's input and files, with the passages that the model quoted or the scan flagged.
pub fn request(case: &CaseView, work: &[ModelWork]) -> Markup {
    let marks = |text: &str| work.iter().flat_map(|work| passages(work, text)).collect();
    let content = html! {
        (bounded("request", "The request", kit::highlighted_value(&case.input, Some(case.input_schema.json()), &marks)))
        @if !case.files.is_empty() { h3 { "Documents" } (downloads(case, &case.files)) }
    };
    kit::card("The request", None, content)
}

/// Links to files of the case.
pub fn downloads<'a>(case: &CaseView, files: impl IntoIterator<Item = &'a FileRef>) -> Markup {
    html! {
        ul.values {
            @for file in files {
                li {
                    a href={ "/cases/" (case.id) "/files/" (file.file_id) } {
                        (kit::text(if file.name.trim().is_empty() { "Unnamed file" } else { &file.name }))
                    }
                    span.muted { " (" (kit::file_size(file.size)) ")" }
                }
            }
        }
    }
}

/// What the case's tools wrote. A file that no step gives any more is an earlier version.
pub fn made(case: &CaseView) -> Markup {
    let outputs = case.steps.iter().filter_map(|step| step.output.as_ref());
    let given = Vec::from_iter(outputs.flat_map(|output| FileRef::find_all(output)));
    let (current, earlier): (Vec<_>, Vec<_>) = case.made_files.iter().partition(|file| given.contains(file));
    let content = html! {
        (downloads(case, current))
        @if !earlier.is_empty() { (kit::disclosure("earlier-files", "Earlier versions", false, downloads(case, earlier))) }
    };
    html! { @if !case.made_files.is_empty() { (kit::card("Written for this case", None, content)) } }
}

/// What the step read, where that is not simply a field of the request.
pub fn other_sources(case: &CaseView, work: &ModelWork) -> Option<Markup> {
    let in_request = |source: &Value| {
        case.input.as_object().is_some_and(|input| input.values().any(|field| field == source))
    };
    let others: serde_json::Map<_, _> =
        work.sources.iter().filter(|(_, source)| !in_request(source)).cloned().collect();
    (!others.is_empty()).then(|| {
        let sources = kit::highlighted_value(&others.into(), None, &|text| passages(work, text));
        bounded(&format!("sources-{}", work.step), "What it read", sources)
    })
}

fn bounded(id: &str, label: &str, content: Markup) -> Markup {
    if content.0.len() > MOST_MARKUP_UNBOUNDED { kit::scrolling(id, label, content) } else { content }
}

/// Who gave the step's answer.
pub fn author(work: &ModelWork) -> Markup {
    match &work.by_hand {
        Some(person) => html! { span.muted { "Filled in by " (kit::text(person)) } },
        None => kit::tag(Tone::Model, "Proposed by the model"),
    }
}

pub fn answer(case: &CaseView, work: &ModelWork) -> Option<Markup> {
    let output = work.output.as_ref()?;
    let quoted = |text: &str| {
        let is_quote = work.evidence.iter().any(|evidence| evidence.quote == text);
        is_quote.then_some(0..text.len()).into_iter().collect()
    };
    Some(html! {
        (kit::highlighted_value(output, work.output_schema.as_ref().map(|schema| schema.json()), &quoted))
        @if let Some(sources) = other_sources(case, work) { h3 { "What it read" } (sources) }
    })
}

/// While a step has no answer, the scan's passages; then its quotes.
fn passages(work: &ModelWork, text: &str) -> Vec<Range<usize>> {
    if work.output.is_none() {
        let scan = work.traces.last().and_then(|trace| trace.scan.as_ref()).filter(|scan| scan.flagged);
        let flagged = scan.into_iter().flat_map(|scan| &scan.passages);
        return flagged
            .filter_map(|passage| text.find(&passage.text).map(|start| start..start + passage.text.len()))
            .collect();
    }
    let is_this_text =
        |name: &String| work.sources.iter().any(|(source, value)| source == name && value == text);
    work.evidence
        .iter()
        .filter(|evidence| is_this_text(&evidence.source))
        .map(|evidence| evidence.range.clone())
        .collect()
}
