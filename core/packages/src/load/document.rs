//! A YAML or JSON file in which every value knows its line.

use std::{cell::RefCell, collections::HashMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use super::node::Node;
use crate::{Diagnostic, Diagnostics, Severity, template::OPEN};

/// A line and a column.
pub(super) type Place = (usize, usize);

/// Collects what is wrong, so that loading can go on and find the rest.
#[derive(Default)]
pub(super) struct Report(RefCell<Vec<Diagnostic>>);

pub(super) struct Document<'a> {
    pub file: &'a str,
    pub report: &'a Report,
    pub value: Value,
    /// By JSON pointer: where the key is, and where its value is.
    pub places: HashMap<String, (Place, Place)>,
}

impl Report {
    pub fn add(
        &self,
        severity: Severity,
        file: &str,
        place: Place,
        message: impl ToString,
        advice: impl ToString,
    ) {
        let (line, column) = (place.0.max(1), place.1.max(1));
        let (file, message, advice) = (file.to_owned(), message.to_string(), advice.to_string());
        self.0.borrow_mut().push(Diagnostic { file, line, column, severity, message, advice });
    }

    pub fn error(&self, file: &str, place: Place, message: impl ToString, advice: impl ToString) {
        self.add(Severity::Error, file, place, message, advice);
    }

    pub fn errors(&self) -> usize {
        self.0.borrow().iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
    }

    pub fn finish(self) -> Diagnostics {
        let mut all = self.0.into_inner();
        all.sort();
        all.dedup();
        Diagnostics(all)
    }
}

impl<'a> Document<'a> {
    pub fn yaml(file: &'a str, text: &str, report: &'a Report) -> Option<Self> {
        let root = parse(text).map_err(|error| report_yaml(file, text, &error, report)).ok()?;
        let mut places = HashMap::new();
        let value = flatten(root, "", (1, 1), &mut places);
        Some(Self { file, report, value, places })
    }

    pub fn json(file: &'a str, text: &str, report: &'a Report) -> Option<Self> {
        let invalid = |error: serde_json::Error| {
            let advice = "Look for a missing or extra comma, quote or bracket.";
            report.error(file, (error.line(), error.column()), format!("not valid JSON: {error}"), advice);
        };
        let value = serde_json::from_str(text).map_err(invalid).ok()?;
        // JSON is YAML, whose parser also gives places and notices repeated keys.
        let mut places = HashMap::new();
        match parse(text) {
            Ok(root) => drop(flatten(root, "", (1, 1), &mut places)),
            Err(error) if is_repeated_key(&error) => report_yaml(file, text, &error, report),
            Err(_) => {}
        }
        Some(Self { file, report, value, places })
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, pointer: String::new(), value: &self.value }
    }
}

pub(super) fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn parse(text: &str) -> Result<Spanned<Raw>, serde_saphyr::Error> {
    // Otherwise the country `NO` is false, and the postcode `01234` a number.
    let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
    serde_saphyr::from_str_with_options(text, options)
}

fn is_repeated_key(error: &serde_saphyr::Error) -> bool {
    matches!(error.without_snippet(), serde_saphyr::Error::DuplicateMappingKey { .. })
}

fn report_yaml(file: &str, text: &str, error: &serde_saphyr::Error, report: &Report) {
    let place = error.location().map_or((1, 1), place_of);
    let advice = match text.lines().nth(place.0.saturating_sub(1)) {
        _ if is_repeated_key(error) => "Keep one of the two.",
        Some(line) if line.contains(OPEN) => {
            "Put the whole value in double quotes if it holds `: ` or ` #`, or stands inside `{ }` or `[ ]`."
        }
        _ => "Check the indentation (spaces, not tabs), the colons and the quotes.",
    };
    let reason = error.without_snippet().render_with_formatter(&UserMessageFormatter);
    report.error(file, place, reason.split(" at line ").next().unwrap_or(&reason), advice);
}

fn place_of(location: serde_saphyr::Location) -> Place {
    (location.line() as usize, location.column() as usize)
}

fn flatten(
    raw: Spanned<Raw>,
    pointer: &str,
    key: Place,
    places: &mut HashMap<String, (Place, Place)>,
) -> Value {
    // A list or a map is best pointed at by its key.
    let own = if matches!(raw.value, Raw::Scalar(_)) { place_of(raw.referenced) } else { key };
    places.insert(pointer.to_owned(), (key, own));
    match raw.value {
        Raw::Scalar(value) => value,
        Raw::List(items) => (0..)
            .zip(items)
            .map(|(index, item)| {
                let place = place_of(item.referenced);
                flatten(item, &format!("{pointer}/{index}"), place, places)
            })
            .collect(),
        Raw::Map(fields) => fields
            .into_iter()
            .map(|(key, field)| {
                let value =
                    flatten(field, &pointer_to(pointer, &key.value), place_of(key.referenced), places);
                (key.value, value)
            })
            .collect(),
    }
}

enum Raw {
    Scalar(Value),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Raw, E> {
            Ok(Raw::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<_, _>>().map(Raw::Map)
    }
}
