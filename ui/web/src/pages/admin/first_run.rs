//! The first admin, and the question of which characters to enable and who works in each.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Field, Posted, Problem, Weight};
use countersign_platform::{Error, InstalledView, Result, Staffing};
use maud::html;

use crate::{
    respond::{self, redirect, status_of_form},
    submission::Submission,
    visit::{SESSION, User, Visit},
};

pub async fn link_page(visit: &Visit) -> Result<HttpResponse> {
    visit.platform.check_set_up_link(visit.segment("secret")).await?;
    admin_form(visit, &Posted::default(), &[])
}

pub async fn make_admin(visit: &Visit, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let secret = visit.segment("secret");
    visit.platform.check_set_up_link(secret).await?;
    if fields.get("password") != fields.get("again") {
        return admin_form(visit, &fields, &[Problem::at("again", "The two passwords must be the same")]);
    }
    match visit
        .platform
        .make_first_admin(
            secret,
            fields.get("email"),
            fields.get("name"),
            fields.get("password"),
            &visit.client(),
        )
        .await
    {
        Ok(session) => visit.with_cookie(redirect("/admin/welcome"), SESSION, Some(session.reveal())),
        Err(error) => {
            let labels =
                [("name", "Your name"), ("email", "Your e-mail address"), ("password", "The password")];
            admin_form(visit, &fields, &respond::labelled_problems(error, &labels)?)
        }
    }
}

fn admin_form(visit: &Visit, typed: &Posted, problems: &[Problem]) -> Result<HttpResponse> {
    let fields = html! {
        (kit::error_summary(problems))
        p { "You become the first admin. This link stops working once there is one." }
        (Field::new("name", "Your name", problems).input("text", "name", typed.get("name")))
        (Field::new("email", "E-mail address", problems).input("email", "username", typed.get("email")))
        (Field::new("password", "Password", problems).hint("At least 12 characters.").input("password", "new-password", ""))
        (Field::new("again", "Password again", problems).input("password", "new-password", ""))
        (kit::button(Weight::Primary, "Become the admin"))
    };
    visit.form_page(status_of_form(problems), "Set up Countersign", fields)
}

pub async fn welcome(user: &User) -> Result<HttpResponse> {
    staffing_form(user, &characters(user).await?, None, &[])
}

async fn characters(user: &User) -> Result<Vec<InstalledView>> {
    user.platform.require_only_admin(&user.actor)?;
    Ok(user.platform.installed_packages(&user.actor).await?.installed)
}

/// Each box of people, and the group that they join.
fn boxes(characters: &[InstalledView]) -> Vec<(String, &str)> {
    let own = characters.iter().flat_map(|InstalledView { package, oversight, .. }| {
        [("staff", &oversight.staff), ("approvers", &oversight.approvers)]
            .map(|(role, group)| (format!("{role}.{}", package.character.slug), group.as_str()))
    });
    own.chain(["admins", "auditors"].map(|group| (group.to_owned(), group))).collect()
}

/// Reads addresses as people paste them: on lines or between commas, with or without a name before each.
fn people_in(typed: &str) -> Vec<(String, Option<String>)> {
    let (mut people, mut name) = (Vec::new(), Vec::new());
    for line in typed.trim_start_matches('\u{feff}').lines() {
        for word in line.split([' ', '\t', '\u{a0}', ',', ';', '<', '>', '"']).filter(|word| !word.is_empty())
        {
            if word.contains('@') {
                people.push((
                    word.to_lowercase(),
                    Some(std::mem::take(&mut name).join(" ")).filter(|name| !name.is_empty()),
                ));
            } else {
                name.push(word);
            }
        }
        // Words without an address after them are refused as one, and not dropped.
        people.extend((!name.is_empty()).then(|| (std::mem::take(&mut name).join(" "), None)));
    }
    people
}

pub async fn staff(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let characters = characters(user).await?;
    let (mut staffing, mut typed_in) = (Staffing::default(), Vec::new());
    for slug in characters.iter().map(|installed| &installed.package.character.slug) {
        staffing.characters.insert(slug.clone(), !fields.get(&format!("enable.{slug}")).is_empty());
    }
    for (field, group) in boxes(&characters) {
        for (email, name) in people_in(fields.get(&field)) {
            let colleague = staffing.people.entry(email.clone()).or_default();
            colleague.name = colleague.name.take().or(name);
            colleague.groups.insert(group.to_owned());
            typed_in.push((email, field.clone()));
        }
    }
    let problems =
        match user.platform.staff_installation(&user.actor, fields.get("password"), &staffing).await {
            Ok(links) if links.is_empty() => return Ok(redirect("/admin?done=applied")),
            Ok(links) => return Ok(super::links(user, &links)),
            Err(error) => {
                let blamed = if let Error::Invalid(errors) = &error { errors.0.first() } else { None };
                let misread = blamed.and_then(|blamed| {
                    let (email, field) = typed_in.iter().find(|(email, _)| {
                        blamed.field.rsplit_once('.').is_some_and(|(who, _)| who == email)
                    })?;
                    let what = if blamed.field.ends_with(".name") { "The name of " } else { "" };
                    Some(vec![Problem::at(field, format!("{what}`{email:.100}` {}", blamed.message))])
                });
                misread.map_or_else(|| respond::labelled_problems(error, &[("password", "That")]), Ok)?
            }
        };
    staffing_form(user, &characters, Some(&fields), &problems)
}

fn staffing_form(
    user: &User,
    characters: &[InstalledView],
    typed: Option<&Posted>,
    problems: &[Problem],
) -> Result<HttpResponse> {
    let people = |name: &str, label: &str, hint: &str| {
        Field::new(name, label, problems)
            .optional()
            .hint(hint)
            .textarea(2, typed.map_or("", |typed| typed.get(name)))
    };
    let fields = html! {
        @for InstalledView { package, oversight, .. } in characters {
            @let (slug, name) = (&package.character.slug, &package.character.name);
            @let enable = format!("enable.{slug}");
            (kit::card(name, None, html! {
                p.muted { (kit::text(&package.character.description)) }
                (kit::checkbox(&enable, typed.map_or(oversight.enabled, |typed| !typed.get(&enable).is_empty()), html! { "Enable " (name) }))
                (people(&format!("staff.{slug}"), &format!("Staff of {name}"), "They open cases and do tasks."))
                (people(&format!("approvers.{slug}"), &format!("Approvers of {name}"), "They decide what is sent."))
            }))
        }
        (kit::card("Oversight", None, html! {
            (people("admins", "Other admins", "With a second admin, neither of you can loosen a control alone."))
            (people("auditors", "Auditors", "They read the ledger, and no case's content."))
        }))
        (Field::new("password", "Your password", problems).hint("This gives people authority, so confirm that it is you.").input("password", "current-password", ""))
        div.actions { (kit::button(Weight::Primary, "Save and make their links")) a href="/admin" { "Skip for now" } }
    };
    let content = html! {
        div.narrow.stack {
            (kit::error_summary(problems))
            p {
                "Choose the characters to use, and name their people one a line, like " (kit::code("Maya Okonkwo maya@example.org")) ". "
                "An admin reads no cases, so name yourself too if you will work in one. You can change all of this later."
            }
            (user.form(fields))
        }
    };
    Ok(super::frame(user, status_of_form(problems), super::titled("Who works on what?"), content))
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_are_read_as_people_paste_them() {
        let read = super::people_in(
            "\u{feff}Maya Ok <Maya@x.org>; \"Li, Wei\" <li@x.org>,b@x.org\n\nno address\nAl\ta@x.org",
        );
        let read: Vec<_> =
            read.iter().map(|(email, name)| format!("{email}={}", name.as_deref().unwrap_or(""))).collect();
        assert_eq!(read, ["maya@x.org=Maya Ok", "li@x.org=Li Wei", "b@x.org=", "no address=", "a@x.org=Al"]);
    }
}
