//! The installed packages, and what each may do.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, IdentityBar, Summary, Tone, Weight};
use countersign_platform::{Change, Chosen, Error, InstalledView, Result, SettingsEdit, StepKind};
use maud::{Markup, html};

use super::people::group_link;
use crate::{parts::words, submission::Submission, visit::User};

const TABS: [(&str, &str); 5] = [
    ("Package", ""),
    ("Settings", "/settings"),
    ("Oversight", "/oversight"),
    ("Track record", "/record"),
    ("History", "/history"),
];

/// A page about the character in the address.
pub fn frame(user: &User, status: StatusCode, bar: IdentityBar<'_>, content: Markup) -> HttpResponse {
    let tabs = TABS.map(|(label, end)| {
        let href = format!("/admin/packages/{}{end}", user.visit.segment("slug"));
        let current = href == user.visit.path();
        (label, href, current)
    });
    let bar = IdentityBar { parent: Some(("Packages", "/admin/packages")), ..bar };
    super::frame(user, status, bar, html! { (kit::subnavigation("Character", tabs)) (content) })
}

pub async fn list(user: &User) -> Result<HttpResponse> {
    let packages = user.platform.installed_packages(&user.actor).await?;
    let content = html! {
        @for broken in &packages.set_aside {
            (kit::banner(Tone::Bad, "A package is set aside", html! { p { (kit::code(&broken.origin)) } (kit::verbatim(&broken.errors)) }))
        }
        @if packages.installed.is_empty() {
            (kit::empty_state("No package is installed", "Name a folder of packages in the configuration, and restart.", None))
        }
        @for installed in &packages.installed {
            @let character = &installed.package.character;
            @let href = format!("/admin/packages/{}", character.slug);
            (kit::card(&character.name, Some(html! { ul.facts { @for fact in facts(installed) { li { (fact) } } } }), html! {
                p { (kit::text(&character.description)) }
                div.actions {
                    @for (label, end) in TABS { a href={ (href) (end) } { (label) span.unseen { " of " (character.name) } } }
                }
            }))
        }
    };
    Ok(super::frame(user, StatusCode::OK, super::titled("Packages and settings"), content))
}

fn facts(installed: &InstalledView) -> Vec<Markup> {
    let (package, warnings) = (&installed.package, installed.package.warnings.iter().count());
    let standing = match (installed.on, installed.oversight.enabled) {
        (true, _) => kit::tag(Tone::Good, "Enabled"),
        (false, true) => kit::tag(Tone::Bad, "Missing or set aside"),
        (false, false) => kit::tag(Tone::Neutral, "Disabled"),
    };
    let warned = (warnings > 0).then(|| kit::tag(Tone::Attention, &kit::count(warnings, "warning")));
    [standing, html! { "Version " (package.character.version) }].into_iter().chain(warned).collect()
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    let packages = user.platform.installed_packages(&user.actor).await?;
    let installed =
        packages.installed.iter().find(|known| known.package.character.slug == user.visit.segment("slug"));
    let installed = installed.ok_or(Error::NotFound("character"))?;
    let (package, character, oversight) =
        (&installed.package, &installed.package.character, &installed.oversight);

    let about = Summary::default()
        .row("Staff", group_link(&oversight.staff))
        .row("Approvers", group_link(&oversight.approvers))
        .row("Highest risk", words::tag(words::risk(character.risk.highest)))
        .row("Autonomy", html! { (kit::humanize(oversight.autonomy.as_str())) span.muted { ", at most " (character.risk.autonomy) } })
        .row("Own policies", if package.policies.is_some() { "Yes. They can only take rights away." } else { "None" })
        .row("Blocks", html! { ul.values { @for (name, pin) in &character.blocks { li { (kit::code(&format!("{name} {pin}"))) } } } })
        .row("Digest", kit::code(&package.digest.to_string()));
    let behaviour = html! {
        (kit::card("Actions", None, actions(installed)))
        @if let Some(previous) = &installed.previous_version {
            (kit::card(&format!("What changed since version {previous}"), None, html! {
                @if installed.differences.is_empty() { p.muted { "No block, risk, group, action, policy, setting or record type." } }
                @for difference in &installed.differences {
                    p { (kit::message(&difference.text)) @if difference.loosens { " " (kit::tag(Tone::Attention, "Loosens")) } }
                }
            }))
        }
        @if !package.warnings.is_empty() { (kit::card("Warnings", None, kit::verbatim(&package.warnings.to_string()))) }
    };
    let switch = user.form(match oversight.enabled {
        true => kit::named_button(Weight::Danger, "Disable", "", ("enabled", "false")),
        false => kit::named_button(Weight::Primary, "Enable", "", ("enabled", "true")),
    });
    let content = html! {
        p.narrow { (kit::text(&character.description)) " " span.muted { "While it is disabled it takes no new cases, and open ones go on." } }
        (kit::columns(behaviour, kit::card("Limits", None, html! { (about) })))
    };
    let bar =
        IdentityBar { facts: facts(installed), actions: Some(switch), ..super::titled(&character.name) };
    Ok(frame(user, StatusCode::OK, bar, content))
}

fn actions(installed: &InstalledView) -> Markup {
    let steps = installed.package.workflow.all_steps();
    let actions: Vec<_> = steps
        .filter_map(
            |step| if let StepKind::Action(action) = &step.kind { Some((step, action)) } else { None },
        )
        .collect();
    if actions.is_empty() {
        return html! { p.muted { "It changes nothing outside Countersign." } };
    }
    html! {
        ul.entries {
            @for (index, (step, action)) in actions.into_iter().enumerate() {
                @let conditions = html! { @for rule in &action.rules { div { p { (kit::text(&rule.because)) } (kit::verbatim(rule.when.source())) } } };
                li {
                    div {
                        p { strong { (kit::text(&step.title)) } }
                        ul.facts { li { (words::tag(words::risk(action.risk))) } li { (kit::code(&action.operation.to_string())) } }
                        @if !action.steered.is_empty() {
                            p.muted { (kit::message(&format!("Always waits for a person, since untrusted text can decide `{}`.", action.steered.join("`, `")))) }
                        }
                        @if !action.rules.is_empty() {
                            div.stack.rules {
                                @for rule in &action.rules { p { "Raised to " (words::tag(words::risk(rule.to))) " " (kit::text(&rule.because)) } }
                                (kit::disclosure(&format!("rules-{index}"), "The exact conditions", false, conditions))
                            }
                        }
                    }
                }
            }
        }
    }
}

pub async fn switch(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let character = user.visit.segment("slug").to_owned();
    // The button names the state to be in, whatever came before it.
    let based_on = user.platform.settings(&user.actor, &character).await?.version;
    let enabled: bool =
        fields.get("enabled").parse().map_err(|_| Error::invalid("enabled", "must be true or false"))?;
    let changes = Chosen {
        oversight: [("enabled".to_owned(), enabled.into())].into_iter().collect(),
        ..Chosen::default()
    };
    let outcome = user
        .platform
        .change(&user.actor, Change::Settings(SettingsEdit { character, based_on, changes }))
        .await?;
    Ok(super::after(user, outcome, user.visit.path()))
}
