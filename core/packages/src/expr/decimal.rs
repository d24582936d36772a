//! Exact arithmetic on amounts written as text.

use cel::Value;
use rust_decimal::{Decimal, RoundingStrategy};

pub(super) const COMPARE: &str = "decimal_cmp";
const OUT_OF_RANGE: &str = "needs more than 28 digits";

/// Each function's name, with its parameters.
pub(super) const FUNCTIONS: [(&str, &[&str]); 7] = [
    ("decimal_add", &["a", "b"]),
    ("decimal_sub", &["a", "b"]),
    ("decimal_mul", &["a", "b"]),
    ("decimal_div", &["a", "b", "places"]),
    ("decimal_round", &["a", "places"]),
    ("decimal_sum", &["list"]),
    (COMPARE, &["a", "b"]),
];

type Outcome = Result<Decimal, &'static str>;

pub(super) fn call(name: &str, arguments: &[Value]) -> Result<Value, &'static str> {
    let result = match (name, arguments) {
        (COMPARE, [a, b]) => return Ok(Value::Int(amount(a)?.cmp(&amount(b)?) as i64)),
        ("decimal_add", [a, b]) => add(amount(a)?, amount(b)?),
        ("decimal_sub", [a, b]) => add(amount(a)?, -amount(b)?),
        ("decimal_mul", [a, b]) => multiply(amount(a)?, amount(b)?),
        ("decimal_div", [a, b, places]) => round(divide(amount(a)?, amount(b)?)?, places),
        ("decimal_round", [a, places]) => round(amount(a)?, places),
        ("decimal_sum", [Value::List(items)]) => {
            items.iter().try_fold(Decimal::ZERO, |sum, item| add(sum, amount(item)?))
        }
        _ => Err("needs a list"),
    }?;
    Ok(if result.is_zero() { result.abs() } else { result }.to_string().into())
}

fn amount(value: &Value) -> Outcome {
    const NOT_AN_AMOUNT: &str = "needs an amount like '1234.50', of at most 28 digits";
    match value {
        Value::Int(whole) => Ok((*whole).into()),
        Value::String(text) if text.contains('_') => Err(NOT_AN_AMOUNT),
        Value::String(text) => Decimal::from_str_exact(text.trim()).map_err(|_| NOT_AN_AMOUNT),
        Value::Float(_) => Err("takes no float; write the amount as text, like '1234.50'"),
        _ => Err(NOT_AN_AMOUNT),
    }
}

fn add(a: Decimal, b: Decimal) -> Outcome {
    with_places(a.checked_add(b), a.scale().max(b.scale()))
}

fn multiply(a: Decimal, b: Decimal) -> Outcome {
    with_places(a.checked_mul(b), a.scale() + b.scale())
}

fn divide(a: Decimal, b: Decimal) -> Outcome {
    a.checked_div(b).ok_or(if b.is_zero() { "cannot divide by zero" } else { OUT_OF_RANGE })
}

fn round(amount: Decimal, places: &Value) -> Outcome {
    let Value::Int(places @ 0..=28) = *places else { return Err("needs from 0 to 28 places") };
    let places = places as u32;
    with_places(Some(amount.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero)), places)
}

/// The library drops the last digits of a result that does not fit. That must be an error.
fn with_places(result: Option<Decimal>, places: u32) -> Outcome {
    let mut result = result.filter(|_| places <= Decimal::MAX_SCALE).ok_or(OUT_OF_RANGE)?;
    result.rescale(places);
    if result.scale() == places { Ok(result) } else { Err(OUT_OF_RANGE) }
}
