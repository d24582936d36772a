//! A loosening that waits for a second admin, or for the only one to sign in again.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, IdentityBar, Tone, Weight};
use countersign_platform::{Change, Error, Outcome, RequestView, Result};
use maud::{Markup, html};

use crate::{respond, submission::Submission, visit::User};

pub fn title(change: &Change) -> String {
    match change {
        Change::Settings(edit) => format!("Change the settings of {}", edit.character),
        Change::AddPerson { email, .. } => format!("Invite {email}"),
        Change::Groups { email, .. } => format!("Change the groups of {email}"),
        Change::Rename { email, .. } => format!("Rename {email}"),
        Change::Suspend { email } => format!("Suspend {email}"),
        Change::Reinstate { email } => format!("Reinstate {email}"),
        Change::ResetCredentials { email } => format!("Reset the password of {email}"),
        Change::MapGroup { provider_group, .. } => {
            format!("Change what the provider's group {provider_group} gives")
        }
        Change::SaveProvider(provider) if provider.kind == provider.name => {
            format!("Use the connector {}", provider.name)
        }
        Change::RemoveProvider { kind, name } if kind == name => format!("Remove the connector {name}"),
        Change::SaveProvider(provider) => format!("Use the {} {}", provider.kind, provider.name),
        Change::RemoveProvider { kind, name } => format!("Remove the {kind} {name}"),
        Change::Stop { target } => format!("Stop {target}"),
        Change::Resume { target } => format!("Resume {target}"),
    }
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let (request, comparisons) = user.platform.waiting_request(&user.actor, user.id("request")?)?;
    let title = title(&request.change);
    let facts = vec![html! { "Asked by " (kit::text(&request.by)) }, kit::time(request.at)];
    let rehearsal = match &request.change {
        // A request that no longer fits the settings says so itself.
        Change::Settings(edit) => {
            user.platform.rehearse(&user.actor, &edit.character, &edit.changes).await.ok()
        }
        _ => None,
    };
    let record = match &request.change {
        Change::Settings(edit) if edit.changes.oversight.contains_key("autonomy") => {
            super::record::card(user, &edit.character).await?
        }
        _ => html! {},
    };
    let content = html! {
        (kit::card("Why it waits", None, html! { ul.values { @for why in &request.loosenings { li { (kit::message(why)) } } } }))
        @if comparisons.iter().any(|one| one.before != one.after) {
            (kit::card("Exactly what changes", None, super::comparisons(&comparisons, ["Now", "If approved"])))
        }
        @if let Some(rehearsal) = &rehearsal { (super::rehearsal::card(rehearsal)) }
        (record)
        (decision(user, &request))
    };
    let bar = IdentityBar { parent: Some(("Overview", "/admin")), title: &title, facts, actions: None };

    let live = rehearsal.is_some_and(|rehearsal| !rehearsal.finished);
    Ok(respond::page(StatusCode::OK, kit::Page { live, ..super::page(user, bar, content) }))
}

fn decision(user: &User, request: &RequestView) -> Markup {
    let gives_link = matches!(request.change, Change::AddPerson { .. } | Change::ResetCredentials { .. });
    let about = html! {
        @match &request.cannot_approve {
            _ if request.needs_sign_in => p { "You are the only admin, so you confirm this yourself. Sign in again, and you come back here." },
            Some(why) => p { (kit::message(why)) },
            None => p { "It takes effect as soon as you approve." @if gives_link { " You then get a sign-in link to pass on." } },
        }
    };
    let can_sign_in = user.actor.view().has_password || !user.platform.may_set_password(&user.actor);
    let buttons = html! {
        div.actions {
            @if request.needs_sign_in && can_sign_in {
                (kit::link_button(Weight::Primary, "Sign in again", &format!("/sign-in?next=/admin/requests/{}", request.id)))
            } @else if request.cannot_approve.is_none() {
                (kit::named_button(Weight::Primary, "Approve and apply", "", ("decision", "approve")))
            }
            (kit::named_button(Weight::Danger, "Decline", "", ("decision", "decline")))
        }
    };
    html! {
        @if request.needs_sign_in && !can_sign_in {
            (kit::banner(Tone::Neutral, "You have no password yet", html! { p { a href="/password" { "Set a password" } ", then come back." } }))
        }
        (kit::action_bar("Decision", about, user.form(buttons)))
    }
}

pub async fn decide(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let id = user.id("request")?;
    let (request, _) = user.platform.waiting_request(&user.actor, id)?;
    let approve = match fields.get("decision") {
        "approve" => true,
        "decline" => false,
        _ => return Err(Error::invalid("decision", "must be approve or decline")),
    };
    Ok(match (user.platform.decide_request(&user.actor, id, approve).await?, request.change) {
        (
            Outcome::Applied { link: Some(link) },
            Change::AddPerson { email, .. } | Change::ResetCredentials { email },
        ) => super::links(user, &[(email, link)]),
        (outcome, _) => super::after(user, outcome, "/admin"),
    })
}
