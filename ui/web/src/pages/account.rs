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

pub async fn sign_in_page(visit: &Visit) -> Result<HttpResponse> {
    sign_in_form(visit, StatusCode::OK, "", &[])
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
        return sign_in_form(visit, StatusCode::UNPROCESSABLE_ENTITY, email, &missing);
    }
    match visit.platform.sign_in(email, password).await {
        Ok(session) => enter(visit, &session).await,
        Err(error @ (Error::Unauthenticated(_) | Error::TooOften(_))) => {
            sign_in_form(visit, status_of(&error), email, &[Problem::general(error.to_string())])
        }
        Err(error) => Err(error),
    }
}

fn sign_in_form(
    visit: &Visit,
    status: StatusCode,
    email: &str,
    problems: &[Problem],
) -> Result<HttpResponse> {
    let fields = html! {
        (kit::error_summary(problems))
        (Field::new("email", "E-mail address", problems).input("email", "username", email))
        (Field::new("password", "Password", problems).input("password", "current-password", ""))
        (kit::button(Weight::Primary, "Sign in"))
        p.muted { "No password, or forgotten it? Ask an admin for a one-time link." }
    };
    visit.form_page(status, "Sign in", fields)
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
    enter(visit, &visit.platform.sign_in_by_link(visit.segment("secret")).await?).await
}

async fn enter(visit: &Visit, session: &Secret) -> Result<HttpResponse> {
    if let Some(replaced) = visit.cookie(SESSION) {
        visit.platform.sign_out(&replaced).await?;
    }
    let next = visit.query("next").filter(|next| is_own_path(next));
    visit.with_cookie(redirect(next.as_deref().unwrap_or("/")), SESSION, Some(session.reveal()))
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
    match user.platform.set_password(&user.actor, fields.get("current"), fields.get("password")).await {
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
        (IdentityBar { title, facts: vec![kit::text(user.actor.email())], ..IdentityBar::default() })
        div.narrow.stack {
            @if user.visit.query("saved").is_some() {
                (kit::banner(Tone::Good, "Your password is saved", html! { a href="/" { "Back to work" } }))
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
