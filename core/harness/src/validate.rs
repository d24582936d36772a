//! The checks between an answer and its use.

use std::{borrow::Cow, ops::Range, sync::Arc};

use countersign_blocks::{Finish, ModelReply};
use countersign_evidence::{Miss, Source};
use countersign_packages::{Check, PreparedSkill, Scope, Skill, SkillError};
use countersign_types::{FieldError, FieldErrors};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::CheckResult;

/// An answer that passed its skill's schema and every check. Only this module can make one.
#[derive(Debug, Clone, PartialEq)]
pub struct Checked(Value);

impl Checked {
    pub fn value(&self) -> &Value {
        &self.0
    }

    pub fn into_value(self) -> Value {
        self.0
    }
}

/// Where a quote stands in its source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// A dotted path into the output: `findings.0.quote`.
    pub field: String,
    /// The name of the input.
    pub source: String,
    /// As the output spells it.
    pub quote: String,
    /// Bytes of the input's text, on character boundaries.
    pub range: Range<usize>,
}

/// Holds a person's answer to the same schema and checks as a model's.
pub fn check_by_hand(skill: &Skill, inputs: &Value, values: Value) -> Result<Checked, FieldErrors> {
    let validator = Validator::new(skill, inputs)
        .map_err(|error| FieldErrors::one("", format!("cannot be checked, because {error}")))?;
    validator.check(values, &mut Vec::new())
}

/// Each quote of `output` that is found in its source.
pub fn evidence(skill: &Skill, inputs: &Value, output: &Value) -> Vec<Evidence> {
    let located = skill.checks.iter().flat_map(|check| match check {
        Check::Quote { field, source } => locate(field, source, inputs, output),
        Check::Invariant { .. } => Vec::new(),
    });
    located.flatten().collect()
}

pub(crate) struct Validator<'a> {
    skill: &'a Skill,
    prepared: Arc<PreparedSkill>,
    /// Only those that the skill declares.
    inputs: Cow<'a, Value>,
}

impl<'a> Validator<'a> {
    pub fn new(skill: &'a Skill, inputs: &'a Value) -> Result<Self, SkillError> {
        let mut inputs = Cow::Borrowed(inputs);
        if inputs.as_object().is_some_and(|fields| fields.keys().any(|name| !skill.inputs.contains_key(name)))
            && let Some(fields) = inputs.to_mut().as_object_mut()
        {
            fields.retain(|name, _| skill.inputs.contains_key(name));
        }
        Ok(Self { skill, prepared: skill.prepare(&inputs)?, inputs })
    }

    pub fn prepared(&self) -> &PreparedSkill {
        &self.prepared
    }

    pub fn check_reply(&self, reply: &ModelReply, log: &mut Vec<CheckResult>) -> Option<Checked> {
        let parsed = parse(reply);
        let message = parsed.as_ref().err().unwrap_or(&"the reply is one JSON value");
        log.push(result("json", parsed.is_ok(), *message));
        self.check(parsed.ok()?, log).ok()
    }

    fn check(&self, output: Value, log: &mut Vec<CheckResult>) -> Result<Checked, FieldErrors> {
        // The other checks rely on the shape, and would only repeat its faults.
        if let Err(errors) = self.prepared.output.check(&output) {
            log.extend(errors.0.iter().map(|error| result("schema", false, error.to_string())));
            return Err(errors);
        }
        log.push(result("schema", true, "the answer fits its schema"));

        let mut errors = Vec::new();
        for check in &self.skill.checks {
            match check {
                Check::Quote { field, source } => {
                    for located in locate(field, source, &self.inputs, &output) {
                        log.push(match &located {
                            Ok(found) => {
                                result("quote", true, format!("`{}` is found in `{source}`", found.field))
                            }
                            Err(error) => result("quote", false, error.to_string()),
                        });
                        errors.extend(located.err());
                    }
                }
                Check::Invariant { expr, message } => {
                    let holds = expr.test(&Scope::new().with("inputs", &self.inputs).with("output", &output));
                    let passed = holds == Ok(true);
                    let message =
                        holds.map_or_else(|error| format!("{message} ({error})"), |_| message.clone());
                    if !passed {
                        errors.push(FieldError::new("", format!("breaks a rule: {message}")));
                    }
                    log.push(result("invariant", passed, message));
                }
            }
        }
        if errors.is_empty() { Ok(Checked(output)) } else { Err(FieldErrors(errors)) }
    }
}

fn result(check: &str, passed: bool, message: impl Into<String>) -> CheckResult {
    CheckResult { check: check.into(), passed, message: message.into() }
}

/// JSON inside prose or reasoning is never dug out: it may be a draft that the model went on to reject.
fn parse(reply: &ModelReply) -> Result<Value, &'static str> {
    let text = reply.text.trim_start_matches('\u{feff}').trim();
    match reply.finish {
        Finish::Refused => Err("the model declined to answer"),
        Finish::Truncated => Err("the reply was too long and was cut off"),
        Finish::Complete if text.is_empty() => Err("the reply was empty"),
        Finish::Complete => serde_json::from_str(unfenced(text).unwrap_or(text))
            .map_err(|_| "the reply was not in the required form (one JSON value and nothing else)"),
    }
}

fn unfenced(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("```")?.strip_suffix("```")?;
    let labelled = inside.split_at_checked(4).filter(|(label, _)| label.eq_ignore_ascii_case("json"));
    Some(labelled.map_or(inside, |(_, rest)| rest))
}

fn locate(path: &str, source: &str, inputs: &Value, output: &Value) -> Vec<Result<Evidence, FieldError>> {
    let text = inputs.get(source).and_then(Value::as_str).map(Source::new);
    let locate_one = |(field, value): (String, &Value)| {
        let Some(quote) = value.as_str() else { return Err(FieldError::new(field, "must be text")) };
        let message = match text.as_ref().ok_or(Miss::Absent).and_then(|text| text.find(quote)) {
            Ok(range) => return Ok(Evidence { field, source: source.into(), quote: quote.into(), range }),
            Err(Miss::Absent) => {
                format!("is not found in `{source}`, and must be copied from it word for word")
            }
            Err(Miss::Trivial) => format!("says too little, and must be a telling phrase from `{source}`"),
        };
        Err(FieldError::new(field, message))
    };
    values_at(output, path).into_iter().map(locate_one).collect()
}

/// An absent or null field is left to the schema, which says whether it is optional.
fn values_at<'a>(output: &'a Value, path: &str) -> Vec<(String, &'a Value)> {
    let mut found = vec![(String::new(), output)];
    for part in path.split('.') {
        let children = |(parent, value): (String, &'a Value)| {
            let name =
                |child: &str| if parent.is_empty() { child.to_owned() } else { format!("{parent}.{child}") };
            match value {
                Value::Array(items) => {
                    let items = items.iter().enumerate().map(|(index, item)| (index.to_string(), item));
                    items
                        .filter(|(index, _)| part == "*" || part == index)
                        .map(|(index, item)| (name(&index), item))
                        .collect()
                }
                Value::Object(fields) if part == "*" => {
                    fields.iter().map(|(key, item)| (name(key), item)).collect()
                }
                _ => Vec::from_iter(value.get(part).map(|item| (name(part), item))),
            }
        };
        found = found.into_iter().flat_map(children).filter(|(_, value)| !value.is_null()).collect();
    }
    found
}
