//! A person's second factor and sessions.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Problem, Tone, Weight};
use countersign_platform::{Error, Method, Result, Secret, SessionView};
use maud::{Markup, html};

use super::admin;
use crate::{
    respond::{self, redirect, status_of_form},
    submission::Submission,
    visit::{SESSION, User},
};

const HERE: &str = "/account/sign-in";
const TITLE: &str = "Sign-in and sessions";

pub async fn page(user: &User) -> Result<HttpResponse> {
    let sessions = user.platform.own_sessions(&user.actor).await?;
    let bar = IdentityBar { parent: Some(("My account", "/account")), ..admin::titled(TITLE) };
    Ok(admin::frame(user, StatusCode::OK, bar, kit::columns(second_factor(user), list(user, &sessions))))
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (platform, actor) = (&user.platform, &user.actor);
    match (fields.get("do"), fields.get("end")) {
        ("offer", _) => return offer(user, None, &[]),
        ("confirm", _) => return confirm(user, fields.get("ticket"), fields.get("code")).await,
        ("renew", _) => return Ok(recovery_codes(user, &platform.renew_recovery_codes(actor).await?)),
        ("remove", _) => platform.remove_second_factor(actor).await?,
        (_, "others") => platform.end_sessions(actor, |session| !session.has_secret(&user.session)).await?,
        (_, id) => platform.end_sessions(actor, |session| session.id.to_string() == id).await?,
    }
    Ok(redirect(&format!("{HERE}?done=applied")))
}

fn second_factor(user: &User) -> Markup {
    let left = user.actor.view().recovery_codes;
    let button = |weight, label, action| kit::named_button(weight, label, "", ("do", action));
    let content = html! {
        p { "With this on, every sign-in also takes a code from an authenticator app on your phone." }
        @if let Some(left) = left { p { "You have " (kit::count(left, "recovery code")) " left." } }
        @if !user.platform.signed_in_recently(&user.actor) {
            div { (kit::link_button(Weight::Plain, "Sign in again to change this", &format!("/sign-in?next={HERE}"))) }
        } @else if left.is_some() {
            (user.form(html! { div.actions { (button(Weight::Plain, "Make new recovery codes", "renew")) (button(Weight::Danger, "Turn off", "remove")) } }))
        } @else {
            (user.form(html! { div { (button(Weight::Primary, "Set it up", "offer")) } }))
        }
    };
    let state = if left.is_some() { kit::tag(Tone::Good, "On") } else { kit::tag(Tone::Neutral, "Off") };
    kit::card("Two-step sign-in", Some(state), content)
}

fn offer(user: &User, ticket: Option<&str>, problems: &[Problem]) -> Result<HttpResponse> {
    let offer = user.platform.offer_second_factor(&user.actor, ticket)?;
    let content = html! {
        (kit::error_summary(problems))
        p { "Scan this with an authenticator app, then type the code that it shows." }
        div { (kit::qr_code("QR code for your authenticator app", offer.uri.reveal())) }
        (kit::shown_once("Or type this key into the app", offer.key.reveal()))
        (user.form(html! {
            (kit::hidden("ticket", &offer.ticket))
            (Field::new("code", "Code", problems).hint("Six digits.").input("text", "one-time-code", ""))
            div.actions { (kit::named_button(Weight::Primary, "Turn on", "", ("do", "confirm"))) span.muted { "This signs you out everywhere else." } }
        }))
    };
    Ok(step(user, status_of_form(problems), "Set up two-step sign-in", content))
}

async fn confirm(user: &User, ticket: &str, code: &str) -> Result<HttpResponse> {
    match user.platform.confirm_second_factor(&user.actor, ticket, code, &user.visit.client()).await {
        Ok((session, codes)) => {
            // The page's own forms must belong to the new session.
            let page = recovery_codes(&user.in_session(session.reveal()).await?, &codes);
            user.visit.with_cookie(page, SESSION, Some(session.reveal()))
        }
        Err(error @ Error::Invalid(_)) => {
            offer(user, Some(ticket), &respond::labelled_problems(error, &[("code", "The code")])?)
        }
        Err(error) => Err(error),
    }
}

fn recovery_codes(user: &User, codes: &[Secret]) -> HttpResponse {
    let advice = "Each stands in for the app's code once. Keep them apart from your phone and your password.";
    let content = html! {
        (kit::banner(Tone::Attention, "Shown only this once", html! { p { (advice) } }))
        ul.values { @for code in codes { li { (kit::code(code.reveal())) } } }
        div { (kit::link_button(Weight::Primary, "I have saved them", HERE)) }
    };
    step(user, StatusCode::OK, "Save your recovery codes", content)
}

fn step(user: &User, status: StatusCode, title: &str, content: Markup) -> HttpResponse {
    let bar = IdentityBar { parent: Some((TITLE, HERE)), ..admin::titled(title) };
    admin::frame(user, status, bar, html! { div.narrow.stack { (content) } })
}

fn list(user: &User, sessions: &[SessionView]) -> Markup {
    let entries = html! {
        ul.entries {
            @for session in sessions {
                @let browser = session.client.browser.as_deref().unwrap_or("Unknown browser");
                li {
                    div {
                        p { (browser) @if let Some(address) = session.client.address { ", from " (address.to_string()) } }
                        ul.facts {
                            li { (method(session.method)) " " (kit::time(session.created_at)) }
                            li { "Ends " (kit::time(session.expires_at)) }
                        }
                    }
                    @if session.has_secret(&user.session) {
                        (kit::tag(Tone::Good, "This one"))
                    } @else {
                        (kit::named_button(Weight::Danger, "End", &format!("the session in {browser}"), ("end", &session.id.to_string())))
                    }
                }
            }
        }
        @if sessions.len() > 2 { div { (kit::named_button(Weight::Plain, "End all the others", "", ("end", "others"))) } }
    };
    kit::card("Sessions", None, user.form(entries))
}

fn method(method: Method) -> &'static str {
    match method {
        Method::Password => "By password",
        Method::Link => "By link",
        Method::SignOn => "By single sign-on",
        Method::Renewal => "Renewed",
    }
}
