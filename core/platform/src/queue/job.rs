use std::time::Duration;

use countersign_engine::StepKey;
use countersign_types::{Digest, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cases::{Draft, Serial};

/// Wakes a case at a time: a lease's end, or a timer.
pub const CLOCK_LANE: &str = "clock";
/// Wakes a case when the grants change. Its times are readings of `authority_clock`.
pub const HELD_LANE: &str = "held";

const LONGEST_BACKOFF: Duration = Duration::from_secs(300);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);

/// One call that a step needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub step: StepKey,
    pub errand: Errand,
    /// Each service has its own, so that a slow one holds up no other.
    pub lane: String,
    pub due_at: Timestamp,
    pub failures: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease: Option<Lease>,
    /// The reading of `authority_clock` under which it was last told to wait.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_at: Option<i64>,
    /// Why it is waiting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<Digest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Errand {
    Tool,
    Model {
        released: bool,
    },
    Send(Serial),
    LookUp(Serial),
    /// Of a [`crate::conversations::Remote`].
    Fetch(Digest),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Lease {
    /// Only the worker that holds this number may report on the job.
    pub fence: Serial,
    pub until: Timestamp,
}

impl Errand {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Model { .. } => "model",
            Self::Send(_) => "send",
            Self::LookUp(_) => "look_up",
            Self::Fetch(_) => "fetch",
        }
    }

    pub fn action(self) -> Option<Serial> {
        if let Self::Send(action) | Self::LookUp(action) = self { Some(action) } else { None }
    }
}

impl Job {
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.lease.is_none() && self.held_at.is_none() && self.due_at <= now
    }

    /// The lane and the time at which its case must be looked at again.
    pub fn wake(&self) -> (&str, i64) {
        match (self.lease, self.held_at) {
            (Some(lease), _) => (CLOCK_LANE, lease.until.micros()),
            (None, Some(ticks)) => (HELD_LANE, ticks + 1),
            (None, None) => (&self.lane, self.due_at.micros()),
        }
    }
}

impl Draft<'_> {
    pub fn queue(&mut self, step: StepKey, errand: Errand, lane: String) {
        self.put_job(Job {
            step,
            errand,
            lane,
            due_at: self.now,
            failures: 0,
            lease: None,
            held_at: None,
            note: None,
        });
    }

    /// Waits twice as long after each failure, and at least as long as the service asked.
    pub fn queue_again(&mut self, job: Job, reason: &str, retry_after: Option<Duration>) {
        let backoff = Duration::from_secs(1 << job.failures.min(16)).min(LONGEST_BACKOFF);
        // Spreads out the retries of cases that failed together.
        let jitter = 0.75 + (self.now.micros() % 250) as f64 / 1000.0;
        let due_at =
            self.now + backoff.mul_f64(jitter).max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER));
        let (failures, note) =
            (job.failures + 1, Some(self.put_text(format!("{reason} It will be tried again."))));
        self.log(
            "step.postponed",
            json!({ "step": job.step, "failures": failures, "until": due_at.to_string() }),
            note,
        );
        self.put_job(Job { due_at, failures, note, lease: None, ..job });
    }

    fn put_job(&mut self, job: Job) {
        let serial = self.state.next_serial();
        self.state.jobs.insert(serial, job);
    }
}
