use std::{fmt, sync::Arc};

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind as Kind};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

const MOST_ERRORS: usize = 20;

/// A compiled JSON Schema (2020-12, formats checked). Cheap to clone.
#[derive(Clone)]
pub struct Schema(Arc<(Value, Validator)>);

#[derive(Debug, thiserror::Error)]
#[error("not a valid JSON Schema: {message}")]
pub struct SchemaError {
    /// A JSON pointer into the schema.
    pub pointer: String,
    pub message: String,
}

/// One thing wrong with one field. The message never repeats the field's value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldError {
    /// A dotted path such as `lines.0.amount`; empty for the whole value.
    pub field: String,
    /// Reads on from the field's name: "is required".
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldErrors(pub Vec<FieldError>);

impl Schema {
    pub fn compile(json: Value) -> Result<Self, SchemaError> {
        let validator = jsonschema::draft202012::options()
            .should_validate_formats(true)
            .build(&json)
            .map_err(|error| SchemaError {
                pointer: error.instance_path().to_string(),
                message: error.to_string(),
            })?;
        Ok(Self(Arc::new((json, validator))))
    }

    pub fn json(&self) -> &Value {
        &self.0.0
    }

    pub fn check(&self, value: &Value) -> Result<(), FieldErrors> {
        if self.0.1.is_valid(value) {
            return Ok(());
        }
        Err(FieldErrors(
            self.0.1.iter_errors(value).flat_map(|error| explain(&error)).take(MOST_ERRORS).collect(),
        ))
    }
}

fn explain(error: &ValidationError<'_>) -> Vec<FieldError> {
    let here = error.instance_path().iter().map(|part| part.to_string()).collect::<Vec<_>>().join(".");
    let message = match error.kind() {
        Kind::Required { property } => {
            return vec![FieldError::new(property.as_str().unwrap_or_default(), "is required").under(&here)];
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            return unexpected
                .iter()
                .map(|name| FieldError::new(name, "is not a known field").under(&here))
                .collect();
        }
        Kind::MinLength { limit: 1 } | Kind::MinItems { limit: 1 } => "must not be empty".to_owned(),
        Kind::MinLength { limit } => format!("must be at least {limit} characters"),
        Kind::MaxLength { limit } => format!("must be at most {limit} characters"),
        Kind::Enum { options } => format!("must be one of {options}"),
        Kind::Format { format } if format == "email" => "must look like name@example.org".to_owned(),
        Kind::Format { format } if format == "date" => "must be a date, like 2027-03-31".to_owned(),
        _ => error.masked_with("").to_string().trim().to_owned(),
    };
    vec![FieldError::new(here, message)]
}

impl FieldError {
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { field: field.into(), message: message.into() }
    }

    pub fn under(self, parent: &str) -> Self {
        let separator = if parent.is_empty() || self.field.is_empty() { "" } else { "." };
        Self { field: format!("{parent}{separator}{}", self.field), ..self }
    }
}

impl FieldErrors {
    pub fn one(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self(vec![FieldError::new(field, message)])
    }

    pub fn under(self, parent: &str) -> Self {
        Self(self.0.into_iter().map(|error| error.under(parent)).collect())
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.as_str() {
            "" => write!(f, "the value {}", self.message),
            field => write!(f, "`{field}` {}", self.message),
        }
    }
}

impl fmt::Display for FieldErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(FieldError::to_string).collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for FieldErrors {}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.json())
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::compile(Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn errors_name_the_field_and_never_its_value() {
        let line =
            json!({"type": "object", "required": ["amount"], "properties": {"note": {"type": "integer"}}});
        let schema = json!({"additionalProperties": false, "properties": {"lines": {"items": line}}});
        let errors = Schema::compile(schema).unwrap().check(&json!({"lines": [{"note": "secret"}], "x": 1}));
        let mut errors: Vec<_> = errors.unwrap_err().0.iter().map(FieldError::to_string).collect();
        errors.sort();
        assert_eq!(
            errors,
            [
                "`lines.0.amount` is required",
                "`lines.0.note` is not of type \"integer\"",
                "`x` is not a known field"
            ]
        );
    }
}
