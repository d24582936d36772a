//! Which of the identity provider's groups give which groups here.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Tone, Weight};
use countersign_platform::{Change, Result};
use maud::html;

use super::people::ticked;
use crate::{
    respond::{self, status_of_form},
    submission::Submission,
    visit::User,
};

const THEIRS: &str = "The provider's group";

pub async fn page(user: &User) -> Result<HttpResponse> {
    show(user, &Posted::default(), &[])
}

pub async fn change(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let groups = ticked(&user.platform.groups(&user.actor)?, &fields);
    if groups.is_empty() && fields.get("remove").is_empty() {
        return show(user, &fields, &[Problem::at("groups", "Choose at least one group")]);
    }
    let theirs = Some(fields.get("remove")).filter(|name| !name.is_empty());
    let provider_group = theirs.unwrap_or(fields.get("provider_group").trim()).to_owned();
    match user.platform.change(&user.actor, Change::MapGroup { provider_group, groups }).await {
        Ok(outcome) => Ok(super::after(user, outcome, user.visit.path())),
        Err(error) => show(
            user,
            &fields,
            &respond::labelled_problems(error, &[("provider_group", THEIRS), ("groups", "Groups")])?,
        ),
    }
}

fn show(user: &User, typed: &Posted, problems: &[Problem]) -> Result<HttpResponse> {
    let (mapping, groups) = (user.platform.group_mapping(&user.actor)?, user.platform.groups(&user.actor)?);
    let entries = html! {
        @if mapping.0.is_empty() {
            p.muted { "Nothing is mapped, so only people who were invited can use single sign-on." }
        } @else {
            p.muted { "At each sign-in, a person joins and leaves these groups as the provider says." }
            (user.form(html! { ul.entries { @for (theirs, ours) in &mapping.0 { li {
                div { (kit::text(theirs)) ul.facts { @for group in ours { li { (kit::tag(Tone::Neutral, group)) } } } }
                (kit::named_button(Weight::Danger, "Remove", theirs, ("remove", theirs)))
            } } } }))
        }
    };
    let hint = "Exactly as the provider sends it. An entry of that name is replaced.";
    let waits = format!("Every change waits until {}.", super::who_agrees(user));
    let chosen = ticked(&groups, typed);
    let boxes = html! { @for name in groups.keys() { (kit::checkbox(&format!("group.{name}"), chosen.contains(name), kit::text(name))) } };
    let form = user.form(html! {
        (Field::new("provider_group", THEIRS, problems).hint(hint).input("text", "off", typed.get("provider_group")))
        (Field::new("groups", "Gives these groups", problems).hint(&waits).group(boxes))
        div { (kit::button(Weight::Primary, "Ask for this")) }
    });
    let content = html! {
        (kit::error_summary(problems))
        @if user.platform.sign_on_label().is_none() {
            (kit::banner(Tone::Neutral, "No provider is set up", html! { p { "Whoever runs the server names one under " (kit::code("[oidc]")) " in " (kit::code("countersign.toml")) "." } }))
        }
        (kit::columns(kit::card("Mapped groups", None, entries), kit::card("Map a group", None, form)))
    };
    let bar = IdentityBar { parent: Some(("Groups", "/admin/groups")), ..super::titled("Single sign-on") };
    Ok(super::frame(user, status_of_form(problems), bar, content))
}
