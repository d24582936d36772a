//! What waits for the reader.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, IdentityBar, Table, Tone, Weight};
use countersign_platform::{ApprovalRow, InboxFilter, Result, TaskKind, TaskRow};
use maud::{Markup, html};

use super::{approval, ledger, new_case};
use crate::{parts::words, respond::redirect, visit::User};

pub const MINE: InboxFilter = InboxFilter { character: None, mine: true };

pub async fn home(user: &User) -> Result<HttpResponse> {
    let only_audits =
        user.platform.is_auditor(&user.actor) && user.platform.characters(&user.actor).is_empty();
    Ok(redirect(if only_audits { "/ledger" } else { "/inbox" }))
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let approvals = user.platform.approvals(&user.actor, &MINE, &user.paging("approvals")).await?;
    let tasks = user.platform.tasks(&user.actor, &MINE, &user.paging("tasks")).await?;
    let approval_pages = user.pager("approvals", approvals.next.as_deref());
    let task_pages = user.pager("tasks", tasks.next.as_deref());
    let content = html! {
        (IdentityBar { title: "Inbox", actions: new_case::button(user, Weight::Plain), ..IdentityBar::default() })
        (approval::receipt(user).await.unwrap_or_default())
        (ledger::alarms(user).await?)
        @if !approvals.items.is_empty() { (kit::section("To approve", approval_table(&approvals.items))) }
        (approval_pages)
        @if !tasks.items.is_empty() { (kit::section("To do", task_table(&tasks.items))) }
        (task_pages)
        @if approvals.items.is_empty() && tasks.items.is_empty() {
            (kit::empty_state("Nothing is waiting for you", "Approvals and tasks that you can act on appear here, most urgent first.", None))
        }
        @if !user.actor.view().has_password {
            (kit::banner(Tone::Neutral, "You have no password yet", html! {
                p { "A sign-in link works only once. " a href="/password" { "Set a password" } " to sign in again later." }
            }))
        }
    };
    Ok(user.page("Inbox", content))
}

fn approval_table(approvals: &[ApprovalRow]) -> Markup {
    let rows = approvals.iter().map(|row| {
        [
            html! { a href={ "/approvals/" (row.id) } { (kit::text(&row.case_title)) } },
            kit::text(&row.title),
            kit::text(&row.character_name),
            words::tag(words::risk(row.risk)),
            kit::time(row.proposed_at),
        ]
    });
    html! { (Table { caption: "To approve", headings: ["Case", "Action", "Character", "Risk", "Waiting since"], rows: rows.collect() }) }
}

fn task_table(tasks: &[TaskRow]) -> Markup {
    let rows = tasks.iter().map(|row| {
        [
            html! {
                a href={ "/tasks/" (row.id) } { (kit::text(&row.case_title)) }
                @if row.kind != TaskKind::Form { span.muted { (kit::message(&row.reason)) } }
            },
            kit::text(&row.step_title),
            kit::text(&row.character_name),
            words::tag(words::task(row.kind)),
            kit::time(row.opened_at),
        ]
    });
    html! { (Table { caption: "To do", headings: ["Case", "Step", "Character", "Kind", "Waiting since"], rows: rows.collect() }) }
}
