use std::collections::BTreeMap;

use countersign_evidence::{Conventions, Unreadable, read_amount, read_date};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Read {
    pub ok: bool,
    why: String,
    value: Option<String>,
    readings: Vec<String>,
    #[serde(flatten)]
    unit: Option<Unit>,
}

#[derive(Serialize)]
struct Unit {
    currency: Option<&'static str>,
    percent: bool,
}

pub(crate) fn amount(text: &str, conventions: Conventions) -> Read {
    let amount = read_amount(text, conventions);
    let (currency, percent) =
        amount.as_ref().map_or((None, false), |amount| (amount.currency, amount.percent));
    report(text, amount.map(|amount| amount.value.to_string()), Some(Unit { currency, percent }))
}

pub(crate) fn date(text: &str, conventions: Conventions) -> Read {
    report(text, read_date(text, conventions).map(|date| date.to_string()), None)
}

pub(crate) fn each(
    fields: &BTreeMap<String, Option<String>>,
    read: impl Fn(&str) -> Read,
) -> BTreeMap<&str, Read> {
    fields.iter().filter_map(|(name, text)| Some((name.as_str(), read(text.as_ref()?)))).collect()
}

fn report(text: &str, value: Result<String, Unreadable>, unit: Option<Unit>) -> Read {
    let (why, readings) = match &value {
        Ok(value) => (format!("“{text}” means {value}."), vec![value.clone()]),
        Err(error @ Unreadable::Ambiguous(readings)) => (format!("“{text}” {error}."), readings.clone()),
        Err(error) => (format!("“{text}” {error}."), Vec::new()),
    };
    Read { ok: value.is_ok(), why, value: value.ok(), readings, unit }
}
