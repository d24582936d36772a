//! What the loader can tell from a JSON Schema without a value.

use countersign_types::{FieldError, Schema};
use serde_json::Value;

use super::node::Node;
use crate::{CompileError, diagnostic::suggest, expr::ANY};

/// With one of these, `properties` does not list every field.
const WIDENING: [&str; 8] =
    ["$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "if", "patternProperties", "dependentSchemas"];
const HOLD_ONE: &str = "items additionalProperties unevaluatedProperties unevaluatedItems propertyNames contains \
    not if then else contentSchema";
const HOLD_MANY: &str =
    "properties patternProperties dependentSchemas $defs definitions allOf anyOf oneOf prefixItems";
const HOLD_NONE: &str = "type enum const required dependentRequired format pattern minLength maxLength minimum \
    maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems minContains maxContains \
    minProperties maxProperties title description default examples deprecated readOnly writeOnly \
    contentMediaType contentEncoding";

impl Node<'_> {
    pub fn object_schema(&self) -> Option<Schema> {
        self.check_object_schema()?;
        self.schema(self.value.clone())
    }

    pub fn check_object_schema(&self) -> Option<()> {
        self.fields()?;
        self.check_keywords(&[]);
        if self.value.get("type").and_then(Value::as_str) != Some("object") {
            return self
                .refuse("this schema must describe an object", "Give it `type: object` and `properties`.");
        }
        Some(())
    }

    pub fn schema(&self, json: Value) -> Option<Schema> {
        let advice = "Schemas follow JSON Schema 2020-12, and can refer only to their own parts.";
        Schema::compile(json).map_err(|error| self.nearest(&error.pointer).error(&error, advice)).ok()
    }

    /// JSON Schema ignores a keyword that it does not know, so a misspelt bound would bind nothing.
    pub fn check_keywords(&self, also: &[&str]) {
        let keywords = || [HOLD_ONE, HOLD_MANY, HOLD_NONE].into_iter().flat_map(str::split_whitespace);
        let keywords = || keywords().chain(also.iter().copied());
        let holds = |list: &str, key| list.split_whitespace().any(|keyword| keyword == key);
        for (key, field) in self.value.is_object().then(|| self.fields()).flatten().into_iter().flatten() {
            let parts = match field.value {
                _ if holds(HOLD_ONE, key) => vec![field],
                Value::Array(_) if holds(HOLD_MANY, key) => field.items().unwrap_or_default(),
                Value::Object(_) if holds(HOLD_MANY, key) => {
                    field.fields().into_iter().flatten().map(|(_, part)| part).collect()
                }
                _ if key == "x-control" && !is_top_property(&self.pointer) => {
                    field.key_error("`x-control` would not apply here", "Put it on a top-level setting.");
                    continue;
                }
                _ if key.starts_with('$')
                    || key.starts_with("x-")
                    || keywords().any(|known| known == key) =>
                {
                    continue;
                }
                _ => {
                    let advice =
                        format!("{} A keyword of your own begins with `x-`.", suggest(key, keywords()));
                    field.key_error(format!("unknown schema keyword `{key}`"), advice);
                    continue;
                }
            };
            parts.iter().for_each(|part| part.check_keywords(&[]));
        }
    }

    /// Reports it if a value of `schema`, which authors know as `owner`, cannot have these fields.
    pub fn check_fields(&self, owner: &str, schema: &Value, fields: &[String]) {
        if let Err(error) = descend(owner, schema, fields) {
            self.error(error.message, error.advice);
        }
    }
}

fn is_top_property(pointer: &str) -> bool {
    pointer.strip_prefix("/properties/").is_some_and(|name| !name.contains('/'))
}

/// The schema of a field, as far as it is known.
pub(super) fn descend<'s>(
    owner: &str,
    schema: &'s Value,
    fields: &[String],
) -> Result<&'s Value, CompileError> {
    const ANYTHING: &Value = &Value::Bool(true);
    let Some((field, rest)) = fields.split_first() else { return Ok(schema) };
    let lacks = |advice| Err(CompileError::new(format!("`{owner}` has no field `{field}`"), advice));
    let properties = schema.get("properties").and_then(Value::as_object);
    let others = schema.get("additionalProperties").filter(|others| **others != false);
    let next = match (schema.get("type").and_then(Value::as_str), properties) {
        _ if WIDENING.iter().any(|keyword| schema.get(keyword).is_some()) => None,
        (Some("array"), _) if field == ANY => {
            schema.get("items").filter(|_| schema.get("prefixItems").is_none())
        }
        (Some("array"), _) => return lacks("It is a list: pick an item first.".to_owned()),
        (Some(kind @ ("string" | "number" | "integer" | "boolean")), _) => {
            return lacks(format!("It is of type {kind}."));
        }
        (_, Some(_)) if field == ANY => None,
        (_, Some(properties)) => match properties.get(field).or(others) {
            None => return lacks(suggest(field, properties.keys())),
            found => found,
        },
        (_, None) => others,
    };
    descend(&format!("{owner}.{field}"), next.unwrap_or(ANYTHING), rest)
}

pub(super) fn pointer_of(error: &FieldError) -> String {
    format!("/{}", error.field.replace('.', "/"))
}
