//! The part of JSON Schema that every server enforces. What is left out, the harness still checks.

use countersign_blocks::ModelError;
use serde_json::{Map, Value, json};

use crate::permanent;

const MAX_DEPTH: usize = 32;
const MAX_NODES: usize = 10_000;

pub(crate) struct Portable<'a> {
    pub(crate) schema: Value,
    /// False if some part is open-ended, which strict servers refuse.
    pub(crate) strict: bool,
    /// Optional properties that became "required, or null".
    added_nulls: Vec<Vec<Step<'a>>>,
    root: &'a Value,
    path: Vec<Step<'a>>,
    nodes: usize,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Property(&'a str),
    EachItem,
}

impl<'a> Portable<'a> {
    pub(crate) fn of(root: &'a Value) -> Result<Self, ModelError> {
        let mut portable =
            Self { schema: Value::Null, strict: true, added_nulls: vec![], root, path: vec![], nodes: 0 };
        portable.schema = portable.convert(root, 0)?;
        Ok(portable)
    }

    /// Makes a reply fit the original schema again, in which those properties are absent and not null.
    pub(crate) fn drop_added_nulls(&self, text: &mut String) {
        if self.added_nulls.is_empty() || !text.contains("null") {
            return;
        }
        if let Ok(mut reply) = serde_json::from_str::<Value>(text) {
            self.added_nulls.iter().for_each(|path| drop_null(&mut reply, path));
            *text = reply.to_string();
        }
    }

    fn convert(&mut self, schema: &'a Value, depth: usize) -> Result<Value, ModelError> {
        let mut parts = Vec::new();
        self.gather(schema, depth, &mut parts)?;
        let all = |keyword| parts.iter().filter_map(move |part| part.get(keyword));
        let first = |keyword| all(keyword).next();

        let mut out = Map::new();
        for keyword in ["type", "description", "enum"] {
            out.extend(first(keyword).map(|value| (keyword.to_owned(), value.clone())));
        }
        out.extend(first("const").map(|value| ("enum".to_owned(), json!([value]))));
        if let Some(items) = first("items") {
            out.insert("items".into(), self.below(Step::EachItem, items, depth)?);
        }
        if first("properties").is_some() {
            let mut properties = Map::new();
            for (name, property) in all("properties").filter_map(Value::as_object).flatten() {
                if properties.contains_key(name) {
                    continue;
                }
                let mut property = self.below(Step::Property(name), property, depth)?;
                let required = all("required").filter_map(Value::as_array).flatten().any(|n| n == name);
                if !required && !takes_null(&property) {
                    property = json!({ "anyOf": [property, { "type": "null" }] });
                    self.added_nulls.push([self.path.as_slice(), &[Step::Property(name)]].concat());
                }
                properties.insert(name.clone(), property);
            }
            out.entry("type").or_insert_with(|| "object".into());
            let required = properties.keys().cloned().collect();
            out.insert("properties".into(), properties.into());
            out.insert("required".into(), required);
            out.insert("additionalProperties".into(), false.into());
        } else if let Some(Value::Array(choices)) = first("anyOf").or_else(|| first("oneOf")) {
            // Branches that only narrow a typed value say nothing once their bounds are gone.
            if depth == 0 || !out.contains_key("type") || has_type(&out, "object") {
                let choices = choices.iter().map(|choice| self.convert(choice, depth + 1));
                out.insert("anyOf".into(), choices.collect::<Result<_, _>>()?);
                self.strict &= depth > 0;
                return Ok(out.into());
            }
        } else if has_type(&out, "object") {
            self.strict = false;
        }
        if !out.contains_key("type") {
            match out.get("enum").and_then(Value::as_array) {
                Some(values) if values.iter().all(Value::is_string) => {
                    out.insert("type".into(), "string".into());
                }
                _ => self.strict = false,
            }
        }
        self.strict &= out.contains_key("items") || !has_type(&out, "array");
        Ok(out.into())
    }

    fn below(&mut self, step: Step<'a>, schema: &'a Value, depth: usize) -> Result<Value, ModelError> {
        self.path.push(step);
        let converted = self.convert(schema, depth + 1);
        self.path.pop();
        converted
    }

    /// Collects a schema with everything that it includes by `$ref` or `allOf`.
    fn gather(
        &mut self,
        schema: &'a Value,
        depth: usize,
        parts: &mut Vec<&'a Value>,
    ) -> Result<(), ModelError> {
        self.nodes += 1;
        if depth > MAX_DEPTH || self.nodes > MAX_NODES {
            return Err(permanent("The output schema is recursive, or too large for a model server."));
        }
        parts.push(schema);
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
            let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
            let missing = || permanent(format!("The output schema refers to {reference}, which it lacks."));
            self.gather(target.ok_or_else(missing)?, depth + 1, parts)?;
        }
        let included = schema.get("allOf").and_then(Value::as_array).into_iter().flatten();
        included.into_iter().try_for_each(|part| self.gather(part, depth + 1, parts))
    }
}

fn has_type(schema: &Map<String, Value>, name: &str) -> bool {
    match schema.get("type") {
        Some(Value::Array(types)) => types.iter().any(|kind| kind == name),
        kind => kind.is_some_and(|kind| kind == name),
    }
}

fn takes_null(schema: &Value) -> bool {
    let list = |keyword| schema.get(keyword).and_then(Value::as_array);
    match (list("enum"), list("anyOf")) {
        (Some(values), _) => values.contains(&Value::Null),
        (_, Some(choices)) => choices.iter().any(takes_null),
        _ => schema.as_object().is_some_and(|schema| has_type(schema, "null")),
    }
}

fn drop_null(value: &mut Value, path: &[Step]) {
    match (path, value) {
        ([Step::Property(name)], Value::Object(object)) if object.get(*name) == Some(&Value::Null) => {
            object.shift_remove(*name);
        }
        ([Step::Property(name), rest @ ..], Value::Object(object)) => {
            object.get_mut(*name).into_iter().for_each(|inner| drop_null(inner, rest));
        }
        ([Step::EachItem, rest @ ..], Value::Array(items)) => {
            items.iter_mut().for_each(|item| drop_null(item, rest));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_inlined_bounds_dropped_and_optional_values_made_nullable_and_back() {
        let schema = json!({
            "$defs": { "line": {
                "properties": { "pattern": { "type": "string", "maxLength": 9 }, "kind": { "const": "a" } },
                "required": ["kind"],
            } },
            "type": "object",
            "properties": {
                "lines": { "type": "array", "minItems": 1, "items": { "$ref": "#/$defs/line" } },
                "due": { "oneOf": [{ "type": "string", "format": "date" }, { "type": "null" }] },
            },
            "required": ["lines"],
        });
        let portable = Portable::of(&schema).unwrap();
        let text_or_null = json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] });
        let expected = json!({
            "type": "object",
            "properties": {
                "lines": { "type": "array", "items": {
                    "type": "object",
                    "properties": { "pattern": text_or_null, "kind": { "type": "string", "enum": ["a"] } },
                    "required": ["pattern", "kind"],
                    "additionalProperties": false,
                } },
                "due": text_or_null,
            },
            "required": ["lines", "due"],
            "additionalProperties": false,
        });
        assert_eq!(portable.schema, expected);
        assert!(portable.strict);

        let mut reply = r#"{"lines":[{"pattern":null,"kind":null}],"due":null}"#.to_owned();
        portable.drop_added_nulls(&mut reply);
        assert_eq!(reply, r#"{"lines":[{"kind":null}],"due":null}"#);
    }

    #[test]
    fn open_ended_schemas_are_not_strict_and_recursive_ones_are_refused() {
        for open in [json!({ "type": "object" }), json!({ "type": "array" }), json!(true)] {
            assert!(!Portable::of(&json!({ "properties": { "a": open } })).unwrap().strict);
        }
        assert!(Portable::of(&json!({ "properties": { "a": { "$ref": "#" } } })).is_err());
    }
}
