//! The admin section: its frame, and what its pages share. Its links are in `navigation.rs`.

pub mod first_run;
mod hints;
pub mod mapping;
pub mod overview;
pub mod packages;
pub mod people;
pub mod person;
pub mod providers;
pub mod record;
pub mod recovery;
pub mod rehearsal;
pub mod requests;
pub mod settings;
pub mod skills;

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, IdentityBar, Page, Tone};
use countersign_platform::{Comparison, Outcome, Secret};
use maud::{Markup, html};

use crate::{
    respond::{self, redirect},
    visit::User,
};

pub fn frame(user: &User, status: StatusCode, bar: IdentityBar<'_>, content: Markup) -> HttpResponse {
    respond::page(status, page(user, bar, content))
}

/// A page of the section, with the receipt for a change that led here.
fn page<'a>(user: &'a User, bar: IdentityBar<'a>, content: Markup) -> Page<'a> {
    user.frame(bar.title, html! { (bar) (receipt(user)) (content) })
}

pub fn titled(title: &str) -> IdentityBar<'_> {
    IdentityBar { title, ..IdentityBar::default() }
}

/// Where a change leads: back to the page at `from`, or to its request if it has to wait.
pub fn after(user: &User, outcome: Outcome, from: &str) -> HttpResponse {
    match outcome {
        Outcome::Applied { link: None } => redirect(&format!("{from}?done=applied")),
        Outcome::Applied { link: Some(link) } => links(user, &[("Their link".to_owned(), link)]),
        Outcome::Requested(request) => redirect(&format!("/admin/requests/{}?done=asked", request.id)),
        Outcome::Declined => redirect(&format!("{from}?done=declined")),
    }
}

/// Only hashes are stored, so this answer is the one place where the links can be read.
pub fn links(user: &User, links: &[(String, Secret)]) -> HttpResponse {
    let origin = user.visit.origin();
    let content = html! {
        div.narrow.stack {
            (kit::banner(Tone::Attention, "Shown only this once", html! {
                p { "A link signs its person in once, within a day. Whoever has it can use it, so send it privately." }
            }))
            @for (label, link) in links { (kit::shown_once(label, &format!("{origin}{}", link.link_path()))) }
            div { (kit::link_button(kit::Weight::Plain, "Go to people", "/admin/people")) }
        }
    };
    frame(
        user,
        StatusCode::OK,
        titled(if links.len() == 1 { "Pass this link on" } else { "Pass these links on" }),
        content,
    )
}

/// Completes "A change that loosens a control waits until …".
pub fn who_agrees(user: &User) -> &'static str {
    if user.platform.is_only_admin(&user.actor) {
        "you confirm it by signing in again"
    } else {
        "another admin approves it"
    }
}

pub fn comparisons(comparisons: &[Comparison], headings: [&str; 2]) -> Markup {
    html! { @for one in comparisons.iter().filter(|one| one.before != one.after) { (kit::diff(&one.before, &one.after, one.schema.as_ref(), headings)) } }
}

fn receipt(user: &User) -> Markup {
    match user.visit.query("done").as_deref() {
        Some("applied") => kit::banner(Tone::Good, "Saved, and in force now", html! {}),
        Some("declined") => {
            kit::banner(Tone::Neutral, "The request is closed, and nothing has changed", html! {})
        }
        Some("asked") => kit::banner(
            Tone::Attention,
            "Not in force yet",
            html! {
                p { "This loosens a control, so all of it waits until " (who_agrees(user)) "." }
            },
        ),
        _ => html! {},
    }
}
