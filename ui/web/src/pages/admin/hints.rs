//! Makes a settings schema say its bounds and controls, for the form that is drawn from it.

use countersign_platform::{Control, Error, Result};
use countersign_types::Schema;
use serde_json::{Map, Value, json};

/// `control` says how a top-level setting loosens, if it does.
pub fn explained(schema: &Value, control: impl Fn(&str) -> Option<String>) -> Result<Schema> {
    let mut schema = schema.clone();
    // Every setting has a value, so a list that is emptied must stay a list.
    let names: Value = schema
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(Map::keys)
        .cloned()
        .collect();
    schema
        .as_object_mut()
        .into_iter()
        .for_each(|schema| drop(schema.insert("required".to_owned(), names.clone())));
    explain(&mut schema);
    for (name, setting) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        setting.as_object_mut().into_iter().for_each(|setting| append(setting, control(name)));
    }
    Schema::compile(schema).map_err(|error| Error::Internal(error.to_string()))
}

pub fn loosened_by(control: Control) -> &'static str {
    match control {
        Control::Lower => "raising it",
        Control::Higher => "lowering it",
        Control::True => "turning it off",
        Control::False => "turning it on",
        Control::Fewer => "adding to it",
        Control::More => "removing from it",
        Control::None => "any change",
    }
}

fn explain(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    append(schema, bounds(schema));
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (name, part) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if let Some(part) =
            part.as_object_mut().filter(|part| required.contains(&json!(name)) && may_be_empty(part))
        {
            // Without this a form takes an empty text for a missing one.
            part.entry("minLength").or_insert(json!(0));
        }
        explain(part);
    }
    schema.get_mut("items").into_iter().for_each(explain);
    schema
        .get_mut("$defs")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(explain);
}

fn may_be_empty(schema: &Map<String, Value>) -> bool {
    let fits = |pattern| {
        Schema::compile(json!({ "pattern": pattern })).is_ok_and(|rule| rule.check(&json!("")).is_ok())
    };
    schema.get("type") == Some(&json!("string")) && schema.get("pattern").is_none_or(fits)
}

fn bounds(schema: &Map<String, Value>) -> Option<String> {
    let range = |least, most, unit| match (schema.get(least), schema.get(most)) {
        (Some(least), Some(most)) => Some(format!("From {least} to {most}{unit}.")),
        (Some(least), None) => Some(format!("At least {least}{unit}.")),
        (None, Some(most)) => Some(format!("Up to {most}{unit}.")),
        (None, None) => None,
    };
    let bounds = [
        range("minimum", "maximum", ""),
        range("minItems", "maxItems", " items"),
        schema.get("exclusiveMinimum").map(|limit| format!("Above {limit}.")),
        schema.get("exclusiveMaximum").map(|limit| format!("Below {limit}.")),
        schema.get("maxLength").map(|most| format!("Up to {most} characters.")),
    ];
    bounds.into_iter().flatten().reduce(|all, next| format!("{all} {next}"))
}

fn append(schema: &mut Map<String, Value>, sentence: Option<String>) {
    let Some(sentence) = sentence else { return };
    let before = schema.get("description").and_then(Value::as_str).unwrap_or_default();
    schema.insert("description".to_owned(), format!("{before} {sentence}").trim_start().into());
}
