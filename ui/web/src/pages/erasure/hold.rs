//! Places a case's legal hold, or lifts it.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Problem, Weight};
use countersign_platform::{Error, Result};
use maud::html;

use super::standing;
use crate::{
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const TITLE: &str = "Legal hold";

pub async fn page(user: &User) -> Result<HttpResponse> {
    render(user, StatusCode::OK, "", &[]).await
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, case) = (&user.platform, &user.actor, user.id("case")?);
    let outcome = match fields.get("do") {
        "lift" => platform.lift_hold(actor, case).await,
        _ => platform.place_hold(actor, case, fields.get("reason")).await,
    };
    let Err(error) = outcome else { return Ok(redirect(&format!("/cases/{case}"))) };
    let (status, problems) = respond::refusal(error, "reason", "The reason")?;
    render(user, status, fields.get("reason"), &problems).await
}

async fn render(user: &User, status: StatusCode, typed: &str, problems: &[Problem]) -> Result<HttpResponse> {
    let case = user.platform.case(&user.actor, user.id("case")?).await?;
    if !case.readable {
        return Err(Error::NotFound("case"));
    }
    let address = format!("/cases/{}", case.id);
    let hint = "Work on the case goes on. Nobody can erase it, and retention passes it by, until an approver lifts the hold.";
    let content = html! {
        (IdentityBar { parent: Some(("Back to the case", &address)), title: TITLE, facts: vec![kit::text(&case.title)], actions: None })
        div.narrow.form {
            (kit::error_summary(problems))
            (standing(&case))
            @match &case.hold {
                Some(hold) if hold.can_lift => (user.form(html! {
                    p { "Once the hold is lifted, the case can be erased again, and its retention period starts afresh." }
                    div { (kit::named_button(Weight::Danger, "Lift the hold", "", ("do", "lift"))) }
                })),
                None if case.can_work => (user.form(html! {
                    (Field::new("reason", "Why must it be kept?", problems).hint(hint).textarea(3, typed))
                    div { (kit::button(Weight::Primary, "Place the hold")) }
                })),
                _ => {}
            }
        }
    };
    Ok(respond::page(status, user.frame(TITLE, content)))
}
