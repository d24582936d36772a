//! What waits for the reader.

use std::{collections::BTreeMap, time::Duration};

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, IdentityBar, Table, Tone, Weight};
use countersign_platform::{ApprovalRow, InboxFilter, Notice, NoticeKind, Page, Result, TaskKind, TaskRow};
use countersign_types::Timestamp;
use maud::{Markup, html};

use super::{approval, batch::List, ledger, new_case};
use crate::{
    parts::words,
    respond::{self, redirect},
    visit::User,
};

const NOTICES_IN_VIEW: usize = 3;
const NOTICE_IS_NEWS_FOR: Duration = Duration::from_secs(24 * 3600);

pub async fn home(user: &User) -> Result<HttpResponse> {
    let only_audits =
        user.platform.is_auditor(&user.actor) && user.platform.characters(&user.actor).is_empty();
    Ok(redirect(if only_audits { "/ledger" } else { "/inbox" }))
}

/// What the reader can act on, within the character that the address names.
pub fn mine(user: &User) -> InboxFilter {
    InboxFilter { character: user.visit.query("character").filter(|slug| !slug.is_empty()), mine: true }
}

/// An address that keeps the reader within the character that they are working through.
pub fn within_filter(user: &User, path: &str, more: &[(&str, &str)]) -> String {
    let character = mine(user).character;
    respond::address(
        path,
        character.iter().map(|slug| ("character", slug.as_str())).chain(more.iter().copied()),
    )
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let (platform, actor) = (&user.platform, &user.actor);
    let filter = InboxFilter { mine: user.visit.query("whose").as_deref() != Some("all"), ..mine(user) };
    let show = user.visit.query("show");
    let approvals = match show.as_deref() {
        Some("tasks") => Page { items: Vec::new(), next: None },
        _ => platform.approvals(actor, &filter, &user.paging("approvals")).await?,
    };
    let tasks = match show.as_deref() {
        Some("approvals") => Page { items: Vec::new(), next: None },
        _ => platform.tasks(actor, &filter, &user.paging("tasks")).await?,
    };
    let empty = approvals.items.is_empty() && tasks.items.is_empty();
    let content = html! {
        (IdentityBar { title: "Inbox", actions: new_case::button(user, Weight::Plain), ..IdentityBar::default() })
        (approval::receipt(user).await.unwrap_or_default())
        (ledger::alarms(user).await?)
        (super::erasure::to_decide(user).await?)
        (notices(&platform.notices(actor).await?, platform.now()))
        (switches(user))
        @if !approvals.items.is_empty() { (kit::section("To approve", approval_table(user, &approvals.items))) }
        (user.pager("approvals", approvals.next.as_deref()))
        @if !tasks.items.is_empty() { (kit::section("To do", task_table(user, &tasks.items))) }
        (user.pager("tasks", tasks.next.as_deref()))
        @if empty && (show.is_some() || filter.character.is_some()) {
            (kit::empty_state("Nothing here fits these filters", "Other things may be waiting.", Some(kit::link_button(Weight::Plain, "Show everything", "/inbox"))))
        } @else if empty {
            (kit::empty_state("Nothing is waiting for you", "Approvals and tasks that you can act on appear here, most urgent first.", None))
        }
        @if !actor.view().has_password && user.platform.may_set_password(actor) {
            (kit::banner(Tone::Neutral, "You have no password yet", html! {
                p { "A sign-in link works only once. " a href="/password" { "Set a password" } " within ten minutes of using it, to sign in again later." }
            }))
        }
    };
    // Rows that moved by themselves would be clicked by mistake, so only an empty inbox refreshes.
    Ok(respond::page(StatusCode::OK, kit::Page { live: empty, ..user.frame("Inbox", content) }))
}

fn switches(user: &User) -> Markup {
    let switch = |label, name, options: &[(&str, &str)]| {
        let chosen = user.visit.query(name).unwrap_or_default();
        let option = |&(label, value): &(&str, &str)| {
            (
                label.to_owned(),
                user.visit.with_query(&[(name, value), ("approvals", ""), ("tasks", "")]),
                value == chosen,
            )
        };
        kit::view_switch(label, options.iter().map(option))
    };
    let characters = user.platform.characters(&user.actor);
    let named = characters.iter().map(|character| (character.name.as_str(), character.slug.as_str()));
    html! {
        div.actions {
            (switch("Whose", "whose", &[("For me", ""), ("For anyone", "all")]))
            (switch("What", "show", &[("Everything", ""), ("Approvals", "approvals"), ("Tasks", "tasks")]))
            @if characters.len() > 1 {
                (switch("Character", "character", &[("All characters", "")].into_iter().chain(named).collect::<Vec<_>>()))
            }
        }
    }
}

fn notices(notices: &[Notice], now: Timestamp) -> Markup {
    let news =
        notices.iter().take(NOTICES_IN_VIEW).take_while(|notice| now.since(notice.at) < NOTICE_IS_NEWS_FOR);
    let (news, earlier) = notices.split_at(news.count());
    let list = |notices: &[Notice]| {
        html! {
            ul.values {
                @for notice in notices {
                    li {
                        ul.facts {
                            li { (match notice.kind {
                                NoticeKind::Assigned => kit::tag(Tone::Progress, "Assigned to you"),
                                NoticeKind::Reminder => kit::tag(Tone::Neutral, "Still waiting"),
                                NoticeKind::Escalated => kit::tag(Tone::Attention, "Escalated"),
                                NoticeKind::Expired => kit::tag(Tone::Bad, "Expired undecided"),
                                NoticeKind::Overdue => kit::tag(Tone::Bad, "Past its deadline"),
                                NoticeKind::Told => kit::tag(Tone::Neutral, "For your attention"),
                                NoticeKind::AutonomyLowered => kit::tag(Tone::Bad, "Autonomy lowered after objections"),
                            }) }
                            li { a href={ "/cases/" (notice.case) } { (kit::text(&notice.case_title)) } }
                            li { (kit::text(&notice.character_name)) }
                            li { (kit::time(notice.at)) }
                        }
                    }
                }
            }
        }
    };
    html! {
        @if !notices.is_empty() {
            section.stack aria-label="Notices" {
                @if !news.is_empty() { (list(news)) }
                @if !earlier.is_empty() { (kit::disclosure("notices", &kit::count(earlier.len(), "earlier notice"), false, list(earlier))) }
            }
        }
    }
}

fn owner(assignee: Option<&str>) -> Markup {
    assignee.map_or_else(|| html! { "Unclaimed" }, kit::text)
}

fn approval_table(user: &User, approvals: &[ApprovalRow]) -> Markup {
    let rows = approvals.iter().map(|row| {
        [
            html! {
                a href=(within_filter(user, &format!("/approvals/{}", row.id), &[])) { (kit::text(&row.case_title)) }
                span.muted { (kit::text(&row.title)) " · " (kit::text(&row.character_name)) }
            },
            words::tag(words::risk(row.risk)),
            owner(row.assignee.as_deref()),
            words::deadline(row.due_at, user.platform.now()),
        ]
    });
    let lists = [List::Batch, List::Reviewed]
        .into_iter()
        .filter(|list| approvals.iter().filter(|row| list.takes(row)).count() > 1);
    let lists: Vec<_> = lists.collect();
    html! {
        (Table { caption: "To approve", headings: ["Case", "Risk", "Owner", "Deadline"], rows: rows.collect() })
        @if !lists.is_empty() {
            div.actions { @for list in lists { (kit::link_button(Weight::Plain, list.title(), &within_filter(user, list.path(), &[]))) } }
        }
    }
}

fn task_table(user: &User, tasks: &[TaskRow]) -> Markup {
    let rows = tasks.iter().map(|row| {
        [
            html! {
                a href={ "/tasks/" (row.id) } { (kit::text(&row.case_title)) }
                span.muted {
                    (kit::text(&row.step_title)) " · " (kit::text(&row.character_name))
                    @if row.kind != TaskKind::Form { " · " (kit::message(&row.reason)) }
                }
            },
            words::tag(words::task(row.kind)),
            owner(row.assignee.as_deref()),
            words::deadline(row.due_at, user.platform.now()),
        ]
    });
    let mut causes = BTreeMap::new();
    for (cause, row) in tasks.iter().filter_map(|row| Some((row.cause()?, row))) {
        causes.entry(cause).or_insert((row, 0)).1 += 1;
    }
    html! {
        @for (first, count) in causes.into_values().filter(|(_, count)| *count > 1) {
            (kit::banner(Tone::Neutral, &format!("{count} of these have one cause"), html! {
                p { (kit::text(&first.character_name)) ": " (kit::message(&first.reason)) " " a href={ "/tasks/" (first.id) "#alike" } { "Retry them together" } }
            }))
        }
        (Table { caption: "To do", headings: ["Case", "Status", "Owner", "Deadline"], rows: rows.collect() })
    }
}
