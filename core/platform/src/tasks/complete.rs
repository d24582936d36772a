use countersign_engine::{Ending, Event, StepKey};
use countersign_packages::StepKind;
use countersign_types::{Id, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Closed, Task, TaskKind};
use crate::{
    Actor, Error, ItemId, Platform, Result,
    cases::{Case, CaseState, Draft, Serial, aside},
    queue::Errand,
};

/// A way to close a task other than by typing the step's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// Lets the model read a flagged text.
    Release,
    /// Opens the model step's own form instead.
    ByHand,
    Retry,
    /// The action did take effect.
    Happened,
    /// Puts the action before an approver again, since it could now happen twice.
    SendAgain,
    /// Puts a refused action before an approver again, who can edit it.
    Review,
    /// Closes a task that only tells of something, and that no step waits for.
    Dismiss,
    /// Ends the step as failed.
    GiveUp,
}

impl Resolution {
    pub const ALL: [Self; 8] = [
        Self::Release,
        Self::ByHand,
        Self::Retry,
        Self::Happened,
        Self::SendAgain,
        Self::Review,
        Self::Dismiss,
        Self::GiveUp,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Release => "release",
            Self::ByHand => "by_hand",
            Self::Retry => "retry",
            Self::Happened => "happened",
            Self::SendAgain => "send_again",
            Self::Review => "review",
            Self::Dismiss => "dismiss",
            Self::GiveUp => "give_up",
        }
    }
}

impl Task {
    /// The schema of the step's output, if a person may type it.
    pub(super) fn form(&self, case: &Case) -> Result<Option<Schema>> {
        Ok(match (self.kind, &case.step(&self.step)?.kind) {
            (TaskKind::Form, _) if self.step == aside() => Some(case.package.character.input.clone()),
            (TaskKind::Form, StepKind::Task(spec)) => Some(spec.form.clone()),
            (TaskKind::Abstained, StepKind::Model(skill)) => {
                skill.prepare(case.given(&self.step)?).ok().map(|prepared| prepared.output.clone())
            }
            _ => None,
        })
    }

    pub(super) fn resolutions(&self, state: &CaseState) -> &'static [Resolution] {
        use Resolution::*;
        let abandoned =
            self.action.and_then(|serial| state.actions.get(&serial)).is_some_and(|action| action.abandoned);
        match self.kind {
            TaskKind::Form => &[],
            TaskKind::Failed if self.step == aside() && self.action.is_none() => &[Dismiss],
            TaskKind::Flagged => &[Release, ByHand, GiveUp],
            TaskKind::Failed if self.action.is_some() => &[Retry, Review, GiveUp],
            TaskKind::Abstained | TaskKind::Failed => &[Retry, GiveUp],
            TaskKind::OutcomeUnknown if abandoned => &[Happened, GiveUp],
            TaskKind::OutcomeUnknown => &[Happened, SendAgain, GiveUp],
        }
    }
}

impl Platform {
    /// `values` fill in the task's form. For a task without one, they are `{"resolution": ...}`.
    pub async fn complete_task(&self, actor: &Actor, id: ItemId, values: &Value) -> Result<()> {
        self.work_on(actor, id.case, |draft, actor| {
            let person = actor.id();
            let task = draft.open_task_of(id.serial, person)?;
            match task.form(draft)? {
                Some(form) => draft.answer(id.serial, person, &form, values),
                None => {
                    let chosen = values.get("resolution").and_then(|name| Resolution::deserialize(name).ok());
                    draft.resolve(id.serial, person, chosen)
                }
            }
        })
        .await
    }

    pub async fn resolve_task(&self, actor: &Actor, id: ItemId, resolution: Resolution) -> Result<()> {
        self.work_on(actor, id.case, |draft, actor| draft.resolve(id.serial, actor.id(), Some(resolution)))
            .await
    }

    /// Takes a model step away from a model that is slow or not ready, and returns the new task.
    pub async fn do_by_hand(&self, actor: &Actor, case: Id, step: &StepKey) -> Result<ItemId> {
        self.work_on(actor, case, |draft, _| {
            let jobs = draft.state.jobs.len();
            draft
                .state
                .jobs
                .retain(|_, job| job.step != *step || !matches!(job.errand, Errand::Model { .. }));
            if draft.state.jobs.len() == jobs {
                return Err(Error::Stale("This step is no longer waiting for the model.".to_owned()));
            }
            draft.log_act("step.taken_by_hand", json!({ "step": step }), []);
            draft.hand_to_person(step.clone(), BY_CHOICE.to_owned())?;
            Ok(draft.state.item(draft.state.last_serial))
        })
        .await
    }

    pub(crate) async fn work_on<T>(
        &self,
        actor: &Actor,
        case: Id,
        mut change: impl FnMut(&mut Draft<'_>, &Actor) -> Result<T>,
    ) -> Result<T> {
        let authorize = |actor: &Actor, state: &CaseState| self.policy.may_work(actor, state.facts());
        self.change_case(actor, case, authorize, |draft, actor, _| change(draft, actor)).await
    }
}

pub(super) const BY_CHOICE: &str = "Someone chose to do this step by hand.";

impl Draft<'_> {
    fn open_task_of(&self, serial: Serial, person: Id) -> Result<Task> {
        let task = self.state.task(serial)?;
        match task.closed {
            None => task.waiting.require_turn_of(person, self.directory).map(|()| task.clone()),
            Some(Closed::Expired) => Err(Error::Stale("This task has expired.".to_owned())),
            Some(Closed::Withdrawn) => Err(Error::Stale("This task is no longer needed.".to_owned())),
            Some(Closed::Answered(person) | Closed::Resolved(person)) => Err(Error::Stale(format!(
                "{} has already completed this task.",
                self.directory.name_of(person)
            ))),
        }
    }

    fn close_task(&mut self, serial: Serial, closed: Closed, resolution: &str) {
        self.state.tasks.get_mut(&serial).into_iter().for_each(|task| task.closed = Some(closed));
        self.log_act("task.completed", json!({ "task": serial, "resolution": resolution }), []);
    }

    fn answer(&mut self, serial: Serial, person: Id, form: &Schema, values: &Value) -> Result<()> {
        let step = self.state.task(serial)?.step.clone();
        let checked = match &self.step(&step)?.kind {
            StepKind::Model(skill) => {
                countersign_harness::check_by_hand(skill, self.given(&step)?, values.clone())
                    .map(|checked| checked.into_value())
            }
            _ => form.check(values).map(|()| values.clone()),
        };
        let output = checked.map_err(Error::Invalid)?;
        self.close_task(serial, Closed::Answered(person), "answered");
        if step == aside() {
            self.state.makers.insert(person);
            return self.begin_with(output);
        }
        self.learn_from_answer(person, &step, &output)?;
        self.end_step(step, Ending::Succeeded(output))
    }

    fn resolve(&mut self, serial: Serial, person: Id, chosen: Option<Resolution>) -> Result<()> {
        let task = self.open_task_of(serial, person)?;
        let offered = task.resolutions(&self.state);
        let Some(resolution) = chosen.filter(|chosen| offered.contains(chosen)) else {
            return Err(Error::invalid("resolution", format!("must be one of {}", json!(offered))));
        };
        self.close_task(serial, Closed::Resolved(person), resolution.as_str());
        let Task { step, action, reason, .. } = task;
        match (resolution, action) {
            (Resolution::Release, _) => self.ask_model(step, true),
            (Resolution::ByHand, _) => self.hand_to_person(step, BY_CHOICE.to_owned())?,
            // The stored proposal, never a fresh evaluation that nobody has seen.
            (Resolution::Retry, Some(action)) => self.send_when_possible(action)?,
            (Resolution::Retry, None) => self.advance(Event::Retry { step })?,
            (Resolution::Happened, Some(action)) => self.confirm(action, json!({}))?,
            (Resolution::SendAgain, Some(action)) => self.send_again(action)?,
            (Resolution::Review, Some(action)) => {
                let note = format!("The last attempt failed. {}", self.read::<String>(reason)?);
                self.ask_again(action, crate::approvals::Because::Note(&note))?
            }
            (_, Some(action)) if self.state.action(action)?.abandoned => {}
            _ => self.end_step(step, Ending::Failed)?,
        }
        Ok(())
    }
}
