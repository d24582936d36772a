use serde::{Deserialize, Serialize};

use super::{Hint, Reader, unit::Currencies};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// How a document writes its figures, as far as that is known. It settles 1.234 and 01/02/2026.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Conventions {
    pub(super) decimal_mark: Option<DecimalMark>,
    pub(super) date_order: Option<DateOrder>,
    /// It groups thousands with a point or a comma, so "2 100.00" is two numbers.
    pub(super) spaces_part: bool,
    /// Those that it names anywhere, such as above a column.
    pub(super) currencies: Currencies,
}

impl Conventions {
    /// What the document's unambiguous figures prove. Figures that disagree prove nothing.
    pub fn of(document: &str) -> Self {
        let reader = Reader::new(document, Self::default());
        let (mut marks, mut orders, mut spaces_part) = (Vec::new(), Vec::new(), false);
        for hint in reader.figures().into_iter().filter_map(|figure| figure.hint) {
            match hint {
                Hint::Decimal { mark, grouped } => {
                    marks.push(mark);
                    spaces_part |= grouped;
                }
                Hint::Date(order) => orders.push(order),
            }
        }
        let named = (1..=reader.tokens.len()).filter_map(|end| Currencies::ending(&reader.tokens, end));
        let currencies = named.fold(Currencies::default(), |all, (one, _)| all.or(one));
        let decimal_mark = unanimous(&marks);
        let spaces_part = spaces_part && decimal_mark.is_some();
        Self { decimal_mark, date_order: unanimous(&orders), spaces_part, currencies }
    }

    /// What is stated here overrules what the document shows.
    pub fn stated(self, decimal_mark: Option<DecimalMark>, date_order: Option<DateOrder>) -> Self {
        Self {
            decimal_mark: decimal_mark.or(self.decimal_mark),
            date_order: date_order.or(self.date_order),
            ..self
        }
    }
}

fn unanimous<T: Copy + PartialEq>(votes: &[T]) -> Option<T> {
    votes.first().copied().filter(|first| votes.iter().all(|vote| vote == first))
}
