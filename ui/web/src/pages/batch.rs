//! Approving from a list. Each tick carries the digest of what its row showed.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, IdentityBar, Problem, Summary, TickRow, Tone, Weight};
use countersign_platform::{ApprovalRow, ItemId, Result, Risk};
use maud::{Markup, Render, html};

use super::inbox;
use crate::{
    parts::{action, words},
    respond,
    submission::Submission,
    visit::User,
};

/// More than a page has.
const MOST_TICKS: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    /// Up to medium risk.
    Batch,
    /// High risk, where the package allows it. Each row is ticked by itself.
    Reviewed,
}

impl List {
    pub fn takes(self, row: &ApprovalRow) -> bool {
        row.can_decide && row.listable && (row.risk <= Risk::Medium) == (self == Self::Batch)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Batch => "Approve several at once",
            Self::Reviewed => "Review high-risk actions in a list",
        }
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::Batch => "/inbox/batch",
            Self::Reviewed => "/inbox/review",
        }
    }

    fn of(user: &User) -> Self {
        if user.visit.path() == Self::Reviewed.path() { Self::Reviewed } else { Self::Batch }
    }
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let tick_all = List::of(user) == List::Batch && user.visit.query("tick").is_some();
    render(user, StatusCode::OK, html! {}, tick_all).await
}

pub async fn approve(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let ticks = (0..MOST_TICKS).filter_map(|index| {
        let (id, digest) = fields.get(&format!("row-{index}")).split_once(' ')?;
        Some((id.parse().ok()?, digest.to_owned()))
    });
    let ticks: Vec<(ItemId, String)> = ticks.collect();
    if ticks.is_empty() {
        let problem = kit::error_summary(&[Problem::general("Tick each action that you approve")]);
        return render(user, StatusCode::UNPROCESSABLE_ENTITY, problem, false).await;
    }
    let outcomes = user.platform.approve_many(&user.actor, &ticks, List::of(user) == List::Reviewed).await?;
    let refused =
        ticks.iter().zip(&outcomes).filter_map(|((id, _), outcome)| Some((id, outcome.as_ref().err()?)));
    let refused: Vec<_> = refused.collect();
    let approved = ticks.len() - refused.len();
    let report = html! {
        @if approved > 0 { (kit::banner(Tone::Good, &format!("You approved {}", kit::count(approved, "action")), html! {})) }
        @if !refused.is_empty() {
            (kit::banner(Tone::Attention, &format!("{} could not be approved", kit::count(refused.len(), "action")), html! {
                ul.values {
                    @for (id, error) in &refused {
                        li { a href={ "/approvals/" (id) } { "Case " (id.case.short()) } ": " (kit::message(&respond::cause(error))) }
                    }
                }
            }))
        }
    };
    render(user, if approved > 0 { StatusCode::OK } else { StatusCode::CONFLICT }, report, false).await
}

async fn render(user: &User, status: StatusCode, report: Markup, tick_all: bool) -> Result<HttpResponse> {
    let list = List::of(user);
    let page = user.platform.approvals(&user.actor, &inbox::mine(user), &user.paging("from")).await?;
    let rows: Vec<_> = page.items.iter().filter(|row| list.takes(row)).collect();
    let advice = match list {
        List::Batch => {
            "Each ticked action is carried out as it is shown here. One that has changed since is left for you to read again."
        }
        List::Reviewed => {
            "Read each row and tick it by itself. Your approval is recorded as given from a list."
        }
    };
    let controls = html! {
        (kit::shortcut('a', "Go to the Approve button", kit::button(Weight::Primary, "Approve the ticked actions")))
        @if list == List::Batch && !tick_all { a href=(user.visit.with_query(&[("tick", "all")])) { "Tick all " (rows.len()) } }
    };
    let fields = html! {
        h2.unseen { "Actions" }
        @for (index, row) in rows.iter().enumerate() { (tick_row(user, index, row, list, tick_all)) }
        (kit::action_bar("Your decision", html! { p { (advice) } }, controls))
    };
    let inbox = inbox::within_filter(user, "/inbox", &[]);
    let content = html! {
        (IdentityBar { parent: Some(("Inbox", &inbox)), title: list.title(), ..IdentityBar::default() })
        (report)
        @if rows.is_empty() {
            @let advice = if page.next.is_some() { "There may be more on the next page." } else { "Anything else is decided on its own page." };
            (kit::empty_state("Nothing to approve from this list", advice, Some(kit::link_button(Weight::Plain, "Go to the inbox", &inbox))))
        } @else {
            (user.form_to(&user.visit.with_query(&[("tick", "")]), fields))
        }
        (user.pager("from", page.next.as_deref()))
    };
    Ok(respond::page(status, user.frame(list.title(), content)))
}

fn tick_row(user: &User, index: usize, row: &ApprovalRow, list: List, tick_all: bool) -> Markup {
    let review = row.review.as_ref().filter(|_| list == List::Reviewed);
    let effect = html! {
        (action::effect(&row.payload, row.payload_schema.as_ref().map(|schema| schema.json()), &|_| Vec::new()))
        div.ruled { (action::route(&row.route)) }
    };
    // Its page says what happened to it, which may be that it was sent before.
    let revised = row.revision > 1;
    let facts = [
        Some(words::tag(words::risk(row.risk))),
        revised.then(|| kit::tag(Tone::Attention, "Revised: read its page first")),
        Some(kit::text(&row.title)),
        Some(words::deadline(row.due_at, user.platform.now())),
        Some(html! { a href={ "/approvals/" (row.id) } { "Its own page" } }),
    ];
    let content = html! {
        @if let Some(review) = review {
            @let evidence = html! { @for passage in &review.evidence { blockquote { (kit::prose(passage)) } } };
            (Summary::default().row("Case", kit::text(&row.case_title)).row("Reason", kit::prose(&review.reason)).row("Evidence", evidence))
            (kit::disclosure(&format!("effect-{index}"), "What will happen", revised, effect))
        } @else {
            (effect)
        }
    };
    TickRow {
        name: &format!("row-{index}"),
        value: &format!("{} {}", row.id, row.digest),
        ticked: tick_all && !revised,
        title: review.map_or(&row.case_title, |review| &review.subject),
        facts: facts.into_iter().flatten().collect(),
        content,
    }
    .render()
}
