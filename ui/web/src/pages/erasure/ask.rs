//! Shows what an erasure would take, and asks for it.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Tone, Weight};
use countersign_platform::{ErasureItem, ErasureReason, Error, Result, Selection};
use maud::html;

use super::{HOME, box_name, offered, ticked, what_goes};
use crate::{
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const TITLE: &str = "Ask for an erasure";

pub async fn page(user: &User) -> Result<HttpResponse> {
    render(user, StatusCode::OK, &Selection::case(user.id("case")?), "", &[]).await
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let mut selection = ticked(&fields);
    selection.cases.insert(user.id("case")?);
    send(user, selection, &fields).await
}

pub(super) async fn send(user: &User, selection: Selection, fields: &Posted) -> Result<HttpResponse> {
    match user.platform.request_erasure(&user.actor, selection.clone(), fields.get("reason")).await {
        Ok(id) => Ok(redirect(&format!("/erasures/{id}"))),
        Err(error) => {
            let (status, problems) = respond::refusal(error, "reason", "The reason")?;
            render(user, status, &selection, fields.get("reason"), &problems).await
        }
    }
}

pub(super) async fn render(
    user: &User,
    status: StatusCode,
    selection: &Selection,
    reason: &str,
    problems: &[Problem],
) -> Result<HttpResponse> {
    let extent = user.platform.erasure_extent(&user.actor, selection).await?;
    if extent.goes.is_empty() {
        return Err(Error::Stale("That is already erased.".to_owned()));
    }
    let chosen = || extent.goes.iter().filter(|item| selection.has(item));
    let can_join = |item: &ErasureItem| item.reason == ErasureReason::Reader && item.obstacle.is_none();
    let is_blocked = extent.goes.iter().any(|item| item.obstacle.is_some());
    let hint = "For the approver, such as the date of the person's request. It is deleted with the decision.";
    let form = user.form(html! {
        (kit::hidden("do", "request"))
        (offered(chosen().chain(extent.stays.iter().filter(|item| can_join(item)))))
        @for item in chosen() { (kit::hidden(&box_name(item), "on")) }
        (what_goes(user, &extent, |item| can_join(item).then_some(false)))
        @if !is_blocked {
            @if extent.stays.iter().any(can_join) { p.narrow { "Tick a case to have it erased too, with all that it holds of other people." } }
            div.narrow { (Field::new("reason", "Why should it be erased?", problems).hint(hint).textarea(2, reason)) }
            div { (kit::button(Weight::Primary, "Send for approval")) }
        }
    });
    let facts = vec![html! { "Nothing is erased until another person approves." }];
    let content = html! {
        (IdentityBar { parent: Some(HOME), title: TITLE, facts, actions: None })
        (kit::error_summary(problems))
        @if is_blocked {
            (kit::banner(Tone::Bad, "This cannot be erased yet", html! { p { "The list says what stands in the way. Settle that first, or leave it out." } }))
        }
        (form)
    };
    Ok(respond::page(status, user.frame(TITLE, content)))
}
