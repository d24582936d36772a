//! Work that waits for a person: a form, or anything that the platform could not finish alone.

mod alike;
mod complete;
mod view;

pub use alike::MOST_RETRIED_AT_ONCE;
pub use complete::Resolution;
use countersign_engine::StepKey;
use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use view::{TaskRow, TaskView};

use crate::{
    Error, Result,
    cases::{CaseState, Draft, Serial},
    inbox::{Kind, Listing},
    waiting::Waiting,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    /// A `task` step.
    Form,
    /// The scan kept a text from the model.
    Flagged,
    /// The model gave no answer that passed its checks.
    Abstained,
    OutcomeUnknown,
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub step: StepKey,
    pub kind: TaskKind,
    pub reason: Digest,
    /// The action that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Serial>,
    pub waiting: Waiting,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    closed: Option<Closed>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Closed {
    Answered(Id),
    Resolved(Id),
    Withdrawn,
    Expired,
}

impl TaskKind {
    pub const ALL: [Self; 5] =
        [Self::Form, Self::Flagged, Self::Abstained, Self::OutcomeUnknown, Self::Failed];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Form => "form",
            Self::Flagged => "flagged",
            Self::Abstained => "abstained",
            Self::OutcomeUnknown => "outcome_unknown",
            Self::Failed => "failed",
        }
    }
}

impl Task {
    pub fn is_open(&self) -> bool {
        self.closed.is_none()
    }

    /// Who typed the step's output.
    pub fn answered_by(&self) -> Option<Id> {
        if let Some(Closed::Answered(person)) = self.closed { Some(person) } else { None }
    }

    pub fn listing(&self) -> Option<Listing> {
        self.is_open()
            .then(|| Listing::new(Kind::Task, &self.step, self.kind.as_str(), self.reason, &self.waiting))
    }
}

impl CaseState {
    pub fn task(&self, serial: Serial) -> Result<&Task> {
        self.tasks.get(&serial).ok_or(Error::NotFound("task"))
    }
}

impl Draft<'_> {
    pub fn open_task(&mut self, step: StepKey, kind: TaskKind, reason: String, action: Option<Serial>) {
        self.add_task(step, kind, reason, action, None);
    }

    /// Only a `task` step can time out. Any other task waits until someone deals with it.
    pub fn open_form(&mut self, step: StepKey, reason: String, expires_at: Option<Timestamp>) {
        self.add_task(step, TaskKind::Form, reason, None, expires_at);
    }

    fn add_task(
        &mut self,
        step: StepKey,
        kind: TaskKind,
        reason: String,
        action: Option<Serial>,
        expires_at: Option<Timestamp>,
    ) {
        let (serial, reason) = (self.state.next_serial(), self.put_text(reason));
        self.log("task.opened", json!({ "task": serial, "step": step, "kind": kind }), [reason]);
        let task = Task { step, kind, reason, action, waiting: self.start_waiting(expires_at), closed: None };
        self.state.tasks.insert(serial, task);
    }

    pub fn expire_task(&mut self, serial: Serial) -> Result<StepKey> {
        let task = self.state.tasks.get_mut(&serial).ok_or(Error::NotFound("task"))?;
        task.closed = Some(Closed::Expired);
        Ok(task.step.clone())
    }

    pub fn withdraw_tasks(&mut self, needless: impl Fn(&Task) -> bool) {
        let mut withdrawn = Vec::new();
        for (&serial, task) in
            self.state.tasks.iter_mut().filter(|(_, task)| task.is_open() && needless(task))
        {
            task.closed = Some(Closed::Withdrawn);
            withdrawn.push(serial);
        }
        withdrawn.into_iter().for_each(|serial| self.log("task.withdrawn", json!({ "task": serial }), []));
    }
}
