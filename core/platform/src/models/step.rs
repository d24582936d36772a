//! A model step in its case: asked for, and answered.

use std::sync::Arc;

use countersign_engine::{Ending, StepKey};
use countersign_harness::{Report, Verdict};
use countersign_packages::{Skill, StepKind};
use serde_json::json;

use super::{DEFAULT_MODEL, ModelCall};
use crate::{
    Result, TaskKind,
    cases::Draft,
    queue::{Errand, Job},
    steps::MOST_ATTEMPTS,
};

impl Draft<'_> {
    pub fn ask_model(&mut self, step: StepKey, released: bool) {
        self.queue(step, Errand::Model { released }, format!("model/{DEFAULT_MODEL}"));
    }

    pub fn model_call(&self, step: &StepKey, skill: &Arc<Skill>, released: bool) -> Result<ModelCall> {
        let feedback = self.state.feedback.get(step).map(|&comment| self.read(comment)).transpose()?;
        Ok(ModelCall { skill: Arc::clone(skill), inputs: Arc::clone(self.given(step)?), released, feedback })
    }

    pub fn model_answered(&mut self, job: Job, report: &Report) -> Result<()> {
        let trace = self.put_bulky(serde_json::to_value(&report.trace)?);
        self.state.traces.push((job.step.clone(), trace));
        self.log("step.traced", json!({ "step": job.step }), [trace]);
        match &report.verdict {
            Verdict::Accepted(checked) => {
                return self.end_step(job.step, Ending::Succeeded(checked.clone().into_value()));
            }
            Verdict::Flagged { reason } => self.open_task(job.step, TaskKind::Flagged, reason.clone(), None),
            Verdict::TryLater { reason, retry_after } if job.failures + 1 < MOST_ATTEMPTS => {
                self.queue_again(job, reason, *retry_after);
            }
            Verdict::TryLater { reason, .. } | Verdict::Abstained { reason } => {
                self.hand_to_person(job.step, reason.clone())?;
            }
        }
        Ok(())
    }

    /// Offers a model step's own form, unless its inputs are too broken to make one.
    pub fn hand_to_person(&mut self, step: StepKey, reason: String) -> Result<()> {
        let kind = match &self.step(&step)?.kind {
            StepKind::Model(skill) if skill.prepare(self.given(&step)?).is_ok() => TaskKind::Abstained,
            _ => TaskKind::Failed,
        };
        let reason = self
            .requested_changes(&step)?
            .map_or_else(|| reason.clone(), |changes| format!("{reason} {changes}"));
        self.open_task(step, kind, reason, None);
        Ok(())
    }
}
