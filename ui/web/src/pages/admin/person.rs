//! One person: their groups, tokens and delegations, and ending their access.

use std::collections::BTreeSet;

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Tone, Weight};
use countersign_platform::{Change, Error, Outcome, PersonDetails, Result};
use maud::{Markup, html};

use super::people;
use crate::{
    parts::grants,
    respond::{self, redirect, status_of_form},
    submission::Submission,
    visit::User,
};

async fn details(user: &User) -> Result<PersonDetails> {
    user.platform.person(&user.actor, user.id("person")?).await
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    show(user, &details(user).await?, &Posted::default(), &[])
}

pub async fn change(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let details = details(user).await?;
    if let Some(ended) = grants::end(user, &fields).await? {
        return Ok(ended);
    }
    let email = details.person.email.clone();
    let change = match fields.get("do") {
        "groups" => {
            // Only what this admin ticked or cleared, so that another's change since then stays.
            let had: BTreeSet<_> = fields.get("had").split_whitespace().map(str::to_owned).collect();
            let ticked = people::ticked(&user.platform.groups(&user.actor)?, &fields);
            Change::Groups { email, add: &ticked - &had, remove: &had - &ticked }
        }
        "rename" => Change::Rename { email, name: fields.get("name").to_owned() },
        "reset" => Change::ResetCredentials { email },
        "reinstate" => Change::Reinstate { email },
        _ => return Err(Error::invalid("do", "must name a change")),
    };
    match user.platform.change(&user.actor, change).await {
        Ok(Outcome::Applied { link: Some(link) }) => Ok(super::links(user, &[(details.person.email, link)])),
        Ok(outcome) => Ok(super::after(user, outcome, user.visit.path())),
        Err(error) => {
            let labels = [("name", "Name"), ("groups", "Groups"), ("email", "This person")];
            show(user, &details, &fields, &respond::labelled_problems(error, &labels)?)
        }
    }
}

fn show(user: &User, details: &PersonDetails, typed: &Posted, problems: &[Problem]) -> Result<HttpResponse> {
    let (person, groups) = (&details.person, user.platform.groups(&user.actor)?);
    let (ticked, had) = match typed.get("do") {
        "groups" => (people::ticked(&groups, typed), typed.get("had").to_owned()),
        _ => (person.groups.clone(), Vec::from_iter(person.groups.iter().map(String::as_str)).join(" ")),
    };
    let name = if typed.get("do") == "rename" { typed.get("name") } else { &person.name };
    let own = html! {
        (kit::card("Membership", None, user.form(html! {
            (kit::hidden("had", &had))
            (people::group_fields(user, &groups, &ticked, typed, problems))
            div { (kit::named_button(Weight::Primary, "Save groups", "", ("do", "groups"))) }
        })))
        (kit::card("Profile", None, user.form(html! {
            div.inline-fields {
                (Field::new("name", "Name", problems).input("text", "off", name))
                (kit::named_button(Weight::Plain, "Rename", "", ("do", "rename")))
            }
        })))
    };
    let held = html! {
        (kit::card("Access", None, access(user, details)))
        (kit::card("Tokens", None, grants::tokens(user, &details.tokens)))
        (kit::card("Delegations", None, grants::delegations(user, &details.delegations)))
    };
    let bar = IdentityBar {
        parent: Some(("People", "/admin/people")),
        facts: vec![kit::text(&person.email), people::standing(person)],
        ..super::titled(&person.name)
    };
    let content = html! { (kit::error_summary(problems)) (hand_over_receipt(user).unwrap_or_default()) (kit::columns(own, held)) };
    Ok(super::frame(user, status_of_form(problems), bar, content))
}

fn access(user: &User, PersonDetails { person, .. }: &PersonDetails) -> Markup {
    let waits = super::who_agrees(user);
    if person.id == user.actor.id() {
        return html! { p.muted { "This is you. Your password is in " a href="/account" { "your account" } "." } };
    }
    user.form(html! {
        ul.entries {
            @if person.active {
                li {
                    p.muted { "A reset ends their password, second factor, tie to single sign-on, sessions and tokens, and makes a new sign-in link. It waits until " (waits) "." }
                    (kit::named_button(Weight::Plain, "Ask for a reset", "", ("do", "reset")))
                }
                li {
                    p.muted { "A suspension ends their access at once. You choose who gets their work." }
                    (kit::link_button(Weight::Danger, "Suspend…", &format!("/admin/people/{}/suspend", person.id)))
                }
            } @else {
                li {
                    p.muted { "They get their groups back, but no tokens or delegations. If a group is a control, this waits until " (waits) "." }
                    (kit::named_button(Weight::Primary, "Reinstate", "", ("do", "reinstate")))
                }
            }
        }
    })
}

fn hand_over_receipt(user: &User) -> Option<Markup> {
    let number = |name| user.visit.query(name)?.parse::<usize>().ok();
    let (given, returned) = (number("given")?, number("returned")?);
    Some(kit::banner(
        Tone::Good,
        "Their access has ended",
        html! {
            @if given > 0 { p { (kit::count(given, "item")) " went to the person you chose." } }
            @if returned > 0 { p { (kit::count(returned, "item")) " went back to everyone who can take such work." } }
        },
    ))
}

pub async fn suspension(user: &User) -> Result<HttpResponse> {
    suspension_form(user, "", &[]).await
}

pub async fn suspend(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (id, chosen) = (details(user).await?.person.id, fields.get("successor"));
    let Ok(successor) = (!chosen.is_empty()).then(|| chosen.parse()).transpose() else {
        return suspension_form(user, "", &[Problem::at("successor", "Choose someone from the list")]).await;
    };
    match user.platform.suspend(&user.actor, id, successor).await {
        Ok(handed) => {
            Ok(redirect(&format!("/admin/people/{id}?given={}&returned={}", handed.given, handed.returned)))
        }
        Err(error) => {
            let labels = [("successor", "Whoever takes over"), ("email", "This person")];
            suspension_form(user, chosen, &respond::labelled_problems(error, &labels)?).await
        }
    }
}

async fn suspension_form(user: &User, chosen: &str, problems: &[Problem]) -> Result<HttpResponse> {
    let PersonDetails { person, tokens, delegations, approvals, tasks } = details(user).await?;
    let colleagues = user.platform.people(&user.actor)?.into_iter();
    let colleagues: Vec<_> = colleagues
        .filter(|other| other.active && other.id != person.id && !other.groups.is_disjoint(&person.groups))
        .map(|other| (other.id.to_string(), format!("{} ({})", other.name, other.email)))
        .collect();
    let options: Vec<_> = colleagues.iter().map(|(id, label)| (id.as_str(), label.as_str())).collect();
    let held = [(approvals, "approval"), (tasks, "task")].into_iter().filter(|(number, _)| *number > 0);
    let held = Vec::from_iter(held.map(|(number, noun)| kit::count(number, noun))).join(" and ");
    let question = format!("Who gets their {held}?");
    let hint =
        "What that person may not take, or everything if you name nobody, goes back to all who can take it.";
    let fields = html! {
        @if approvals + tasks == 0 {
            p { "No approvals or tasks are assigned to them." }
        } @else if options.is_empty() {
            p { "Nobody else is in their groups, so their work (" (held) ") goes back to all who can take it." }
        } @else {
            (Field::new("successor", &question, problems).hint(hint).choice(&[&[("", "Nobody")], &options[..]].concat(), chosen))
        }
        div { (kit::button(Weight::Danger, "Suspend now")) }
    };
    let content = html! {
        div.narrow.stack {
            (kit::error_summary(problems))
            p {
                "They are signed out at once. Their " @if !tokens.is_empty() { (kit::count(tokens.len(), "token")) ", their " }
                "requests and their approvals that have not been acted on all end."
            }
            @if !delegations.is_empty() {
                (kit::card("Delegations that end", None, html! { ul.entries { @for lent in &delegations { li { (grants::delegation(lent)) } } } }))
            }
            (user.form(fields))
        }
    };
    let (title, parent) = (format!("Suspend {}", person.name), format!("/admin/people/{}", person.id));
    let bar = IdentityBar {
        parent: Some(("Back", &parent)),
        facts: vec![kit::text(&person.email)],
        ..super::titled(&title)
    };
    Ok(super::frame(user, status_of_form(problems), bar, content))
}
