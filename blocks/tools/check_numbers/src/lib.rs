//! Checks numbers, amounts, dates and sums against their source. Models copy, and code parses.

mod claims;
pub mod invoice;
mod read;
mod sums;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use countersign_blocks::{Computed, ManifestError};
use countersign_evidence::{Claim, Conventions, DateOrder, DecimalMark, Given, Named, Sources};
use serde::Deserialize;
use serde_json::{Value, json};

/// Each operation's schema admits its own part of these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    source: Option<Given>,
    sources: Vec<Named>,
    decimal_mark: Option<DecimalMark>,
    date_order: Option<DateOrder>,
    claims: Vec<Claim>,
    sums: Vec<sums::Sum>,
    text: String,
    amounts: BTreeMap<String, Option<String>>,
    dates: BTreeMap<String, Option<String>>,
    invoice: invoice::Invoice,
    copied: invoice::Invoice,
    lines: Vec<invoice::Line>,
    own_names: Vec<String>,
    usual_currencies: Vec<String>,
    corrections: Option<invoice::Invoice>,
}

pub fn tool() -> Result<Computed, ManifestError> {
    Computed::new(include_str!("../block.yaml"), compute)
}

fn compute(operation: &str, input: &Value) -> Result<Value, String> {
    let input: Input = Computed::read(input)?;
    let sources = Sources::new(input.source, input.sources)?;
    let conventions_of = |text: &str| Conventions::of(text).stated(input.decimal_mark, input.date_order);
    let text = sources.main().map_or("", |document| &document.text);
    let main = || conventions_of(text);
    let reader = invoice::Reader { own_names: &input.own_names, usual_currencies: &input.usual_currencies };
    match operation {
        "check" => {
            let claims = claims::check(&input.claims, &sources, conventions_of);
            let conventions = if input.sums.is_empty() { Conventions::default() } else { main() };
            let sums: Vec<_> = input.sums.iter().map(|sum| sum.check(conventions)).collect();
            let ok = claims.iter().all(|claim| claim.ok) && sums.iter().all(|sum| sum.ok);
            Ok(json!({"ok": ok, "claims": claims, "sums": sums}))
        }
        "read_amount" => Ok(json!(read::amount(&input.text, main()))),
        "read_date" => Ok(json!(read::date(&input.text, main()))),
        "read_fields" => {
            let conventions = main();
            let amounts = read::each(&input.amounts, |text| read::amount(text, conventions));
            let dates = read::each(&input.dates, |text| read::date(text, conventions));
            let ok = amounts.values().chain(dates.values()).all(|field| field.ok);
            Ok(json!({"ok": ok, "amounts": amounts, "dates": dates}))
        }
        "find_invoice" => Ok(json!(invoice::find(text, main(), reader))),
        "check_invoice" => {
            let stated = match input.corrections {
                Some(corrections) => input.invoice.corrected(corrections),
                None => input.invoice,
            };
            let said = invoice::Said { stated, copied: input.copied, lines: input.lines };
            Ok(json!(invoice::check(said, text, main(), reader)))
        }
        _ => Err(format!("The check_numbers block has no operation `{operation}`.")),
    }
}
