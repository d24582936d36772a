//! A list of cases as a file for spreadsheets, sent a page at a time.

use actix_web::{HttpResponse, web::Bytes};
use countersign_platform::{CaseRow, Error, Page, PageRequest, Result};
use countersign_types::Timestamp;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::cases::Choices;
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
    let separator = if user.visit.query("separator").as_deref() == Some("semicolon") { b';' } else { b',' };
    let page = |cursor| PageRequest { limit: Some(usize::MAX), cursor };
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

fn lines(rows: impl Iterator<Item = [String; 10]>, separator: u8) -> Result<Bytes> {
    let failed = |error: &dyn std::fmt::Display| Error::Internal(error.to_string());
    let mut file = csv::WriterBuilder::new()
        .delimiter(separator)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for row in rows {
        file.write_record(row.iter().map(|cell| inert(cell))).map_err(|error| failed(&error))?;
    }
    Ok(file.into_inner().map_err(|error| failed(&error))?.into())
}

/// Puts an apostrophe before what could begin a formula: at the start, and after each comma or
/// semicolon, where a spreadsheet that expects the other separator begins a cell.
fn inert(cell: &str) -> String {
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
    }
}
