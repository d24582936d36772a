//! The workflow engine, as a pure function: it has no I/O, no clock and no randomness of its own.

mod advance;
mod run;

pub use advance::advance;
use countersign_packages::{Step, Workflow};
use countersign_types::{ContentError, Digest, Timestamp};
pub use run::{Closure, Run, StepKey, StepRun, StepStatus};
use serde_json::Value;

/// What expressions can see, apart from other steps.
#[derive(Debug, Clone, Copy)]
pub struct Facts<'a> {
    pub input: &'a Value,
    /// `{id, opened_at, files}`.
    pub case: &'a Value,
    pub settings: &'a Value,
    pub settings_version: u64,
    pub now: Timestamp,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Succeeded(Value),
    Rejected,
    Expired,
    Failed,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    Opened,
    StepEnded {
        step: StepKey,
        ending: Ending,
    },
    /// Evaluates a running step's `when` and `with` again, and starts it again.
    Retry {
        step: StepKey,
    },
    Cancel,
}

/// What the platform must store and do, in this order. No step starts in a batch that closes the case.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// A tool, model, action or task step is now running. The answer is [`Event::StepEnded`].
    Start { step: StepKey, with: Value },
    /// `when` or `with` could not be evaluated. The step runs until it is retried or ends without
    /// success. The reason quotes the package, and never case content.
    Stuck { step: StepKey, reason: String },
    /// Work on a running step must stop, because of an `end` step or [`Event::Cancel`].
    Withdraw { step: StepKey },
    /// Comes once for every step, however it ended.
    Ended { step: StepKey, status: StepStatus, output: Option<Digest> },
    /// Comes once, last.
    Closed(Closure),
}

/// The event was refused, and nothing changed.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("the case is already open")]
    AlreadyOpened,
    #[error("the case is closed")]
    Closed,
    #[error("step `{0}` is not running")]
    NotRunning(StepKey),
    #[error("step `{0}` never started, so it cannot have succeeded")]
    NeverStarted(StepKey),
    #[error(transparent)]
    Content(#[from] ContentError),
}

/// The definition of the step that `key` is a run of.
pub fn step<'w>(workflow: &'w Workflow, key: &StepKey) -> Option<&'w Step> {
    workflow.get(key.as_str())
}
