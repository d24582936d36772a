//! What a change of settings would have done to past cases.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Page, Table, Tone};
use countersign_platform::{RehearsalView, Result};
use maud::{Markup, html};

use crate::{respond, visit::User};

const TITLE: &str = "Rehearsal on past cases";

pub async fn page(user: &User) -> Result<HttpResponse> {
    let rehearsal = user.platform.rehearsal(&user.actor, user.id("rehearsal")?)?;
    let content =
        html! { (super::titled(TITLE)) (kit::card(&rehearsal.character, None, findings(&rehearsal))) };
    Ok(respond::page(StatusCode::OK, Page { live: !rehearsal.finished, ..user.frame(TITLE, content) }))
}

pub fn card(rehearsal: &RehearsalView) -> Markup {
    html! { div #rehearsal { (kit::card(TITLE, None, findings(rehearsal))) } }
}

fn findings(rehearsal: &RehearsalView) -> Markup {
    let RehearsalView { id, done, all, failure, findings, summary, cases, unlisted, .. } = rehearsal;
    if let Some(why) = failure {
        return kit::banner(Tone::Bad, "The rehearsal broke off", html! { p { (kit::message(why)) } });
    } else if !rehearsal.finished {
        return html! {
            (kit::progress("Cases rehearsed", *done, (*all).max(1)))
            p { (done) " of " (kit::count(*all, "case")) " so far. " a href=(format!("/admin/rehearsals/{id}")) { "Follow it" } }
        };
    }
    let rows = cases.iter().map(|case| {
        let link = html! { a href=(format!("/cases/{}", case.case_id)) { (case.case_id.short()) } };
        [link, kit::message(&case.changes.join(" "))]
    });
    let words = html! { @for line in summary { p { (line) } } };
    html! {
        @if findings.had_been_rejected + findings.had_been_changed > 0 {
            (kit::banner(Tone::Attention, "This would have overruled people", words))
        } @else {
            (words)
        }
        @if !cases.is_empty() {
            (Table { caption: "Cases that would go differently", headings: ["Case", "What differs"], rows: rows.collect() })
        }
        @if *unlisted > 0 {
            p.muted { "Not listed: " (kit::count(*unlisted, "case")) ". The list is short, and holds only cases that you may read." }
        }
        @if findings.compared > 0 {
            p.muted { "Models, people and services answer as they did. An action that nobody saw counts as approved. Nothing is sent." }
        }
    }
}
