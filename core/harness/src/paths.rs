//! Dotted paths into an answer, with `*` for every item.

use serde_json::Value;

/// An absent or null field is left to the schema, which says whether it is optional.
pub(crate) fn values_at<'a>(output: &'a Value, path: &str) -> Vec<(String, &'a Value)> {
    let mut found = vec![(String::new(), output)];
    for part in path.split('.') {
        let children = |(parent, value): (String, &'a Value)| {
            let name =
                |child: &str| if parent.is_empty() { child.to_owned() } else { format!("{parent}.{child}") };
            match (value, part) {
                (Value::Array(items), "*") => {
                    items.iter().enumerate().map(|(index, item)| (name(&index.to_string()), item)).collect()
                }
                (Value::Object(fields), "*") => fields.iter().map(|(key, item)| (name(key), item)).collect(),
                (Value::Array(items), _) => Vec::from_iter(
                    part.parse()
                        .ok()
                        .and_then(|index: usize| items.get(index))
                        .map(|item| (name(part), item)),
                ),
                _ => Vec::from_iter(value.get(part).map(|item| (name(part), item))),
            }
        };
        found = found.into_iter().flat_map(children).filter(|(_, value)| !value.is_null()).collect();
    }
    found
}

/// The values at `other` that belong to the same items as `field`, which `pattern` matched.
pub(crate) fn beside<'a>(
    output: &'a Value,
    pattern: &str,
    field: &str,
    other: &str,
) -> Vec<(String, &'a Value)> {
    let shared = pattern.split('.').zip(other.split('.')).take_while(|(a, b)| a == b).count();
    let parts: Vec<_> = field.split('.').take(shared).chain(other.split('.').skip(shared)).collect();
    values_at(output, &parts.join("."))
}
