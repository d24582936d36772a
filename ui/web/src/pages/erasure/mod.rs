//! Personal data: the erasures that wait, the holds, and the parts that its other pages share.

pub mod ask;
pub mod hold;
pub mod person;
pub mod request;

use actix_web::HttpResponse;
use countersign_kit::{self as kit, IdentityBar, Posted, Table, Tone, Weight};
use countersign_platform::{CaseView, ErasureItem, ErasureKind, Extent, Result, Selection};
use maud::{Markup, html};

use crate::{parts::words, visit::User};

const HOME: (&str, &str) = ("Personal data", "/erasures");
const KINDS: [ErasureKind; 3] = [ErasureKind::Case, ErasureKind::Record, ErasureKind::Upload];
/// Lists the names of a form's tick boxes.
const OFFERED: &str = "offered";

pub async fn page(user: &User) -> Result<HttpResponse> {
    let (platform, actor) = (&user.platform, &user.actor);
    let (requests, held) =
        (platform.erasure_requests(actor).await?, platform.held_cases(actor, &user.paging("held")).await?);
    let waiting = requests.iter().map(|request| {
        [
            html! { a href={ "/erasures/" (request.id) } { "Erasure " (request.id.short()) } },
            html! { (kit::count(request.chosen, "item")) },
            html! { "Asked by " (kit::text(&request.by)) ", " (kit::time(request.at)) },
            match request.cannot_approve {
                None => kit::tag(Tone::Attention, "Yours to decide"),
                Some(_) => kit::tag(Tone::Neutral, "Waits for an approver"),
            },
        ]
    });
    let holds = held.items.iter().map(|case| {
        [
            html! { a href={ "/cases/" (case.id) } { (kit::text(&case.title)) } },
            kit::text(&case.character_name),
            words::tag(words::case(case.status)),
        ]
    });
    let actions = Some(kit::link_button(Weight::Primary, "Find a person's data", "/erasures/person"));
    let content = html! {
        (IdentityBar { title: HOME.0, actions, ..IdentityBar::default() })
        @match user.visit.query("decided").as_deref() {
            Some("erased") => (kit::receipt(Tone::Good, "Erased", html! { "The ledger records who asked and who approved." })),
            Some("declined") => (kit::receipt(Tone::Neutral, "Nothing was erased", html! { "The request is closed." })),
            _ => {}
        }
        (kit::section("Erasures that wait for approval", html! {
            @if requests.is_empty() { p.muted { "None. To erase one case, ask from its page." } } @else {
                (Table { caption: "Erasures", headings: ["Request", "Chosen", "Asked", "Status"], rows: waiting.collect() })
            }
        }))
        (kit::section("Cases under legal hold", html! {
            @if held.items.is_empty() { p.muted { "None. A hold keeps a case from being erased, by people or by retention." } } @else {
                (Table { caption: "Held cases", headings: ["Case", "Character", "Status"], rows: holds.collect() })
            }
            (user.pager("held", held.next.as_deref()))
        }))
    };
    Ok(user.page(HOME.0, content))
}

/// For the inbox.
pub async fn to_decide(user: &User) -> Result<Markup> {
    if !user.platform.does_casework(&user.actor) {
        return Ok(html! {});
    }
    let requests = user.platform.erasure_requests(&user.actor).await?;
    let mine = requests.iter().filter(|request| request.cannot_approve.is_none()).count();
    let link = html! { a href=(HOME.1) { "Review " (kit::count(mine, "erasure")) } };
    Ok(html! { @if mine > 0 { (kit::receipt(Tone::Attention, "Someone asks to erase data", link)) } })
}

/// For the top of a case's page.
pub fn standing(case: &CaseView) -> Markup {
    html! {
        @if let Some(at) = case.erased_at {
            (kit::banner(Tone::Neutral, "This case was erased", html! {
                p { "Its request, messages, files and results were deleted for good, " (kit::time(at)) ". The ledger still shows what was done and by whom." }
            }))
        }
        @if let Some(hold) = &case.hold {
            (kit::banner(Tone::Attention, "This case is under legal hold", html! {
                (kit::prose(&hold.reason))
                p { "Placed by " (kit::text(&hold.by)) ", " (kit::time(hold.at)) ". It cannot be erased until an approver lifts the hold." }
            }))
        }
    }
}

/// For a case's page, where the reader may work on it.
pub fn controls(case: &CaseView) -> Markup {
    let link = |weight, label, page| kit::link_button(weight, label, &format!("/cases/{}/{page}", case.id));
    let links = html! {
        div.actions {
            @if case.hold.is_some() { (link(Weight::Plain, "Lift the legal hold", "hold")) } @else {
                (link(Weight::Plain, "Place a legal hold", "hold"))
                (link(Weight::Danger, "Ask to erase this case", "erase"))
            }
        }
    };
    kit::disclosure("erasure", "Hold or erase this case", false, links)
}

fn box_name(item: &ErasureItem) -> String {
    format!("{}:{}", item.kind.as_str(), item.id)
}

fn offered<'a>(items: impl Iterator<Item = &'a ErasureItem>) -> Markup {
    kit::hidden(OFFERED, &Vec::from_iter(items.map(box_name)).join(" "))
}

fn ticked(fields: &Posted) -> Selection {
    let mut selection = Selection::default();
    for name in fields.get(OFFERED).split(' ').filter(|name| !fields.get(name).is_empty()) {
        let (kind, id) = name.split_once(':').unwrap_or_default();
        if let (Some(kind), Ok(id)) = (KINDS.into_iter().find(|known| known.as_str() == kind), id.parse()) {
            selection.add(kind, id);
        }
    }
    selection
}

/// `tick` says whether an item has a box, and whether that is ticked.
fn table(
    user: &User,
    caption: &str,
    items: &[ErasureItem],
    tick: impl Fn(&ErasureItem) -> Option<bool>,
) -> Markup {
    let names = user.platform.listed_characters(&user.actor);
    let row = |item: &ErasureItem| {
        let title = html! {
            @if item.kind == ErasureKind::Case { a href={ "/cases/" (item.id) } { (kit::text(&item.title)) } } @else { (kit::text(&item.title)) }
        };
        let character =
            names.iter().find(|(slug, _)| *slug == item.character).map_or(&item.character, |(_, name)| name);
        [
            html! {
                div { (tick(item).map_or(title.clone(), |ticked| kit::checkbox(&box_name(item), ticked, title))) }
                p.muted { (item.reason.sentence()) "." @if let Some(obstacle) = item.obstacle { " It " (obstacle) "." } }
            },
            html! { (kit::humanize(item.kind.as_str())) " of " (kit::text(character)) },
            html! {
                @if item.obstacle.is_some() { (kit::tag(Tone::Bad, "Cannot be erased")) }
                @else if item.open { (kit::tag(Tone::Attention, "Still open")) }
            },
        ]
    };
    html! { (Table { caption, headings: ["Name", "What", "Note"], rows: items.iter().map(row).collect() }) }
}

fn what_goes(user: &User, extent: &Extent, tick: impl Fn(&ErasureItem) -> Option<bool>) -> Markup {
    html! {
        (kit::section("Will be erased", table(user, "Will be erased", &extent.goes, |_| None)))
        @if !extent.stays.is_empty() {
            (kit::section("Will stay, and may hold some of the data", table(user, "Will stay", &extent.stays, tick)))
        }
        p.muted.narrow { "Open cases end, and what they propose is withdrawn. Erasure does not reach backups, mailboxes, chats, or anything that was sent to another system." }
    }
}
