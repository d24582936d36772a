//! A case's assignee and comments: part of the case's page, and a page of their own when a form comes back.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Weight};
use countersign_platform::{CaseView, Colleague, Result, Teamwork};
use maud::{Markup, html};

use crate::{
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const TITLE: &str = "Assignee and comments";

/// For the page of a case that the reader may read.
pub async fn card(user: &User, case: &CaseView) -> Result<Markup> {
    Ok(html! { div #team { (kit::card("Team", None, content(user, case, "", &[]).await?)) } })
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    alone(user, StatusCode::OK, &Posted::default(), &[]).await
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, case) = (&user.platform, &user.actor, user.id("case")?);
    let (field, subject, outcome) = if fields.get("do") == "assign" {
        let to = Some(fields.get("to")).filter(|to| !to.is_empty());
        ("to", "That person", platform.assign_case(actor, case, to).await)
    } else {
        ("comment", "The comment", platform.add_comment(actor, case, fields.get("comment")).await)
    };
    let Err(error) = outcome else { return Ok(redirect(&format!("/cases/{case}#team"))) };
    let (status, problems) = respond::refusal(error, field, subject)?;
    alone(user, status, &fields, &problems).await
}

async fn alone(
    user: &User,
    status: StatusCode,
    fields: &Posted,
    problems: &[Problem],
) -> Result<HttpResponse> {
    let case = user.platform.case(&user.actor, user.id("case")?).await?;
    let (team, address) =
        (content(user, &case, fields.get("comment"), problems).await?, format!("/cases/{}", case.id));
    let content = html! {
        (IdentityBar { parent: Some(("Back to the case", &address)), title: TITLE, facts: vec![kit::text(&case.title)], actions: None })
        div.narrow.form { (kit::error_summary(problems)) (team) }
    };
    Ok(respond::page(status, user.frame(TITLE, content)))
}

async fn content(user: &User, case: &CaseView, typed: &str, problems: &[Problem]) -> Result<Markup> {
    let Teamwork { assignee, comments, candidates } = user.platform.teamwork(&user.actor, case.id).await?;
    let address = format!("/cases/{}/team", case.id);
    let option = |person: &Colleague, note| (person.email.clone(), format!("{}{note}", person.name));
    let gone = assignee.iter().filter(|person| !candidates.contains(person));
    let options: Vec<_> = [(String::new(), "Nobody".to_owned())]
        .into_iter()
        .chain(gone.map(|person| option(person, " (no longer has access)")))
        .chain(
            candidates
                .iter()
                .map(|person| option(person, if person.id == user.actor.id() { " (you)" } else { "" })),
        )
        .collect();
    let chosen = assignee.as_ref().map_or("", |person| &person.email);
    Ok(html! {
        @if case.can_work {
            (user.form_to(&address, html! {
                (kit::hidden("do", "assign"))
                (kit::inline_controls(Field::new("to", "Assigned to", problems).menu(&options, chosen), "Assign"))
            }))
        } @else {
            p { "Assigned to " (kit::text(assignee.as_ref().map_or("nobody", |person| &person.name))) }
        }
        @if !comments.is_empty() {
            ol.comments aria-label="Comments" {
                @for comment in &comments {
                    li { ul.facts { li { strong { (kit::text(&comment.by)) } } li { (kit::time(comment.at)) } } (kit::prose(&comment.text)) }
                }
            }
        }
        @if case.can_work {
            (user.form_to(&address, html! {
                (Field::new("comment", "Comment", problems).hint("For colleagues. The requester and the model do not see it.").textarea(2, typed))
                div { (kit::button(Weight::Plain, "Add the comment")) }
            }))
        }
    })
}
