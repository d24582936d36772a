//! The whole ledger, for auditors.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, IdentityBar, Summary, Table, Tone};
use countersign_platform::{Error, Result};
use maud::{Markup, html};

use crate::{parts::entry, visit::User};

const ABOUT_CASES: [&str; 4] = ["case.", "step.", "action.", "task."];

pub async fn page(user: &User) -> Result<HttpResponse> {
    let ledger = user.platform.ledger_entries(&user.actor, &user.paging("cursor")).await?;
    let rows = ledger.entries.items.iter().map(|recorded| {
        let case =
            recorded.subject.filter(|_| ABOUT_CASES.iter().any(|start| recorded.kind.starts_with(start)));
        [
            kit::text(&entry::describe(recorded, &[])),
            html! { @if let Some(case) = case { a href={ "/cases/" (case) } { "Case " (case.short()) } } },
            kit::text(&recorded.by),
            kit::time(recorded.at),
            entry::number(recorded),
        ]
    });
    let signature = html! {
        (Summary::default()
            .row("Checkpoint", ledger.checkpoint.as_deref().map_or(html! { "None yet" }, |note| kit::verbatim(note.trim_end())))
            .row("Public key", kit::code(&ledger.public_key)))
        p.muted { "This page does not verify the ledger. " (kit::code("countersign ledger verify")) " does." }
    };
    let content = html! {
        (IdentityBar { title: "Ledger", ..IdentityBar::default() })
        (alarms(user).await?)
        (kit::disclosure("checkpoint", "Latest signed checkpoint", false, signature))
        (Table { caption: "Entries, newest first", headings: ["What happened", "Case", "By", "When", "Number"], rows: rows.collect() })
        (user.pager("cursor", ledger.entries.next.as_deref()))
    };
    Ok(user.page("Ledger", content))
}

/// Nothing, for readers who may not see them.
pub async fn alarms(user: &User) -> Result<Markup> {
    let alarms = match user.platform.alarms(&user.actor).await {
        Err(Error::Forbidden(_)) => Vec::new(),
        alarms => alarms?,
    };
    Ok(html! {
        @if !alarms.is_empty() {
            (kit::banner(Tone::Bad, &kit::count(alarms.len(), "alarm"), html! {
                @for alarm in &alarms { p { (kit::time(alarm.raised_at)) ": " (kit::message(&alarm.message)) } }
            }))
        }
    })
}
