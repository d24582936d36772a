//! Ledger entries, in words.

use countersign_kit as kit;
use countersign_platform::{ActionView, CaseView, EntryView, StepView};
use maud::{Markup, html};
use serde_json::Value;

/// `steps` supplies titles, for a reader who may see them.
pub fn describe(entry: &EntryView, steps: &[StepView]) -> String {
    let step = fact(entry, "step").map(|key| title(key, steps));
    let other = fact(entry, "outcome").or(fact(entry, "character")).map(|name| name.replace('_', " "));
    step.or(other).map_or_else(|| what(entry), |about| format!("{}: {about}", what(entry)))
}

/// As [`describe`], on the case's own page, where actions can be named.
pub fn describe_in(entry: &EntryView, case: &CaseView) -> String {
    match action_of(entry, case) {
        Some(action) if case.steps.iter().all(|step| step.key != action.step) => {
            format!("{}: {}", what(entry), action.step_title)
        }
        Some(action) => format!("{}: {}", what(entry), title(action.step.as_str(), &case.steps)),
        None if ["case.opened", "case.erased", "case.exported"].contains(&entry.kind.as_str()) => what(entry),
        None => describe(entry, &case.steps),
    }
}

/// The key of the step that the entry is about.
pub fn step_of<'e>(entry: &'e EntryView, case: &'e CaseView) -> Option<&'e str> {
    fact(entry, "step").or_else(|| Some(action_of(entry, case)?.step.as_str()))
}

fn action_of<'c>(entry: &EntryView, case: &'c CaseView) -> Option<&'c ActionView> {
    let serial = entry.facts.get("action").or(entry.facts.get("item"))?;
    case.actions.iter().find(|action| *serial == action.id.serial)
}

fn fact<'e>(entry: &'e EntryView, name: &str) -> Option<&'e str> {
    entry.facts.get(name).and_then(Value::as_str)
}

fn title(key: &str, steps: &[StepView]) -> String {
    let title = steps.iter().find(|step| step.key.as_str() == key).map_or(key, |step| &step.title);
    match key.rsplit('.').nth(1).and_then(|index| index.parse::<u32>().ok()) {
        Some(index) if title != key => format!("{title} (no. {})", u64::from(index) + 1),
        _ => title.to_owned(),
    }
}

fn what(entry: &EntryView) -> String {
    let detail = ["decision", "status", "resolution", "kind"].into_iter().find_map(|name| fact(entry, name));
    let words = match (entry.kind.as_str(), detail.unwrap_or_default()) {
        ("case.message_received", _) => "Message from the requester",
        ("action.delivery", _) => return format!("Message {}", fact(entry, "delivery").unwrap_or_default()),
        ("case.client_acted", _) => "Done by their MCP client",
        ("case.reply_written", _) => "Reply written",
        ("case.begun", _) => "Workflow begun",
        ("case.file_made", _) => "File written",
        ("case.drew_on", _) => "Passages taken from other cases",
        ("case.overdue", _) => "Deadline passed",
        ("case.hold_placed", _) => "Legal hold placed",
        ("case.hold_lifted", _) => "Legal hold lifted",
        ("case.exported", _) => "Exported with a person's data",
        ("case.erased", _) if fact(entry, "record").is_some() => "Record erased",
        ("case.erased", _) if fact(entry, "way") == Some("retention") => {
            "Content erased after its retention period"
        }
        ("case.erased", _) => "Content erased",
        ("step.ended", "succeeded") => "Step done",
        ("step.ended", status) => return format!("Step {status}"),
        ("step.held", _) => "Step put on hold",
        ("step.postponed", _) => "Step to be tried again later",
        ("step.reset", _) => "Step to run again",
        ("step.taken_by_hand", _) => "Step taken from the model",
        ("step.fell_back", _) => "Passed to the fallback model",
        ("skill.evaluated", _) => "Model tested on a skill",
        ("lesson.proposed", _) => "Candidate lesson left",
        ("step.traced", _) => "Model's work recorded",
        ("action.decided", "approve") => match fact(entry, "manner") {
            Some("batch") => "Action approved in a batch",
            Some("reviewed_list") => "Action approved from a reviewed list",
            _ if entry.facts.get("standing_in_for").is_some() => "Action approved by a stand-in",
            _ => "Action approved",
        },
        ("action.decided", "reject") => "Action rejected",
        ("action.decided", "request_changes") => "Changes requested",
        ("action.revised", _) => "Action put up for approval again",
        ("action.waived", _) => "Action needed no approval",
        ("action.vote_lapsed", _) => "An approval lapsed",
        ("action.sending", _) => "Action being sent",
        ("action.confirmed", _) => "Action carried out",
        ("action.failed", _) => "Action not carried out",
        ("action.unknown", _) => "Action's outcome unknown",
        ("task.opened", "form") => "Form put to a person",
        ("task.opened", "flagged") => "Text flagged and kept from the model",
        ("task.opened", "abstained") => "Step handed to a person",
        ("task.opened", "outcome_unknown") => "A person asked to find out what happened",
        ("task.opened", "failed") => "Failure handed to a person",
        ("task.completed", "answered") => "Task answered",
        ("task.completed", "release") => "Flagged text released to the model",
        ("task.completed", "by_hand") => "Flagged text taken by hand",
        ("task.completed", "retry") => "Retry ordered",
        ("task.completed", "happened") => "Action found to have happened",
        ("task.completed", "send_again" | "review") => "Action sent back to an approver",
        ("task.completed", "give_up") => "Step given up",
        ("task.withdrawn", _) => "Task no longer needed",
        ("item.assigned", _) if fact(entry, "to").is_some() => "Assigned to one person",
        ("item.assigned", _) => "Put back in everyone's inbox",
        ("item.reminded", _) => "Reminder given",
        ("item.escalated", _) => "Escalated to the admins",
        ("item.expired", _) => "Time ran out",
        ("person.link_created", _) => "Sign-in link created",
        ("person.password_set", _) => "Password set",
        ("gateway.stopped", _) => "Sending stopped",
        ("gateway.resumed", _) => "Sending resumed",
        ("ledger.key_rotated", _) => "New signing key",
        ("ledger.gap", _) => "Gap recorded after a restore",
        ("authority.resealed", _) => "Grants sealed afresh",
        // The rest say it themselves: `case.opened`, `action.edited`, `token.revoked`.
        (kind, _) => return kit::humanize(&kind.replace('.', " ")),
    };
    words.to_owned()
}

pub fn number(entry: &EntryView) -> Markup {
    html! { @match entry.number { Some(number) => { "Entry " (number) }, None => "Not yet sealed" } }
}
