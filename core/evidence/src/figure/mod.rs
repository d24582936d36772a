//! Numbers, amounts and dates as people write them. What can be read in two ways is never guessed.

mod check;
mod conventions;
mod date;
mod number;
mod read;
#[cfg(test)]
mod tests;
mod token;
mod unit;

use std::{fmt, ops::Range};

pub use check::{Figures, Finding, Status, check_figures};
pub use conventions::{Conventions, DateOrder, DecimalMark};
pub use read::{Amount, Spot, Unreadable, amounts_in, currencies_in, read_amount, read_date, spots_in};
use rust_decimal::Decimal;
use token::Tokens;
pub(crate) use token::digit;
use unit::Unit;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    Number(Decimal),
    Date(date::Date),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Date(date) => date.fmt(f),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    None,
    Minus,
    Brackets,
    /// "(€50)" in a table: a loss, or an aside.
    MaybeBrackets,
    /// "- 50.00" in a table: a minus, or a dash.
    MaybeDash,
}

/// What a figure proves about the way its author writes.
#[derive(Debug, Clone, Copy)]
enum Hint {
    Decimal { mark: DecimalMark, grouped: bool },
    Date(DateOrder),
}

#[derive(Debug)]
pub(crate) struct Figure {
    /// None for digits that are no number, such as 1.2.3. Several if it is ambiguous.
    readings: Vec<Value>,
    /// Equal for figures that are written alike, whatever their unit.
    spelling: String,
    unit: Unit,
    hint: Option<Hint>,
    tokens: Range<usize>,
    pub sign: Sign,
    /// The bytes of a number's digits and separators. A date has none.
    pub digits: Option<Range<usize>>,
    /// With its sign and unit.
    pub bytes: Range<usize>,
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    conventions: Conventions,
    /// The text is one value, so a dash or brackets around it can only be its sign.
    alone: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, conventions: Conventions) -> Self {
        Self { tokens: Tokens::new(text), conventions, alone: false }
    }

    fn figures(&self) -> Vec<Figure> {
        let (mut figures, mut at, mut free) = (Vec::new(), 0, 0);
        while at < self.tokens.len() {
            match self.date(at).or_else(|| self.tokens.at(at).is_digits().then(|| self.number(at, free))) {
                Some(figure) => {
                    (at, free) = (figure.tokens.end, figure.tokens.end);
                    figures.push(figure);
                }
                None => at += 1,
            }
        }
        figures
    }
}

pub(crate) fn figures(text: &str, conventions: Conventions) -> Vec<Figure> {
    Reader::new(text, conventions).figures()
}
