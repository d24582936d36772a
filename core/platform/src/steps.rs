//! Between the pure engine and the rest: gives it events, and starts the work that it asks for.

use std::sync::Arc;

use countersign_blocks::{Delivery, FileRef};
use countersign_engine::{Closure, Effect, Ending, Event, Facts, StepKey, StepStatus};
use countersign_packages::{OperationRef, StepKind};
use countersign_types::{Digest, Id, Timestamp};
use serde_json::{Value, json};

use crate::{
    Result, TaskKind,
    cases::{Case, Draft, workflow_of},
    queue::{Errand, Job},
    settings,
};

pub const MOST_ATTEMPTS: u32 = 6;

/// What a case's expressions can see, apart from its steps.
pub struct Known {
    input: Arc<Value>,
    case: Value,
    settings: (Arc<Value>, u64),
    now: Timestamp,
}

impl Known {
    pub fn facts(&self) -> Facts<'_> {
        Facts {
            input: &self.input,
            case: &self.case,
            settings: &self.settings.0,
            settings_version: self.settings.1,
            now: self.now,
        }
    }
}

/// `case`, as expressions see it.
pub fn case_variable(id: Id, opened_at: Timestamp, channel: &str, files: &[FileRef]) -> Value {
    json!({ "id": id, "reference": id.short(), "opened_at": opened_at.to_string(), "channel": channel, "files": files })
}

impl Draft<'_> {
    pub fn advance(&mut self, event: Event) -> Result<()> {
        self.advance_because(event, None)
    }

    pub fn end_step(&mut self, step: StepKey, ending: Ending) -> Result<()> {
        if step == crate::cases::aside() { Ok(()) } else { self.advance(Event::StepEnded { step, ending }) }
    }

    /// Runs the steps behind a proposal again, with the approver's comment.
    pub fn rework(&mut self, step: StepKey, comment: Option<Digest>) -> Result<()> {
        self.advance_because(Event::Rework { step }, comment)
    }

    fn advance_because(&mut self, event: Event, comment: Option<Digest>) -> Result<()> {
        let known = self.known(self.settings())?;
        let Case { state, contents, package, .. } = &mut **self;
        let workflow = workflow_of(package, state);
        let mut endings = Vec::new();
        for effect in countersign_engine::advance(workflow, &mut state.run, contents, &known.facts(), event)?
        {
            match effect {
                Effect::Start { step, with, expires_at } => {
                    endings.extend(
                        self.start(step.clone(), with, expires_at, known.settings.1)?
                            .map(|ending| (step, ending)),
                    );
                }
                Effect::Stuck { step, reason } => self.open_task(step, TaskKind::Failed, reason, None),
                Effect::Withdraw { step } => self.withdraw(&step)?,
                Effect::Reset { step } => {
                    self.log("step.reset", json!({ "step": step }), []);
                    self.state.feedback.remove(&step);
                    self.state.feedback.extend(comment.map(|comment| (step, comment)));
                }
                Effect::Ended { step, status, output } => {
                    self.log("step.ended", json!({ "step": step, "status": status }), output)
                }
                Effect::Closed(Closure::Done { outcome }) => {
                    self.log("case.closed", json!({ "outcome": outcome }), [])
                }
                Effect::Closed(Closure::Cancelled) => {}
            }
        }
        for (step, ending) in endings {
            if self.is_running(&step) {
                self.end_step(step, ending)?;
            }
        }
        Ok(())
    }

    pub fn is_running(&self, step: &StepKey) -> bool {
        self.state.run.get(step).is_some_and(|run| run.status == StepStatus::Running)
    }

    pub fn known(&self, settings: (Arc<Value>, u64)) -> Result<Known> {
        let channel = self.state.conversation.as_ref().map_or("", |conversation| &conversation.channel);
        let case = case_variable(self.state.id, self.state.opened_at, channel, &self.files()?);
        Ok(Known { input: Arc::clone(self.contents.get(self.state.input)?), case, settings, now: self.now })
    }

    /// Today's settings and their version, in the shape that the case's own package expects.
    pub fn settings(&self) -> (Arc<Value>, u64) {
        let stored = self.directory.settings.get(&self.state.slug);
        let values = match self.today() {
            Some(today) if today.package.digest == self.package.digest => Arc::clone(&today.settings),
            _ => Arc::new(settings::effective(&self.package, stored)),
        };
        (values, stored.map_or(0, |stored| stored.version))
    }

    pub fn requested_changes(&self, step: &StepKey) -> Result<Option<String>> {
        let comment =
            self.state.feedback.get(step).map(|&comment| self.read::<String>(comment)).transpose()?;
        Ok(comment.map(|comment| format!("An approver asked for changes: {comment}")))
    }

    /// Returns the step's ending if it is known at once.
    fn start(
        &mut self,
        key: StepKey,
        with: Value,
        expires_at: Option<Timestamp>,
        settings_version: u64,
    ) -> Result<Option<Ending>> {
        let package = Arc::clone(&self.package);
        let Some(step) = countersign_engine::step(workflow_of(&package, &self.state), &key) else {
            return Ok(None);
        };
        let refusal = match &step.kind {
            StepKind::Action(spec) => return self.propose(key, spec, with, expires_at),
            StepKind::Tool(operation) => self.check_payload(operation, &with)?.err(),
            _ => None,
        };
        let given = self.contents.put(with);
        self.state.given.insert(key.clone(), given);
        self.log("step.started", json!({ "step": key, "settings": settings_version }), [given]);
        match (&step.kind, refusal) {
            (_, Some(reason)) => self.open_task(key, TaskKind::Failed, reason, None),
            (StepKind::Tool(name), _) if self.platform.gateway.has(&name.block) => {
                let lane = format!("connector/{}", self.platform.gateway.carrier(&name.block));
                self.queue(key, Errand::Tool, lane)
            }
            (StepKind::Tool(name), _) => self.queue(key, Errand::Tool, format!("tool/{}", name.block)),
            (StepKind::Model(_), _) => self.ask_model(key, false),
            _ => {
                let reason = self.requested_changes(&key)?.unwrap_or_else(|| step.title.clone());
                self.open_form(key, reason, expires_at);
            }
        }
        Ok(None)
    }

    /// The inner error tells a person why the operation cannot take these values.
    pub fn check_payload(&self, name: &OperationRef, payload: &Value) -> Result<Result<(), String>> {
        let Some(operation) = self.platform.operation(name) else {
            return Ok(Err(format!("This installation no longer has `{name}`.")));
        };
        if let Err(errors) = operation.input.check(payload) {
            return Ok(Err(format!("`{name}` cannot take these values: {errors}.")));
        }
        if name.block == crate::records::BLOCK
            && operation.changes.is_some()
            && self.is_closer_than_its_records()
        {
            return Ok(Err(
                "This case holds passages of other cases, which a record would show to more people."
                    .to_owned(),
            ));
        }
        let own = self.all_files()?;
        Ok(match FileRef::find_all(payload).iter().all(|file| own.contains(file)) {
            true => Ok(()),
            false => Err(format!("`{name}` was given a file that does not belong to this case.")),
        })
    }

    pub fn withdraw(&mut self, step: &StepKey) -> Result<()> {
        // A call that may be under way is left to the gateway, which must learn how it ended.
        self.state.jobs.retain(|_, job| job.step != *step || job.errand.action().is_some());
        self.withdraw_tasks(|task| task.step == *step && task.kind != TaskKind::OutcomeUnknown);
        self.withdraw_actions(step)
    }

    fn take_output(&mut self, name: &OperationRef, mut output: Value) -> Result<Result<Value, String>> {
        let Some(operation) = self.platform.operation(name) else { return Ok(Ok(output)) };
        let kept = self.keep_made_files(operation, &mut output)?;
        let misfit = |errors| format!("`{name}` gave an answer that its manifest does not allow: {errors}.");
        Ok(kept.and_then(|()| operation.output.check(&output).map_err(misfit)).map(|()| output))
    }

    pub fn tool_answered(&mut self, job: Job, answer: &Delivery) -> Result<()> {
        let answer = match answer {
            Delivery::Done(output) => Ok(output.clone()),
            Delivery::NotNow { reason, retry_after } | Delivery::Unknown { reason, retry_after }
                if job.failures + 1 < MOST_ATTEMPTS =>
            {
                self.queue_again(job, reason, *retry_after);
                return Ok(());
            }
            Delivery::NotNow { reason, .. }
            | Delivery::Unknown { reason, .. }
            | Delivery::Refused { reason } => Err(reason.clone()),
        };
        let StepKind::Tool(name) = &self.step(&job.step)?.kind else { return Ok(()) };
        let name = name.clone();
        let checked = match answer {
            Ok(output) => self.take_output(&name, output)?,
            refused => refused,
        };
        if let (Ok(output), crate::records::BLOCK) = (&checked, name.block.as_str()) {
            self.note_records_read(&Arc::clone(self.given(&job.step)?), output);
        }
        match checked {
            Ok(output) => return self.end_step(job.step, Ending::Succeeded(output)),
            Err(reason) => self.open_task(job.step, TaskKind::Failed, reason, None),
        }
        Ok(())
    }
}
