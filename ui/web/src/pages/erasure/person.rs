//! Finds one person's data, to export it or ask for its erasure. The search is posted, so that no
//! name gets into an address, a history or a proxy's log.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Tone, Weight};
use countersign_platform::{ErasureItem, Result};
use maud::html;

use super::{HOME, ask, box_name, offered, table, ticked};
use crate::{respond, submission::Submission, visit::User};

const TITLE: &str = "Find a person's data";

pub async fn page(user: &User) -> Result<HttpResponse> {
    user.platform.require_casework(&user.actor)?;
    Ok(render(user, StatusCode::OK, &Posted::default(), None, &[]))
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor, chosen) = (&user.platform, &user.actor, ticked(&fields));
    let identifiers: Vec<_> = fields.get("identifiers").lines().map(str::to_owned).collect();
    let (status, refused) = match fields.get("do") {
        "export" | "review" if chosen.is_empty() => {
            (StatusCode::UNPROCESSABLE_ENTITY, vec![Problem::general("Tick at least one")])
        }
        "request" => return ask::send(user, chosen, &fields).await,
        "review" => return ask::render(user, StatusCode::OK, &chosen, "", &[]).await,
        "export" => match platform.export_person(actor, &identifiers, Some(&chosen)).await {
            Ok(zip) => {
                return Ok(respond::streamed("personal-data.zip", futures_util::stream::iter([Ok(zip)])));
            }
            Err(error) => respond::refusal(error, "identifiers", "The lines")?,
        },
        _ => (StatusCode::OK, Vec::new()),
    };
    Ok(match platform.find_person(actor, &identifiers).await {
        Ok(found) => {
            render(user, status, &fields, Some((&found, platform.sees_only_part(actor).await?)), &refused)
        }
        Err(error) => {
            let (status, problems) = respond::refusal(error, "identifiers", "The lines")?;
            render(user, status, &fields, None, &problems)
        }
    })
}

fn render(
    user: &User,
    status: StatusCode,
    fields: &Posted,
    found: Option<(&[ErasureItem], bool)>,
    problems: &[Problem],
) -> HttpResponse {
    let hint =
        "One a line: e-mail addresses, phone numbers, chat ids and full names. Any one of them is a match.";
    let typed = fields.get("identifiers");
    let search = user.form(html! {
        (Field::new("identifiers", "Who is it?", problems).hint(hint).textarea(3, typed))
        div { (kit::button(if found.is_some() { Weight::Plain } else { Weight::Primary }, "Search")) }
    });
    let is_ticked =
        |item: &ErasureItem| Some(fields.get("do").is_empty() || !fields.get(&box_name(item)).is_empty());
    let content = html! {
        (IdentityBar { parent: Some(HOME), title: TITLE, ..IdentityBar::default() })
        (kit::error_summary(problems))
        div.narrow { (search) }
        @if found.is_some_and(|(_, is_partial)| is_partial) {
            (kit::banner(Tone::Attention, "There may be cases or uploads that you cannot read", html! {
                p { "They were not searched. Ask their staff too, or an operator, who can search all of them." }
            }))
        }
        @match found {
            None => {},
            Some(([], _)) => (kit::empty_state("Nothing matches", "Try their other addresses, numbers and names.", None)),
            Some((found, _)) => (user.form(html! {
                (kit::hidden("identifiers", typed))
                (offered(found.iter()))
                (kit::section("Found", html! {
                    p.narrow { "Untick what is about someone else. Where a case only mentions the person, a download takes those passages, but an erasure takes the whole case." }
                    (table(user, "Found", found, is_ticked))
                }))
                div.actions {
                    (kit::named_button(Weight::Plain, "Download their data", "", ("do", "export")))
                    (kit::named_button(Weight::Danger, "Review an erasure", "", ("do", "review")))
                }
            })),
        }
    };
    respond::page(status, user.frame(TITLE, content))
}
