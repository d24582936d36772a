//! One case: its steps, its request and conversation, and its part of the ledger.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Event, Field, IdentityBar, Page, Posted, Problem, Tone, Weight};
use countersign_platform::{
    ActionState, CaseStatus, CaseView, EntryView, Error, Result, StepKey, StepStatus,
};
use countersign_types::Id;
use maud::{Markup, html};

use crate::{
    parts::{
        entry, evidence, trace, words,
        workflow::{self, Level},
    },
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const ENTRIES_PER_PAGE: usize = 40;

/// A form that was not accepted.
#[derive(Default)]
struct Refused {
    fields: Posted,
    problems: Vec<Problem>,
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    render(user, StatusCode::OK, &Refused::default()).await
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, case) = (&user.platform, &user.actor, user.id("case")?);
    let step = StepKey::from(fields.get("step").to_owned());
    let outcome = match fields.get("do") {
        "reply" => reply(user, case, &fields).await,
        "cancel" => platform.cancel(actor, case, fields.get("reason")).await,
        "reopen" => platform.reopen(actor, case, Some(&step).filter(|step| !step.as_str().is_empty())).await,
        _ => match platform.do_by_hand(actor, case, &step).await {
            Ok(task) => return Ok(redirect(&format!("/tasks/{task}"))),
            // The model answered first, or someone else took the step. The case shows which.
            Err(Error::Stale(_)) => Ok(()),
            Err(error) => Err(error),
        },
    };
    let Err(error) = outcome else { return Ok(redirect(&user.visit.with_query(&[]))) };
    let status = respond::status_of(&error);
    let problems = respond::labelled_problems(
        error,
        &[("text", "The reply"), ("reason", "The reason"), ("step", "The step")],
    )?;
    render(user, status, &Refused { fields, problems }).await
}

/// A form that is sent twice adds its message once.
async fn reply(user: &User, case: Id, fields: &Posted) -> Result<()> {
    let (text, seen) = (fields.get("text"), fields.get("seen").parse().unwrap_or(usize::MAX));
    let messages = user.platform.case(&user.actor, case).await?.messages;
    if messages.iter().skip(seen).any(|message| message.text == text) {
        return Ok(());
    }
    user.platform.add_message(&user.actor, case, text).await
}

pub async fn file(user: &User) -> Result<HttpResponse> {
    let file = user.visit.segment("file").parse().map_err(|_| Error::NotFound("file"))?;
    Ok(respond::download(user.platform.file(&user.actor, user.id("case")?, file).await?))
}

/// For the pages of the case's approvals and tasks.
pub fn link(case: &CaseView) -> Markup {
    html! { a href={ "/cases/" (case.id) } { (kit::text(&case.title)) } }
}

pub fn is_closed(case: &CaseView) -> bool {
    matches!(case.status, CaseStatus::Done | CaseStatus::Cancelled)
}

async fn render(user: &User, status: StatusCode, refused: &Refused) -> Result<HttpResponse> {
    let (platform, actor) = (&user.platform, &user.actor);
    let case = platform.case(actor, user.id("case")?).await?;
    let within = user.visit.query("within").unwrap_or_default();
    let level = Level::of(&case, &within);
    let asked = level.steps.iter().filter(|step| step.kind == "model" && step.status.is_some());
    let asked: std::collections::HashSet<_> = asked.map(|step| &step.key).collect();
    let work =
        if asked.is_empty() { Vec::new() } else { platform.model_work_of(actor, case.id, &asked).await? };
    let entries = platform.case_history(actor, case.id).await?;

    let content = html! {
        (identity(user, &case))
        (kit::error_summary(&refused.problems))
        (super::erasure::standing(&case))
        @if case.erased_at.is_some() {
            (history(user, &case, &entries))
        } @else if case.readable {
            (crate::parts::workflow::waiting(&case))
            (level.overview())
            (kit::columns(
                html! {
                    @if let Some(channel) = &case.conversation { (super::conversation::card(user, &case, channel)) }
                    (kit::card("Steps", None, level.list(user, &work)))
                    @if case.conversation.is_none() { (passed_on(user, &case, refused)) }
                    (super::teamwork::card(user, &case).await?)
                },
                html! {
                    (trace::hidden_text(&work))
                    (evidence::made(&case))
                    (evidence::request(&case, &work))
                    @if case.can_work { (controls(user, &case, &level, refused)) (super::erasure::controls(&case)) }
                    (history(user, &case, &entries))
                },
            ))
        } @else {
            (kit::banner(Tone::Neutral, "You can see this case's record, but not its content", html! {}))
            (history(user, &case, &entries))
        }
    };
    // A refresh would take an error off the page.
    let is_replying = case.actions.iter().any(|action| {
        matches!(action.state, ActionState::Pending | ActionState::Approved | ActionState::Sending)
    });
    let live = status.is_success()
        && (!is_closed(&case) || is_replying || entries.iter().any(|entry| entry.number.is_none()));
    Ok(respond::page(status, Page { live, ..user.frame(&case.title, content) }))
}

fn identity(user: &User, case: &CaseView) -> Markup {
    let outcome = case.outcome.as_deref().filter(|outcome| *outcome != "completed");
    let status = match case.status {
        CaseStatus::Waiting if case.actions.iter().any(|action| action.state == ActionState::Pending) => {
            words::action(ActionState::Pending)
        }
        status => words::case(status),
    };
    let facts = [
        Some(words::tag(status)),
        outcome.map(|outcome| html! { "Outcome: " strong { (kit::humanize(outcome)) } }),
        case.due_at.filter(|_| !is_closed(case)).map(|due_at| words::deadline(due_at, user.platform.now())),
        Some(html! { (kit::text(&case.character_name)) " " (case.version) }),
        Some(html! { "Opened by " (kit::text(&case.opened_by)) ", " (kit::time(case.opened_at)) }),
        Some(kit::code(&case.id.short())),
    ];
    let facts = facts.into_iter().flatten().collect();
    html! { (IdentityBar { parent: Some(("Cases", "/cases")), title: &case.title, facts, actions: None }) }
}

/// For a case without a channel, whose requester answers by some other way.
fn passed_on(user: &User, case: &CaseView, Refused { fields, problems }: &Refused) -> Markup {
    let replying = fields.get("do") == "reply";
    let can_reply = case.can_work && (!is_closed(case) || replying);
    let waits = case.steps.iter().any(|step| step.kind == "wait" && step.status == Some(StepStatus::Running));
    let hint =
        "The case goes on if it is waiting for this. You then count as having helped to make its proposals.";
    let form = user.form_here(html! {
        (kit::hidden("do", "reply"))
        (kit::hidden("seen", &case.messages.len().to_string()))
        (Field::new("text", "What the requester said", problems).hint(hint).textarea(4, fields.get("text")))
        div { (kit::button(Weight::Plain, "Add the reply")) }
    });
    let content = html! {
        @if !case.messages.is_empty() { (super::conversation::thread(case, None, |_| None)) }
        @if can_reply { (kit::disclosure("reply", "Add the requester's reply", waits || replying, form)) }
    };
    html! { @if can_reply || !case.messages.is_empty() { (kit::card("Conversation", None, content)) } }
}

fn controls(
    user: &User,
    case: &CaseView,
    level: &Level<'_>,
    Refused { fields, problems }: &Refused,
) -> Markup {
    let (what, label, controls) = if is_closed(case) {
        let acted = |kind, status| kind == "action" && status == StepStatus::Succeeded;
        let steps =
            level.steps.iter().filter(|step| step.status.is_some_and(|status| !acted(step.kind, status)));
        let steps = steps.map(|step| (step.key.as_str(), step.title.as_str()));
        let options: Vec<_> = [("", "Whatever did not succeed")].into_iter().chain(steps).collect();
        let hint = "Nothing that was carried out is repeated. Every other action needs a new approval.";
        let field =
            Field::new("step", "Run again from", problems).hint(hint).choice(&options, fields.get("step"));
        ("reopen", "Reopen this case", html! { (field) div { (kit::button(Weight::Plain, "Reopen")) } })
    } else {
        let hint = "Its approvals and tasks are withdrawn. What was already carried out stays done.";
        let field = Field::new("reason", "Reason for cancelling", problems)
            .optional()
            .hint(hint)
            .textarea(2, fields.get("reason"));
        (
            "cancel",
            "Cancel this case",
            html! { (field) div { (kit::button(Weight::Danger, "Cancel the case")) } },
        )
    };
    kit::disclosure(
        what,
        label,
        fields.get("do") == what,
        user.form_here(html! { (kit::hidden("do", what)) (controls) }),
    )
}

fn history(user: &User, case: &CaseView, entries: &[EntryView]) -> Markup {
    // Counted from the oldest entry, so that a page stays the same while the case goes on.
    let end =
        user.visit.query("before").and_then(|end| end.parse().ok()).unwrap_or(usize::MAX).min(entries.len());
    let start = end.saturating_sub(ENTRIES_PER_PAGE);
    let events = entries.iter().take(end).skip(start).rev().map(|recorded| {
        let step = entry::step_of(recorded, case).filter(|key| case.readable && key.contains('.'));
        Event {
            what: entry::describe_in(recorded, case),
            who: recorded.by.clone(),
            at: recorded.at,
            detail: Some(match step {
                Some(key) => html! { a href=(workflow::address(case, key)) { (entry::number(recorded)) } },
                None => entry::number(recorded),
            }),
        }
    });
    let older = (start > 0).then(|| start.to_string());
    let note = html! { span.muted { "Newest first" } };
    kit::card(
        "Ledger entries",
        Some(note),
        html! { (kit::timeline(events)) (user.pager("before", older.as_deref())) div { (super::ledger::case_file_link(case.id)) } },
    )
}
