use std::ops::Range;

use maud::{Markup, html};
use serde_json::{Map, Value};

use crate::{
    Summary, document, file_size, humanize,
    shape::{Kind, Shape},
    text,
};

/// Any value, for reading. The schema gives labels and order, and never hides a field.
pub fn value(value: &Value, schema: Option<&Value>) -> Markup {
    highlighted_value(value, schema, &|_| Vec::new())
}

/// Gives the passages to mark in a text, as for [`document`].
pub type Highlighter<'a> = &'a dyn Fn(&str) -> Vec<Range<usize>>;

/// Like [`value`], with passages marked in its texts.
pub fn highlighted_value(value: &Value, schema: Option<&Value>, marks: Highlighter<'_>) -> Markup {
    show(value, &schema.map_or(Shape::FREE, Shape::of), marks)
}

/// The label of the field at a dotted path.
pub fn field_title(path: &str, schema: Option<&Value>) -> String {
    schema.map_or(Shape::FREE, Shape::of).locate(path).1
}

fn show(value: &Value, shape: &Shape<'_>, marks: Highlighter<'_>) -> Markup {
    if let Kind::Choice(choices) = &shape.kind
        && let Some(choice) = choices.iter().find(|choice| choice.value == value)
    {
        return text(&choice.label);
    }
    let nothing = |words| html! { span.muted { (words) } };
    match value {
        Value::Null => nothing("Not given"),
        Value::Bool(yes) => html! { @if *yes { "Yes" } @else { "No" } },
        Value::Number(number) => html! { (number) },
        Value::String(words) if words.is_empty() => nothing("Empty"),
        Value::String(words) => document(words, marks(words)),
        Value::Array(items) if items.is_empty() => nothing("None"),
        Value::Array(items) => {
            let item_shape = if let Kind::List(item) = &shape.kind { item } else { &Shape::FREE };
            html! { ul.values { @for item in items { li { (show(item, item_shape, marks)) } } } }
        }
        Value::Object(fields) if fields.is_empty() => nothing("Nothing"),
        Value::Object(fields) => file(fields).unwrap_or_else(|| object(fields, shape, marks)),
    }
}

fn object(fields: &Map<String, Value>, shape: &Shape<'_>, marks: Highlighter<'_>) -> Markup {
    let properties = if let Kind::Object(properties) = &shape.kind { properties.as_slice() } else { &[] };
    let known = properties
        .iter()
        .filter_map(|known| Some((known.label(), show(fields.get(known.name)?, &known.shape, marks))));
    let others = fields
        .iter()
        .filter(|(name, _)| properties.iter().all(|known| known.name != *name))
        .map(|(name, value)| (humanize(name), show(value, &Shape::FREE, marks)));
    html! { (known.chain(others).fold(Summary::default(), |summary, (label, value)| summary.row(&label, value))) }
}

/// A reference to a file of the case, if it is that and nothing more.
fn file(fields: &Map<String, Value>) -> Option<Markup> {
    let exact =
        fields.len() == 5 && ["file_id", "media_type", "sha256"].iter().all(|key| fields.contains_key(*key));
    let (name, size) = (fields.get("name")?.as_str()?, fields.get("size")?.as_u64()?);
    exact.then(|| html! { (text(name)) " " span.muted { "(" (file_size(size)) ")" } })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_schema_names_and_orders_fields_but_hides_none() {
        let schema = json!({"properties": {"b": {"title": "First"}, "kind": {"enum": ["street_light"]}}});
        let page =
            value(&json!({"extra_one": [true, null], "kind": "street_light", "b": "<i>"}), Some(&schema)).0;
        let places = ["First", "&lt;i&gt;", "Street light", "Extra one", "Yes", "Not given"]
            .map(|part| page.find(part).unwrap());
        assert!(places.is_sorted(), "{page}");
    }
}
