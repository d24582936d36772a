use std::{collections::VecDeque, sync::Arc};

use countersign_types::{Digest, FieldError, FieldErrors, Schema};
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{EvalError, Expr, Labelled, Rule, Scope, Step, Template, text::Texts};

pub(crate) const PROMPT: &str = "prompt";
/// Enough for the steps that share a skill, under the settings of the last few changes.
const MOST_CACHED: usize = 16;

/// A `skill.yaml`: one thing that a model is asked to do, and how its answer is checked.
#[derive(Debug)]
pub struct Skill {
    pub name: String,
    pub version: semver::Version,
    pub description: String,
    pub inputs: IndexMap<String, SkillInput>,
    pub checks: Vec<Check>,
    pub max_output_tokens: usize,
    /// Of every guide that applies to it, iron ones first.
    pub rules: Vec<Rule>,
    /// How much of the prompt the rules may take.
    pub guide_tokens: usize,
    /// How much of it promoted lessons may take.
    pub lesson_tokens: usize,
    /// The texts of `corpus/` that it or a guide asks to have in the prompt, by their paths in the package.
    pub corpus: IndexMap<String, String>,
    /// Whether personal data is kept from local models too.
    pub always_masked: bool,
    pub split: Option<Split>,
    /// The percentage of `evals` that a model must get right before it is used.
    pub pass_mark: Option<usize>,
    pub evals: Vec<Labelled>,
    /// Of its own file, its guides and the corpus that it reads.
    pub digest: Digest,
    pub(crate) prompt: Texts,
    pub(crate) output: Template,
    /// The output's schema as written, with its expressions still in it.
    pub(crate) outline: Value,
    pub(crate) examples: Option<Template>,
    pub(crate) cache: Mutex<VecDeque<(Value, Arc<PreparedSkill>)>>,
}

#[derive(Debug, Clone)]
pub struct SkillInput {
    pub schema: Schema,
    /// Whether it may shape the prompt, the output's schema and the examples.
    pub trusted: bool,
    /// Whether even plain text is shown as numbered paragraphs.
    pub document: bool,
}

/// How a document that is too long for the model is read in parts.
#[derive(Debug, Clone)]
pub struct Split {
    pub input: String,
    /// For each field of the output.
    pub merge: IndexMap<String, Merge>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Merge {
    /// Lists, or texts, one after another.
    Concat,
    /// Lists, without repeats.
    Union,
    Any,
    All,
    /// The parts that give a value must agree.
    Same,
}

impl Merge {
    pub(crate) const ALL: [Self; 5] = [Self::Concat, Self::Union, Self::Any, Self::All, Self::Same];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Concat => "concat",
            Self::Union => "union",
            Self::Any => "any",
            Self::All => "all",
            Self::Same => "same",
        }
    }
}

#[derive(Debug, Clone)]
pub enum Check {
    /// `field` (dotted, with `*` for every item of a list) is copied from the input `source`.
    /// With `paragraph`, it starts in the paragraph whose number that field holds.
    Quote { field: String, source: String, paragraph: Option<String> },
    /// `field` holds the number of a paragraph of `source`.
    Paragraph { field: String, source: String },
    /// Each number, amount and date in `field` is in the paragraphs, or else the quotes, that the
    /// fields so named cite. Without either, it is somewhere in `source`.
    Numbers { field: String, source: String, quote: Option<String>, paragraph: Option<String> },
    /// `field` is a process map that leads from its start to an end, whatever is decided on the way.
    Process { field: String },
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
    pub fn prepare(&self, inputs: &Value) -> Result<Arc<PreparedSkill>, SkillError> {
        self.check_inputs(inputs, false, |name| self.inputs.contains_key(name))
            .map_err(SkillError::Inputs)?;
        self.prepare_trusted(inputs)
    }

    /// Looks only at the trusted ones of `inputs`.
    pub fn prepare_trusted(&self, inputs: &Value) -> Result<Arc<PreparedSkill>, SkillError> {
        let names = || self.inputs_by_trust(true).map(|(name, _)| name);
        let same = |known: &Value| names().all(|name| known.get(name) == inputs.get(name));
        if let Some((_, prepared)) = self.cache.lock().iter().find(|(known, _)| same(known)) {
            return Ok(Arc::clone(prepared));
        }
        let trusted: Value = names().filter_map(|name| Some((name, inputs.get(name)?.clone()))).collect();
        self.check_inputs(&trusted, true, |_| true).map_err(SkillError::Inputs)?;
        let prepared = Arc::new(self.build(&trusted)?);
        let mut cache = self.cache.lock();
        cache.truncate(MOST_CACHED - 1);
        cache.push_front((trusted, Arc::clone(&prepared)));
        Ok(prepared)
    }

    pub(crate) fn inputs_by_trust(&self, trusted: bool) -> impl Iterator<Item = (&String, &SkillInput)> {
        self.inputs.iter().filter(move |(_, input)| input.trusted == trusted)
    }

    fn check_inputs(
        &self,
        given: &Value,
        trusted: bool,
        allowed: impl Fn(&str) -> bool,
    ) -> Result<(), FieldErrors> {
        let mut errors = Vec::new();
        for (name, input) in self.inputs_by_trust(trusted) {
            match given.get(name).map(|value| input.schema.check(value)) {
                Some(Ok(())) => {}
                Some(Err(wrong)) => errors.extend(wrong.under(name).0),
                None => errors.push(FieldError::new(name, "is required")),
            }
        }
        let unknown = given.as_object().into_iter().flat_map(Map::keys).filter(|name| !allowed(name));
        errors.extend(unknown.map(|name| FieldError::new(name, "is not a known field")));
        if errors.is_empty() { Ok(()) } else { Err(FieldErrors(errors)) }
    }

    fn build(&self, trusted: &Value) -> Result<PreparedSkill, SkillError> {
        let mut variables = trusted.as_object().cloned().unwrap_or_default();
        variables.insert("inputs".to_owned(), trusted.clone());
        let prompt = self.prompt.render(PROMPT, &variables.into()).map_err(in_part(PROMPT))?;
        let scope = Scope::new().with("inputs", trusted);
        let output = self.output.evaluate(&scope).map_err(in_part("output"))?;
        let output = Schema::compile(output).map_err(in_part("output"))?;
        let examples = match self.examples.as_ref().map(|examples| examples.evaluate(&scope)) {
            None => Ok(Vec::new()),
            Some(Ok(Value::Array(items))) => (1..)
                .zip(&items)
                .map(|(number, item)| {
                    self.example(item, &output).map_err(|why| format!("in example {number}, {why}"))
                })
                .collect(),
            Some(Ok(_)) => Err("it is not a list".to_owned()),
            Some(Err(error)) => Err(error.to_string()),
        };
        Ok(PreparedSkill { prompt, output, examples: examples.map_err(in_part("examples"))? })
    }

    fn example(&self, item: &Value, schema: &Schema) -> Result<Example, FieldErrors> {
        let part = |name| item.get(name).ok_or_else(|| FieldErrors::one(name, "is required"));
        let (inputs, output) = (part("inputs")?, part("output")?);
        let untrusted = |name: &str| self.inputs.get(name).is_some_and(|input| !input.trusted);
        self.check_inputs(inputs, false, untrusted).map_err(|errors| errors.under("inputs"))?;
        schema.check(output).map_err(|errors| errors.under("output"))?;
        let inputs = self.inputs.keys().filter_map(|name| Some((name, inputs.get(name)?.clone()))).collect();
        Ok(Example { inputs, output: in_schema_order(output, schema.json()) })
    }
}

impl Step {
    /// The trusted inputs of its skill that are the same for every case, because they read only settings.
    pub fn standing_inputs<'a>(&'a self, skill: &'a Skill) -> impl Iterator<Item = &'a String> {
        let stands = |name: &&String| self.with.field(name).is_some_and(stands);
        skill.inputs_by_trust(true).map(|(name, _)| name).filter(stands)
    }

    pub fn standing_values(&self, skill: &Skill, settings: &Value) -> Result<Value, EvalError> {
        let scope = Scope::new().with("settings", settings);
        let fields = self.standing_inputs(skill).filter_map(|name| Some((name, self.with.field(name)?)));
        fields.map(|(name, field)| Ok((name, field.evaluate(&scope)?))).collect()
    }

    /// Each field of `with`, and its value if that is the same for every case.
    pub fn standing_fields(&self, settings: &Value) -> Vec<(&String, Option<Value>)> {
        let scope = Scope::new().with("settings", settings);
        let value = |field: &Template| stands(field).then(|| field.evaluate(&scope).ok()).flatten();
        self.with.fields().map(|(name, field)| (name, value(field))).collect()
    }
}

fn stands(field: &Template) -> bool {
    let reads_settings =
        |expr: &&Expr| expr.reads().iter().all(|path| path.first().is_some_and(|name| name == "settings"));
    field.expressions().iter().all(reads_settings)
}

fn in_part<E: ToString>(part: &'static str) -> impl Fn(E) -> SkillError {
    move |error| SkillError::Part { part, reason: error.to_string() }
}

/// A model is held to the schema's order of fields, so its examples must show that order too.
fn in_schema_order(value: &Value, schema: &Value) -> Value {
    match (value, schema.get("properties").and_then(Value::as_object), schema.get("items")) {
        (Value::Object(fields), Some(properties), _) => {
            let named = properties
                .iter()
                .filter_map(|(name, of)| Some((name, in_schema_order(fields.get(name)?, of))));
            let others = fields.iter().filter(|(name, _)| !properties.contains_key(*name));
            named.chain(others.map(|(name, value)| (name, value.clone()))).collect()
        }
        (Value::Array(items), _, Some(of)) => items.iter().map(|item| in_schema_order(item, of)).collect(),
        _ => value.clone(),
    }
}
