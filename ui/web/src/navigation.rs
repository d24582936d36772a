//! Where a person can go. Pages check access themselves; this only leaves out links that would be refused.

use countersign_kit::NavItem;

use crate::visit::User;

/// Sections show in this order, and a section's places in the order of [`places`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Work,
    Characters,
    Oversight,
    Admin,
}

/// Addresses that have no link of their own, and the place that they belong to.
const BELONGS_TO: &[(&str, &str)] =
    &[("/approvals", "/inbox"), ("/tasks", "/inbox"), ("/admin/skills", "/admin/providers")];

/// Each with whether this person is shown it.
#[rustfmt::skip]
fn places(user: &User) -> Vec<(bool, Section, String, String)> {
    let place = |shown, section, label: &str, href: &str| (shown, section, label.to_owned(), href.to_owned());
    let (platform, actor) = (&user.platform, &user.actor);
    let is_approver = platform.checks_any_character(actor);
    vec![
        place(true, Section::Work, "Inbox", "/inbox"),
        place(true, Section::Work, "Cases", "/cases"),
        place(!platform.characters(actor).is_empty(), Section::Work, "Dashboard", "/dashboard"),
        place(!platform.characters(actor).is_empty(), Section::Work, "Lessons", "/lessons"),
        place(is_approver, Section::Work, "Spot checks", "/spot-checks"),

        place(platform.does_casework(actor), Section::Oversight, "Personal data", "/erasures"),
        place(platform.is_auditor(actor), Section::Oversight, "Ledger", "/ledger"),

        place(platform.is_admin(actor), Section::Admin, "Overview", "/admin"),
        place(platform.is_admin(actor), Section::Admin, "People", "/admin/people"),
        place(platform.is_admin(actor), Section::Admin, "Groups", "/admin/groups"),
        place(platform.is_admin(actor), Section::Admin, "Packages and settings", "/admin/packages"),
        place(platform.is_admin(actor), Section::Admin, "Models and connectors", "/admin/providers"),
    ]
}

pub fn items(user: &User) -> Vec<NavItem> {
    let mut places = places(user);
    places.extend(user.platform.workplaces(&user.actor).iter().map(|place| {
        let character = place.character();
        (true, Section::Characters, character.name.clone(), crate::pages::workplace::address(&character.slug))
    }));
    places.retain(|(shown, ..)| *shown);
    places.sort_by_key(|(_, section, ..)| *section);
    let path = user.visit.path();
    let path = BELONGS_TO.iter().find(|(start, _)| path.starts_with(start)).map_or(path, |(_, place)| place);
    let hrefs = places.iter().map(|(.., href)| href);
    let current = hrefs.filter(|href| path.starts_with(*href)).max_by_key(|href| href.len()).cloned();
    let item = |(_, section, label, href)| NavItem {
        section: match section {
            Section::Work => "",
            Section::Characters => "Characters",
            Section::Oversight => "Oversight",
            Section::Admin => "Admin",
        },
        current: current.as_ref() == Some(&href),
        label,
        href,
    };
    places.into_iter().map(item).collect()
}
