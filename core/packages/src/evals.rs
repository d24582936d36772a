//! Labelled examples, by which a model is judged.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Skill;

/// Fewer say too little about a model to earn it a pass.
pub const FEWEST_EXAMPLES: usize = 10;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Labelled {
    /// A trusted input that is left out has the value in force.
    pub inputs: Map<String, Value>,
    /// The fields that a right answer has. It may have others.
    pub expect: Map<String, Value>,
}

impl Labelled {
    pub fn is_met_by(&self, output: &Value) -> bool {
        has_all(output, &self.expect)
    }
}

fn has_all(given: &Value, expected: &Map<String, Value>) -> bool {
    expected.iter().all(|(name, expected)| meets(given.get(name).unwrap_or(&Value::Null), expected))
}

fn meets(given: &Value, expected: &Value) -> bool {
    match (given, expected) {
        (Value::Object(_), Value::Object(fields)) => has_all(given, fields),
        (Value::Array(given), Value::Array(expected)) => {
            given.len() == expected.len()
                && given.iter().zip(expected).all(|(given, expected)| meets(given, expected))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => given == expected,
    }
}

impl Skill {
    /// Reads JSON Lines. The error holds the number of the line.
    pub fn read_examples(&self, text: &str) -> Result<Vec<Labelled>, (usize, String)> {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        lines.map(|(number, line)| self.read_example(line).map_err(|why| (number, why))).collect()
    }

    fn read_example(&self, line: &str) -> Result<Labelled, String> {
        let example: Labelled =
            serde_json::from_str(line).map_err(|error| format!("not an example: {error}"))?;
        for (name, value) in &example.inputs {
            let input =
                self.inputs.get(name).ok_or_else(|| format!("`{}` has no input `{name}`", self.name))?;
            input.schema.check(value).map_err(|errors| errors.under(name).to_string())?;
        }
        if let Some((name, _)) =
            self.inputs_by_trust(false).find(|(name, _)| !example.inputs.contains_key(*name))
        {
            return Err(format!("the input `{name}` is missing"));
        }
        let fields = self.outline.get("properties").and_then(Value::as_object);
        match example.expect.keys().find(|name| fields.is_some_and(|fields| !fields.contains_key(*name))) {
            Some(name) => Err(format!("the output has no field `{name}`")),
            None if example.expect.is_empty() => {
                Err("`expect` is empty, so any answer would be right".to_owned())
            }
            None => Ok(example),
        }
    }
}
