//! Turns one column's cells into values. What one cell leaves open, the others may settle.

use countersign_evidence::{Amount, Conventions, DecimalMark, Unreadable, read_amount, read_date};
use countersign_types::Timestamp;
use rust_decimal::Decimal;
use serde_json::Value;

use crate::{
    Stated,
    field::{Kind, fold},
    sheet::Cell,
};

pub const PERCENT: char = '%';
pub const LOST_DIGITS: &str = "is a long number whose last digits the spreadsheet dropped: format the column as text and enter it again";
const YES: [&str; 13] =
    ["yes", "y", "true", "1", "x", "ja", "j", "oui", "si", "wahr", "vrai", "waar", "verdadero"];
const NO: [&str; 11] = ["no", "n", "false", "0", "nein", "non", "nee", "falsch", "faux", "onwaar", "falso"];

pub struct Reader<'f> {
    kind: &'f Kind,
    conventions: Conventions,
    /// The first amount that names a currency. The value keeps none, so all must agree.
    currency: Option<Amount>,
}

/// The error reads on from the column's name.
type Read<T> = Result<T, String>;

impl<'f> Reader<'f> {
    pub fn new<'c>(kind: &'f Kind, cells: impl Iterator<Item = &'c Cell>, stated: Stated) -> Self {
        let texts = cells.filter(|cell| matches!(cell, Cell::Text(_))).map(Cell::text);
        let (mut conventions, mut currency) = (Conventions::default(), None);
        match if let Kind::List(item) = kind { item } else { kind } {
            Kind::Date => conventions = Conventions::of(&texts.collect::<Vec<_>>().join(" ;\n")),
            Kind::Integer | Kind::Number | Kind::Amount(_) => {
                let mut marks = Vec::new();
                for text in texts.filter(|text| whole(text).is_none()) {
                    let Ok(amount) = read_amount(text, conventions) else { continue };
                    currency = currency.or(Some(amount).filter(Amount::names_currency));
                    marks.extend(mark_shown(text, amount.value));
                }
                marks.dedup();
                conventions = conventions.stated(marks.pop().filter(|_| marks.is_empty()), None);
            }
            _ => {}
        }
        Self { kind, conventions: conventions.stated(stated.decimal_mark, stated.date_order), currency }
    }

    pub fn read(&self, cell: &Cell) -> Read<Value> {
        self.read_as(self.kind, cell)
    }

    fn read_as(&self, kind: &Kind, cell: &Cell) -> Read<Value> {
        let text = cell.text();
        let not = |wanted: &str| format!("is “{text:.40}”, which is not {wanted}");
        match (kind, cell) {
            (_, Cell::Broken(why)) => Err(why.clone()),
            _ if is_shortened(text) => Err(LOST_DIGITS.to_owned()),
            (Kind::Text, _) => Ok(text.into()),
            (Kind::Date, _) => match read_date(text, self.conventions) {
                Ok(date) => Ok(date.to_string().into()),
                Err(Unreadable::Ambiguous(readings)) => Err(ambiguous(text, &readings, "the order of dates")),
                Err(_) => Err(not("a date like 2027-03-31")),
            },
            (Kind::Time, _) => Timestamp::parse(text)
                .map(|_| text.replacen(' ', "T", 1).into())
                .ok_or_else(|| not("a time with its zone, like 2027-03-31T09:00:00+01:00")),
            (Kind::Integer | Kind::Number, _) => {
                let number = self.number(cell)?.normalize();
                let exact = |value: &Value| number.mantissa().abs() < 10_i128.pow(15) || !value.is_f64();
                match serde_json::from_str(&number.to_string()).ok().filter(exact) {
                    _ if matches!(kind, Kind::Integer) && !number.is_integer() => Err(not("a whole number")),
                    Some(value) => Ok(value),
                    None => Err(not("a number of up to 15 digits")),
                }
            }
            (Kind::Amount(pattern), _) => {
                let amount = self.number(cell)?;
                let padded =
                    (amount.normalize().scale()..=4).map(|places| format!("{amount:.0$}", places as usize));
                // Cents come first, so that 12.5 and 12.50 give the same text.
                let cents = (amount.normalize().scale() <= 2).then(|| format!("{amount:.2}"));
                let mut spellings =
                    cents.into_iter().chain(padded).chain([amount.to_string()]).map(Value::from);
                spellings
                    .find(|value| pattern.check(value).is_ok())
                    .ok_or_else(|| not("an amount like 1234.50"))
            }
            (Kind::Switch, _) => match text.to_lowercase().replace('í', "i").as_str() {
                word if YES.contains(&word) => Ok(true.into()),
                word if NO.contains(&word) => Ok(false.into()),
                _ => Err(not("yes or no")),
            },
            (Kind::Choice(choices), _) => choose(choices, text).ok_or_else(|| {
                let names: Vec<_> = choices.iter().take(20).map(|(value, _)| spelled(value)).collect();
                not(&format!("one of: {}", names.join(", ")))
            }),
            (Kind::List(item), _) if !text.starts_with('[') => {
                let parts = |c| c == ';' || c == '\n' || (c == ',' && matches!(**item, Kind::Choice(_)));
                match cell {
                    Cell::Text(_) => {
                        text.split(parts).filter_map(Cell::of).map(|one| self.read_as(item, &one)).collect()
                    }
                    number => Ok([self.read_as(item, number)?].into()),
                }
            }
            (Kind::List(_) | Kind::Json, _) => serde_json::from_str(text).map_err(|_| not("valid JSON")),
        }
    }

    /// Whether this is a column of numbers, and `total` is the sum of the `others`.
    pub fn adds_up<'c>(&self, mut others: impl Iterator<Item = &'c Cell>, total: &Cell) -> bool {
        let add = |sum: Decimal, cell| sum.checked_add(self.number(cell).ok()?);
        matches!(self.kind, Kind::Integer | Kind::Number | Kind::Amount(_))
            && self.number(total).is_ok_and(|total| others.try_fold(Decimal::ZERO, add) == Some(total))
    }

    fn number(&self, cell: &Cell) -> Read<Decimal> {
        let text = cell.text();
        if let Some(exact) = if let Cell::Number(exact, _) = cell { Some(*exact) } else { whole(text) } {
            return Ok(exact);
        }
        if let Some(exact) =
            Decimal::from_scientific(&text.replace(',', ".")).ok().filter(|_| has_exponent(text))
        {
            return Ok(exact);
        }
        let clashes = |amount: &Amount| {
            amount.names_currency()
                && self.currency.is_some_and(|first| first.in_currency_of(amount).is_none())
        };
        match read_amount(text, self.conventions) {
            Ok(amount) if amount.percent => Err(format!(
                "is “{text:.40}”, which can mean {} or {}: write the number without {PERCENT}",
                amount.value,
                (amount.value / Decimal::ONE_HUNDRED).normalize()
            )),
            Ok(amount) if clashes(&amount) => {
                Err(format!("is “{text:.40}”, but other rows name another currency"))
            }
            Ok(amount) => Ok(amount.value),
            Err(Unreadable::Ambiguous(readings)) => Err(ambiguous(text, &readings, "the decimal mark")),
            Err(_) => Err(format!("is “{text:.40}”, which is not a number")),
        }
    }
}

fn whole(text: &str) -> Option<Decimal> {
    text.parse::<i64>().ok().map(Decimal::from)
}

/// 1.5E+03: one digit before the mark, which can then only be the decimal one.
fn has_exponent(text: &str) -> bool {
    text.split_once(['e', 'E']).is_some_and(|(digits, power)| {
        let whole = digits.trim_start_matches('-').split(['.', ',']).next().unwrap_or_default();
        whole.len() == 1 && power.parse::<i8>().is_ok()
    })
}

/// The decimal mark that a number with only one reading proves.
fn mark_shown(text: &str, value: Decimal) -> Option<DecimalMark> {
    let digits = text.trim_matches(|c: char| !c.is_numeric());
    let marks: Vec<_> = digits.matches(['.', ',']).collect();
    let is_point = match (marks.as_slice(), value.scale()) {
        ([.., last], 1..) => *last == ".",
        ([_, .., last], 0) => *last == ",",
        _ => return None,
    };
    Some(if is_point { DecimalMark::Point } else { DecimalMark::Comma })
}

/// Excel saves a long number as it shows it: 4.91512E+12.
fn is_shortened(text: &str) -> bool {
    text.split_once("E+").is_some_and(|(digits, power)| {
        digits.replace(',', ".").parse::<f64>().is_ok() && power.parse::<u8>().is_ok_and(|power| power >= 11)
    })
}

fn ambiguous(text: &str, readings: &[String], choice: &str) -> String {
    format!(
        "is “{text:.40}”, which can mean {}, and no other row settles it: state {choice}",
        readings.join(" or ")
    )
}

pub fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// As written, or else in any case, or else with any spacing, as long as only one fits.
fn choose(choices: &[(Value, Option<String>)], text: &str) -> Option<Value> {
    let loosely = |text: &str| text.split(['_', ' ']).collect::<Vec<_>>().join(" ").to_lowercase();
    let words = |text: &str| {
        if text.ends_with(char::is_alphabetic)
            && text.starts_with(char::is_alphabetic)
            && !text.contains(char::is_numeric)
        {
            fold(text)
        } else {
            text.to_owned()
        }
    };
    let spellings: [&dyn Fn(&str) -> String; 3] = [&str::to_owned, &loosely, &words];
    spellings.into_iter().find_map(|spelling| {
        let wanted = spelling(text);
        let mut fitting = choices.iter().filter(|(value, title)| {
            spelling(&spelled(value)) == wanted
                || title.as_deref().is_some_and(|title| spelling(title) == wanted)
        });
        fitting.next().filter(|_| fitting.next().is_none()).map(|(value, _)| value.clone())
    })
}
