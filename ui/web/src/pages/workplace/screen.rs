//! One screen of a character.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Tone, Weight};
use countersign_packages::Source;
use countersign_platform::{Error, Result, ScreenView};
use maud::html;

use super::{draw::Painter, head, place};
use crate::visit::User;

pub async fn page(user: &User) -> Result<HttpResponse> {
    let (place, id) = (place(user)?, user.visit.segment("screen"));
    let screen = place.screens().find(|screen| screen.id == id).ok_or(Error::NotFound("screen"))?;
    let (slug, chosen) =
        (&place.character().slug, user.visit.query("show").filter(|value| !value.is_empty()));
    let page: usize = user.visit.query("page").and_then(|page| page.parse().ok()).unwrap_or(1).max(1);
    let ScreenView { drawing, cut_at, altered } =
        user.platform.screen(&user.actor, slug, id, chosen.clone(), page - 1).await?;

    let (noun, which) = match screen.source {
        Source::Records(_) => ("record", "first"),
        Source::OpenCases => ("open case", "newest"),
        Source::Cases => ("case", "newest"),
    };
    let chosen = chosen.unwrap_or_default();

    let open = place
        .can_open
        .then(|| kit::link_button(Weight::Primary, "Open a case", &format!("/cases/new/{slug}")));
    let painter = Painter { user, place: &place, screen };
    let content = html! {
        (head(user, &place, open))
        @if drawing.matching > 0 || screen.description.is_some() {
            p.muted {
                @if drawing.matching > 0 { (kit::count(drawing.matching, noun)) ". " }
                @if let Some(about) = &screen.description { (kit::text(about)) }
            }
        }
        @if let Some((label, values)) = drawing.filter.as_ref().filter(|(_, values)| !values.is_empty() || !chosen.is_empty()) {
            @let choices: Vec<_> = [("", "All")].into_iter().chain(values.iter().map(|value| (value.as_str(), value.as_str()))).collect();
            form.narrow method="get" { (kit::inline_controls(kit::Field::new("show", label, &[]).menu(&choices, &chosen), "Show")) }
        }
        @if let Some(scanned) = cut_at {
            (kit::banner(Tone::Attention, &format!("Only the {which} {} were looked at", kit::count(scanned, noun)), html! {
                p { "There are more. Counts, totals and the order on this page leave them out." }
            }))
        }
        @if altered > 0 {
            (kit::banner(Tone::Bad, &format!("{} left out", kit::count(altered, "case")), html! {
                p { "Stored data was changed outside Countersign. Admins have been told." }
            }))
        }
        @if drawing.undecided > 0 {
            (kit::banner(Tone::Attention, &format!("{} could not be worked out", kit::count(drawing.undecided, "value")), html! {
                p { "A condition or a total needs something that is missing, so it leaves that " (noun) " out." }
            }))
        }
        (painter.all(&drawing))
        (user.pager("page", drawing.more_pages.then(|| (page + 1).to_string()).as_deref()))
    };
    Ok(user.page(&format!("{} · {}", screen.title, place.character().name), content))
}
