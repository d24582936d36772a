//! Runs a skill's labelled examples against a model, and records the result.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use countersign_blocks::{Model, Readiness};
use countersign_harness::{Job, Report, Verdict};
use countersign_packages::{Labelled, Package, Skill};
use countersign_types::Digest;
use futures_util::{StreamExt, TryStreamExt, stream};
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::{
    Exam, Metered,
    passes::{model_steps, terms},
};
use crate::{Actor, Error, Operator, Platform, Result, authority::Grant, policy::COMMAND_LINE, settings};

/// Leaves most of a server to the cases.
const AT_ONCE: usize = 2;
const MOST_RETRIES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Default)]
pub struct EvalRequest {
    /// If absent, each skill that has examples or a pass mark.
    pub skill: Option<String>,
    /// If absent, the one that the skill uses.
    pub model: Option<String>,
}

#[derive(Debug, Clone)]
pub struct EvalReport {
    pub step: String,
    pub skill: String,
    /// As its server knows it.
    pub model: String,
    pub exam: Exam,
    pub pass_mark: Option<usize>,
    pub misses: Vec<Miss>,
    pub tokens: u64,
    /// If the model has a price.
    pub cost: Option<Decimal>,
    pub time: Duration,
}

/// An example that the model did not get right.
#[derive(Debug, Clone)]
pub struct Miss {
    /// From 1.
    pub example: usize,
    pub expected: Value,
    /// Or why there was none.
    pub answer: Result<Value, String>,
}

impl Operator {
    /// The package need not be installed yet, so a new version can earn its passes before it replaces the old.
    /// `examples` is JSON Lines, in place of the skill's own.
    pub async fn evaluate(
        &self,
        package: &Package,
        request: &EvalRequest,
        examples: Option<&str>,
    ) -> Result<Vec<EvalReport>> {
        self.0.evaluate_as(COMMAND_LINE, package, request, examples).await
    }
}

impl Platform {
    /// For admins. It takes as long as the model does.
    pub async fn evaluate(
        &self,
        actor: &Actor,
        character: &str,
        request: &EvalRequest,
    ) -> Result<Vec<EvalReport>> {
        let proof = self.policy.may_administer(actor)?;
        self.evaluate_as(proof.by(), &actor.directory().require_character(character)?.package, request, None)
            .await
    }

    async fn evaluate_as(
        &self,
        by: &str,
        package: &Package,
        request: &EvalRequest,
        examples: Option<&str>,
    ) -> Result<Vec<EvalReport>> {
        let slug = &package.character.slug;
        let settings = settings::effective(package, self.directory().await?.settings.get(slug));
        let wanted = |skill: &Skill| match &request.skill {
            Some(name) => skill.name == *name,
            None => examples.is_some() || skill.pass_mark.is_some() || !skill.evals.is_empty(),
        };
        let (mut reports, mut done) = (Vec::new(), HashSet::new());
        for (step, skill) in model_steps(package).filter(|(_, skill)| wanted(skill)).collect::<Vec<_>>() {
            let name = request.model.clone().unwrap_or_else(|| self.first_choice(slug, &skill.name));
            let model = self
                .model_named(&name)
                .ok_or_else(|| Error::invalid("model", format!("must be configured, and `{name}` is not")))?;
            let standing = step
                .standing_values(skill, &settings)
                .map_err(|error| Error::invalid("settings", format!("do not fit the step: {error}")))?;
            let terms = terms(slug, step, skill, &standing, &*model);
            if !done.insert(terms) {
                continue;
            }
            let examples = examples.map_or_else(|| Ok(skill.evals.clone()), |text| skill.read_examples(text));
            let examples = examples.map_err(|(line, why)| {
                Error::invalid("examples", format!("has a fault on line {line}: {why}"))
            })?;
            let sitting =
                Sitting { platform: self, skill, standing, model: Metered::new(self, &name, &*model) };
            let report = sitting.sit(&step.id, terms, &examples).await?;
            self.record_exam(by, slug, &report, &examples).await?;
            reports.push(report);
        }
        if reports.is_empty() {
            let known: Vec<_> = model_steps(package).map(|(_, skill)| &skill.name).collect();
            return Err(Error::invalid(
                "skill",
                format!("must be one of {}, and have examples", json!(known)),
            ));
        }
        Ok(reports)
    }

    async fn record_exam(
        &self,
        by: &str,
        slug: &str,
        report: &EvalReport,
        examples: &[Labelled],
    ) -> Result<()> {
        let examples =
            Digest::of(&[Value::from_iter(examples.iter().map(|one| json!([one.inputs, one.expect])))
                .to_string()
                .as_bytes()]);
        let EvalReport { skill, model, exam, pass_mark, .. } = report;
        let facts = json!({
            "character": slug, "skill": skill, "model": model, "terms": exam.terms, "examples": examples,
            "right": exam.right, "total": exam.total(), "passed": pass_mark.map(|mark| exam.reaches(mark)),
        });
        self.amend(by, |_, amendment| {
            amendment.put(Grant::Exam(exam.clone()));
            amendment.log("skill.evaluated", None, facts.clone());
            Ok(())
        })
        .await
    }
}

/// One model at one skill.
struct Sitting<'a> {
    platform: &'a Platform,
    skill: &'a Skill,
    /// The trusted inputs in force.
    standing: Value,
    model: Metered<'a>,
}

impl Sitting<'_> {
    async fn sit(&self, step: &str, terms: Digest, examples: &[Labelled]) -> Result<EvalReport> {
        if examples.is_empty() {
            return Err(Error::invalid(
                "examples",
                format!("are needed, and `{}` has none", self.skill.name),
            ));
        }
        let inputs = (1..).zip(examples).map(|(number, example)| self.inputs_of(number, example));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        while matches!(self.model.readiness(), Readiness::Preparing(_)) {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let started = Instant::now();
        let answers = stream::iter(inputs).map(|inputs| self.answer(inputs));
        let answers: Vec<Report> =
            answers.buffered(self.model.info().concurrency.clamp(1, AT_ONCE)).try_collect().await?;

        let attempts = answers.iter().flat_map(|report| &report.trace.attempts);
        let tokens = attempts.fold(0_u64, |sum, attempt| {
            sum.saturating_add(attempt.input_tokens).saturating_add(attempt.output_tokens)
        });
        let misses = (1..).zip(examples).zip(answers).filter_map(|((number, example), report)| {
            let answer = match report.verdict {
                Verdict::Accepted(checked) if example.is_met_by(checked.value()) => return None,
                Verdict::Accepted(checked) => Ok(checked.into_value()),
                Verdict::Abstained { reason }
                | Verdict::Unable { reason }
                | Verdict::Flagged { reason }
                | Verdict::TryLater { reason, .. } => Err(reason),
            };
            Some(Miss { example: number, expected: example.expect.clone().into(), answer })
        });
        let misses: Vec<_> = misses.collect();
        let wrong = misses.iter().filter(|miss| miss.answer.is_ok()).count();
        let (right, abstained) = (examples.len() - misses.len(), misses.len() - wrong);
        Ok(EvalReport {
            step: step.to_owned(),
            skill: self.skill.name.clone(),
            model: self.model.info().name.clone(),
            exam: Exam { terms, right, wrong, abstained, at: self.platform.now() },
            pass_mark: self.skill.pass_mark,
            misses,
            tokens,
            cost: self.model.cost(),
            time: started.elapsed(),
        })
    }

    fn inputs_of(&self, number: usize, example: &Labelled) -> Result<Value> {
        let inputs = self
            .standing
            .as_object()
            .into_iter()
            .flatten()
            .chain(&example.inputs)
            .map(|(name, value)| (name, value.clone()))
            .collect();
        let unusable =
            |error| Error::invalid("examples", format!("has a fault in example {number}: {error}"));
        self.skill.prepare(&inputs).map_err(unusable)?;
        Ok(inputs)
    }

    /// An outage, a wrong key or a spent budget says nothing about the model, so it ends the eval without a result.
    async fn answer(&self, inputs: Value) -> Result<Report> {
        let job = Job {
            skill: self.skill,
            inputs: &inputs,
            model: Ok(&self.model),
            scanner: &*self.platform.scanner,
            redactor: &*self.platform.redactor,
            known: &[],
            hidden: &[],
            released: true,
            feedback: None,
        };
        let mut retries = 0;
        loop {
            let report = countersign_harness::run(job).await;
            let unanswered = report.trace.attempts.last().is_some_and(|attempt| attempt.finish.is_none());
            match &report.verdict {
                Verdict::TryLater { retry_after, .. } if retries < MOST_RETRIES => {
                    tokio::time::sleep(
                        retry_after.unwrap_or(Duration::from_secs(1 << retries)).min(LONGEST_PAUSE),
                    )
                    .await;
                    retries += 1;
                }
                Verdict::TryLater { reason, .. } | Verdict::Unable { reason }
                    if unanswered || self.model.readiness() != Readiness::Ready =>
                {
                    return Err(Error::Stale(format!(
                        "{reason} The eval was stopped, and nothing is recorded."
                    )));
                }
                _ => return Ok(report),
            }
        }
    }
}
