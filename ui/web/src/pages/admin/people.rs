//! The lists of people and groups, and invitations.

use std::collections::{BTreeMap, BTreeSet};

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Table, Tone, Weight};
use countersign_platform::{Change, GroupView, Outcome, PersonView, Result};
use maud::{Markup, html};

use crate::{
    respond::{self, status_of_form},
    submission::Submission,
    visit::User,
};

const ROWS: usize = 50;

pub async fn list(user: &User) -> Result<HttpResponse> {
    let [words, group, after] =
        ["q", "group", "after"].map(|name| user.visit.query(name).unwrap_or_default());
    let wanted = words.to_lowercase();
    let mut people = user.platform.people(&user.actor)?;
    people.retain(|person| {
        let groups = Vec::from_iter(person.groups.iter().map(String::as_str)).join(" ");
        let known_as = format!("{} {} {groups}", person.name.to_lowercase(), person.email);
        (group.is_empty() || person.groups.contains(&group))
            && wanted.split_whitespace().all(|word| known_as.contains(word))
    });
    let facts = vec![html! {
        (people.len()) @if people.len() == 1 { " person" } @else { " people" }
        @if !group.is_empty() { " in " (kit::code(&group)) }
    }];
    people.retain(|person| person.email > after);

    let next = people.get(ROWS - 1).filter(|_| people.len() > ROWS).map(|last| last.email.as_str());
    let rows = people.iter().take(ROWS).map(|person| {
        [
            html! { a href={ "/admin/people/" (person.id) } { (kit::text(&person.name)) } span.muted { (kit::text(&person.email)) } },
            kit::text(&Vec::from_iter(person.groups.iter().map(String::as_str)).join(", ")),
            standing(person),
        ]
    });
    let content = html! {
        form.inline-fields.narrow role="search" {
            (Field::new("q", "Search by name, address or group", &[]).input("search", "off", &words))
            @if !group.is_empty() { (kit::hidden("group", &group)) }
            (kit::button(Weight::Plain, "Search"))
        }
        @if people.is_empty() {
            (kit::empty_state("Nobody matches", "Try fewer words, or invite them.", None))
        } @else {
            (Table { caption: "People", headings: ["Person", "Groups", "Standing"], rows: rows.collect() })
        }
        (user.pager("after", next))
    };
    let actions = Some(kit::link_button(Weight::Primary, "Invite someone", "/admin/people/new"));
    Ok(super::frame(
        user,
        StatusCode::OK,
        IdentityBar { title: "People", facts, actions, parent: None },
        content,
    ))
}

pub fn group_link(name: &str) -> Markup {
    html! { a href=(respond::address("/admin/people", [("group", name)])) { (kit::text(name)) } }
}

pub fn standing(person: &PersonView) -> Markup {
    match (person.active, person.has_password) {
        (false, _) => kit::tag(Tone::Bad, "Suspended"),
        (true, _) if person.has_sign_on => kit::tag(Tone::Good, "Single sign-on"),
        (true, false) => kit::tag(Tone::Neutral, "No password yet"),
        (true, true) => kit::tag(Tone::Good, "Active"),
    }
}

pub async fn groups(user: &User) -> Result<HttpResponse> {
    let groups = user.platform.groups(&user.actor)?;
    let rows = groups.iter().map(|(name, group)| {
        [
            html! {
                (group_link(name))
                span.muted { (kit::text(&group.roles.join(". "))) }
            },
            html! { @if group.members == 0 { (kit::tag(Tone::Attention, "No members")) } @else { (kit::count(group.members, "member")) } },
            html! { @if group.grants_authority { "Joining waits for approval" } @else { "Joining applies at once" } },
        ]
    });
    let content = html! {
        p.narrow.muted { "A group exists while it has a role or a member. Change someone's groups on their own page." }
        (Table { caption: "Groups", headings: ["Group", "Members", "Joining"], rows: rows.collect() })
    };
    let actions =
        Some(kit::link_button(Weight::Plain, "Map groups from single sign-on", "/admin/groups/mapping"));
    Ok(super::frame(user, StatusCode::OK, IdentityBar { actions, ..super::titled("Groups") }, content))
}

pub async fn invitation(user: &User) -> Result<HttpResponse> {
    invitation_form(user, &Posted::default(), &[])
}

pub async fn invite(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let (email, name) = (fields.get("email").trim().to_owned(), fields.get("name").trim());
    let groups = ticked(&user.platform.groups(&user.actor)?, &fields);
    let change =
        Change::AddPerson { email: email.clone(), name: (!name.is_empty()).then(|| name.to_owned()), groups };
    match user.platform.change(&user.actor, change).await {
        Ok(Outcome::Applied { link: Some(link) }) => Ok(super::links(user, &[(email, link)])),
        Ok(outcome) => Ok(super::after(user, outcome, "/admin/people")),
        Err(error) => {
            let labels = [("email", "E-mail address"), ("name", "Name"), ("groups", "Groups")];
            invitation_form(user, &fields, &respond::labelled_problems(error, &labels)?)
        }
    }
}

fn invitation_form(user: &User, typed: &Posted, problems: &[Problem]) -> Result<HttpResponse> {
    let groups = user.platform.groups(&user.actor)?;
    let fields = html! {
        (Field::new("email", "E-mail address", problems).input("email", "off", typed.get("email")))
        (Field::new("name", "Name", problems).optional().input("text", "off", typed.get("name")))
        (group_fields(user, &groups, &ticked(&groups, typed), typed, problems))
        div.actions { (kit::button(Weight::Primary, "Make their link")) span.muted { "You pass it on yourself." } }
    };
    let bar = IdentityBar { parent: Some(("People", "/admin/people")), ..super::titled("Invite someone") };
    Ok(super::frame(
        user,
        status_of_form(problems),
        bar,
        html! { div.narrow.stack { (kit::error_summary(problems)) (user.form(fields)) } },
    ))
}

pub fn ticked(groups: &BTreeMap<String, GroupView>, typed: &Posted) -> BTreeSet<String> {
    let known = groups.keys().filter(|name| !typed.get(&format!("group.{name}")).is_empty()).cloned();
    let others = typed.get("other").split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_lowercase);
    known.chain(others).collect()
}

pub fn group_fields(
    user: &User,
    groups: &BTreeMap<String, GroupView>,
    ticked: &BTreeSet<String>,
    typed: &Posted,
    problems: &[Problem],
) -> Markup {
    let hint = format!("Joining a group marked Control waits until {}.", super::who_agrees(user));
    let boxes = html! {
        @for (name, group) in groups {
            (kit::checkbox(&format!("group.{name}"), ticked.contains(name), html! {
                (kit::text(name)) @if group.grants_authority { " " (kit::tag(Tone::Attention, "Control")) }
                br; span.muted { (kit::text(&group.roles.join(". "))) }
            }))
        }
    };
    html! {
        (Field::new("groups", "Groups", problems).hint(&hint).group(boxes))
        (Field::new("other", "A new group", problems).optional().input("text", "off", typed.get("other")))
    }
}
