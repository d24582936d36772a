//! How a model step went: the scan, the prompt, each attempt and each check.

use countersign_kit::{self as kit, Summary, Tone};
use countersign_platform::{ModelWork, Trace};
use maud::{Markup, html};

pub fn traces(work: &ModelWork) -> Markup {
    html! {
        @for (index, trace) in work.traces.iter().enumerate() {
            @let id = format!("trace-{}-{index}", work.step);
            @let label = if work.traces.len() == 1 { "Trace".to_owned() } else { format!("Trace of run {}", index + 1) };
            (kit::disclosure(&id, &label, false, run(&id, trace)))
        }
    }
}

/// What the documents hold that neither a reader nor the model saw.
pub fn hidden_text(work: &[ModelWork]) -> Markup {
    let hidden = work.iter().filter_map(|work| work.traces.last()).flat_map(|trace| &trace.hidden);
    let hidden: std::collections::BTreeSet<_> = hidden.map(|hidden| (&hidden.why, &hidden.text)).collect();
    let passages = html! {
        @for (why, text) in &hidden { div { p.muted { (kit::humanize(why)) } blockquote { (kit::prose(text)) } } }
    };
    html! {
        @if !hidden.is_empty() {
            (kit::banner(Tone::Attention, "A document holds hidden text", html! {
                p { "It does not show on the page, and the model was not given it." }
                (kit::disclosure("hidden-text", "Read the hidden text", false, passages))
            }))
        }
    }
}

fn run(id: &str, trace: &Trace) -> Markup {
    let scan = trace.scan.as_ref().map(|scan| {
        let verdict = match (scan.flagged, trace.released) {
            (false, _) => "Not flagged",
            (true, false) => "Flagged",
            (true, true) => "Flagged, and released by a person",
        };
        format!("{verdict} (score {:.2})", scan.score)
    });
    let names = |names: &[String]| (!names.is_empty()).then(|| kit::text(&names.join(", ")));
    let facts = Summary::default()
        .row("Skill", format!("{} {}", trace.skill, trace.skill_version))
        .row("Model", trace.model.as_deref().unwrap_or("None"))
        .row_if("Injection scan", scan)
        .row_if("Personal data", trace.masked.then_some("Replaced by placeholders"))
        .row_if("Rules in the prompt", names(&trace.rules))
        .row_if("Rules only checked", names(&trace.rules_left_out))
        .row_if("Lessons that did not fit", (trace.lessons_left_out > 0).then_some(trace.lessons_left_out));
    let prompt = trace.messages.iter().fold(Summary::default(), |prompt, message| {
        prompt.row(&format!("{:?}", message.role), kit::verbatim(&message.content))
    });
    html! {
        (facts)
        @if !trace.messages.is_empty() { (kit::disclosure(&format!("{id}-prompt"), "Prompt", false, html! { (prompt) })) }
        @for attempt in &trace.attempts {
            ul.facts {
                li { strong { @if attempt.repair.is_empty() { "First attempt" } @else { "Repair" } @if let Some(part) = attempt.part { ", part " (part) } } }
                li { (attempt.input_tokens) " tokens in, " (attempt.output_tokens) " out" }
                li { (format!("{:.2} s", attempt.milliseconds as f64 / 1000.0)) }
            }
            @if let Some(request) = attempt.repair.last().or(attempt.turn.as_ref()) { (kit::verbatim(&request.content)) }
            @if let Some(error) = &attempt.error { p { (kit::tag(Tone::Bad, "No answer")) " " (kit::text(error)) } }
            @if !attempt.reply.is_empty() { (kit::verbatim(&attempt.reply)) }
            @for check in &attempt.checks { (verdict(check.passed, &check.message)) }
        }
        @if !trace.merged.is_empty() { p { strong { "The parts, merged" } } }
        @for check in &trace.merged { (verdict(check.passed, &check.message)) }
    }
}

fn verdict(passed: bool, message: &str) -> Markup {
    let tag = if passed { kit::tag(Tone::Good, "Passed") } else { kit::tag(Tone::Bad, "Failed") };
    html! { p { (tag) " " (kit::message(message)) } }
}
