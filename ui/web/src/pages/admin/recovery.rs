//! After a restore: what may have been sent in the lost time, and the release of the gateway.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Problem, Summary, TickRow, Tone, Weight};
use countersign_platform::{CaseInDoubt, Error, Recovery, Result};
use countersign_types::Id;
use maud::{Markup, html};

use crate::{
    parts::words,
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

const ADDRESS: &str = "/admin/recovery";

pub async fn page(user: &User) -> Result<HttpResponse> {
    render(user, &[]).await
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor) = (&user.platform, &user.actor);
    let restore = fields.get("restore").parse().unwrap_or_default();
    let shown = fields
        .get("cases")
        .split(' ')
        .filter_map(|case| Some((case.parse::<Id>().ok()?, !fields.get(case).is_empty())));
    let (cases, releasing): (Vec<_>, _) = (shown.collect(), fields.get("do") == "release");
    let done = async {
        platform.clear_after_restore(actor, restore, &cases).await?;
        match (releasing, fields.get("understood")) {
            (false, _) => Ok(()),
            (true, "") => Err(Error::invalid("understood", "that you have checked what the restore undid")),
            (true, _) => platform.release_after_restore(actor, restore).await,
        }
    };
    match done.await {
        Ok(()) if releasing => Ok(redirect(ADDRESS)),
        Ok(()) => Ok(redirect(&user.visit.with_query(&[("done", "applied")]))),
        // The second click of two.
        Err(Error::Stale(_)) if !platform.is_held_after_restore(actor) => Ok(redirect(ADDRESS)),
        Err(error) => render(user, &respond::labelled_problems(error, &[("understood", "Confirm")])?).await,
    }
}

/// For the overview.
pub fn notice(user: &User) -> Markup {
    html! {
        @if user.platform.is_held_after_restore(&user.actor) {
            (kit::banner(Tone::Attention, "Nothing is being sent, because the database was restored",
                kit::link_button(Weight::Primary, "Go through what may have been sent", ADDRESS)))
        }
    }
}

async fn render(user: &User, problems: &[Problem]) -> Result<HttpResponse> {
    let bar = IdentityBar { parent: Some(("Overview", "/admin")), ..super::titled("After a restore") };
    let Some(recovery) = user.platform.recovery(&user.actor, &user.paging("cursor")).await? else {
        let advice = "Actions that are still in doubt after an earlier one wait in the staff's inbox.";
        return Ok(super::frame(
            user,
            StatusCode::OK,
            bar,
            kit::empty_state("No restore is holding the gateway", advice, None),
        ));
    };
    let cases = &recovery.cases;
    let ids: Vec<_> = cases.items.iter().map(|case| case.id.to_string()).collect();
    let list = html! {
        p.narrow {
            "Look at what the connected services received in that time. Tick a case only if " strong { "nothing" }
            " was sent for it: it then goes on as usual. Each action of the other cases goes to their staff as "
            "“outcome unknown”, and is sent only after a new approval."
        }
        @if cases.items.is_empty() { p.muted { "No case is open." } }
        @for (case, id) in cases.items.iter().zip(&ids) { (row(case, id)) }
        @if !cases.items.is_empty() { div { (kit::named_button(Weight::Plain, "Save the ticks on this page", "", ("do", "save"))) } }
        (user.pager("cursor", cases.next.as_deref()))
    };
    let release = html! {
        p { "Start every node first, so that each can compare the database with its witness file. The list above cannot show these:" }
        ul.points {
            li { "Cases that were opened in that time are gone, and so is the record of what they sent." }
            li { "Suspensions, revoked tokens, stop switches and changed settings of that time are undone." }
        }
        (Field::new("understood", "Before you resume", problems).group(kit::checkbox("understood", false, html! { "I have checked what the restore undid" })))
        div { (kit::named_button(Weight::Primary, "Record the gap and resume sending", "", ("do", "release"))) }
    };
    let form = html! {
        (kit::hidden("restore", &recovery.id.to_string()))
        (kit::hidden("cases", &ids.join(" ")))
        (kit::section("What may have been sent", list))
        (kit::card("Resume", None, release))
    };
    let content = html! { (kit::error_summary(problems)) (kit::card("What was lost", None, loss(&recovery))) (user.form_here(form)) };
    Ok(super::frame(user, respond::status_of_form(problems), bar, content))
}

fn loss(recovery: &Recovery) -> Markup {
    let entries = html! {
        "The database was found with " (recovery.found) ". "
        @match recovery.reached {
            Some(reached) => { "A node had seen " (reached) "." }
            None => "No witness file shows how many there were.",
        }
    };
    let summary = Summary::default()
        .row_if("From about", recovery.last_change.map(kit::time))
        .row("Until", kit::time(recovery.noticed_at))
        .row("Ledger entries", entries);
    html! { (summary) }
}

fn row(case: &CaseInDoubt, id: &str) -> Markup {
    let content = html! {
        @if case.suspects.is_empty() { p.muted { "No action is ahead of it, unless someone wrote a reply." } }
        @for suspect in &case.suspects {
            ul.facts {
                li { (suspect.state.map_or_else(|| kit::tag(Tone::Neutral, "Not yet proposed"), |state| words::tag(words::action(state)))) }
                li { (kit::code(&suspect.operation)) }
                li { "Step " (kit::code(&suspect.step)) }
                li { "Key " (kit::code(&suspect.key)) }
            }
        }
    };
    let title = format!("Nothing was sent for case {}", case.id.short());
    let facts = vec![kit::text(&case.character), html! { "Opened " (kit::time(case.opened_at)) }];
    html! { (TickRow { name: id, value: "on", ticked: case.cleared, title: &title, facts, content }) }
}
