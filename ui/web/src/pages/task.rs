//! A task: why it came to a person, what they need to see, and what they can do.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Form, IdentityBar, Problem, Tone, Weight};
use countersign_platform::{Error, ItemId, MOST_RETRIED_AT_ONCE, Resolution, Result, TaskKind, TaskView};
use maud::{Markup, html};

use super::case;
use crate::{
    parts::{action, claim, evidence, trace, words},
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

pub async fn page(user: &User) -> Result<HttpResponse> {
    let view = user.platform.task(&user.actor, user.id("task")?).await?;
    Ok(render(user, StatusCode::OK, &view, view.form.as_ref().map(|schema| Form::new(schema, None)), &[]))
}

pub async fn complete(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, id) = (&user.platform, &user.actor, user.id("task")?);
    let aside = match fields.get("do") {
        "retry_alike" => Some(retry_alike(user, id).await),
        _ => claim::submitted(user, id, &fields)
            .await
            .map(|outcome| outcome.map(|()| redirect(user.visit.path()))),
    };
    let view = platform.task(actor, id).await?;
    match aside {
        Some(Err(Error::Stale(why))) => {
            let form = view.form.as_ref().map(|schema| Form::new(schema, None));
            return Ok(render(user, StatusCode::CONFLICT, &view, form, &[Problem::general(why)]));
        }
        Some(outcome) => return outcome,
        None => {}
    }
    let resolution =
        Resolution::ALL.into_iter().find(|resolution| resolution.as_str() == fields.get("resolution"));
    let form = view.form.as_ref().map(|schema| Form::posted(schema, &fields));
    let outcome = match (resolution, form.as_ref().map(Form::value)) {
        (Some(resolution), _) => platform.resolve_task(actor, id, resolution).await,
        (None, Some(Ok(values))) => platform.complete_task(actor, id, &values).await,
        (None, Some(Err(problems))) => {
            return Ok(render(user, respond::status_of_form(&problems), &view, form, &problems));
        }
        (None, None) => Err(Error::invalid("resolution", "is required")),
    };
    match (outcome, form) {
        (Ok(()), _) => Ok(redirect(&format!("/cases/{}", id.case))),
        (Err(Error::Invalid(errors)), Some(form)) => {
            let problems = form.problems(&errors);
            Ok(render(user, StatusCode::UNPROCESSABLE_ENTITY, &view, Some(form), &problems))
        }
        (Err(Error::Stale(why)), form) => Ok(render(
            user,
            StatusCode::CONFLICT,
            &platform.task(actor, id).await?,
            form,
            &[Problem::general(why)],
        )),
        (Err(error), _) => Err(error),
    }
}

async fn retry_alike(user: &User, id: ItemId) -> Result<HttpResponse> {
    let retried = user.platform.retry_alike(&user.actor, id).await?;
    let title = format!("{} being tried again", kit::count(retried, "task"));
    let content = html! {
        (IdentityBar { parent: Some(("Inbox", "/inbox")), title: &title, ..IdentityBar::default() })
        p.narrow {
            "Any that fail again come back to the inbox."
            @if retried == MOST_RETRIED_AT_ONCE { " That is the most at one time, so more may be waiting there." }
        }
        div { (kit::link_button(Weight::Primary, "Go to the inbox", "/inbox")) }
    };
    Ok(user.page(&title, content))
}

fn render(
    user: &User,
    status: StatusCode,
    view: &TaskView,
    form: Option<Form<'_>>,
    problems: &[Problem],
) -> HttpResponse {
    let TaskView { task, case, .. } = view;
    let (tone, kind) = words::task(task.kind);
    let assignee = task.assignee.as_deref();
    let mut facts = vec![
        if view.open { kit::tag(tone, kind) } else { kit::tag(Tone::Neutral, "Closed") },
        case::link(case),
        kit::text(&task.character_name),
    ];
    if view.open {
        facts.extend([
            words::deadline(task.due_at, user.platform.now()),
            claim::owner(assignee, view.claimed),
        ]);
    }
    let why = match task.kind {
        TaskKind::Form => None,
        TaskKind::Flagged => Some("The model has not seen this text"),
        TaskKind::Abstained => Some("This step needs a person's answer"),
        TaskKind::OutcomeUnknown => Some("Someone has to find out what happened"),
        TaskKind::Failed => Some("This step did not work"),
    };
    let work = html! {
        @if !view.can_complete {
            (kit::banner(Tone::Neutral, "You may read this task, but not complete it", html! {}))
        } @else if assignee.is_some() && !view.claimed && problems.is_empty() {
            (kit::banner(Tone::Neutral, "Someone else has this task", html! { p { "Take it over to complete it yourself." } }))
        } @else {
            @if let Some(form) = &form {
                @let fields = html! { (form.fields(problems)) div { (kit::button(Weight::Primary, "Save and continue the case")) } };
                (kit::card("Your answer", None, user.form(fields)))
            }
            @if !view.resolutions.is_empty() {
                @let choices = html! { @for &resolution in &view.resolutions { (choice(user, task.kind, resolution)) } };
                (kit::card(if form.is_some() { "Or instead" } else { "What should happen" }, None, choices))
            }
            @if view.alike > 1 { (alike(user, view.alike)) }
        }
        (claim::reassign(user, &view.takers))
    };
    let content = html! {
        (IdentityBar { parent: Some(("Inbox", "/inbox")), title: &task.step_title, facts, actions: claim::button(user, assignee, view.claimed, &view.takers) })
        (kit::error_summary(problems))
        @if view.open {
            @if let Some(why) = why { (kit::banner(tone, why, html! { p { (kit::message(&task.reason)) } })) }
            (kit::columns(background(view), work))
        } @else {
            (kit::banner(Tone::Neutral, "This task is closed", html! { p { "See what came of it in " (case::link(case)) "." } }))
            (kit::columns(background(view), html! {}))
        }
    };
    respond::page(status, user.frame(&task.step_title, content))
}

fn alike(user: &User, count: usize) -> Markup {
    let form = user.form(html! {
        (kit::hidden("do", "retry_alike"))
        p { "They came to a person for the same reason as this one. Retry them once that has been put right." }
        div { (kit::button(Weight::Plain, &format!("Retry all {count}"))) }
    });
    html! { div #alike { (kit::card(&format!("{count} tasks have this cause"), None, form)) } }
}

fn background(view: &TaskView) -> Markup {
    html! {
        @if let Some(shown) = view.shown.as_ref().filter(|shown| shown.as_object().is_none_or(|all| !all.is_empty())) {
            (kit::card("What you need to know", None, kit::value(shown, None)))
        }
        @if let Some(action) = &view.action {
            @let content = html! { (action::effect(&action.payload, None, &|_| Vec::new())) div.ruled { (action::route(&action.route)) } (action::votes(action)) };
            (kit::card(&action.title, Some(words::tag(words::action(action.state))), content))
        }
        (trace::hidden_text(view.model_work.as_slice()))
        (evidence::request(&view.case, view.model_work.as_slice()))
        @if let Some(work) = &view.model_work {
            @if let Some(sources) = evidence::other_sources(&view.case, work) { (kit::card("What this step reads", None, sources)) }
            (trace::traces(work))
        }
    }
}

fn choice(user: &User, kind: TaskKind, resolution: Resolution) -> Markup {
    let (label, consequence) = match resolution {
        Resolution::Release => {
            ("Let the model read it", "If the text is harmless. The model's answer is still checked.")
        }
        Resolution::ByHand => {
            ("Do this by hand", "You fill in the step's answer, and the model never sees the text.")
        }
        Resolution::Retry if kind == TaskKind::Abstained => {
            ("Ask the model again", "If the cause has been put right.")
        }
        Resolution::Retry => ("Try again", "If the cause has been put right."),
        Resolution::Happened => {
            ("It did happen", "You have checked at the other end. The case goes on, and nothing is sent.")
        }
        Resolution::SendAgain => (
            "Propose it again",
            "It goes back to an approver. If the first one arrived, it will happen twice.",
        ),
        Resolution::Review => ("Send it back to an approver", "They can edit it before it is tried again."),
        Resolution::Dismiss => ("I have dealt with this", "Nothing else changes."),
        Resolution::GiveUp => ("Give up on this step", "The step ends as failed. This cannot be undone."),
    };
    user.form(html! {
        (kit::hidden("resolution", resolution.as_str()))
        div.field {
            div { (kit::button(if resolution == Resolution::GiveUp { Weight::Danger } else { Weight::Plain }, label)) }
            p.muted { (consequence) }
        }
    })
}
