//! One case: its request, its steps and its part of the ledger.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Event, IdentityBar, Page, Step, Tone, Weight};
use countersign_platform::{
    ActionState, ActionView, CaseStatus, CaseView, Error, ModelWork, Result, StepStatus, StepView, TaskKind,
};
use maud::{Markup, html};

use crate::{
    parts::{action, entry, evidence, trace, words},
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

pub async fn page(user: &User) -> Result<HttpResponse> {
    let (platform, actor) = (&user.platform, &user.actor);
    let case = platform.case(actor, user.id("case")?).await?;
    let work = if case.readable { platform.model_work(actor, case.id).await? } else { Vec::new() };
    let entries = platform.case_history(actor, case.id).await?;

    let events = entries.iter().rev().map(|recorded| Event {
        what: entry::describe(recorded, &case.steps),
        who: recorded.by.clone(),
        at: recorded.at,
        detail: Some(entry::number(recorded)),
    });
    let history =
        kit::card("Ledger entries", Some(html! { span.muted { "Newest first" } }), kit::timeline(events));
    let content = html! {
        (identity(&case))
        @if case.readable {
            @let steps = kit::steps(case.steps.iter().map(|step| self::step(user, &case, step, &work)));
            (kit::columns(kit::card("Steps", None, steps), html! { (evidence::request(&case, &work)) (history) }))
        } @else {
            (kit::banner(Tone::Neutral, "You can see this case's record, but not its content", html! {}))
            (history)
        }
    };
    let live = case.status == CaseStatus::Running
        || case.steps.iter().any(|step| step.can_do_by_hand)
        || entries.iter().any(|recorded| recorded.number.is_none());
    Ok(respond::page(StatusCode::OK, Page { live, ..user.frame(&case.title, content) }))
}

pub async fn do_by_hand(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (case, Ok(step)) = (user.id("case")?, fields.get("step").parse());
    match user.platform.do_by_hand(&user.actor, case, &step).await {
        Ok(task) => Ok(redirect(&format!("/tasks/{task}"))),
        // The model answered first, or someone else took the step. The case shows which.
        Err(Error::Stale(_)) => Ok(redirect(&format!("/cases/{case}"))),
        Err(error) => Err(error),
    }
}

pub async fn file(user: &User) -> Result<HttpResponse> {
    let file = user.visit.segment("file").parse().map_err(|_| Error::NotFound("file"))?;
    Ok(respond::download(user.platform.file(&user.actor, user.id("case")?, file).await?))
}

/// For the pages of the case's approvals and tasks.
pub fn link(case: &CaseView) -> Markup {
    html! { a href={ "/cases/" (case.id) } { (kit::text(&case.title)) } }
}

fn identity(case: &CaseView) -> Markup {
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
        Some(html! { (kit::text(&case.character_name)) " " (case.version) }),
        Some(html! { "Opened by " (kit::text(&case.opened_by)) ", " (kit::time(case.opened_at)) }),
        Some(kit::code(&case.id.short())),
    ];
    let facts = facts.into_iter().flatten().collect();
    html! { (IdentityBar { parent: Some(("Cases", "/cases")), title: &case.title, facts, actions: None }) }
}

fn step(user: &User, case: &CaseView, step: &StepView, work: &[ModelWork]) -> Step {
    let work = work.iter().find(|work| work.step == step.key);
    let action = case.actions.iter().rfind(|action| action.step == step.key);
    let task = case.tasks.iter().find(|task| task.step == step.key);
    let status = match (step.status, action) {
        (None, _) => (Tone::Neutral, "Not started"),
        (_, Some(action)) => words::action(action.state),
        _ if task.is_some() => words::case(CaseStatus::NeedsPerson),
        (Some(StepStatus::Running), _) if step.note.is_some() => (Tone::Progress, "Waiting"),
        (Some(status), _) => words::step(status),
    };
    let detail = html! {
        @if let Some(action) = action { (proposal(action)) }
        @if let Some((work, answer)) = work.and_then(|work| Some((work, evidence::answer(case, work)?))) {
            div { (evidence::author(work)) }
            (answer)
        } @else if let Some(output) = step.output.as_ref().filter(|output| output.as_object().is_none_or(|all| !all.is_empty())) {
            (kit::disclosure(&format!("result-{}", step.key), "Result", step.kind == "task", kit::value(output, None)))
        }
        @if let Some(note) = &step.note { p { (kit::message(note)) } }
        @if step.can_do_by_hand {
            @if step.note.is_none() { p { "Waiting for the model's answer." } }
            (user.form(html! { (kit::hidden("step", step.key.as_str())) div { (kit::button(Weight::Plain, "Do this by hand")) } }))
        }
        @if let Some(task) = task {
            @if task.kind != TaskKind::Form { p { (kit::message(&task.reason)) } }
            @let label = if task.kind == TaskKind::Abstained && case.can_work { "Do this by hand" } else { "Open the task" };
            div { (kit::link_button(Weight::Primary, label, &format!("/tasks/{}", task.id))) }
        }
        @if let Some(work) = work { (trace::traces(work)) }
    };
    let note = match step.kind {
        "model" => "Model step",
        "action" => "Action",
        "task" => "Task for a person",
        "tool" => "Tool",
        "end" => "Closes the case",
        _ => "Computed",
    };
    Step { name: step.title.clone(), note: note.to_owned(), status, detail }
}

fn proposal(action: &ActionView) -> Markup {
    let address = format!("/approvals/{}", action.id);
    html! {
        p {
            a href=(address) { (kit::text(&action.title)) }
            span.muted { " through " (kit::text(&action.route.provider)) }
        }
        (action::votes(action))
        @if let Some(note) = action.note.as_ref().filter(|_| action.state == ActionState::Pending) { p { (kit::message(note)) } }
        @if action.can_decide { div { (kit::link_button(Weight::Primary, "Review and decide", &address)) } }
    }
}
