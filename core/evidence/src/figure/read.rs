//! Turns one value, copied as it was written, into a decimal or a date.

use std::ops::Range;

use chrono::NaiveDate;
use rust_decimal::Decimal;

use super::{
    Conventions, Reader, Value,
    token::Tokens,
    unit::{Currencies, Unit},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Amount {
    /// With as many decimals as were written. 12% is 12.
    pub value: Decimal,
    /// The ISO code, if the amount names exactly one currency. `$` alone does not.
    pub currency: Option<&'static str>,
    pub percent: bool,
    currencies: Option<Currencies>,
}

impl Amount {
    fn new(value: Decimal, unit: Unit) -> Self {
        let currencies = if let Unit::Money(currencies) = unit { Some(currencies) } else { None };
        let currency = currencies.and_then(Currencies::code);
        Self { value, currency, currencies, percent: unit == Unit::Percent }
    }

    /// Also by a sign that stands for several.
    pub fn names_currency(&self) -> bool {
        self.currencies.is_some()
    }

    /// Itself, narrowed to the currencies that both can be in. None if there is no such currency.
    pub fn in_currency_of(self, other: &Self) -> Option<Self> {
        let shared = self.currencies?.shared(other.currencies?)?;
        Some(Self { currency: shared.code(), currencies: Some(shared), ..self })
    }
}

/// Each reads on from the value's name: "The total is not one amount".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("is not one amount")]
    NoAmount,
    #[error("is not one date with a day, a month and a year")]
    NoDate,
    #[error("can mean {}, and the document does not show which", .0.join(" or "))]
    Ambiguous(Vec<String>),
}

pub fn read_amount(text: &str, conventions: Conventions) -> Result<Amount, Unreadable> {
    let reader =
        Reader { alone: true, ..Reader::new(text, Conventions { spaces_part: false, ..conventions }) };
    let tokens = &reader.tokens;
    let first = (0..tokens.len()).find(|&at| tokens.at(at).is_digits()).ok_or(Unreadable::NoAmount)?;
    let figure = reader.number(first, 0);
    // Any other word may change its meaning: "50 CR", "up to 50".
    let mut around = (0..figure.tokens.start).chain(figure.tokens.end..tokens.len());
    let idle = |at: usize| tokens.at(at).is("+") || (at >= figure.tokens.end && tokens.at(at).is("."));
    if !around.all(idle) {
        return Err(Unreadable::NoAmount);
    }
    let Some(Value::Number(value)) = only(&figure.readings)? else { return Err(Unreadable::NoAmount) };
    Ok(Amount::new(value, figure.unit))
}

/// A weekday or a place may stand before the date, and a time after it.
pub fn read_date(text: &str, conventions: Conventions) -> Result<NaiveDate, Unreadable> {
    let reader = Reader { alone: true, ..Reader::new(text, conventions) };
    let (tokens, figures) = (&reader.tokens, reader.figures());
    let (figure, others) = figures.split_first().ok_or(Unreadable::NoDate)?;
    let timed = others.first().is_none_or(|hour| tokens.at(hour.tokens.end).is(":"));
    let one_date = figure.digits.is_none() && others.iter().all(|other| other.digits.is_some());
    match only(&figure.readings) {
        _ if !one_date || !timed => Err(Unreadable::NoDate),
        Ok(Some(Value::Date(date))) => date.whole().ok_or(Unreadable::NoDate),
        other => Err(other.err().unwrap_or(Unreadable::NoDate)),
    }
}

/// Each reading of each number in running text, other than dates and percentages.
pub fn amounts_in(text: &str, conventions: Conventions) -> Vec<Amount> {
    let mut amounts = Vec::new();
    for figure in super::figures(text, conventions).iter().filter(|figure| figure.unit != Unit::Percent) {
        amounts.extend(figure.readings.iter().filter_map(|reading| match *reading {
            Value::Number(value) => Some(Amount::new(value, figure.unit)),
            Value::Date(_) => None,
        }));
    }
    amounts
}

/// A figure that [`spots_in`] has found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Spot {
    Amount(Amount),
    Percent(Decimal),
    /// With the day first, and then with the month first if it can be read so too.
    Date(Vec<NaiveDate>),
}

/// Each whole date, and each number of one size, with its bytes.
pub fn spots_in(text: &str, conventions: Conventions) -> Vec<(Range<usize>, Spot)> {
    let spots = super::figures(text, conventions).into_iter().filter_map(|figure| {
        let spot = match (figure.readings.as_slice(), figure.unit) {
            ([Value::Number(one), Value::Number(other), ..], _) if one.abs() != other.abs() => return None,
            ([Value::Number(rate), ..], Unit::Percent) => Spot::Percent(*rate),
            ([Value::Number(value), ..], unit) => Spot::Amount(Amount::new(*value, unit)),
            ([], _) => return None,
            (dates, _) => {
                let whole = |value: &Value| if let Value::Date(date) = value { date.whole() } else { None };
                Spot::Date(dates.iter().map(whole).collect::<Option<_>>()?)
            }
        };
        Some((figure.bytes, spot))
    });
    spots.collect()
}

/// For each different code or sign in the text, the ISO codes that it can stand for.
pub fn currencies_in(text: &str) -> Vec<Vec<&'static str>> {
    let (tokens, mut named) = (Tokens::new(text), Vec::new());
    for (currencies, _) in (1..=tokens.len()).filter_map(|end| Currencies::ending(&tokens, end)) {
        if !named.contains(&currencies) {
            named.push(currencies);
        }
    }
    named.into_iter().map(Currencies::codes).collect()
}

fn only(readings: &[Value]) -> Result<Option<Value>, Unreadable> {
    match readings {
        [] | [_] => Ok(readings.first().copied()),
        _ => Err(Unreadable::Ambiguous(readings.iter().map(Value::to_string).collect())),
    }
}
