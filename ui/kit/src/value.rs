use std::ops::Range;

use countersign_graph::Process;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    Summary, document, file_size, humanize,
    shape::{Kind, Shape},
    text,
};

/// More would not fit a phone, so the table scrolls.
const MOST_FITTING_COLUMNS: usize = 4;
const MOST_COLUMNS: usize = 10;
/// Otherwise long cells beside it would squeeze it to a letter a line.
const MOST_UNBROKEN_LETTERS: usize = 8;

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
            records(items, item_shape, marks).unwrap_or_else(
                || html! { ul.values { @for item in items { li { (show(item, item_shape, marks)) } } } },
            )
        }
        Value::Object(fields) if fields.is_empty() => nothing("Nothing"),
        Value::Object(fields)
            if fields.contains_key("edges")
                && let Ok(map) = Process::deserialize(value) =>
        {
            html! {
                (crate::process("Process map", &map))
                details { summary { "The map as tables" } (object(fields, shape, marks)) }
            }
        }
        Value::Object(fields) => file(fields).unwrap_or_else(|| object(fields, shape, marks)),
    }
}

/// The name, label and shape of each field: those that the schema knows in its order, then the rest.
fn labelled<'a>(
    fields: &'a Map<String, Value>,
    shape: &'a Shape<'a>,
) -> Vec<(&'a str, String, &'a Shape<'a>)> {
    let properties = if let Kind::Object(properties) = &shape.kind { properties.as_slice() } else { &[] };
    let known = properties.iter().filter(|known| fields.contains_key(known.name));
    let others = fields.keys().filter(|name| properties.iter().all(|known| known.name != *name));
    known
        .map(|known| (known.name, known.label(), &known.shape))
        .chain(others.map(|name| (name.as_str(), humanize(name), &Shape::FREE)))
        .collect()
}

fn object(fields: &Map<String, Value>, shape: &Shape<'_>, marks: Highlighter<'_>) -> Markup {
    let rows = labelled(fields, shape).into_iter();
    html! {
        (rows.fold(Summary::default(), |summary, (name, label, shape)| {
            summary.row_if(&label, fields.get(name).map(|value| show(value, shape, marks)))
        }))
    }
}

/// A table, if the items have few fields between them and none of them nests.
fn records(items: &[Value], shape: &Shape<'_>, marks: Highlighter<'_>) -> Option<Markup> {
    let flat = |row: &&Map<String, Value>| {
        !row.is_empty()
            && file(row).is_none()
            && row.values().all(|cell| !cell.is_object() && !cell.is_array())
    };
    let rows = items.iter().map(|item| item.as_object().filter(flat)).collect::<Option<Vec<_>>>()?;
    let mut first = Map::new();
    for (name, cell) in rows.iter().copied().flatten() {
        if first.get(name).is_none_or(Value::is_null) {
            first.insert(name.clone(), cell.clone());
        }
    }
    if first.len() > MOST_COLUMNS {
        return None;
    }
    let (first, columns) = (&first, labelled(&first, shape));
    let is_number = |row: &Map<String, Value>, name| row.get::<str>(name).is_some_and(Value::is_number);
    let is_short = |words: &str| words.chars().nth(MOST_UNBROKEN_LETTERS).is_none();
    let table = html! {
        table.records {
            thead { tr { @for (name, label, _) in &columns { th.number[is_number(first, name)].short[is_short(label)] scope="col" { (text(label)) } } } }
            tbody {
                @for row in rows {
                    tr {
                        @for &(name, _, shape) in &columns {
                            td.number[is_number(row, name)].short[row.get(name).and_then(Value::as_str).is_some_and(is_short)] { @if let Some(cell) = row.get(name) { (show(cell, shape, marks)) } }
                        }
                    }
                }
            }
        }
    };
    let holds_prose = |(name, ..): &&(&str, String, &Shape<'_>)| {
        items.iter().filter_map(|item| item.get(name)?.as_str()).any(|words| !is_short(words))
    };
    Some(if columns.len() > MOST_FITTING_COLUMNS || columns.iter().filter(holds_prose).count() > 2 {
        html! { div.wide-table tabindex="0" { (table) } }
    } else {
        table
    })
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

    #[test]
    fn like_items_make_a_table_and_unlike_ones_lose_no_field() {
        assert!(value(&json!([{"a": 1}, {"a": 2}]), None).0.starts_with("<table"));
        assert!(value(&json!([{"a": 1}, {"b": "kept"}]), None).0.contains("kept"));
    }
}
