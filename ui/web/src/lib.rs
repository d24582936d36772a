//! The workspace and the inbox. Pages only call [`countersign_platform::Platform`], which decides who may do what.

mod client;
mod navigation;
mod pages;
mod parts;
mod respond;
mod submission;
mod visit;

use actix_web::{
    Resource, Route,
    web::{self, ServiceConfig, resource},
};
pub use visit::not_found;

use crate::{
    pages::workplace::{self, import, record},
    pages::{account, admin, approval, case, cases, inbox, ledger, new_case, spot_checks, task},
    visit::{show, show_to_anyone, submit, submit_by_anyone},
};

/// How the site is reached.
pub struct Site {
    /// Whether browsers reach it over HTTPS.
    pub secure_cookies: bool,
    /// Whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<ipnet::IpNet>,
}

/// A path, what a GET shows, and what a POST does.
type Mount = (&'static str, Route, Option<Route>);

fn mounts() -> Vec<Mount> {
    vec![
        ("/", show(inbox::home), None),
        ("/assets/{name}", web::get().to(respond::asset), None),
        ("/sign-in", show_to_anyone(account::sign_in_page), Some(submit_by_anyone(account::sign_in))),
        (
            "/sign-in/link/{secret}",
            show_to_anyone(account::link_page),
            Some(submit_by_anyone(account::follow_link)),
        ),
        ("/sign-in/code", show_to_anyone(account::code_page), Some(submit_by_anyone(account::give_code))),
        ("/sign-in/sso", show_to_anyone(pages::sign_on::leave), None),
        ("/sign-in/sso/done", show_to_anyone(pages::sign_on::come_back), None),
        ("/account/sign-in", show(pages::own_sign_in::page), Some(submit(pages::own_sign_in::act))),
        ("/sign-out", show(account::sign_out_page), Some(submit(account::sign_out))),
        ("/password", show(account::password_page), Some(submit(account::set_password))),
        ("/account/chats", show(pages::chats::page), Some(submit(pages::chats::act))),
        ("/kit", show(pages::gallery::page), None),
        // The inbox.
        ("/inbox", show(inbox::page), None),
        ("/approvals/{id}", show(approval::page), Some(submit(approval::decide))),
        ("/approvals/{id}/edit", show(pages::edit::page), Some(submit(pages::edit::save))),
        ("/approvals/{id}/next", show(approval::skip), None),
        ("/inbox/batch", show(pages::batch::page), Some(submit(pages::batch::approve))),
        ("/inbox/review", show(pages::batch::page), Some(submit(pages::batch::approve))),
        ("/tasks/{id}", show(task::page), Some(submit(task::complete))),
        // The workspace.
        ("/cases", show(cases::page), None),
        ("/cases.csv", show(pages::export::cases), None),
        ("/dashboard", show(pages::dashboard::page), None),
        ("/cases/new", show(new_case::choose), None),
        ("/cases/new/{character}", show(new_case::page), Some(submit(new_case::open))),
        // Each character's own pages.
        ("/work/{character}", show(workplace::home), None),
        ("/work/{character}/screens/{screen}", show(workplace::screen::page), None),
        ("/work/{character}/import", show(import::page), Some(submit(import::upload))),
        ("/work/{character}/import/template", show(import::template), None),
        ("/work/{character}/records/{kind}", show(workplace::records::page), None),
        ("/work/{character}/records/{kind}/export.csv", show(pages::export::records), None),
        ("/work/{character}/records/{kind}/new", show(record::new_page), Some(submit(record::create))),
        ("/work/{character}/records/{kind}/import", show(import::page), Some(submit(import::upload))),
        ("/work/{character}/records/{kind}/import/template", show(import::template), None),
        ("/work/{character}/records/{kind}/key/{key}", show(record::page), Some(submit(record::delete))),
        (
            "/work/{character}/records/{kind}/key/{key}/edit",
            show(record::edit_page),
            Some(submit(record::edit)),
        ),
        ("/imports/{import}", show(import::preview), Some(submit(import::act))),
        // Lessons and examples.
        ("/lessons", show(pages::lessons::page), None),
        ("/lessons/{id}", show(pages::lessons::one::page), Some(submit(pages::lessons::one::act))),
        (
            "/cases/{id}/steps/{step}/example",
            show(pages::lessons::example::page),
            Some(submit(pages::lessons::example::act)),
        ),
        // One case.
        ("/cases/{id}", show(case::page), Some(submit(case::act))),
        ("/cases/{id}/reply", show(pages::conversation::page), Some(submit(pages::conversation::act))),
        ("/cases/{id}/team", show(pages::teamwork::page), Some(submit(pages::teamwork::act))),
        ("/cases/{id}/case-file", show(ledger::case_file), None),
        ("/cases/{id}/files/{file}", show(case::file), None),
        // Personal data.
        ("/cases/{id}/hold", show(pages::erasure::hold::page), Some(submit(pages::erasure::hold::act))),
        ("/cases/{id}/erase", show(pages::erasure::ask::page), Some(submit(pages::erasure::ask::act))),
        ("/erasures", show(pages::erasure::page), None),
        ("/erasures/person", show(pages::erasure::person::page), Some(submit(pages::erasure::person::act))),
        (
            "/erasures/{id}",
            show(pages::erasure::request::page),
            Some(submit(pages::erasure::request::decide)),
        ),
        // Admins and auditors.
        ("/admin", show(admin::overview::page), Some(submit(admin::overview::switch))),
        ("/admin/recovery", show(admin::recovery::page), Some(submit(admin::recovery::act))),
        ("/admin/skills", show(admin::skills::page), Some(submit(admin::skills::run))),
        ("/admin/providers", show(admin::providers::page), Some(submit(admin::providers::act))),
        ("/admin/providers/{provider}", show(admin::providers::form), Some(submit(admin::providers::save))),
        ("/admin/requests/{id}", show(admin::requests::page), Some(submit(admin::requests::decide))),
        ("/spot-checks", show(spot_checks::page), None),
        ("/admin/packages/{slug}/record", show(admin::record::page), None),
        ("/admin/rehearsals/{id}", show(admin::rehearsal::page), None),
        ("/admin/people", show(admin::people::list), None),
        ("/admin/people/new", show(admin::people::invitation), Some(submit(admin::people::invite))),
        ("/admin/people/{id}", show(admin::person::page), Some(submit(admin::person::change))),
        ("/admin/people/{id}/suspend", show(admin::person::suspension), Some(submit(admin::person::suspend))),
        ("/admin/groups", show(admin::people::groups), None),
        ("/admin/groups/mapping", show(admin::mapping::page), Some(submit(admin::mapping::change))),
        ("/admin/packages", show(admin::packages::list), None),
        ("/admin/packages/{slug}", show(admin::packages::page), Some(submit(admin::packages::switch))),
        ("/admin/packages/{slug}/settings", show(admin::settings::page), Some(submit(admin::settings::save))),
        (
            "/admin/packages/{slug}/oversight",
            show(admin::settings::page),
            Some(submit(admin::settings::save)),
        ),
        (
            "/admin/packages/{slug}/history",
            show(admin::settings::history),
            Some(submit(admin::settings::roll_back)),
        ),
        ("/admin/welcome", show(admin::first_run::welcome), Some(submit(admin::first_run::staff))),
        (
            "/set-up/{secret}",
            show_to_anyone(admin::first_run::link_page),
            Some(submit_by_anyone(admin::first_run::make_admin)),
        ),
        ("/account", show(pages::own_account::page), Some(submit(pages::own_account::change))),
        ("/ledger", show(ledger::page), Some(submit(ledger::verify_or_export))),
    ]
}

/// Needs `Data<Platform>` and `Data<Site>` as app data. The caller checks `Host` and `Origin`.
pub fn configure(config: &mut ServiceConfig) {
    for (path, page, form) in mounts() {
        config.service(form.into_iter().fold(resource(path).route(page), Resource::route));
    }
}

/// Each method and path that [`configure`] mounts.
pub fn routes() -> Vec<(&'static str, &'static str)> {
    mounts()
        .into_iter()
        .flat_map(|(path, _, form)| [("GET", path)].into_iter().chain(form.map(|_| ("POST", path))))
        .collect()
}
