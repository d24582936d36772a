//! Holds a value against a pattern, which names only what matters.

use serde_json::Value;

const MOST_SHOWN: usize = 1200;

pub fn fits(pattern: &Value, actual: &Value) -> bool {
    differences("", pattern, actual).is_empty()
}

/// Each with its path, what was expected and what is there.
pub fn differences(path: &str, pattern: &Value, actual: &Value) -> Vec<String> {
    let differs =
        |wanted: String| vec![format!("  {path}\n    expected: {wanted}\n    actual:   {}", shown(actual))];
    let below = |name: &dyn std::fmt::Display| format!("{path}.{name}").trim_start_matches('.').to_owned();
    match (pattern, actual) {
        (Value::Object(fields), _) if fields.keys().any(|key| key.starts_with('$')) => {
            let failed = fields.iter().filter_map(|(test, wanted)| match holds(test, wanted, actual) {
                Some(true) => None,
                Some(false) => Some(format!("{test} {wanted}")),
                None => Some(format!("`$contains`, `$lacks` or `$count` in place of `{test}`")),
            });
            failed.flat_map(differs).collect()
        }
        (Value::Object(fields), Value::Object(found)) if !fields.is_empty() => {
            let one = |(name, wanted): (&String, &Value)| match found.get(name) {
                None if !wanted.is_null() => {
                    let there = Vec::from_iter(found.keys());
                    let (path, wanted) = (below(name), shown(wanted));
                    vec![format!(
                        "  {path}\n    expected: {wanted}\n    actual:   nothing; there is {there:?}"
                    )]
                }
                value => differences(&below(name), wanted, value.unwrap_or(&Value::Null)),
            };
            fields.iter().flat_map(one).collect()
        }
        (Value::Array(items), Value::Array(found)) if items.len() == found.len() => {
            let pairs = items.iter().zip(found).enumerate();
            pairs.flat_map(|(index, (wanted, item))| differences(&below(&index), wanted, item)).collect()
        }
        (Value::Array(items), Value::Array(found)) => {
            differs(format!("a list of {}, not {}: {}", items.len(), found.len(), shown(pattern)))
        }
        _ if pattern == actual => Vec::new(),
        (Value::Number(wanted), Value::Number(found))
            if wanted.is_f64() != found.is_f64() && wanted.as_f64() == found.as_f64() =>
        {
            Vec::new()
        }
        _ => differs(shown(pattern)),
    }
}

/// `None` for an unknown test. None holds of a missing value, so a mistyped path cannot pass.
fn holds(test: &str, wanted: &Value, actual: &Value) -> Option<bool> {
    let mut sought = wanted.as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice).iter();
    let has = |sought: &Value| match (actual, sought) {
        (Value::String(text), Value::String(words)) => Some(text.contains(words)),
        (Value::String(text), Value::Number(number)) => Some(text.contains(&number.to_string())),
        (Value::Array(items), _) => Some(items.iter().any(|item| fits(sought, item))),
        _ => None,
    };
    let count = actual.as_array().map(Vec::len).or(actual.as_object().map(|fields| fields.len()));
    match test {
        "$contains" => Some(sought.all(|one| has(one) == Some(true))),
        "$lacks" => Some(sought.all(|one| has(one) == Some(false))),
        "$count" => Some(count.is_some_and(|count| *wanted == count)),
        _ => None,
    }
}

pub fn shown(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(MOST_SHOWN).and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_names_only_what_matters() {
        let actual = json!({ "text": "Dear Kim", "list": [{ "a": 1, "b": 2 }], "map": { "x": 1.0 } });
        for (pattern, passes) in [
            (json!({ "list": [{ "a": 1 }], "map": { "x": 1 }, "other": null }), true),
            (json!({ "text": { "$contains": ["Dear", "Kim"], "$lacks": "Sam" } }), true),
            (json!({ "list": { "$contains": { "b": 2 }, "$count": 1 } }), true),
            (json!({ "list": [] }), false),
            (json!({ "map": {} }), false),
            (json!({ "text": null }), false),
            (json!({ "text": "Dear" }), false),
            (json!({ "text": { "$lacks": ["Sam", "Kim"] } }), false),
            (json!({ "text": { "$contain": "Kim" } }), false),
            (json!({ "txet": { "$lacks": "Sam" } }), false),
            (json!({ "map": { "$lacks": "Sam" } }), false),
        ] {
            assert_eq!(fits(&pattern, &actual), passes, "{pattern}");
        }
    }
}
