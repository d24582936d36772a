use std::sync::Arc;

use countersign_types::{FieldErrors, Schema};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::Expr;

/// A `skill.yaml`: one thing that a model is asked to do, and how its answer is checked.
#[derive(Debug)]
pub struct Skill {
    pub name: String,
    pub version: semver::Version,
    pub description: String,
    pub inputs: IndexMap<String, SkillInput>,
    pub checks: Vec<Check>,
    pub max_output_tokens: usize,
}

#[derive(Debug, Clone)]
pub struct SkillInput {
    pub schema: Schema,
    /// Whether it may shape the prompt, the output's schema and the examples.
    pub trusted: bool,
}

#[derive(Debug, Clone)]
pub enum Check {
    /// `field` (dotted, with `*` for every item of a list) is copied from the input `source`.
    Quote { field: String, source: String },
    /// `expr` is true of `inputs` and `output`.
    Invariant { expr: Expr, message: String },
}

/// All of a skill that is the same for every case with the same trusted inputs.
#[derive(Debug)]
pub struct PreparedSkill {
    pub prompt: String,
    pub output: Schema,
    pub examples: Vec<Example>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Example {
    /// An object with each untrusted input.
    pub inputs: Value,
    /// Passes the output's schema.
    pub output: Value,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SkillError {
    #[error("the skill's inputs are not valid: {0}")]
    Inputs(FieldErrors),
    #[error("the skill's `{part}` cannot be prepared: {reason}")]
    Part { part: &'static str, reason: String },
}

impl Skill {
    /// Checks all of `inputs` against their schemas, and fills in the parts that the trusted ones shape.
    pub fn prepare(&self, _inputs: &Value) -> Result<Arc<PreparedSkill>, SkillError> {
        Err(SkillError::Part { part: "prompt", reason: "not built yet".into() })
    }
}
