//! States, in the words that people see.

use countersign_kit::{self as kit, Tone};
use countersign_platform::{ActionState, CaseStatus, Risk, StepStatus, TaskKind};
use countersign_types::Timestamp;
use maud::{Markup, html};

pub type Status = (Tone, &'static str);

pub fn tag((tone, words): Status) -> Markup {
    kit::tag(tone, words)
}

pub fn case(status: CaseStatus) -> Status {
    match status {
        CaseStatus::Running => (Tone::Progress, "Running"),
        CaseStatus::Waiting => (Tone::Neutral, "Waiting"),
        CaseStatus::NeedsPerson => (Tone::Attention, "Needs a person"),
        CaseStatus::Done => (Tone::Good, "Done"),
        CaseStatus::Cancelled => (Tone::Neutral, "Cancelled"),
    }
}

pub fn step(status: StepStatus) -> Status {
    match status {
        StepStatus::Running => (Tone::Progress, "Running"),
        StepStatus::Succeeded => (Tone::Good, "Done"),
        StepStatus::Skipped => (Tone::Neutral, "Skipped"),
        StepStatus::Rejected => (Tone::Bad, "Rejected"),
        StepStatus::Expired => (Tone::Bad, "Expired"),
        StepStatus::Failed => (Tone::Bad, "Failed"),
        StepStatus::Cancelled => (Tone::Neutral, "Cancelled"),
    }
}

pub fn action(state: ActionState) -> Status {
    match state {
        ActionState::Pending => (Tone::Attention, "Waiting for approval"),
        ActionState::Approved => (Tone::Progress, "Approved, not yet sent"),
        ActionState::Sending => (Tone::Progress, "Sending"),
        ActionState::Confirmed => (Tone::Good, "Carried out"),
        ActionState::Unknown => (Tone::Bad, "Outcome unknown"),
        ActionState::Failed => (Tone::Bad, "Not carried out"),
        ActionState::Rejected => (Tone::Bad, "Rejected"),
        ActionState::ChangesRequested => (Tone::Neutral, "Changes requested"),
        ActionState::Expired => (Tone::Bad, "Expired"),
        ActionState::Withdrawn => (Tone::Neutral, "Withdrawn"),
    }
}

pub fn task(kind: TaskKind) -> Status {
    match kind {
        TaskKind::Form => (Tone::Progress, "Form to fill in"),
        TaskKind::Flagged => (Tone::Attention, "Flagged text"),
        TaskKind::Abstained => (Tone::Attention, "To do by hand"),
        TaskKind::OutcomeUnknown => (Tone::Bad, "Outcome unknown"),
        TaskKind::Failed => (Tone::Bad, "Failed"),
    }
}

pub fn risk(risk: Risk) -> Status {
    match risk {
        Risk::Read => (Tone::Neutral, "Only reads"),
        Risk::Low => (Tone::Neutral, "Low risk"),
        Risk::Medium => (Tone::Neutral, "Medium risk"),
        Risk::High => (Tone::Attention, "High risk"),
        Risk::Critical => (Tone::Bad, "Critical risk"),
    }
}

pub fn step_kind(kind: &str) -> &'static str {
    match kind {
        "model" => "Model step",
        "action" => "Action",
        "task" => "Task for a person",
        "tool" => "Tool",
        "wait" => "Wait",
        "each" => "For each item",
        "repeat" => "Repeats",
        "end" => "Closes the case",
        _ => "Computed",
    }
}

pub fn deadline(due_at: Timestamp, now: Timestamp) -> Markup {
    html! { @if due_at <= now { (kit::tag(Tone::Bad, "Overdue")) " " } @else { "Due " } (kit::time(due_at)) }
}
