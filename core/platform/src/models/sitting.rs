//! Puts an eval's examples to one model, and records the result.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use countersign_blocks::{Model, Readiness};
use countersign_harness::{Job, Lesson, Report, Verdict};
use countersign_packages::{Labelled, Skill, Step};
use countersign_types::Digest;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::{EvalReport, Exam, ExampleId, Metered, Miss, for_harness};
use crate::{Error, Platform, Result, authority::Grant, lessons::Promoted};

/// Leaves most of a server to the cases.
const AT_ONCE: usize = 2;
const MOST_RETRIES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Question {
    pub id: ExampleId,
    /// With all its inputs, the standing ones too.
    pub inputs: Value,
    pub labelled: Labelled,
    pub known: Vec<String>,
}

/// One model at one skill.
pub(super) struct Sitting<'a> {
    pub platform: &'a Platform,
    pub slug: &'a str,
    pub step: &'a Step,
    pub skill: &'a Skill,
    /// With its name in the configuration.
    pub model: (String, Arc<dyn Model>),
    pub lessons: Vec<Arc<Promoted>>,
    pub terms: Digest,
    pub questions: Vec<Question>,
    pub left_out: usize,
    pub counts: bool,
}

impl Sitting<'_> {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.step.id == other.step.id && self.skill.name == other.skill.name
    }

    pub async fn sit(self, by: &str) -> Result<EvalReport> {
        // Examples and lessons can come from cases.
        if let Some(why) =
            super::choice::not_local(&*self.platform.directory().await?, self.slug, &*self.model.1)
        {
            return Err(crate::Error::Forbidden(why));
        }
        let report = self.mark().await?;
        // Cases by id: a digest of their words could be tested against a guess after they are erased.
        let examples = self.questions.iter().map(|Question { id, labelled, .. }| match id {
            ExampleId::Listed(_) => json!([labelled.inputs, labelled.expect]),
            ExampleId::Case { .. } => id.to_string().into(),
        });
        let examples = Digest::of(&[Value::from_iter(examples).to_string().as_bytes()]);
        let EvalReport { skill, model, exam, pass_mark, .. } = &report;
        let facts = json!({
            "character": self.slug, "skill": skill, "model": model, "terms": exam.terms, "examples": examples,
            "lessons": Value::from_iter(self.lessons.iter().map(|lesson| &*lesson.reference().id)),
            "right": exam.right, "total": exam.total(),
            "passed": pass_mark.filter(|_| self.counts).map(|mark| exam.reaches(mark)),
        });
        let recorded = self.platform.amend(by, |_, amendment| {
            if self.counts {
                amendment.put(Grant::Exam(exam.clone()));
            }
            amendment.log("skill.evaluated", None, facts.clone());
            Ok(())
        });
        recorded.await?;
        Ok(report)
    }

    async fn mark(&self) -> Result<EvalReport> {
        let model = Metered::new(self.platform, &self.model.0, &*self.model.1);
        while matches!(model.readiness(), Readiness::Preparing(_)) {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let started = Instant::now();
        let answers: Vec<_> = self.questions.iter().map(|question| self.answer(&model, question)).collect();
        let answers: Vec<Report> =
            stream::iter(answers).buffered(model.info().concurrency.clamp(1, AT_ONCE)).try_collect().await?;
        let lessons = answers.iter().map(|report| report.trace.lessons.len()).max().unwrap_or_default();

        let attempts = answers.iter().flat_map(|report| &report.trace.attempts);
        let tokens = attempts.fold(0_u64, |sum, attempt| {
            sum.saturating_add(attempt.input_tokens).saturating_add(attempt.output_tokens)
        });
        let (mut right, mut misses) = (Vec::new(), Vec::new());
        for (Question { id, labelled, .. }, report) in self.questions.iter().zip(answers) {
            let answer = match report.verdict {
                Verdict::Accepted(checked) if labelled.is_met_by(checked.value()) => {
                    right.push(id.clone());
                    continue;
                }
                Verdict::Accepted(checked) => Ok(checked.into_value()),
                Verdict::Abstained { reason }
                | Verdict::Unable { reason }
                | Verdict::Flagged { reason }
                | Verdict::TryLater { reason, .. } => Err(reason),
            };
            misses.push(Miss { example: id.clone(), expected: labelled.expect.clone().into(), answer });
        }
        let wrong = misses.iter().filter(|miss| miss.answer.is_ok()).count();
        let (terms, abstained) = (self.terms, misses.len() - wrong);
        Ok(EvalReport {
            step: self.step.id.clone(),
            skill: self.skill.name.clone(),
            model: model.info().name.clone(),
            exam: Exam { terms, right: right.len(), wrong, abstained, at: self.platform.now() },
            pass_mark: self.skill.pass_mark,
            counts: self.counts,
            lessons,
            right,
            misses,
            left_out: self.left_out,
            tokens,
            cost: model.cost(),
            time: started.elapsed(),
        })
    }

    /// An outage, a wrong key or a spent budget says nothing about the model, so it ends the eval without a result.
    async fn answer(&self, model: &Metered<'_>, question: &Question) -> Result<Report> {
        let job = Job {
            skill: self.skill,
            inputs: &question.inputs,
            model: Ok(model),
            scanner: &*self.platform.scanner,
            redactor: &*self.platform.redactor,
            known: &question.known,
            hidden: &[],
            released: true,
            feedback: None,
            lessons: &for_harness(&self.lessons),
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
                    if unanswered || model.readiness() != Readiness::Ready =>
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
