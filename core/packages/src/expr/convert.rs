use std::collections::{BTreeMap, BTreeSet, HashMap};

use cel::{
    common::{
        types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, CelUInt},
        value::Val,
    },
    objects::{Key, OptionalValue},
};
use serde_json::{Number, Value};

/// Past this, a float no longer holds every whole number.
const LARGEST_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;

/// Converts `value`, leaving out the fields that `only` does not name.
pub(super) fn to_cel(value: &Value, only: Option<&BTreeSet<String>>) -> Box<dyn Val> {
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(value) => Box::new(CelBool::from(*value)),
        Value::Number(number) => number_to_cel(number),
        Value::String(text) => Box::new(CelString::from(text.clone())),
        Value::Array(items) => {
            Box::new(CelList::from(items.iter().map(|item| to_cel(item, None)).collect::<Vec<_>>()))
        }
        Value::Object(fields) => {
            let wanted = fields.iter().filter(|(name, _)| only.is_none_or(|only| only.contains(*name)));
            let fields =
                wanted.map(|(name, value)| (CelMapKey::from(Key::from(name.clone())), to_cel(value, None)));
            Box::new(CelMap::from(fields.collect::<HashMap<_, _>>()))
        }
    }
}

/// To JSON Schema `2.0` is an integer, so it must add to CEL's integers as `2` does.
fn number_to_cel(number: &Number) -> Box<dyn Val> {
    match (number.as_i64(), number.as_u64(), number.as_f64().unwrap_or(f64::NAN)) {
        (Some(int), ..) => Box::new(CelInt::from(int)),
        (_, Some(large), _) => Box::new(CelUInt::from(large)),
        (.., float) if float.fract() == 0.0 && float.abs() <= LARGEST_EXACT_FLOAT => {
            Box::new(CelInt::from(float as i64))
        }
        (.., float) => Box::new(CelDouble::from(float)),
    }
}

pub(super) fn to_optional_json(value: &cel::Value) -> Result<Option<Value>, String> {
    match <&OptionalValue>::try_from(value) {
        Ok(optional) => optional.value().map(to_json).transpose(),
        Err(_) => to_json(value).map(Some),
    }
}

pub(super) fn to_json(value: &cel::Value) -> Result<Value, String> {
    use cel::Value as Cel;
    Ok(match value {
        Cel::Null => Value::Null,
        Cel::Bool(value) => (*value).into(),
        Cel::Int(number) => (*number).into(),
        Cel::UInt(number) => (*number).into(),
        Cel::Float(number) => Number::from_f64(*number).ok_or("it gives a number that is not finite")?.into(),
        Cel::String(text) => text.as_str().into(),
        Cel::Timestamp(time) => countersign_types::Timestamp::from(time.to_utc()).to_string().into(),
        Cel::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        Cel::Map(map) => {
            // Sorted, because CEL's maps have no order and results must repeat.
            let fields = map.map.iter().map(|(key, value)| match key {
                Key::String(key) => Ok((key.as_str(), to_json(value)?)),
                _ => Err("it gives a map whose keys are not all text".to_owned()),
            });
            fields.collect::<Result<BTreeMap<_, _>, _>>()?.into_iter().collect()
        }
        other => return Err(format!("it gives a value of type {}, which JSON cannot hold", other.type_of())),
    })
}
