//! The workspace and the inbox. Pages only call [`countersign_platform::Platform`], which decides who may do what.

mod pages;
mod parts;
mod respond;
mod submission;
mod visit;

use actix_web::web::{self, ServiceConfig, resource};
pub use visit::not_found;

use crate::{
    pages::{account, approval, case, cases, inbox, ledger, new_case, task},
    visit::{show, show_to_anyone, submit, submit_by_anyone},
};

/// How the site is reached.
pub struct Site {
    /// Whether browsers reach it over HTTPS.
    pub secure_cookies: bool,
}

/// Needs `Data<Platform>` and `Data<Site>` as app data. The caller checks `Host` and `Origin`.
pub fn configure(config: &mut ServiceConfig) {
    let pages = [
        ("/", show(inbox::home)),
        ("/assets/{name}", web::get().to(respond::asset)),
        ("/inbox", show(inbox::page)),
        ("/cases", show(cases::page)),
        ("/cases/new", show(new_case::choose)),
        ("/ledger", show(ledger::page)),
    ];
    let pages_with_forms = [
        ("/sign-in", show_to_anyone(account::sign_in_page), submit_by_anyone(account::sign_in)),
        (
            "/sign-in/link/{secret}",
            show_to_anyone(account::link_page),
            submit_by_anyone(account::follow_link),
        ),
        ("/sign-out", show(account::sign_out_page), submit(account::sign_out)),
        ("/password", show(account::password_page), submit(account::set_password)),
        ("/cases/new/{character}", show(new_case::page), submit(new_case::open)),
        ("/cases/{id}", show(case::page), submit(case::do_by_hand)),
        ("/approvals/{id}", show(approval::page), submit(approval::decide)),
        ("/tasks/{id}", show(task::page), submit(task::complete)),
    ];
    for (path, page) in pages {
        config.service(resource(path).route(page));
    }
    for (path, page, form) in pages_with_forms {
        config.service(resource(path).route(page).route(form));
    }
    config.service(resource("/cases/{id}/files/{file}").route(show(case::file)));
}
