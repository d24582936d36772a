use actix_web::HttpResponse;
use countersign_kit::{self as kit, IdentityBar, Table, Weight};
use countersign_platform::{CaseFilter, Result};
use maud::html;

use super::new_case;
use crate::{parts::words, visit::User};

pub async fn page(user: &User) -> Result<HttpResponse> {
    let cases = user.platform.cases(&user.actor, &CaseFilter::default(), &user.paging("cursor")).await?;
    let rows = cases.items.iter().map(|case| {
        [
            html! { a href={ "/cases/" (case.id) } { (kit::text(&case.title)) } },
            words::tag(words::case(case.status)),
            kit::text(&case.character_name),
            kit::text(&case.opened_by),
            kit::time(case.opened_at),
        ]
    });
    let content = html! {
        (IdentityBar { title: "Cases", actions: new_case::button(user, Weight::Primary), ..IdentityBar::default() })
        @if cases.items.is_empty() {
            (kit::empty_state("No cases to show", "The cases that you may see appear here, newest first.", None))
        } @else {
            (Table { caption: "Cases", headings: ["Case", "Status", "Character", "Opened by", "Opened"], rows: rows.collect() })
        }
        (user.pager("cursor", cases.next.as_deref()))
    };
    Ok(user.page("Cases", content))
}
