//! Signing in and out, and choosing a password.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Problem, Tone, Weight};
use countersign_platform::{Error, Result, Secret};
use maud::html;

use crate::{
    respond::{self, redirect, status_of},
    submission::Submission,
    visit::{SESSION, User, Visit},
};

/// Held between the first step and the code.
const HALF_WAY: &str = "countersign-half-way";

pub async fn sign_in_page(visit: &Visit) -> Result<HttpResponse> {
    sign_in_form(visit, StatusCode::OK, "", &[]).await
}

pub async fn sign_in(visit: &Visit, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (email, password) = (fields.get("email").trim(), fields.get("password"));
    let missing =
        [("email", email, "Enter your e-mail address"), ("password", password, "Enter your password")];
    let missing: Vec<_> = missing
        .iter()
        .filter(|(_, typed, _)| typed.is_empty())
        .map(|(name, _, ask)| Problem::at(name, *ask))
        .collect();
    if !missing.is_empty() {
        return sign_in_form(visit, StatusCode::UNPROCESSABLE_ENTITY, email, &missing).await;
    }
    match visit.platform.sign_in(email, password, &visit.client()).await {
        Ok(secret) => enter(visit, &secret, visit.query("next")).await,
        Err(error @ (Error::Unauthenticated(_) | Error::TooOften(_))) => {
            sign_in_form(visit, status_of(&error), email, &[Problem::general(error.to_string())]).await
        }
        Err(error) => Err(error),
    }
}

pub async fn sign_in_form(
    visit: &Visit,
    status: StatusCode,
    email: &str,
    problems: &[Problem],
) -> Result<HttpResponse> {
    let (known, next) = (visit.actor().await.ok().map(|actor| actor.view()), visit.query("next"));
    let onward = |path| respond::address(path, next.as_deref().map(|next| ("next", next)));
    let provider = visit.platform.sign_on_label();
    let only_provider = provider.is_some() && known.as_ref().is_some_and(|person| person.has_sign_on);
    let email = known.as_ref().filter(|_| email.is_empty()).map_or(email, |person| &person.email);
    let fields = html! {
        (kit::error_summary(problems))
        @if let Some(label) = provider {
            (kit::link_button(Weight::Primary, &format!("Continue with {label}"), &onward("/sign-in/sso")))
        }
        @if !only_provider {
            @if provider.is_some() { p.muted { "Or, if you have a password here:" } }
            (Field::new("email", "E-mail address", problems).input("email", "username", email))
            (Field::new("password", "Password", problems).input("password", "current-password", ""))
            (kit::button(if provider.is_some() { Weight::Plain } else { Weight::Primary }, "Sign in"))
            p.muted { "No password, or forgotten it? Ask an admin for a one-time link." }
        }
    };
    let title = if known.is_some() { "Sign in again" } else { "Sign in" };
    visit.form_page_to(Some(&onward("/sign-in")), status, title, fields)
}

pub async fn code_page(visit: &Visit) -> Result<HttpResponse> {
    code_form(visit, StatusCode::OK, &[])
}

pub async fn give_code(visit: &Visit, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    if fields.get("code").trim().is_empty() {
        return code_form(visit, StatusCode::UNPROCESSABLE_ENTITY, &[Problem::at("code", "Enter your code")]);
    }
    let waiting = visit.cookie(HALF_WAY).unwrap_or_default();
    match visit.platform.sign_in_with_code(&waiting, fields.get("code")).await {
        Ok(session) => visit.with_cookie(enter(visit, &session, visit.query("next")).await?, HALF_WAY, None),
        Err(late @ Error::Unauthenticated(_)) => {
            sign_in_form(visit, status_of(&late), "", &[Problem::general(late.to_string())]).await
        }
        Err(error) => {
            code_form(visit, status_of(&error), &respond::labelled_problems(error, &[("code", "That code")])?)
        }
    }
}

fn code_form(visit: &Visit, status: StatusCode, problems: &[Problem]) -> Result<HttpResponse> {
    let hint = "From your authenticator app, or one of your recovery codes.";
    let fields = html! {
        (kit::error_summary(problems))
        (Field::new("code", "Code", problems).hint(hint).input("text", "one-time-code", ""))
        (kit::button(Weight::Primary, "Continue"))
        p.muted { "Lost both? Ask an admin for a reset." }
    };
    visit.form_page(status, "Enter your code", fields)
}

pub async fn link_page(visit: &Visit) -> Result<HttpResponse> {
    let person = visit.platform.peek_link(visit.segment("secret")).await?;
    let fields = html! {
        p { "This link signs you in as " strong { (kit::text(&person.name)) } " (" (kit::text(&person.email)) "). It works once." }
        (kit::button(Weight::Primary, "Sign in"))
    };
    visit.form_page(StatusCode::OK, "Welcome", fields)
}

pub async fn follow_link(visit: &Visit, _: Submission) -> Result<HttpResponse> {
    let secret = visit.platform.sign_in_by_link(visit.segment("secret"), &visit.client()).await?;
    enter(visit, &secret, visit.query("next")).await
}

/// An earlier session goes on until the new one is complete.
pub async fn enter(visit: &Visit, secret: &Secret, next: Option<String>) -> Result<HttpResponse> {
    let next = next.as_deref().filter(|next| is_own_path(next));
    if visit.platform.awaits_code(secret.reveal()).await? {
        let page = respond::address("/sign-in/code", next.map(|next| ("next", next)));
        return visit.with_cookie(redirect(&page), HALF_WAY, Some(secret.reveal()));
    }
    if let Some(replaced) = visit.cookie(SESSION) {
        visit.platform.sign_out(&replaced).await?;
    }
    visit.with_cookie(redirect(next.unwrap_or("/")), SESSION, Some(secret.reveal()))
}

fn is_own_path(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_".contains(c))
}

pub async fn sign_out_page(user: &User) -> Result<HttpResponse> {
    let button = html! { div { (kit::button(Weight::Primary, "Sign out")) } };
    Ok(user.page("Sign out", html! { h1 { "Sign out" } (user.form(button)) }))
}

pub async fn sign_out(user: &User, _: Submission) -> Result<HttpResponse> {
    user.platform.sign_out(&user.session).await?;
    user.visit.with_cookie(redirect("/sign-in"), SESSION, None)
}

pub async fn password_page(user: &User) -> Result<HttpResponse> {
    Ok(password_form(user, StatusCode::OK, &[]))
}

pub async fn set_password(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let refuse = |problems: &[Problem]| Ok(password_form(user, StatusCode::UNPROCESSABLE_ENTITY, problems));
    if fields.get("password") != fields.get("again") {
        return refuse(&[Problem::at("again", "The two new passwords must be the same")]);
    }
    match user
        .platform
        .set_password(&user.actor, fields.get("current"), fields.get("password"), &user.visit.client())
        .await
    {
        Ok(session) => user.visit.with_cookie(redirect("/password?saved"), SESSION, Some(session.reveal())),
        Err(Error::Invalid(errors)) => {
            let problems = errors.0.iter().map(|error| {
                let subject = if error.field == "current" { "That" } else { "The new password" };
                Problem::at(&error.field, format!("{subject} {}", error.message))
            });
            refuse(&problems.collect::<Vec<_>>())
        }
        Err(error) => Err(error),
    }
}

fn password_form(user: &User, status: StatusCode, problems: &[Problem]) -> HttpResponse {
    let title = "Set your password";
    let fields = html! {
        @if user.platform.needs_current_password(&user.actor) {
            (Field::new("current", "Present password", problems).input("password", "current-password", ""))
        }
        (Field::new("password", "New password", problems).hint("At least 12 characters.").input("password", "new-password", ""))
        (Field::new("again", "New password again", problems).input("password", "new-password", ""))
        div.actions { (kit::button(Weight::Primary, "Save password")) span.muted { "This signs you out everywhere else." } }
    };
    let content = html! {
        (IdentityBar { parent: Some(("My account", "/account")), title, facts: vec![kit::text(user.actor.email())], actions: None })
        div.narrow.stack {
            @if user.visit.query("saved").is_some() {
                (kit::banner(Tone::Good, "Your password is saved", html! { a href="/" { "Back to work" } }))
            } @else if let Some(why) = user.platform.why_no_new_password(&user.actor) {
                p { (why) }
            } @else {
                (kit::error_summary(problems))
                (user.form(fields))
            }
        }
    };
    respond::page(status, user.frame(title, content))
}

#[cfg(test)]
mod tests {
    #[test]
    fn signing_in_leads_only_to_pages_of_this_site() {
        assert!(super::is_own_path("/cases/new/front-desk"));
        for other in ["", "//example.org", "/\\example.org", "https://example.org", "/\t/example.org"] {
            assert!(!super::is_own_path(other), "{other}");
        }
    }
}
