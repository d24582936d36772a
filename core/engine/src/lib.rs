//! The workflow engine, as a pure function: it has no I/O, no clock and no randomness of its own.

mod advance;
mod again;
mod assess;
mod frame;
mod loops;
mod outline;
mod rework;
mod run;
mod scope;
mod turn;

pub use advance::advance;
pub use assess::{Assessment, Review, assess, review};
use countersign_packages::{Step, Workflow};
use countersign_types::{ContentError, Digest, Timestamp};
pub use outline::{ancestors, feeders, outline};
pub use run::{Closure, Run, StepKey, StepRun, StepStatus};
use serde_json::Value;

/// The most runs of steps that one case can hold. A loop that would pass it is stuck.
pub const MOST_STEP_RUNS: usize = 20_000;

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
    /// Ends the waits that are due. Harmless at any time, on a closed case too.
    Tick,
    /// The requester's `{text}`. It goes to one wait, now or when the next one starts.
    Reply {
        message: Value,
    },
    /// Runs the model and task steps that feed a running action again, and then the action.
    Rework {
        step: StepKey,
    },
    /// Runs `from` and what depends on it again, or else all that did not succeed. An open case takes
    /// only a step that failed or expired. Running steps and succeeded actions stay as they are.
    Reopen {
        from: Option<StepKey>,
    },
    Cancel,
}

/// What the platform must store and do, in this order. No step starts in a batch that closes the case.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// A tool, model, action or task step is now running. The answer is [`Event::StepEnded`].
    /// Once `expires_at` has passed, that answer is [`Ending::Expired`].
    Start { step: StepKey, with: Value, expires_at: Option<Timestamp> },
    /// The step's last run is forgotten. It will start, be skipped or be cancelled anew, unless it was
    /// inside a loop that begins afresh or is skipped.
    Reset { step: StepKey },
    /// An expression could not be evaluated, or a loop met its bound. The step runs until it is retried or ends without
    /// success. The reason quotes the package, and never case content.
    Stuck { step: StepKey, reason: String },
    /// Work on a running step must stop, because the case closes or a stuck loop is reopened.
    Withdraw { step: StepKey },
    /// Comes once for each run of a step, however it ended. Nested steps that were never reached get none.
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
    #[error("step `{0}` ends by itself")]
    Held(StepKey),
    #[error("step `{0}` is not an action that waits for a decision")]
    NotProposed(StepKey),
    #[error("the case is open, so only a step that failed or expired can run again")]
    StillOpen,
    #[error("step `{0}` has not run in this case")]
    NotReached(StepKey),
    #[error("step `{0}` has been carried out, and an action that succeeded never runs again")]
    AlreadyActed(StepKey),
    #[error("step `{0}` belongs to an earlier round, and only the last round can run again")]
    EarlierRound(StepKey),
    #[error("no step would run again")]
    NothingToRun,
    #[error(transparent)]
    Content(#[from] ContentError),
}

/// The definition of the step that `key` is a run of.
pub fn step<'w>(workflow: &'w Workflow, key: &StepKey) -> Option<&'w Step> {
    frame::Frame::locate(workflow, key).map(|(_, step)| step)
}
