//! Whether each figure of a claim is in a text.

use std::collections::HashMap;

use serde::Serialize;

use super::{Conventions, Figure, Value, date::Date, figures, unit::Unit};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Found,
    /// It can be read in two ways, and the claim copies it exactly.
    AsWritten,
    /// It agrees with the text in one reading only.
    Ambiguous,
    Missing,
}

/// One number, amount or date of a claim.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// As the claim spells it.
    pub text: String,
    pub status: Status,
    /// A sentence for a person, or for a model's repair.
    pub why: String,
}

impl Finding {
    pub fn ok(&self) -> bool {
        matches!(self.status, Status::Found | Status::AsWritten)
    }
}

/// One finding for each figure of `claim`. The claim holds if all are [`Finding::ok`].
pub fn check_figures(claim: &str, text: &str) -> Vec<Finding> {
    Figures::new(text, Conventions::of(text)).check(claim)
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Sure(Value),
    Possible(Value),
    Spelling(String),
}

/// The figures of a text, read once for many claims.
pub struct Figures {
    conventions: Conventions,
    units: HashMap<Key, Vec<Unit>>,
}

impl Figures {
    /// `conventions` are those of the whole document, of which `text` may be one paragraph.
    pub fn new(text: &str, conventions: Conventions) -> Self {
        let mut units = HashMap::<_, Vec<_>>::new();
        for figure in figures(text, conventions) {
            let shown: Vec<_> = figure.readings.iter().map(|&reading| implied(reading)).collect();
            let key = |value: &Value| match shown.iter().all(|values| values.contains(value)) {
                true => Key::Sure(*value),
                false => Key::Possible(*value),
            };
            for key in shown.iter().flatten().map(key).chain([Key::Spelling(figure.spelling)]) {
                let known = units.entry(key).or_default();
                if !known.contains(&figure.unit) {
                    known.push(figure.unit);
                }
            }
        }
        Self { conventions, units }
    }

    pub fn check(&self, claim: &str) -> Vec<Finding> {
        let finding = |figure: Figure| {
            let (text, status) = (claim.get(figure.bytes.clone()).unwrap_or_default(), self.status(&figure));
            let readings = figure.readings.iter().map(Value::to_string).collect::<Vec<_>>().join(" or ");
            let why = match status {
                Status::Found => format!("“{text}” is in the source."),
                Status::AsWritten => {
                    format!("“{text}” is in the source as written, and can mean {readings}.")
                }
                Status::Ambiguous if figure.readings.len() > 1 => {
                    format!("“{text}” can mean {readings}, and must be written as the source writes it.")
                }
                Status::Ambiguous => format!("“{text}” is only one of the ways to read the source's figure."),
                Status::Missing => format!("“{text}” is not in the source."),
            };
            Finding { text: text.to_owned(), status, why }
        };
        // A claim may group with spaces although its source does not.
        let conventions = Conventions { spaces_part: false, ..self.conventions };
        figures(claim, conventions).into_iter().map(finding).collect()
    }

    fn status(&self, figure: &Figure) -> Status {
        let has = |key| {
            self.units.get(&key).is_some_and(|units| units.iter().any(|&unit| self.fits(figure.unit, unit)))
        };
        let copied = has(Key::Spelling(figure.spelling.clone()));
        match *figure.readings.as_slice() {
            [] if copied => Status::Found,
            [value] if has(Key::Sure(value)) => Status::Found,
            _ if copied => Status::AsWritten,
            _ if figure.readings.iter().any(|&value| has(Key::Sure(value)) || has(Key::Possible(value))) => {
                Status::Ambiguous
            }
            _ => Status::Missing,
        }
    }

    fn fits(&self, claimed: Unit, written: Unit) -> bool {
        match (claimed, written) {
            (Unit::Money(claimed), Unit::Money(written)) => claimed.shared(written).is_some(),
            (Unit::Money(claimed), Unit::None) => claimed.shared(self.conventions.currencies).is_some(),
            (Unit::None, Unit::Money(_)) => true,
            _ => claimed == written,
        }
    }
}

/// 3 March 2026 also bears out "March 2026", "3 March" and "2026".
fn implied(value: Value) -> Vec<Value> {
    let Value::Date(date) = value else { return vec![value] };
    let parts = [date, Date { day: None, ..date }, Date { year: None, ..date }].map(Value::Date);
    parts.into_iter().chain(date.year.map(|year| Value::Number(year.into()))).collect()
}
