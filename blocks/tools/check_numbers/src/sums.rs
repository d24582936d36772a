use countersign_evidence::{Amount, Conventions, read_amount};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Deserialize)]
pub(crate) struct Sum {
    parts: Vec<Value>,
    total: Value,
    tolerance: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Checked {
    pub ok: bool,
    why: String,
    sum: Option<String>,
}

impl Sum {
    pub fn check(&self, conventions: Conventions) -> Checked {
        self.add_up(conventions).unwrap_or_else(|why| Checked { ok: false, why, sum: None })
    }

    fn add_up(&self, conventions: Conventions) -> Result<Checked, String> {
        let read = |value: &Value| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            read_amount(&text, conventions).map_err(|error| format!("“{text}” {error}."))
        };
        let (parts, total) =
            (self.parts.iter().map(read).collect::<Result<Vec<_>, _>>()?, read(&self.total)?);
        if parts.is_empty() {
            return Err("The sum has no parts.".into());
        }
        same_unit(&parts, &total)?;
        let too_long = "The sum needs more than 28 digits.";
        let sum = parts.iter().try_fold(Decimal::ZERO, |sum, part| add(sum, part.value)).ok_or(too_long)?;
        let difference = add(sum, -total.value).ok_or(too_long)?.abs();
        let tolerance = Decimal::from_str_exact(self.tolerance.as_deref().unwrap_or("0"));
        let ok = difference <= tolerance.map_err(|_| "The tolerance is not a decimal.")?;
        let why = match difference.is_zero() {
            true => format!("The parts add up to {sum}."),
            false => {
                format!("The parts add up to {sum}, which differs from {} by {difference}.", total.value)
            }
        };
        Ok(Checked { ok, why, sum: Some(sum.to_string()) })
    }
}

fn same_unit(parts: &[Amount], total: &Amount) -> Result<(), String> {
    if parts.iter().any(|part| part.percent != total.percent) {
        return Err("The sum mixes percentages and amounts.".into());
    }
    let mut named = parts.iter().chain([total]).filter(|amount| amount.names_currency());
    let Some(first) = named.next() else { return Ok(()) };
    match named.try_fold(*first, |known, amount| known.in_currency_of(amount)) {
        Some(_) => Ok(()),
        None => Err("The sum mixes currencies.".into()),
    }
}

/// `Decimal`'s own addition rounds when it runs out of digits.
fn add(left: Decimal, right: Decimal) -> Option<Decimal> {
    let scale = left.scale().max(right.scale());
    let units = |value: Decimal| value.mantissa().checked_mul(10i128.checked_pow(scale - value.scale())?);
    Decimal::try_from_i128_with_scale(units(left)?.checked_add(units(right)?)?, scale).ok()
}
