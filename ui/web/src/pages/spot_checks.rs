//! Sampled actions that ran by themselves, for an approver to look at afterwards.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Field, IdentityBar, Problem, Table, Tone, Weight};
use countersign_platform::{InboxFilter, ItemId, PageRequest, Result, SpotCheckView};
use maud::{Markup, html};

use crate::{respond, visit::User};

pub const TITLE: &str = "Spot checks";
pub const PATH: &str = "/spot-checks";

pub async fn page(user: &User) -> Result<HttpResponse> {
    let waiting =
        user.platform.spot_checks(&user.actor, &InboxFilter::default(), &user.paging("cursor")).await?;
    let rows = waiting.items.iter().map(|row| {
        let link = html! { a href=(format!("/approvals/{}", row.id)) { (kit::text(&row.case_title)) } };
        [link, kit::text(&row.title), kit::text(&row.character_name), kit::time(row.proposed_at)]
    });
    let content = html! {
        (IdentityBar { title: TITLE, ..IdentityBar::default() })
        (receipt(user).await.unwrap_or_default())
        @if waiting.items.is_empty() {
            (kit::empty_state("Nothing to check", "A sample of the actions that run without approval comes here afterwards.", None))
        } @else {
            p.narrow.muted { "These ran without approval. If people object to too many, the character's autonomy falls." }
            (Table { caption: "Actions to check", headings: ["Case", "Action", "Character", "Proposed"], rows: rows.collect() })
            (user.pager("cursor", waiting.next.as_deref()))
        }
    };
    Ok(user.page(TITLE, content))
}

/// Returns where to go next.
pub async fn record(user: &User, id: ItemId, objection: Option<&str>) -> Result<String> {
    user.platform.spot_check(&user.actor, id, objection).await?;
    let next = user
        .platform
        .spot_checks(&user.actor, &InboxFilter::default(), &PageRequest { limit: Some(1), cursor: None })
        .await;
    let next = next.ok().and_then(|mut page| page.items.pop());
    let next = next.map_or(PATH.to_owned(), |row| format!("/approvals/{}", row.id));
    Ok(respond::address(&next, [("checked", &*id.to_string())]))
}

/// Confirms the check that led here, from what is stored and not from the address.
pub async fn receipt(user: &User) -> Option<Markup> {
    let view = user.platform.approval(&user.actor, user.visit.query("checked")?.parse().ok()?).await.ok()?;
    let SpotCheckView::Checked { objection, .. } = &view.spot_check? else { return None };
    let (tone, verdict) =
        if objection.is_some() { (Tone::Neutral, "Objected to") } else { (Tone::Good, "Found right") };
    Some(kit::receipt(tone, &format!("{verdict}: {}", view.action.title), super::case::link(&view.case)))
}

/// For an action's page: the question, or what was answered.
pub fn part(user: &User, check: &SpotCheckView, typed: &str, problems: &[Problem]) -> Markup {
    match check {
        SpotCheckView::Open { may_check: false } => html! {},
        SpotCheckView::Open { may_check: true } => {
            let form =
                |decision, controls| user.form(html! { (kit::hidden("decision", decision)) (controls) });
            let objection = html! {
                (Field::new("objection", "What was wrong", problems).textarea(3, typed))
                div { (kit::button(Weight::Danger, "Record the objection")) }
            };
            let controls = html! {
                (kit::shortcut('a', "Go to the Yes button; Enter presses it", form("accept", kit::button(Weight::Primary, "Yes, it was right"))))
                (kit::shortcut('r', "Object", kit::disclosure("object", "No, I object", !problems.is_empty(), form("object", objection))))
            };
            kit::action_bar(
                "Spot check",
                html! { p { "This ran without approval. Would you have approved it?" } },
                controls,
            )
        }
        SpotCheckView::Checked { by, objection: None } => {
            kit::banner(Tone::Good, "Spot-checked, with no objection", html! { p { (kit::text(by)) } })
        }
        SpotCheckView::Checked { by, objection: Some(words) } => kit::banner(
            Tone::Bad,
            "Objected to in a spot check",
            html! { blockquote { (kit::prose(words)) } p { (kit::text(by)) } },
        ),
    }
}
