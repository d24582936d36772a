//! What a change of settings would have done to past cases.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, IdentityBar, Page, Tone};
use countersign_platform::{RehearsalView, Result};
use maud::{Markup, html};

use crate::{respond, visit::User};

const TITLE: &str = "Rehearsal on past cases";

pub async fn page(user: &User) -> Result<HttpResponse> {
    let rehearsal = user.platform.rehearsal(&user.actor, user.id("rehearsal")?)?;
    let package = format!("/admin/packages/{}", rehearsal.character);
    let bar = IdentityBar { parent: Some((&rehearsal.character, &package)), ..super::titled(TITLE) };
    let page = super::page(user, bar, html! { div.stack { (findings(&rehearsal)) } });
    Ok(respond::page(StatusCode::OK, Page { live: !rehearsal.finished, ..page }))
}

pub fn card(rehearsal: &RehearsalView) -> Markup {
    // A new tab, so that a form on this page keeps what was typed.
    let link =
        html! { a href={ "/admin/rehearsals/" (rehearsal.id) } target="_blank" { "Follow it in a new tab" } };
    html! { div #rehearsal { (kit::card(TITLE, (!rehearsal.finished).then_some(link), findings(rehearsal))) } }
}

fn findings(rehearsal: &RehearsalView) -> Markup {
    let RehearsalView { done, all, failure, findings, summary, cases, unlisted, .. } = rehearsal;
    if let Some(why) = failure {
        let detail =
            html! { p { "It changed nothing, and can be started again. The cause: " (kit::message(why)) } };
        return kit::banner(Tone::Bad, "The rehearsal broke off", detail);
    } else if !rehearsal.finished {
        return html! {
            (kit::progress("Cases rehearsed", *done, (*all).max(1)))
            p { @if *all == 0 { "It is waiting for its turn." } @else { (done) " of " (kit::count(*all, "case")) " so far." } }
        };
    }
    let words = html! { @for line in summary { p { (line) } } };
    html! {
        @if findings.had_been_rejected + findings.had_been_changed > 0 {
            (kit::banner(Tone::Attention, "This would have overruled people", words))
        } @else {
            (words)
        }
        @if !cases.is_empty() {
            (kit::scrolling("rehearsed-cases", "Cases that would go differently", html! {
                ul.values {
                    @for case in cases {
                        li { a href={ "/cases/" (case.case_id) } { "Case " (case.case_id.short()) } ": " (kit::message(&case.changes.join(" "))) }
                    }
                }
            }))
        }
        @if *unlisted > 0 {
            p.muted { "Not listed: " (kit::count(*unlisted, "case")) " that you may not read, or that would make the list too long." }
        }
        @if findings.compared > 0 {
            p.muted { "Models, people and services answer as they did. An action that nobody saw counts as approved. Nothing is sent." }
        }
    }
}
