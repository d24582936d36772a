//! Reads an invoice's values by their labels. What is missing, or said in two ways, is left to others.

use std::collections::BTreeSet;

use countersign_evidence::{Conventions, DateOrder, Spot, currencies_in, spots_in};
use rust_decimal::Decimal;
use serde::Serialize;

use super::{
    CREDIT_NOTE, INVOICE, Invoice, amounts, labels,
    page::Page,
    parties::Parties,
    sheet::{Place, Sheet, distinct, only},
    words::{self, key},
};

/// What the reader knows of itself.
#[derive(Clone, Copy, Default)]
pub struct Reader<'a> {
    pub own_names: &'a [String],
    /// What a sign such as `$` means on a page that shows no country.
    pub usual_currencies: &'a [String],
}

#[derive(Serialize)]
pub struct Found {
    pub invoice: Invoice,
    /// The names of the values that are needed and were not found.
    pub missing: Vec<&'static str>,
    /// What an approver should know of how it was read.
    pub notes: Vec<String>,
}

pub fn find(text: &str, conventions: Conventions, reader: Reader<'_>) -> Found {
    let page = Page::new(text, conventions);
    let (sheet, mut notes) = (&page.sheet, Vec::new());
    let parties = Parties::new(sheet, reader.own_names);
    let (amounts, total) = (amounts::find(&page), page.largest().unwrap_or_default());
    let credit = page.is_credit(total);
    let (date, due_date) = dates(sheet, conventions);
    let mut invoice = Invoice {
        kind: if credit { CREDIT_NOTE } else { INVOICE }.to_owned(),
        supplier: parties.supplier().unwrap_or_default().to_owned(),
        tax_id: tax_id(sheet, &parties).unwrap_or_default(),
        number: number(sheet, credit, conventions).unwrap_or_default().to_owned(),
        date: date.unwrap_or_default(),
        due_date: due_date.unwrap_or_default(),
        currency: currency(&page, total, reader, &mut notes).unwrap_or_default().to_owned(),
        account: account(sheet).unwrap_or_default(),
        order: order(sheet, conventions).unwrap_or_default().to_owned(),
        ..Invoice::default()
    };
    if let Some(amounts::Amounts { total, tax, payable }) = amounts {
        [invoice.net, invoice.tax, invoice.total, invoice.payable] =
            [total - tax, tax, total, payable].map(|size| super::written(size, credit));
        let paid = labels::SAYS_PAID.find(text).filter(|_| payable == total && !credit);
        notes
            .extend(paid.map(|words| format!("It may need no payment: the page says “{}”.", words.as_str())));
    }
    let needed: [(&str, &[&str]); 5] = [
        (&invoice.supplier, &["supplier"]),
        (&invoice.number, &["number"]),
        (&invoice.date, &["date"]),
        (&invoice.currency, &["currency"]),
        (&invoice.total, &["net", "tax", "total", "payable"]),
    ];
    let missing = needed.iter().filter(|(value, _)| value.is_empty()).flat_map(|(_, names)| *names);
    Found { missing: missing.copied().collect(), invoice, notes }
}

/// The first word, if it has a digit and is neither a date nor an amount.
fn reference(text: &str, conventions: Conventions) -> Option<&str> {
    let mut words = text.split_whitespace();
    let (first, second) = (words.next()?, words.next().unwrap_or_default());
    let is_digits = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    // "INV 0042" and "2027 0042" are one reference each.
    let is_series = first.len() <= 4 && first.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    let second_is_figure = matches!(spots_in(second, conventions).first(), Some((_, Spot::Date(_))));
    let end = if is_series && is_digits(second) && !second_is_figure {
        text.find(first)? + first.len() + text.split_once(first)?.1.find(second)? + second.len()
    } else {
        text.find(first)? + first.len()
    };
    let word = text.get(..end)?.trim().trim_end_matches([',', '.', ';', ':', ')']);
    let is_figure = spots_in(text, conventions).first().is_some_and(|(bytes, spot)| match spot {
        Spot::Date(_) => bytes.start == 0 && bytes.end >= word.len(),
        Spot::Amount(amount) => {
            bytes.start == 0
                && bytes.end >= word.len()
                && (amount.names_currency() || amount.value.scale() == 2)
        }
        Spot::Percent(_) => bytes.start == 0,
    });
    let fits = word.len() <= 60 && word.starts_with(char::is_alphanumeric) && word.contains(char::is_numeric);
    (fits && !is_figure).then_some(word)
}

fn number<'a>(sheet: &Sheet<'a>, credit: bool, conventions: Conventions) -> Option<&'a str> {
    let read = |text| reference(text, conventions);
    // Under a bare heading stands an address as often as a number.
    let titled = sheet.places(&labels::TITLE).into_iter().filter_map(|place| {
        let alone =
            sheet.rows.get(place.row).is_some_and(|row| row.cells.len() == 1) && place.after.is_empty();
        let is_whole = |text: &'a str| read(text).filter(|word| !alone || text.trim() == *word);
        sheet.value(place, |text| is_whole(text.trim_start_matches(['#', ' '])))
    });
    // A credit note names the invoice that it corrects, too.
    let own = if credit { sheet.values(&labels::CREDIT_NUMBER, read) } else { Vec::new() };
    only([
        own,
        sheet.values(&labels::NUMBER, read),
        distinct(titled),
        sheet.values(&labels::BARE_NUMBER, read),
    ])
}

fn order<'a>(sheet: &Sheet<'a>, conventions: Conventions) -> Option<&'a str> {
    let places = sheet.places(&labels::ORDER).into_iter().filter(|place| !place.after.starts_with('-'));
    only([distinct(places.filter_map(|place| sheet.value(place, |text| reference(text, conventions))))])
}

/// Groups of capitals and digits, as in "GB 123 4567 89".
fn code(text: &str, fewest_digits: usize) -> Option<String> {
    let is_group = |word: &&str| {
        let word = word.trim_end_matches([',', ';']);
        word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || matches!(c, '.' | '-'))
            && (word.contains(char::is_numeric) || word.len() == 2)
    };
    let code = key(&text.split(' ').take_while(is_group).collect::<String>());
    (code.len() <= 34 && code.matches(char::is_numeric).count() >= fewest_digits).then_some(code)
}

fn tax_id(sheet: &Sheet<'_>, parties: &Parties<'_, '_>) -> Option<String> {
    let is_theirs = |place: &Place<'_>| {
        parties.is_customers(*place)
            || sheet.cell(place.row, place.column).is_some_and(|cell| labels::OTHER.is_match(cell))
    };
    // "VAT 123456.78" is an amount.
    let read =
        |text: &str| code(text, 8).filter(|_| text.rsplit('.').next().is_none_or(|end| end.len() != 2));
    let own = sheet.places(&labels::TAX_ID).into_iter().filter(|place| !is_theirs(place));
    only([distinct(own.filter_map(|place| sheet.value(place, read)))])
}

/// One that is no IBAN. `check` finds those.
fn account(sheet: &Sheet<'_>) -> Option<String> {
    let label =
        if labels::BANK_CODE.is_match(sheet.text) { &labels::ACCOUNT_NUMBER } else { &labels::ACCOUNT };
    only([sheet.values(label, |text| code(text, 6))]).filter(|_| words::ibans(sheet.text).is_empty())
}

/// The invoice's date and its due date. The page's language, its country or the two dates' own order can
/// settle 03/04/2027.
fn dates(sheet: &Sheet<'_>, conventions: Conventions) -> (Option<String>, Option<String>) {
    let (date, due) = (
        date_readings(sheet, conventions),
        only([sheet.values(&labels::DUE_DATE, |text| date_at(text, conventions))]),
    );
    let (mut date, mut due) = (date.unwrap_or_default(), due.unwrap_or_default());
    let in_order = |order: usize| {
        let pick = |readings: &[String]| readings.get(order).or(readings.first()).cloned();
        pick(&date).zip(pick(&due)).is_none_or(|(date, due)| date <= due)
    };
    let order = match (in_order(0), in_order(1)) {
        (true, false) => Some(DateOrder::DayFirst),
        (false, true) => Some(DateOrder::MonthFirst),
        _ if labels::NOT_ENGLISH.is_match(sheet.text) => Some(DateOrder::DayFirst),
        _ => {
            let only_dollars = currencies_in(sheet.text).iter().all(|codes| codes.contains(&"USD"));
            (only_dollars && countries(sheet.text) == BTreeSet::from(["USD"]))
                .then_some(DateOrder::MonthFirst)
        }
    };
    let settle = |readings: &mut Vec<String>| match order {
        Some(DateOrder::DayFirst) => readings.first().cloned(),
        Some(DateOrder::MonthFirst) => readings.pop(),
        None => only([std::mem::take(readings)]),
    };
    (settle(&mut date), settle(&mut due))
}

/// The readings of the date that the text begins with, or that follows its weekday.
fn date_at(text: &str, conventions: Conventions) -> Option<Vec<String>> {
    let (bytes, Spot::Date(readings)) = spots_in(text, conventions).into_iter().next()? else { return None };
    let before = text.get(..bytes.start)?.trim();
    let is_weekday = before.ends_with(',') && !before.contains(' ');
    (before.is_empty() || is_weekday).then(|| readings.iter().map(ToString::to_string).collect())
}

fn date_readings(sheet: &Sheet<'_>, conventions: Conventions) -> Option<Vec<String>> {
    let read = |text| date_at(text, conventions);
    let is_heading = |text: &str| labels::TITLE.is_match(text) || labels::NUMBER.is_match(text);
    let headed = sheet.places(&labels::DATED).into_iter().filter(|place| {
        is_heading(place.before)
            && ![&labels::OTHER, &labels::OTHER_DATE].iter().any(|words| words.is_match(place.before))
    });
    let bare = sheet.places(&labels::BARE_DATE).into_iter().filter(|place| {
        // The first of several rows under "Date" is a line's date.
        let next = sheet.cell(place.row + 2, place.column).filter(|_| place.after.is_empty());
        let beside = sheet.cell(place.row, place.column + 1).and_then(read);
        beside.is_some() || next.and_then(read).is_none()
    });
    let above = std::iter::once("").chain(sheet.rows.iter().map(|row| row.text));
    let unlabelled = sheet.rows.iter().zip(above).filter(|(row, above)| {
        !labels::OTHER_DATE.is_match(row.text)
            && (above.contains(char::is_numeric) || !labels::OTHER_DATE.is_match(above))
    });
    let unlabelled =
        unlabelled.flat_map(|(row, _)| spots_in(row.text, conventions)).filter_map(|(_, spot)| match spot {
            Spot::Date(readings) => Some(readings.iter().map(ToString::to_string).collect()),
            _ => None,
        });
    only([
        sheet.values(&labels::DATE, read),
        distinct(headed.filter_map(|place| read(place.after))),
        distinct(bare.filter_map(|place| sheet.value(place, read))),
        distinct(unlabelled),
    ])
}

/// By their currencies.
fn countries(text: &str) -> BTreeSet<&'static str> {
    let names = || labels::COUNTRIES.capture_names().flatten();
    let named = labels::COUNTRIES
        .captures_iter(text)
        .filter_map(|found| names().find(|name| found.name(name).is_some()));
    named.chain(labels::UNITED_STATES.is_match(text).then_some("USD")).collect()
}

fn currency(
    page: &Page<'_>,
    total: Decimal,
    reader: Reader<'_>,
    notes: &mut Vec<String>,
) -> Option<&'static str> {
    let text = page.sheet.text;
    let signs = page.sums.money().map(|sum| sum.currencies.clone()).filter(|codes| !codes.is_empty());
    let labelled = page.sheet.values(&labels::CURRENCY, |text| currencies_in(text).pop());
    let anywhere = currencies_in(text);
    let lists = [page.currencies_beside(total), labelled, distinct(signs), anywhere.clone()];
    let lists = lists.into_iter().find(|lists| !lists.is_empty())?;
    let mut codes = lists.first()?.clone();
    codes.retain(|code| lists.iter().all(|list| list.contains(code)));
    let among = |named: Vec<&str>| Vec::from_iter(codes.iter().copied().filter(|code| named.contains(code)));
    let named = anywhere.iter().filter(|codes| codes.len() == 1).flatten().copied();
    let named = among(named.chain(labels::US_DOLLARS.is_match(text).then_some("USD")).collect());
    if codes.len() <= 1 || !named.is_empty() {
        return only([named, codes]);
    }
    let by_country = among(Vec::from_iter(countries(text)));
    let why = if by_country.is_empty() { "as the settings say" } else { "by the country that it shows" };
    let code = only([by_country, among(reader.usual_currencies.iter().map(String::as_str).collect())])?;
    notes.push(format!("The page gives its currency only as a sign. It is taken as {code}, {why}."));
    Some(code)
}
