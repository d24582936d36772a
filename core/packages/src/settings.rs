use std::cmp::Ordering;

use countersign_types::Schema;
use indexmap::IndexMap;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What admins may change.
#[derive(Debug, Clone)]
pub struct SettingsSchema {
    pub schema: Schema,
    /// An object that passes `schema`.
    pub defaults: Value,
    /// The settings with `x-control`, and those that a risk rule or a steering field reads.
    pub controls: IndexMap<String, Control>,
}

/// The direction in which a setting becomes stricter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Lower,
    Higher,
    True,
    False,
    Fewer,
    More,
    /// Every change loosens.
    None,
}

impl SettingsSchema {
    /// A sentence for each control that `after` loosens. An absent setting has its default.
    pub fn loosenings(&self, before: &Value, after: &Value) -> Vec<String> {
        let loosened = self.controls.iter().filter_map(|(name, control)| {
            let [before, after] = [before, after]
                .map(|values| values.get(name).or(self.defaults.get(name)).unwrap_or(&Value::Null));
            Some(format!("The setting `{name}` {}.", control.loosening(before, after)?))
        });
        loosened.collect()
    }
}

impl Control {
    pub const ALL: [Self; 7] =
        [Self::Lower, Self::Higher, Self::True, Self::False, Self::Fewer, Self::More, Self::None];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Higher => "higher",
            Self::True => "true",
            Self::False => "false",
            Self::Fewer => "fewer",
            Self::More => "more",
            Self::None => "none",
        }
    }

    /// Whether the direction means anything for `value`.
    pub(crate) fn fits(self, value: &Value) -> bool {
        match self {
            Self::Lower | Self::Higher => number(value).is_some(),
            Self::True | Self::False => value.is_boolean(),
            Self::Fewer | Self::More => value.is_array(),
            Self::None => true,
        }
    }

    /// A change whose direction cannot be told loosens.
    pub(crate) fn loosening(self, before: &Value, after: &Value) -> Option<&'static str> {
        let order = || number(after).cmp(&number(before));
        match self {
            _ if before == after => None,
            _ if !self.fits(before) || !self.fits(after) => Some("changes"),
            Self::Lower => (order() == Ordering::Greater).then_some("goes up"),
            Self::Higher => (order() == Ordering::Less).then_some("goes down"),
            Self::True => (*after == false).then_some("is turned off"),
            Self::False => (*after == true).then_some("is turned on"),
            Self::Fewer => has_more(after, before).then_some("gains an entry"),
            Self::More => has_more(before, after).then_some("loses an entry"),
            Self::None => Some("changes"),
        }
    }
}

fn number(value: &Value) -> Option<Decimal> {
    match value {
        Value::Number(number) => Decimal::from_str_exact(&number.to_string()).ok(),
        Value::String(text) => Decimal::from_str_exact(text.trim()).ok(),
        _ => None,
    }
}

fn has_more(list: &Value, than: &Value) -> bool {
    let known: std::collections::HashSet<_> = than.as_array().into_iter().flatten().collect();
    list.as_array().into_iter().flatten().any(|entry| !known.contains(entry))
}
