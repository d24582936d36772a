//! Between the pure engine and the rest: gives it events, and starts the work that it asks for.

use std::sync::Arc;

use countersign_blocks::{FileRef, Model};
use countersign_engine::{Closure, Effect, Ending, Event, Facts, StepKey};
use countersign_harness::{Report, Verdict};
use countersign_packages::{OperationRef, StepKind};
use serde_json::{Value, json};

use crate::{
    Platform, Result, TaskKind,
    cases::{Case, Draft},
    queue::{Errand, Job},
    settings,
};

const DEFAULT_MODEL: &str = "default";
const MOST_MODEL_ATTEMPTS: u32 = 6;

impl Platform {
    pub(crate) fn model(&self) -> Option<&Arc<dyn Model>> {
        self.models.get(DEFAULT_MODEL)
    }
}

impl Draft<'_> {
    pub fn advance(&mut self, event: Event) -> Result<()> {
        let (settings, settings_version) = self.settings();
        let input = Arc::clone(self.contents.get(self.state.input)?);
        let case = json!({ "id": self.state.id, "opened_at": self.state.opened_at.to_string(), "files": self.files()? });
        let facts =
            Facts { input: &input, case: &case, settings: &settings, settings_version, now: self.now };
        let Case { state, contents, package, .. } = &mut **self;
        for effect in countersign_engine::advance(&package.workflow, &mut state.run, contents, &facts, event)?
        {
            self.carry_out(effect, settings_version)?;
        }
        Ok(())
    }

    pub fn end_step(&mut self, step: StepKey, ending: Ending) -> Result<()> {
        self.advance(Event::StepEnded { step, ending })
    }

    /// Today's settings, in the shape that the case's own version of the package expects.
    fn settings(&self) -> (Arc<Value>, u64) {
        match self.directory.characters.get(&self.state.slug) {
            Some(today) if today.package.digest == self.package.digest => {
                (Arc::clone(&today.settings), today.settings_version)
            }
            _ => {
                let stored = self.directory.settings.get(&self.state.slug);
                let settings = settings::effective(&self.package, stored.map(|stored| &stored.values));
                (Arc::new(settings), stored.map_or(0, |stored| stored.version))
            }
        }
    }

    fn carry_out(&mut self, effect: Effect, settings_version: u64) -> Result<()> {
        match effect {
            Effect::Start { step, with } => self.start(step, with, settings_version)?,
            Effect::Stuck { step, reason } => self.open_task(step, TaskKind::Failed, reason, None),
            Effect::Withdraw { step } => self.withdraw(&step)?,
            Effect::Ended { step, status, output } => {
                self.log("step.ended", json!({ "step": step, "status": status }), output);
            }
            Effect::Closed(Closure::Done { outcome }) => {
                self.log("case.closed", json!({ "outcome": outcome }), [])
            }
            Effect::Closed(Closure::Cancelled) => self.log_act("case.cancelled", json!({}), []),
        }
        Ok(())
    }

    fn start(&mut self, key: StepKey, with: Value, settings_version: u64) -> Result<()> {
        let package = Arc::clone(&self.package);
        let Some(step) = countersign_engine::step(&package.workflow, &key) else { return Ok(()) };
        let refusal = match &step.kind {
            StepKind::Action(spec) => return self.propose(key, spec, with),
            StepKind::Tool(operation) => self.check_payload(operation, &with)?.err(),
            _ => None,
        };
        let given = self.contents.put(with);
        self.state.given.insert(key.clone(), given);
        self.log("step.started", json!({ "step": key, "settings": settings_version }), [given]);
        match (&step.kind, refusal) {
            (_, Some(reason)) => self.open_task(key, TaskKind::Failed, reason, None),
            (StepKind::Tool(operation), _) => {
                self.queue(key, Errand::Tool, format!("tool/{}", operation.block))
            }
            (StepKind::Model(_), _) => self.ask_model(key, false),
            _ => self.open_task(key, TaskKind::Form, step.title.clone(), None),
        }
        Ok(())
    }

    pub fn ask_model(&mut self, step: StepKey, released: bool) {
        self.queue(step, Errand::Model { released }, format!("model/{DEFAULT_MODEL}"));
    }

    /// The inner error tells a person why the operation cannot take these values.
    pub fn check_payload(&self, name: &OperationRef, payload: &Value) -> Result<Result<(), String>> {
        let Some(operation) = self.platform.operation(name) else {
            return Ok(Err(format!("This installation no longer has `{name}`.")));
        };
        if let Err(errors) = operation.input.check(payload) {
            return Ok(Err(format!("`{name}` cannot take these values: {errors}.")));
        }
        let own = self.files()?;
        Ok(match FileRef::find_all(payload).iter().all(|file| own.contains(file)) {
            true => Ok(()),
            false => Err(format!("`{name}` was given a file that does not belong to this case.")),
        })
    }

    fn withdraw(&mut self, step: &StepKey) -> Result<()> {
        // A call that may be under way is left to the gateway, which must learn how it ended.
        self.state.jobs.retain(|_, job| job.step != *step || job.errand.action().is_some());
        self.withdraw_tasks(|task| task.step == *step && task.kind != TaskKind::OutcomeUnknown);
        self.withdraw_actions(step)
    }

    pub fn tool_answered(&mut self, job: Job, answer: Result<Value, String>) -> Result<()> {
        let StepKind::Tool(name) = &self.step(&job.step)?.kind else { return Ok(()) };
        let checked = answer.and_then(|output| {
            match self.platform.operation(name).map(|tool| tool.output.check(&output)) {
                Some(Err(errors)) => {
                    Err(format!("`{name}` gave an answer that its manifest does not allow: {errors}."))
                }
                _ => Ok(output),
            }
        });
        match checked {
            Ok(output) => return self.end_step(job.step, Ending::Succeeded(output)),
            Err(reason) => self.open_task(job.step, TaskKind::Failed, reason, None),
        }
        Ok(())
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
            Verdict::TryLater { reason, retry_after } if job.failures + 1 < MOST_MODEL_ATTEMPTS => {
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
        self.open_task(step, kind, reason, None);
        Ok(())
    }
}
