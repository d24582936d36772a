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

fn run(id: &str, trace: &Trace) -> Markup {
    let scan = trace.scan.as_ref().map(|scan| {
        let verdict = match (scan.flagged, trace.released) {
            (false, _) => "Not flagged",
            (true, false) => "Flagged",
            (true, true) => "Flagged, and released by a person",
        };
        format!("{verdict} (score {:.2})", scan.score)
    });
    let facts = Summary::default()
        .row("Skill", format!("{} {}", trace.skill, trace.skill_version))
        .row("Model", trace.model.as_deref().unwrap_or("None"))
        .row_if("Injection scan", scan);
    let prompt = trace.messages.iter().fold(Summary::default(), |prompt, message| {
        prompt.row(&format!("{:?}", message.role), kit::verbatim(&message.content))
    });
    html! {
        (facts)
        @if !trace.messages.is_empty() { (kit::disclosure(&format!("{id}-prompt"), "Prompt", false, html! { (prompt) })) }
        @for (index, attempt) in trace.attempts.iter().enumerate() {
            ul.facts {
                li { strong { @if index == 0 { "First attempt" } @else { "Repair" } } }
                li { (attempt.input_tokens) " tokens in, " (attempt.output_tokens) " out" }
                li { (format!("{:.2} s", attempt.milliseconds as f64 / 1000.0)) }
            }
            @if let Some(request) = attempt.repair.last() { (kit::verbatim(&request.content)) }
            @if let Some(error) = &attempt.error { p { (kit::tag(Tone::Bad, "No answer")) " " (kit::text(error)) } }
            @if !attempt.reply.is_empty() { (kit::verbatim(&attempt.reply)) }
            @for check in &attempt.checks {
                p {
                    @if check.passed { (kit::tag(Tone::Good, "Passed")) } @else { (kit::tag(Tone::Bad, "Failed")) }
                    " " (kit::message(&check.message))
                }
            }
        }
    }
}
