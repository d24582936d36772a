//! A list of one type's records.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Field, Grid, Weight};
use countersign_packages::Format;
use countersign_platform::{Error, Page, Result};
use maud::html;
use serde_json::Value;

use super::{draw::cell, head, kind, place, record_address, records_address};
use crate::visit::User;

const MOST_COLUMNS: usize = 5;

pub async fn page(user: &User) -> Result<HttpResponse> {
    let place = place(user)?;
    let (slug, kind, platform) = (&place.character().slug, kind(user, &place)?, &user.platform);
    let [field, equals] =
        ["field", "equals"].map(|name| user.visit.query(name).unwrap_or_default().trim().to_owned());
    let schema = kind.kind.schema.json();
    let properties = || schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let is_switch = properties()
        .any(|(name, about)| *name == field && about.get("type").is_some_and(|kind| kind == "boolean"));
    let wanted = match equals.to_lowercase().as_str() {
        "yes" | "true" if is_switch => true.into(),
        "no" | "false" if is_switch => false.into(),
        _ => Value::from(equals.as_str()),
    };
    let found = if field.is_empty() && !equals.is_empty() {
        match platform.record(&user.actor, slug, kind.name, &equals).await {
            Err(Error::NotFound(_) | Error::Invalid(_)) => Page { items: Vec::new(), next: None },
            record => Page { items: vec![record?], next: None },
        }
    } else {
        let filter = (!equals.is_empty()).then(|| (field.clone(), wanted));
        platform.records(&user.actor, slug, kind.name, &filter, &user.paging("cursor")).await?
    };

    let title = |name: &str| kit::field_title(name, Some(schema));
    let is = |about: &Value, kinds: [&str; 2]| {
        about.get("type").and_then(Value::as_str).is_some_and(|kind| kinds.contains(&kind))
    };
    let columns: Vec<_> =
        properties().filter(|(_, about)| !is(about, ["object", "array"])).take(MOST_COLUMNS).collect();
    let headings = columns.iter().map(|(name, about)| (title(name), is(about, ["number", "integer"])));
    let rows = found.items.iter().map(|record| {
        let link =
            html! { a href=(record_address(slug, kind.name, &record.key)) { (kit::text(&record.key)) } };
        let cells = columns.iter().map(|(name, about)| {
            let is_time = about.get("format").is_some_and(|format| format == "date-time");
            cell(
                if is_time { Format::Time } else { Format::Text },
                record.values.get(name).unwrap_or(&Value::Null),
            )
        });
        [link].into_iter().chain(cells).collect()
    });
    let grid = Grid {
        caption: &kind.kind.title,
        headings: [("Key".to_owned(), false)].into_iter().chain(headings).collect(),
        rows: rows.collect(),
    };
    let here = records_address(slug, kind.name);
    let actions = Some(html! {
        @if !found.items.is_empty() { (kit::link_button(Weight::Plain, "Export all as CSV", &format!("{here}/export.csv"))) }
        @if place.can_write_records {
            (kit::link_button(Weight::Plain, "Import a spreadsheet", &format!("{here}/import")))
            (kit::link_button(Weight::Primary, "Add a record", &format!("{here}/new")))
        }
    });
    let indexed = kind.kind.indexed.iter().map(|name| (name.as_str(), title(name)));
    let findable: Vec<_> = [("", "Key".to_owned())].into_iter().chain(indexed).collect();

    let content = html! {
        (head(user, &place, actions))
        form.inline-fields.narrow method="get" {
            (Field::new("field", "Find by", &[]).menu(&findable, &field))
            (Field::new("equals", "Exact value", &[]).input("text", "off", &equals))
            (kit::button(Weight::Plain, "Find"))
        }
        @if !found.items.is_empty() { (grid) }
        @else if equals.is_empty() { (kit::empty_state("No records yet", "Staff can add them one by one, or import a spreadsheet.", None)) }
        @else { (kit::empty_state("No record has that value", "It must match letter for letter.", Some(kit::link_button(Weight::Plain, "Show all", &here)))) }
        (user.pager("cursor", found.next.as_deref()))
    };
    Ok(user.page(&format!("{} · {}", kind.kind.title, place.character().name), content))
}
