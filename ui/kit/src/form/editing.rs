//! A form for changing a value that exists. It asks for no JSON, and leaves what was not touched exactly as it was.

use std::collections::HashMap;

use serde_json::Value;

use super::{ADD, Form, Posted, ROOT, draft::Draft};
use crate::shape::{Choice, Kind, Property, Shape};

/// Longer texts get a box of several lines.
const LONGEST_LINE: usize = 100;
/// Has no control, so it is never touched.
const KEPT: Kind<'static> = Kind::Fixed(&Value::Null);

impl<'s> Form<'s> {
    /// Where the schema leaves the shape open, the form takes the shape of `original`.
    pub fn editing(
        schema: &'s countersign_types::Schema,
        original: &'s Value,
        posted: Option<&Posted>,
    ) -> Self {
        let mut shape = Shape::of(schema.json());
        fit(&mut shape, &[original]);
        let draft = match posted {
            Some(posted) => Draft::from_posted(&shape, ROOT, posted),
            None => Draft::from_value(&shape, Some(original)),
        };
        let growing = posted.and_then(|posted| posted.0.get(ADD).cloned());
        Self { schema, shape, draft, growing, original: Some(original) }
    }

    /// A trip through a form trims texts and drops blanks. This undoes that wherever the person changed nothing.
    pub(super) fn keep_untouched(&self, answer: Value) -> Value {
        let Some(original) = self.original else { return answer };
        let unchanged = as_posted(Draft::from_value(&self.shape, Some(original)), &self.shape);
        let unchanged = unchanged.to_value(&self.shape, true, "", &mut Vec::new());
        merge(Some(original), unchanged.as_ref(), Some(&answer)).unwrap_or(answer)
    }
}

/// Completes `shape` so that it has a control for all that is in `samples`.
fn fit<'s>(shape: &mut Shape<'s>, samples: &[&'s Value]) {
    let given: Vec<&'s Value> = samples.iter().copied().filter(|value| !value.is_null()).collect();
    if matches!(shape.kind, Kind::Free) {
        shape.nullable |= given.len() < samples.len();
        shape.kind = kind_of(&given);
    }
    match &mut shape.kind {
        Kind::Object(properties) => {
            let mut places: HashMap<_, _> =
                properties.iter().enumerate().map(|(at, known)| (known.name, at)).collect();
            let (known, mut values) = (properties.len(), vec![Vec::new(); properties.len()]);
            for (name, value) in given.iter().filter_map(|value| value.as_object()).flatten() {
                let at = *places.entry(name).or_insert_with(|| {
                    properties.push(Property { name, required: false, shape: Shape::FREE });
                    values.push(Vec::new());
                    properties.len() - 1
                });
                values.get_mut(at).into_iter().for_each(|values| values.push(value));
            }
            for (at, (property, values)) in properties.iter_mut().zip(values).enumerate() {
                fit(&mut property.shape, &values);
                let editable = !matches!(property.shape.kind, Kind::Fixed(_));
                property.required |= at >= known && values.len() == given.len() && editable;
            }
        }
        Kind::List(item) => {
            let items: Vec<_> = given.iter().filter_map(|value| value.as_array()).flatten().collect();
            fit(item, &items);
            // Nobody types a file's hash: the files are there to be kept or taken off.
            if is_file(item) {
                let files =
                    items.iter().map(|file| Choice::new(file, file.get("name").and_then(Value::as_str)));
                item.kind = if items.is_empty() { KEPT } else { Kind::Choice(files.collect()) };
            }
            if matches!(item.kind, Kind::Fixed(_)) {
                shape.kind = KEPT;
            }
        }
        _ => {}
    }
}

fn kind_of<'s>(samples: &[&Value]) -> Kind<'s> {
    let all = |test: fn(&Value) -> bool| !samples.is_empty() && samples.iter().all(|value| test(value));
    if all(Value::is_object) {
        Kind::Object(Vec::new())
    } else if all(Value::is_array) {
        Kind::List(Box::new(Shape::FREE))
    } else if all(Value::is_number) {
        Kind::Number
    } else if all(Value::is_boolean) {
        Kind::yes_or_no()
    } else if samples.iter().any(|value| value.is_object() || value.is_array()) {
        KEPT
    } else {
        let long = samples.iter().filter_map(|value| value.as_str()).any(|text| text.len() > LONGEST_LINE);
        Kind::Text { lines: if long { 6 } else { 1 }, format: None, may_be_empty: true }
    }
}

fn is_file(shape: &Shape<'_>) -> bool {
    let Kind::Object(properties) = &shape.kind else { return false };
    ["file_id", "sha256"].iter().all(|name| properties.iter().any(|property| property.name == *name))
}

/// What a browser sends back for a draft that nobody touches.
fn as_posted(draft: Draft, shape: &Shape<'_>) -> Draft {
    match (draft, &shape.kind) {
        (Draft::Text(text), _) => Draft::Text(text.replace("\r\n", "\n").replace('\r', "\n")),
        (Draft::Parts(parts), Kind::Object(properties)) => Draft::Parts(
            parts.into_iter().zip(properties).map(|(part, known)| as_posted(part, &known.shape)).collect(),
        ),
        (Draft::Parts(rows), Kind::List(item)) => Draft::Parts(
            rows.into_iter().filter(|row| !row.is_blank()).map(|row| as_posted(row, item)).collect(),
        ),
        (draft, _) => draft,
    }
}

fn merge(original: Option<&Value>, unchanged: Option<&Value>, answer: Option<&Value>) -> Option<Value> {
    match (original, unchanged, answer) {
        _ if unchanged == answer => original.cloned(),
        (Some(Value::Object(original)), Some(Value::Object(unchanged)), Some(Value::Object(answer))) => {
            let names = original.keys().chain(answer.keys().filter(|name| !original.contains_key(*name)));
            let field = |name| merge(original.get(name), unchanged.get(name), answer.get(name));
            Some(names.filter_map(|name| Some((name.as_str(), field(name)?))).collect())
        }
        (Some(Value::Array(original)), Some(Value::Array(unchanged)), Some(Value::Array(answer)))
            if original.len() == unchanged.len() =>
        {
            let rows: HashMap<_, _> = unchanged.iter().zip(original).collect();
            let row = |(index, row): (usize, &Value)| match rows.get(row) {
                _ if unchanged.get(index) == Some(row) => original.get(index).cloned(),
                Some(&moved) => Some(moved.clone()),
                None if answer.len() == original.len() => {
                    merge(original.get(index), unchanged.get(index), Some(row))
                }
                None => Some(row.clone()),
            };
            Some(answer.iter().enumerate().filter_map(row).collect())
        }
        _ => answer.cloned(),
    }
}

#[cfg(test)]
mod tests {
    use countersign_types::Schema;
    use serde_json::json;

    use super::*;

    fn edited(original: &Value, fields: &[(&str, &str)]) -> Value {
        let schema = Schema::compile(json!({ "type": "object", "properties": { "body": {} } })).unwrap();
        let page = Form::editing(&schema, original, None).fields(&[]).0;
        assert!(!page.contains("JSON") && !page.contains("sha256\""), "{page}");
        let posted =
            fields.iter().map(|(name, text)| (format!("value.body.{name}"), (*text).to_owned())).collect();
        Form::editing(&schema, original, Some(&posted)).value().unwrap()
    }

    #[test]
    fn one_changed_field_of_a_free_object_changes_nothing_else() {
        let body = |amount| {
            json!({ "body": { "code": "007", "padded": " a ", "letter": "a\r\nb", "none": null, "blank": "", "empty": {},
                "mixed": [1, { "a": 2 }], "paid": false, "lines": [{ "amount": 1.0, "note": " x" }, { "amount": amount }] } })
        };
        let fields = [
            ("code", "007"),
            ("padded", " a "),
            ("letter", "a\r\nb"),
            ("paid", "false"),
            ("lines.0:row", ""),
            ("lines.0.amount", "1.0"),
            ("lines.0.note", " x"),
            ("lines.1:row", ""),
            ("lines.1.amount", "2.5"),
        ];
        assert_eq!(edited(&body(json!(2)), &fields), body(json!(2.5)));
    }

    #[test]
    fn a_line_can_be_emptied_and_a_file_taken_off() {
        let file = |name| json!({ "file_id": "1", "sha256": "2", "name": name });
        let original = json!({ "body": { "lines": ["a", " b"], "files": [file("x"), file("y")] } });
        let kept = file("y").to_string();
        let fields = [
            ("lines.0:row", ""),
            ("lines.1:row", ""),
            ("lines.1", " b"),
            ("files.0:row", ""),
            ("files.1:row", ""),
            ("files.1", &kept),
        ];
        assert_eq!(edited(&original, &fields), json!({ "body": { "lines": [" b"], "files": [file("y")] } }));
    }
}
