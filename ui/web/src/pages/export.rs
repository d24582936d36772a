//! Cases or records as a file for spreadsheets, sent a page at a time.

use actix_web::{HttpResponse, web::Bytes};
use countersign_platform::{CaseRow, Error, Page, PageRequest, Result};
use countersign_types::Timestamp;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::{cases::Choices, workplace};
use crate::{parts::words, respond, visit::User};

const HEADINGS: [&str; 10] = [
    "Number",
    "Title",
    "Character",
    "State",
    "Outcome",
    "Assigned to",
    "Opened by",
    "Opened (UTC)",
    "Deadline (UTC)",
    "Id",
];
/// Without it, Excel reads the file in the computer's own code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub async fn cases(user: &User) -> Result<HttpResponse> {
    let filter = Choices::of(user).filter()?;
    let separator = separator(user);
    // Read before the answer begins, so that a refusal is a page and not a broken download.
    let Page { items, next } = user.platform.cases(&user.actor, &filter, &page(None)).await?;
    let first = [HEADINGS.map(str::to_owned)].into_iter().chain(items.into_iter().map(cells));
    let first = [Ok(Bytes::from_static(BYTE_ORDER_MARK.as_bytes())), lines(first, separator)];

    let (platform, session) = (user.platform.clone(), user.session.clone());
    let rest = stream::try_unfold(next, move |cursor| {
        let (platform, session, filter) = (platform.clone(), session.clone(), filter.clone());
        async move {
            let Some(cursor) = cursor else { return Ok(None) };
            // A long export must not outlast its reader's access.
            let actor = platform.actor_by_session(&session).await?;
            let Page { items, next } = platform.cases(&actor, &filter, &page(Some(cursor))).await?;
            Ok(Some((lines(items.into_iter().map(cells), separator)?, next)))
        }
    });
    let name = format!("cases-{}.csv", user.platform.now().utc().format("%F"));
    let body = stream::iter(first)
        .chain(rest)
        .inspect_err(|error| tracing::warn!(%error, "an export was cut short"));
    Ok(respond::spreadsheet(name, body))
}

/// The key, and then each field under its title, as an import takes them.
pub async fn records(user: &User) -> Result<HttpResponse> {
    let place = workplace::place(user)?;
    let (kind, separator) = (workplace::kind(user, &place)?, separator(user));
    let (slug, name, schema) =
        (place.character().slug.clone(), kind.name.to_owned(), kind.kind.schema.json());
    let properties = schema.get("properties").and_then(Value::as_object);
    let fields: Vec<String> = properties.into_iter().flat_map(|fields| fields.keys().cloned()).collect();
    let titles = fields.iter().map(|field| countersign_kit::field_title(field, Some(schema)));
    let headings: Vec<_> = ["Key".to_owned()].into_iter().chain(titles).collect();
    let first =
        [Ok(Bytes::from_static(BYTE_ORDER_MARK.as_bytes())), lines([headings].into_iter(), separator)];
    let file = format!("{slug}-{name}-{}.csv", user.platform.now().utc().format("%F"));

    let (platform, session) = (user.platform.clone(), user.session.clone());
    let rest = stream::try_unfold(Some(None), move |cursor| {
        let (platform, session) = (platform.clone(), session.clone());
        let (slug, name, fields) = (slug.clone(), name.clone(), fields.clone());
        async move {
            let Some(cursor) = cursor else { return Ok(None) };
            let actor = platform.actor_by_session(&session).await?;
            let Page { items, next } = platform.records(&actor, &slug, &name, &None, &page(cursor)).await?;
            let rows = items.iter().map(|record| {
                let values =
                    fields.iter().map(|field| record.values.get(field).map(plain).unwrap_or_default());
                [record.key.clone()].into_iter().chain(values).collect::<Vec<_>>()
            });
            Ok(Some((lines(rows, separator)?, next.map(Some))))
        }
    });
    let body = stream::iter(first)
        .chain(rest)
        .inspect_err(|error| tracing::warn!(%error, "an export was cut short"));
    Ok(respond::spreadsheet(file, body))
}

fn separator(user: &User) -> u8 {
    if user.visit.query("separator").as_deref() == Some("semicolon") { b';' } else { b',' }
}

fn page(cursor: Option<String>) -> PageRequest {
    PageRequest { limit: Some(usize::MAX), cursor }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.iter().any(Value::is_object) => {
            items.iter().map(plain).collect::<Vec<_>>().join("; ")
        }
        other => other.to_string(),
    }
}

fn cells(case: CaseRow) -> [String; 10] {
    let time = |at: Timestamp| at.utc().format("%F %T").to_string();
    [
        // Without the sign, a spreadsheet takes 0012E345 for a number.
        format!("#{}", case.id.short()),
        case.title,
        case.character_name,
        words::case(case.status).1.to_owned(),
        case.outcome.unwrap_or_default(),
        case.assignee.unwrap_or_default(),
        case.opened_by,
        time(case.opened_at),
        case.due_at.map(time).unwrap_or_default(),
        case.id.to_string(),
    ]
}

fn lines(rows: impl Iterator<Item = impl AsRef<[String]>>, separator: u8) -> Result<Bytes> {
    let failed = |error: &dyn std::fmt::Display| Error::Internal(error.to_string());
    let mut file = csv::WriterBuilder::new()
        .delimiter(separator)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for row in rows {
        file.write_record(row.as_ref().iter().map(|cell| inert(cell))).map_err(|error| failed(&error))?;
    }
    Ok(file.into_inner().map_err(|error| failed(&error))?.into())
}

/// Puts an apostrophe before what could begin a formula: at the start, and after each comma or
/// semicolon, where a spreadsheet that expects the other separator begins a cell.
fn inert(cell: &str) -> String {
    // A negative amount must stay a number.
    if cell.strip_prefix('-').is_some_and(|rest| rest.bytes().all(|b| b.is_ascii_digit() || b == b'.')) {
        return cell.to_owned();
    }
    let (mut text, mut could_begin) = (String::with_capacity(cell.len()), true);
    for c in cell.chars().map(|c| if c.is_control() { ' ' } else { c }) {
        if could_begin && "=+-@＝＋－＠".contains(c) {
            text.push('\'');
        }
        text.push(c);
        could_begin = matches!(c, ',' | ';') || (could_begin && (c.is_whitespace() || c == '"'));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn no_cell_begins_a_formula_whichever_separator_is_expected() {
        let cells = ["=1+1", "\t@SUM(A1)", " \"-2", "a;=1,+2", "a\r\n=1", "＝1", "Re: a-b, c=d"];
        let expected = ["'=1+1", " '@SUM(A1)", " \"'-2", "a;'=1,'+2", "a  =1", "'＝1", "Re: a-b, c=d"];
        assert_eq!(cells.map(inert), expected);
        assert_eq!(["-8.79", "-8+1"].map(inert), ["-8.79", "'-8+1"]);
    }
}
