use std::collections::HashSet;

use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

#[derive(Deserialize)]
pub(crate) struct Criterion {
    pub id: String,
    title: Option<String>,
    #[serde(deserialize_with = "weight")]
    pub weight: Decimal,
    #[serde(default)]
    pub must_have: bool,
}

impl Criterion {
    pub fn name(&self) -> &str {
        self.title.as_ref().unwrap_or(&self.id)
    }
}

/// These bounds keep all later arithmetic exact.
fn weight<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let weight = Decimal::from_str_exact(&text).ok().map(|weight| weight.normalize());
    weight
        .filter(|weight| (Decimal::ZERO..=Decimal::from(1_000_000)).contains(weight) && weight.scale() <= 18)
        .ok_or_else(|| Error::custom(format!("the weight {value} is not a decimal from 0 to 1000000")))
}

pub(crate) struct Rubric {
    /// Must-haves first, then by weight, whatever order they came in.
    pub criteria: Vec<Criterion>,
    pub total: Decimal,
}

impl Rubric {
    pub fn new(mut criteria: Vec<Criterion>) -> Result<Self, String> {
        criteria.sort_by(|a, b| (b.must_have, b.weight, &a.id).cmp(&(a.must_have, a.weight, &b.id)));
        let mut seen = HashSet::new();
        if let Some(twice) = criteria.iter().find(|criterion| !seen.insert(&criterion.id)) {
            return Err(format!("Two criteria have the id “{}”.", twice.id));
        }
        let total: Decimal = criteria.iter().map(|criterion| criterion.weight).sum();
        if total.is_zero() {
            return Err("At least one criterion must have a weight above 0.".into());
        }
        Ok(Self { criteria, total: total.normalize() })
    }

    pub fn out_of_100(&self, points: Decimal) -> String {
        let score = points * Decimal::ONE_HUNDRED / self.total;
        format!("{:.2}", score.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero))
    }
}
