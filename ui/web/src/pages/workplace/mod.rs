//! Each character's own part of the workspace: its screens, its records and imports.

mod draw;
pub mod import;
mod preview;
pub mod record;
pub mod records;
pub mod screen;

use actix_web::HttpResponse;
use countersign_kit::{self as kit, IdentityBar};
use countersign_platform::{Error, RecordKind, Result, Workplace};
use maud::{Markup, html};

use crate::{respond::redirect, visit::User};

pub fn address(slug: &str) -> String {
    format!("/work/{slug}")
}

fn records_address(slug: &str, kind: &str) -> String {
    format!("{}/records/{kind}", address(slug))
}

/// A key can hold `/` or be `..`, which browsers would tidy away even if percent-encoded.
fn record_address(slug: &str, kind: &str, key: &str) -> String {
    let escaped = key.chars().map(|c| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '_' => c.to_string(),
        other => format!("~{:x}~", u32::from(other)),
    });
    format!("{}/key/{}", records_address(slug, kind), escaped.collect::<String>())
}

fn key_in(segment: &str) -> Option<String> {
    let pieces = segment.split('~').enumerate().map(|(index, piece)| match index % 2 {
        0 => Some(piece.to_owned()),
        _ => Some(char::from_u32(u32::from_str_radix(piece, 16).ok()?)?.to_string()),
    });
    pieces.collect()
}

pub fn place(user: &User) -> Result<Workplace> {
    user.platform.workplace(&user.actor, user.visit.segment("character"))
}

pub fn kind<'p>(user: &User, place: &'p Workplace) -> Result<RecordKind<'p>> {
    place
        .record_kinds()
        .find(|kind| kind.name == user.visit.segment("kind"))
        .ok_or(Error::NotFound("kind of record"))
}

/// Each label and address.
fn tabs(place: &Workplace) -> Vec<(&str, String)> {
    let slug = &place.character().slug;
    let screens = place
        .screens()
        .map(|screen| (screen.title.as_str(), format!("{}/screens/{}", address(slug), screen.id)));
    let records =
        place.record_kinds().map(|kind| (kind.kind.title.as_str(), records_address(slug, kind.name)));
    screens.chain(records).collect()
}

fn head(user: &User, place: &Workplace, actions: Option<Markup>) -> Markup {
    let tabs = tabs(place).into_iter().map(|(label, href)| (label, href.clone(), href == user.visit.path()));
    html! {
        (IdentityBar { title: &place.character().name, actions, ..IdentityBar::default() })
        (kit::subnavigation("Screens", tabs))
    }
}

pub async fn home(user: &User) -> Result<HttpResponse> {
    tabs(&place(user)?).first().map(|(_, href)| redirect(href)).ok_or(Error::NotFound("screen"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_key_survives_its_address() {
        for key in ["..", "a/b?c#d", "~7e~", "%2F", "مرحبا"] {
            assert_eq!(
                record_address("a", "b", key).rsplit('/').next().and_then(key_in).as_deref(),
                Some(key)
            );
        }
    }
}
