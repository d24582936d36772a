//! Editing a proposal in a form. An edit is saved only after its diff has been shown.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Form, IdentityBar, Problem, Tone, Weight};
use countersign_platform::{ApprovalView, Error, Result, Risk};
use countersign_types::{Digest, FieldError, FieldErrors, Schema};
use maud::{Markup, html};
use serde_json::Value;

use super::{approval, case};
use crate::{
    parts::{action, words},
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

pub async fn page(user: &User) -> Result<HttpResponse> {
    let view = user.platform.approval(&user.actor, user.id("approval")?).await?;
    if view.cannot_decide.is_some() {
        return Ok(redirect(&approval::address(user, Some(view.action.id), &[])));
    }
    let form = Form::editing(schema(&view)?, &view.action.payload, None);
    Ok(render(user, StatusCode::OK, &view, &form, &[], None, html! {}))
}

pub async fn save(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, id) = (&user.platform, &user.actor, user.id("approval")?);
    let (view, seen) = (platform.approval(actor, id).await?, fields.get("digest"));
    let back = approval::address(user, Some(id), &[]);
    let form = Form::editing(schema(&view)?, &view.action.payload, Some(&fields));
    let payload = form.value();
    let overtaken = seen != view.action.digest.to_string();
    let news = html! {
        @if let Some(why) = &view.cannot_decide {
            (kit::banner(Tone::Attention, why, html! { p { "Your edit cannot be saved." } }))
        } @else if overtaken {
            (kit::banner(Tone::Attention, "The proposal changed while you were editing", html! { p { "Nothing is saved yet. Saving would replace that change with what you typed." } }))
        }
        @if overtaken { (approval::changes_since(user, &view, seen).await?) }
    };
    let show = |status, problems: &[Problem], edited| {
        Ok(render(user, status, &view, &form, problems, edited, news.clone()))
    };
    let payload = match &payload {
        Ok(payload) => payload,
        Err(problems) => return show(respond::status_of_form(problems), problems, None),
    };
    if *payload == view.action.payload {
        // As after a double click, whose first half saved it.
        let unchanged = [Problem::general("Nothing has been changed yet")];
        return if overtaken {
            Ok(redirect(&back))
        } else {
            show(StatusCode::UNPROCESSABLE_ENTITY, &unchanged, None)
        };
    }
    if overtaken || view.cannot_decide.is_some() {
        return show(StatusCode::CONFLICT, &[], Some(payload));
    }
    if fields.get("reviewed") != fingerprint(payload) {
        return show(StatusCode::OK, &[], Some(payload));
    }
    match platform.edit(actor, id, seen, payload).await {
        Ok(_) => Ok(redirect(&back)),
        Err(Error::Invalid(FieldErrors(errors))) => {
            let within = |error: FieldError| {
                FieldError::new(error.field.strip_prefix("payload.").unwrap_or_default(), error.message)
            };
            let mut problems = form.problems(&FieldErrors(errors.into_iter().map(within).collect()));
            for problem in problems.iter_mut().filter(|problem| problem.field.is_none()) {
                problem.message = problem.message.replacen("The answer", "This", 1);
            }
            show(StatusCode::UNPROCESSABLE_ENTITY, &problems, None)
        }
        Err(Error::Stale(why)) => show(StatusCode::CONFLICT, &[Problem::general(why)], None),
        Err(error) => Err(error),
    }
}

fn schema(view: &ApprovalView) -> Result<&Schema> {
    let gone = || Error::Stale("The block that would carry this out is no longer installed.".to_owned());
    view.operation.as_ref().map(|operation| &operation.input).ok_or_else(gone)
}

fn fingerprint(payload: &Value) -> String {
    Digest::of(&[payload.to_string().as_bytes()]).to_string()
}

fn render(
    user: &User,
    status: StatusCode,
    view: &ApprovalView,
    form: &Form<'_>,
    problems: &[Problem],
    edited: Option<&Value>,
    news: Markup,
) -> HttpResponse {
    let action = &view.action;
    let (title, back) = (format!("Edit: {}", action.title), approval::address(user, Some(action.id), &[]));
    let consequence = html! {
        "Saving sends nothing. The risk is worked out again, and the edited proposal needs approval"
        @if action.risk >= Risk::High { ", as a rule from someone who did not edit it" } "."
        @if !action.votes.is_empty() { " The approval that it has so far lapses." }
    };
    let fields = html! {
        (kit::hidden("digest", &action.digest.to_string()))
        @if let Some(edited) = edited {
            (kit::hidden("reviewed", &fingerprint(edited)))
            (kit::card("Your changes", None, html! {
                (kit::diff(&action.payload, edited, action::schema(view), ["Now", "If saved"]))
                @if view.cannot_decide.is_none() {
                    p.muted { (consequence) }
                    div { (kit::button(Weight::Primary, "Save these changes")) }
                }
            }))
        }
        (kit::card("The proposal", None, html! { div.form { (form.fields(problems)) } }))
        div.actions {
            (kit::button(Weight::Primary, if edited.is_some() { "Save, or review further changes" } else { "Review the changes" }))
            a href=(back) { "Leave it as it is" }
        }
    };
    let facts = vec![words::tag(words::risk(action.risk)), case::link(&view.case)];
    let content = html! {
        (IdentityBar { parent: Some(("Decision", &back)), title: &title, facts, actions: None })
        (kit::error_summary(problems))
        (news)
        @if view.edit_leaves_too_few {
            (kit::banner(Tone::Attention, "If you edit this, too few people will be left to approve it", html! {
                p { "Whoever edits a proposal of this risk cannot approve it. Request changes instead, or ask an admin for another approver." }
            }))
        }
        (kit::columns(user.form_here(fields), approval::grounds(view)))
    };
    respond::page(status, user.frame(&title, content))
}
