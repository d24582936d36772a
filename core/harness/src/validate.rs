//! The checks between an answer and its use.

use std::{borrow::Cow, sync::Arc};

use countersign_blocks::{Finish, ModelReply};
use countersign_graph::Process;
use countersign_packages::{Check, PreparedSkill, Scope, Skill, SkillError};
use countersign_types::{FieldError, FieldErrors};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    CheckResult, Evidence,
    cite::{Cited, Claim},
    mask::Mask,
    paths::values_at,
};

/// An answer that passed its skill's schema, its checks and its iron rules. Only this module can make one.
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

/// Holds a person's answer to the same schema and checks as a model's.
pub fn check_by_hand(skill: &Skill, inputs: &Value, values: Value) -> Result<Checked, FieldErrors> {
    let validator = Validator::new(skill, inputs)
        .map_err(|error| FieldErrors::one("", format!("cannot be checked, because {error}")))?;
    validator.check(values, &mut Vec::new())
}

/// Each quote and paragraph that `output` cites and its source has.
pub fn evidence(skill: &Skill, inputs: &Value, output: &Value) -> Vec<Evidence> {
    let mut judge = Judge::new(skill, inputs, output);
    let checks = skill.checks.iter().chain(skill.rules.iter().filter_map(|rule| rule.check.as_ref()));
    let citations = checks.filter(|check| matches!(check, Check::Quote { .. } | Check::Paragraph { .. }));
    citations.for_each(|check| drop(judge.apply(check)));
    judge.evidence
}

/// A sentence for each golden rule that `output` breaks.
pub fn warnings(skill: &Skill, inputs: &Value, output: &Value) -> Vec<String> {
    let mut judge = Judge::new(skill, inputs, output);
    let golden = skill.rules.iter().filter(|rule| !rule.iron);
    let broken =
        golden.filter(|rule| rule.check.iter().any(|check| judge.apply(check).iter().any(Result::is_err)));
    broken.map(|rule| rule.text.clone()).collect()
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

    /// The answer to a part is not held to the invariants, which speak of the whole.
    pub fn check_reply(
        &self,
        reply: &ModelReply,
        mask: &Mask,
        is_part: bool,
        log: &mut Vec<CheckResult>,
    ) -> Option<Answer> {
        let parsed = parse(reply);
        let message = parsed.as_ref().err().unwrap_or(&"the reply is one JSON value");
        log.push(result("json", parsed.is_ok(), *message));
        let mut output = parsed.ok()?;
        if !mask.restore(&mut output) {
            log.push(result(
                "placeholders",
                false,
                "the answer has a placeholder that the text does not have",
            ));
            return None;
        }
        let judge = Judge {
            written: mask.is_on().then_some(&*reply.text),
            is_part,
            ..Judge::new(self.skill, &self.inputs, &output)
        };
        self.apply_all(judge, log).ok()?;
        Some(if is_part { Answer::Part(output) } else { Answer::Whole(Checked(output)) })
    }

    pub fn check(&self, output: Value, log: &mut Vec<CheckResult>) -> Result<Checked, FieldErrors> {
        self.apply_all(Judge::new(self.skill, &self.inputs, &output), log).map(|()| Checked(output))
    }

    fn apply_all(&self, mut judge: Judge<'_>, log: &mut Vec<CheckResult>) -> Result<(), FieldErrors> {
        // The other checks rely on the shape, and would only repeat its faults.
        if let Err(errors) = self.prepared.output.check(judge.output) {
            log.extend(errors.0.iter().map(|error| result("schema", false, error.to_string())));
            return Err(errors);
        }
        log.push(result("schema", true, "the answer fits its schema"));

        let iron = self.skill.rules.iter().filter(|rule| rule.iron);
        let iron = iron.filter_map(|rule| Some((rule.check.as_ref()?, Some(rule.id.clone()))));
        let mut errors = Vec::new();
        for (check, rule) in self.skill.checks.iter().map(|check| (check, None)).chain(iron) {
            for outcome in judge.apply(check) {
                let message = outcome.clone().unwrap_or_else(|error| error.to_string());
                log.push(CheckResult {
                    rule: rule.clone(),
                    ..result(name_of(check), outcome.is_ok(), message)
                });
                errors.extend(outcome.err());
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(FieldErrors(errors)) }
    }
}

pub(crate) enum Answer {
    Whole(Checked),
    Part(Value),
}

/// Applies checks to one answer.
struct Judge<'a> {
    skill: &'a Skill,
    inputs: &'a Value,
    output: &'a Value,
    /// The reply before its placeholders were restored. A fault must repeat nothing that is not in it.
    written: Option<&'a str>,
    is_part: bool,
    sources: Vec<(&'a str, Cited<'a>)>,
    evidence: Vec<Evidence>,
}

impl<'a> Judge<'a> {
    fn new(skill: &'a Skill, inputs: &'a Value, output: &'a Value) -> Self {
        Self {
            skill,
            inputs,
            output,
            written: None,
            is_part: false,
            sources: Vec::new(),
            evidence: Vec::new(),
        }
    }

    /// What holds or what is wrong, for each field that the check covers.
    fn apply(&mut self, check: &Check) -> Vec<Result<String, FieldError>> {
        let (pattern, source) = match check {
            Check::Invariant { .. } if self.is_part => return Vec::new(),
            Check::Invariant { expr, message } => {
                let broken = |message| Err(FieldError::new("", format!("breaks a rule: {message}")));
                return vec![match expr
                    .test(&Scope::new().with("inputs", self.inputs).with("output", self.output))
                {
                    Ok(true) => Ok(message.clone()),
                    Err(error) if self.written.is_none() => broken(format!("{message} ({error})")),
                    _ => broken(message.clone()),
                }];
            }
            Check::Process { .. } if self.is_part => return Vec::new(),
            Check::Process { field } => {
                return values_at(self.output, field).into_iter().flat_map(check_process).collect();
            }
            Check::Quote { field, source, .. }
            | Check::Paragraph { field, source }
            | Check::Numbers { field, source, .. } => (field, source),
        };
        if self.sources.iter().all(|(name, _)| name != source)
            && let Some((name, input)) = self.skill.inputs.get_key_value(source)
        {
            self.sources.push((
                name,
                Cited::new(name, self.inputs.get(name).unwrap_or(&Value::Null), input.document),
            ));
        }
        let Some((_, cited)) = self.sources.iter().find(|(name, _)| name == source) else {
            return vec![Err(FieldError::new(pattern, format!("cannot be checked without `{source}`")))];
        };
        let judge = |(field, value): (String, &Value)| {
            let claim = Claim { output: self.output, pattern, field: &field, value };
            match check {
                Check::Quote { paragraph, .. } => {
                    self.evidence.push(cited.quote(claim, paragraph.as_deref())?)
                }
                Check::Numbers { quote, paragraph, .. } => {
                    let Some(finding) =
                        cited.unfounded(claim, quote.as_deref(), paragraph.as_deref())?.into_iter().next()
                    else {
                        return Ok(format!("the figures of `{field}` are found in `{source}`"));
                    };
                    let detail = match self.written.is_none_or(|written| written.contains(&finding.text)) {
                        true => format!(": {}", finding.why.trim_end_matches('.')),
                        false => String::new(),
                    };
                    return Err(FieldError::new(
                        &field,
                        format!("has a figure that is not where it cites `{source}`{detail}"),
                    ));
                }
                _ => self.evidence.push(cited.paragraph(claim)?),
            }
            Ok(format!("`{field}` is found in `{source}`"))
        };
        values_at(self.output, pattern).into_iter().map(judge).collect()
    }
}

fn check_process((field, value): (String, &Value)) -> Vec<Result<String, FieldError>> {
    match Process::deserialize(value).map(|process| process.check()) {
        Ok(Ok(())) => vec![Ok(format!("`{field}` leads from its start to an end"))],
        Ok(Err(faults)) => faults
            .into_iter()
            .map(|fault| Err(FieldError::new(format!("{field}.{}", fault.field), fault.message)))
            .collect(),
        Err(_) => {
            let shape = "must have `nodes`, each with an `id` and a known `kind`, and `edges`, each with `from` and `to`";
            vec![Err(FieldError::new(field, shape))]
        }
    }
}

fn name_of(check: &Check) -> &'static str {
    match check {
        Check::Quote { .. } => "quote",
        Check::Paragraph { .. } => "paragraph",
        Check::Numbers { .. } => "numbers",
        Check::Process { .. } => "process",
        Check::Invariant { .. } => "invariant",
    }
}

fn result(check: &str, passed: bool, message: impl Into<String>) -> CheckResult {
    CheckResult { check: check.into(), rule: None, passed, message: message.into() }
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
