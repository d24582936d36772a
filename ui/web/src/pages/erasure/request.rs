//! An erasure that waits for a second person.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, IdentityBar, Problem, Weight};
use countersign_platform::{Error, Result};
use maud::html;

use super::{HOME, what_goes};
use crate::{
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

pub async fn page(user: &User) -> Result<HttpResponse> {
    render(user, StatusCode::OK, &[]).await
}

pub async fn decide(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, id) = (&user.platform, &user.actor, user.id("erasure")?);
    let decided = match fields.get("decision") {
        "approve" => platform.approve_erasure(actor, id, fields.get("digest")).await.map(|_| "erased"),
        "decline" => platform.decline_erasure(actor, id).await.map(|()| "declined"),
        _ => return Err(Error::invalid("decision", "must be approve or decline")),
    };
    match decided {
        Ok(how) => Ok(redirect(&format!("{}?decided={how}", HOME.1))),
        // One that has stopped waiting has no page to come back to.
        Err(error) if platform.erasure_request(actor, id).await.is_err() => Err(error),
        Err(error) => {
            let (status, problems) = respond::refusal(error, "", "")?;
            render(user, status, &problems).await
        }
    }
}

async fn render(user: &User, status: StatusCode, problems: &[Problem]) -> Result<HttpResponse> {
    let (request, extent) = user.platform.erasure_request(&user.actor, user.id("erasure")?).await?;
    let title = format!("Erase {}", kit::count(extent.goes.len(), "item"));
    let facts = vec![
        html! { "Asked by " (kit::text(&request.by)) },
        kit::time(request.at),
        kit::code(&request.id.short()),
    ];
    let about = html! { p { (kit::message(request.cannot_approve.as_deref().unwrap_or("It happens as soon as you approve, and cannot be undone."))) } };
    let buttons = user.form(html! {
        (kit::hidden("digest", &extent.digest().to_string()))
        div.actions {
            @if request.cannot_approve.is_none() { (kit::named_button(Weight::Danger, "Approve and erase", "", ("decision", "approve"))) }
            @if request.can_decline { (kit::named_button(Weight::Plain, "Do not erase", "", ("decision", "decline"))) }
        }
    });
    let content = html! {
        (IdentityBar { parent: Some(HOME), title: &title, facts, actions: None })
        (kit::error_summary(problems))
        (kit::card("Why", None, kit::prose(&request.reason)))
        (what_goes(user, &extent, |_| None))
        (kit::action_bar("Decision", about, buttons))
    };
    Ok(respond::page(status, user.frame(&title, content)))
}
