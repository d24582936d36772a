//! Importing a spreadsheet: the upload, and what its buttons do.

use actix_web::HttpResponse;
use countersign_kit::{self as kit, Field, IdentityBar, Posted, Problem, Weight};
use countersign_platform::{
    Error, ImportOptions, ImportTarget, NewImport, Result, Upload,
    spreadsheet::{MOST_BYTES, MOST_ROWS, Stated},
};
use countersign_types::Id;
use maud::{Markup, html};

pub use super::preview::page as preview;
use super::{address, records_address};
use crate::{
    parts::once::Attempt,
    respond::{self, redirect},
    submission::Submission,
    visit::User,
};

fn target(user: &User) -> ImportTarget {
    let records = Some(user.visit.segment("kind").to_owned()).filter(|kind| !kind.is_empty());
    ImportTarget { character: user.visit.segment("character").to_owned(), records }
}

pub(super) fn upload_address(target: &ImportTarget) -> String {
    target
        .records
        .as_ref()
        .map_or_else(|| address(&target.character), |kind| records_address(&target.character, kind))
        + "/import"
}

pub(super) fn id(user: &User) -> Result<Id> {
    user.visit.segment("import").parse().map_err(|_| Error::NotFound("import"))
}

pub async fn page(user: &User) -> Result<HttpResponse> {
    upload_page(user, &Attempt::first())
}

pub async fn template(user: &User) -> Result<HttpResponse> {
    let target = target(user);
    let bytes = user.platform.import_template(&user.actor, &target)?;
    let name = format!("{}.csv", target.records.unwrap_or(target.character));
    Ok(respond::spreadsheet(name, futures_util::stream::iter([Ok(bytes.into())])))
}

pub async fn upload(user: &User, Submission { files, .. }: Submission) -> Result<HttpResponse> {
    let problem = match files.map(<[Upload; 1]>::try_from) {
        Ok(Ok([Upload { name, bytes, .. }])) if bytes.len() <= MOST_BYTES => {
            let new = NewImport { target: target(user), options: ImportOptions::default(), name, bytes };
            return Ok(redirect(&format!(
                "/imports/{}",
                user.platform.upload_import(&user.actor, new).await?
            )));
        }
        Ok(Err(_)) => "Choose one CSV or XLSX file".to_owned(),
        _ => format!("The file is larger than {} MiB. Split it into several", MOST_BYTES >> 20),
    };
    upload_page(user, &Attempt::first().with(vec![Problem::at("file", problem)]))
}

pub async fn act(user: &User, Submission { fields, .. }: Submission) -> Result<HttpResponse> {
    let id = id(user)?;
    match fields.get("revision").parse() {
        Ok(revision) => user.platform.confirm_import(&user.actor, id, revision).await?,
        Err(_) => user.platform.revise_import(&user.actor, id, options(&fields)).await?,
    }
    Ok(redirect(user.visit.path()))
}

fn options(fields: &Posted) -> ImportOptions {
    let decimal_mark = serde_json::from_value(fields.get("decimal_mark").into()).ok();
    let date_order = serde_json::from_value(fields.get("date_order").into()).ok();
    let key = Some(fields.get("key").to_owned()).filter(|key| !key.is_empty());
    ImportOptions { stated: Stated { decimal_mark, date_order }, key }
}

pub(super) fn options_form(user: &User, target: &ImportTarget, options: &ImportOptions) -> Result<Markup> {
    let schema = user.platform.import_schema(&user.actor, target)?;
    let fields = schema.json().get("properties").and_then(|fields| fields.as_object()).into_iter().flatten();
    let titles: Vec<_> =
        fields.map(|(name, _)| (name.as_str(), kit::field_title(name, Some(schema.json())))).collect();
    let keys: Vec<_> = titles.iter().map(|(name, title)| (*name, title.as_str())).collect();
    let stated = serde_json::to_value(options.stated)?;
    let stated = |name| stated.get(name).and_then(|value| value.as_str()).unwrap_or_default();
    let menu = |name: &str, label: &str, unset: &str, choices: &[(&str, &str)], chosen: &str| {
        Field::new(name, label, &[]).menu(&[&[("", unset)], choices].concat(), chosen)
    };
    let unset = "As the column shows";
    Ok(user.form(html! {
        @if target.records.is_some() {
            (menu("key", "Each record's key", "A column headed Key", &keys, options.key.as_deref().unwrap_or_default()))
        }
        (menu("decimal_mark", "Decimal mark", unset, &[("point", "Point: 1,234.50"), ("comma", "Comma: 1.234,50")], stated("decimal_mark")))
        (menu("date_order", "Order of dates", unset, &[("day_first", "Day first: 31/12/2027"), ("month_first", "Month first: 12/31/2027")], stated("date_order")))
        div { (kit::button(Weight::Plain, "Check again")) }
    }))
}

fn upload_page(user: &User, attempt: &Attempt) -> Result<HttpResponse> {
    let target = target(user);
    user.platform.import_schema(&user.actor, &target)?;
    let place = super::place(user)?;
    let (title, effect, parent, back) = match &target.records {
        None => (
            "Import cases",
            "Each row opens one case.",
            "Open a case",
            format!("/cases/new/{}", target.character),
        ),
        Some(kind) => (
            "Import records",
            "Each row adds a record, or changes the one with its key. An empty cell leaves its field as it is.",
            super::kind(user, &place)?.kind.title.as_str(),
            records_address(&target.character, kind),
        ),
    };
    let limits = format!(
        "CSV or XLSX, with up to {} rows and {} MiB.",
        kit::number(MOST_ROWS as f64),
        MOST_BYTES >> 20
    );
    let fields = html! {
        (Field::new("file", "Spreadsheet", &attempt.problems).hint(&limits).files(false))
        div { (kit::button(Weight::Primary, "Check the file")) }
    };
    let facts = vec![kit::text(&place.character().name)];
    let content = html! {
        (IdentityBar { parent: Some((parent, &back)), title, facts, ..IdentityBar::default() })
        div.narrow.form {
            (kit::error_summary(&attempt.problems))
            p { (effect) " You see a preview before anything is imported." }
            p { "Head each column with the name of its field, or " a href={ (upload_address(&target)) "/template" } { "download a template" } "." }
            (user.form_with_files(fields))
        }
    };
    Ok(respond::page(attempt.status, user.frame(title, content)))
}
