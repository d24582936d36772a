//! An import before it is confirmed, and while it runs.

use actix_web::{HttpResponse, http::StatusCode};
use countersign_kit::{self as kit, Grid, IdentityBar, Summary, Tone, Weight};
use countersign_packages::Format;
use countersign_platform::{ImportState, ImportView, Preview, Result, spreadsheet::Column};
use maud::{Markup, Render, html};
use serde_json::Value;

use super::{
    draw::cell,
    import::{id, options_form, upload_address},
    records_address,
};
use crate::{parts::forecast, respond, visit::User};

pub async fn page(user: &User) -> Result<HttpResponse> {
    let import = user.platform.import(&user.actor, id(user)?).await?;
    let upload = upload_address(&import.target);
    let options = || {
        let form = options_form(user, &import.target, &import.options);
        form.map(|form| kit::card("How to read it", None, form))
    };
    let again = || kit::link_button(Weight::Plain, "Upload another file", &upload);
    let body = match (&import.preview, &import.state) {
        (Err(why), _) => kit::columns(
            kit::banner(
                Tone::Bad,
                "This file cannot be imported",
                html! { p { (kit::text(why)) } (again()) },
            ),
            options()?,
        ),
        (Ok(preview), ImportState::Previewed) if preview.bad_rows > 0 => {
            let title = format!(
                "Errors in {} of {}",
                preview.bad_rows,
                kit::count(preview.bad_rows + preview.good_rows, "row")
            );
            let banner = kit::banner(
                Tone::Bad,
                &title,
                html! { p { "Nothing is imported until every row is right." } (again()) },
            );
            html! { (banner) (problems(preview)) (kit::columns(columns(preview), options()?)) }
        }
        (Ok(preview), ImportState::Previewed) => {
            let (rows, opens) = (preview.good_rows, import.target.records.is_none());
            let label = if opens {
                format!("Open {}", kit::count(rows, "case"))
            } else {
                format!("Import {}", kit::count(rows, "record"))
            };
            let left_out = preview.columns.iter().filter(|column| column.field.is_none()).count();
            let banner = kit::banner(
                Tone::Good,
                &format!("{} ready, with no errors", kit::count(rows, "row")),
                html! {
                    p { "Nothing has been imported yet." @if left_out > 0 { " " strong { (kit::count(left_out, "column")) " will be left out." } } }
                },
            );
            let main = html! {
                (columns(preview))
                @if opens { (forecast::card(user, &import.target.character, Some(rows))) }
                div.actions { (confirm(user, &import, &label)) (again()) }
            };
            html! { (banner) (sample(preview)) (kit::columns(main, options()?)) }
        }
        (Ok(preview), _) => progress(user, &import, preview.good_rows),
    };
    let title = format!("Import {}", import.name);
    let content = html! { (IdentityBar { parent: Some(("Import", &upload)), title: &title, ..IdentityBar::default() }) (body) };
    let mut page = user.frame(&title, content);
    page.live = import.state == ImportState::Running;
    Ok(respond::page(StatusCode::OK, page))
}

fn confirm(user: &User, import: &ImportView, label: &str) -> Markup {
    user.form(html! { (kit::hidden("revision", &import.revision.to_string())) div { (kit::button(Weight::Primary, label)) } })
}

fn problems(preview: &Preview) -> Markup {
    let rows = preview.problems.iter().fold(Summary::default(), |rows, problem| {
        let column = (!problem.column.is_empty())
            .then(|| html! { span.muted { "Column " (kit::text(&problem.column)) } br; });
        rows.row(
            &format!("Row {}", problem.row),
            html! { @if let Some(column) = column { (column) } (kit::text(&problem.cause)) "." },
        )
    });
    let listed = preview.problems.chunk_by(|one, next| one.row == next.row).count();
    let note = (listed < preview.bad_rows)
        .then(|| html! { span.muted { "The first " (kit::count(listed, "row")) } });
    kit::card("Errors", note, rows.render())
}

fn columns(preview: &Preview) -> Markup {
    let rows = preview.columns.iter().fold(Summary::default(), |rows, Column { letters, heading, field }| {
        let label = format!("{letters}: {}", if heading.is_empty() { "no heading" } else { heading });
        rows.row(
            &label,
            field
                .as_ref()
                .map_or_else(|| kit::tag(Tone::Attention, "Left out"), |(_, title)| kit::text(title)),
        )
    });
    kit::card("Columns", None, html! { (rows) @for note in &preview.notes { p.muted { (kit::text(note)) } } })
}

fn sample(preview: &Preview) -> Markup {
    let fields: Vec<_> = preview.columns.iter().filter_map(|column| column.field.as_ref()).collect();
    let rows = preview.sample.iter().map(|row| {
        let cells = fields.iter().map(|(name, _)| {
            let value = row
                .value
                .get(name)
                .or_else(|| name.split('.').try_fold(&row.value, |value, step| value.get(step)));
            cell(
                Format::Text,
                &value
                    .cloned()
                    .or((name == "key").then(|| Value::from(row.key.as_str())))
                    .unwrap_or_default(),
            )
        });
        [html! { "Row " (row.number) }].into_iter().chain(cells).collect()
    });
    let headings = ["In the file"].into_iter().chain(fields.iter().map(|(_, title)| title.as_str()));
    let grid = Grid {
        caption: "The first rows",
        headings: headings.map(|title| (title.to_owned(), false)).collect(),
        rows: rows.collect(),
    };
    kit::section("The first rows, as they were read", grid.render())
}

fn progress(user: &User, import: &ImportView, all: usize) -> Markup {
    let (so_far, slug) = (import.progress, &import.target.character);
    let (done, already, results) = match &import.target.records {
        None => (
            "Cases opened",
            "Opened before",
            kit::link_button(Weight::Plain, "Go to the cases", &format!("/cases?character={slug}")),
        ),
        Some(kind) => (
            "Records saved",
            "Already there",
            kit::link_button(Weight::Plain, "Go to the records", &records_address(slug, kind)),
        ),
    };
    let banner = match &import.state {
        ImportState::Done => kit::banner(Tone::Good, "The import is finished", results),
        ImportState::Stopped(why) => kit::banner(
            Tone::Bad,
            "The import has stopped",
            html! {
                p { (kit::message(why)) } p { "Going on imports no row twice." } (confirm(user, import, "Go on"))
            },
        ),
        _ => kit::banner(
            Tone::Progress,
            &format!("Importing: {} of {}", so_far.rows(), kit::count(all, "row")),
            html! {
                (kit::progress("Rows imported", so_far.rows(), all))
                p { "It goes on if you leave this page. " a href=(user.visit.path()) { "Refresh" } }
            },
        ),
    };
    let waiting = html! { (so_far.proposed) ", each in " a href={ "/cases?character=" (slug) } { "a case" } };
    let counts = Summary::default()
        .row(done, so_far.done)
        .row_if("Waiting for approval", (so_far.proposed > 0).then_some(waiting))
        .row_if(already, (so_far.already > 0).then_some(so_far.already));
    html! { div.narrow.form { (banner) (counts) } }
}
