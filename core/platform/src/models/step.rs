//! A model step in its case: asked for, and answered.

use std::sync::Arc;

use countersign_blocks::Hidden;
use countersign_engine::{Ending, StepKey};
use countersign_harness::{Report, Verdict};
use countersign_packages::{Skill, StepKind};
use serde_json::json;

use super::{
    ModelCall,
    choice::{lane_of, model_of},
    passes::unfit,
};
use crate::{
    Result, TaskKind,
    cases::Draft,
    queue::{Errand, Job},
    steps::MOST_ATTEMPTS,
};

/// One failed call says little, so a model gets a second before its fallback takes over.
const ATTEMPTS_BEFORE_FALLBACK: u32 = 2;
const NO_MODEL: &str = "No model is set up, so this step is done by hand.";

impl Draft<'_> {
    pub fn ask_model(&mut self, step: StepKey, released: bool) {
        let lane = lane_of(&self.first_choice(&step));
        self.queue(step, Errand::Model { released }, lane);
    }

    fn first_choice(&self, step: &StepKey) -> String {
        let skill = match self.step(step).map(|step| &step.kind) {
            Ok(StepKind::Model(skill)) => skill.name.as_str(),
            _ => "",
        };
        self.platform.first_choice(&self.state.slug, skill)
    }

    pub fn model_call(&self, job: &Job, skill: &Arc<Skill>, released: bool) -> Result<ModelCall> {
        let (step, inputs) = (self.step(&job.step)?, self.given(&job.step)?);
        // The configuration may have changed while the job waited, and today's counts.
        let first = self.first_choice(&job.step);
        let name = self
            .platform
            .fallback_of(&first)
            .filter(|fallback| model_of(job) == Some(fallback))
            .unwrap_or(first);
        let model = self.platform.model_named(&name).ok_or_else(|| NO_MODEL.to_owned());
        let model = model.and_then(|model| {
            unfit(self.directory, &self.state.slug, step, skill, inputs, &*model)
                .map_or(Ok((name, model)), Err)
        });
        let is_fed = !(step.fed_by.is_empty() && step.fed_by_items.is_empty());
        Ok(ModelCall {
            skill: Arc::clone(skill),
            inputs: Arc::clone(inputs),
            model,
            package: Arc::clone(&self.package),
            case_input: Arc::clone(self.contents.get(self.state.input)?),
            hidden: if is_fed { self.hidden_behind(&job.step)? } else { Vec::new() },
            released,
            lessons: self.directory.lessons_for(&self.state.slug, &skill.name).to_vec(),
            feedback: self.state.feedback.get(&job.step).map(|&comment| self.read(comment)).transpose()?,
        })
    }

    /// A call that belongs to no step.
    pub fn call_aside(&self, skill: &Arc<Skill>, inputs: serde_json::Value) -> Result<ModelCall> {
        Ok(ModelCall {
            skill: Arc::clone(skill),
            inputs: Arc::new(inputs),
            model: self.platform.model_for(self.directory, &self.state.slug, &skill.name),
            package: Arc::clone(&self.package),
            case_input: Arc::clone(self.contents.get(self.state.input)?),
            hidden: Vec::new(),
            released: false,
            feedback: None,
            lessons: Vec::new(),
        })
    }

    /// The hidden text of the documents that feed the step, unless an earlier model step has shown it to a person.
    fn hidden_behind(&self, step: &StepKey) -> Result<Vec<Hidden>> {
        let feeders = |step| countersign_engine::feeders(self.workflow(), &self.state.run, step);
        let (all, mut found) = (feeders(step), Vec::new());
        for key in &all {
            if let (StepKind::Tool(_), Some(output)) =
                (&self.step(key)?.kind, self.state.run.get(key).and_then(|run| run.output))
            {
                found.extend(
                    countersign_harness::hidden_in(self.contents.get(output)?)
                        .into_iter()
                        .map(|hidden| (key, hidden)),
                );
            }
        }
        for key in &all {
            if !found.is_empty()
                && matches!(self.step(key)?.kind, StepKind::Model(_))
                && self.state.given.contains_key(key)
            {
                let seen = feeders(key);
                found.retain(|(tool, _)| !seen.contains(tool));
            }
        }
        Ok(found.into_iter().map(|(_, hidden)| hidden).collect())
    }

    pub fn model_answered(&mut self, job: Job, report: &Report) -> Result<()> {
        let trace = self.put_bulky(serde_json::to_value(&report.trace)?);
        self.state.traces.push((job.step.clone(), trace));
        self.log("step.traced", json!({ "step": job.step }), [trace]);
        let failed = matches!(report.verdict, Verdict::Abstained { .. }) && !report.trace.attempts.is_empty();
        self.note_failure(&job.step, failed);
        let gives_way = match report.verdict {
            Verdict::Unable { .. } => true,
            Verdict::TryLater { .. } => job.failures + 1 >= ATTEMPTS_BEFORE_FALLBACK,
            _ => false,
        };
        let first =
            gives_way.then(|| self.first_choice(&job.step)).filter(|first| model_of(&job) == Some(first));
        match (&report.verdict, first.and_then(|first| self.platform.fallback_of(&first))) {
            (Verdict::Accepted(checked), _) => {
                return self.end_step(job.step, Ending::Succeeded(checked.clone().into_value()));
            }
            (Verdict::Flagged { reason }, _) => {
                self.open_task(job.step, TaskKind::Flagged, reason.clone(), None)
            }
            (Verdict::Unable { reason } | Verdict::TryLater { reason, .. }, Some(fallback)) => {
                let reason = self.put_text(reason);
                self.log("step.fell_back", json!({ "step": job.step, "model": fallback }), [reason]);
                self.queue(job.step, job.errand, lane_of(&fallback));
            }
            (Verdict::TryLater { reason, retry_after }, _) if job.failures + 1 < MOST_ATTEMPTS => {
                self.queue_again(job, reason, *retry_after);
            }
            (
                Verdict::TryLater { reason, .. } | Verdict::Unable { reason } | Verdict::Abstained { reason },
                _,
            ) => {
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
