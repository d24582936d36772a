//! What becomes of an approved action: never twice, and never silently dropped.

use std::time::Duration;

use countersign_blocks::{Delivery, Finding, Lookup};
use countersign_engine::Ending;
use serde_json::{Value, json};

use crate::{
    ActionState, Result, TaskKind,
    approvals::Proposal,
    cases::{Draft, Serial},
    queue::{Errand, Job},
};

const MOST_ATTEMPTS: u32 = 8;

impl Draft<'_> {
    /// Queues an attempt. Whether it may be made is decided when its turn comes.
    pub fn send_when_possible(&mut self, serial: Serial) -> Result<()> {
        let action = self.state.action_mut(serial)?;
        action.state = ActionState::Approved;
        let (step, digest) = (action.step.clone(), action.digest);
        let Proposal { operation, route, .. } = self.read(digest)?;
        self.queue(
            step,
            Errand::Send(serial),
            format!("connector/{}/{}", self.platform.gateway.carrier(&operation.block), route.account),
        );
        Ok(())
    }

    pub fn mark_sending(&mut self, serial: Serial, attempt: u32) -> Result<()> {
        let action = self.state.action_mut(serial)?;
        action.state = ActionState::Sending;
        let facts = json!({ "action": serial, "digest": action.digest, "attempt": attempt });
        self.log("action.sending", facts, []);
        Ok(())
    }

    /// `job` is `None` if the answer came so late that the lease had passed to someone else.
    pub fn delivered(&mut self, serial: Serial, job: Option<Job>, delivery: &Delivery) -> Result<()> {
        match (delivery, job) {
            (Delivery::Done(output), _) => self.confirm(serial, output.clone()),
            (_, None) => Ok(()),
            (Delivery::Refused { reason }, _) => self.stop_trying(serial, reason),
            (Delivery::NotNow { reason, retry_after }, Some(job)) => {
                self.try_again(serial, job, reason, *retry_after)
            }
            (Delivery::Unknown { reason, retry_after }, Some(job)) => {
                self.lost_answer(serial, job, reason, *retry_after)
            }
        }
    }

    /// After a lost reply or a crash in the middle of a call.
    pub fn lost_answer(
        &mut self,
        serial: Serial,
        job: Job,
        reason: &str,
        retry_after: Option<Duration>,
    ) -> Result<()> {
        let action = self.state.action_mut(serial)?;
        action.maybe_sent = true;
        let digest = action.digest;
        if self.read::<Proposal>(digest)?.route.idempotent {
            self.try_again(serial, job, reason, retry_after)
        } else if self.lookup_of(serial)? == Lookup::None {
            self.outcome_unknown(serial, reason)
        } else {
            self.state.action_mut(serial)?.state = ActionState::Unknown;
            self.queue_again(Job { errand: Errand::LookUp(serial), ..job }, reason, retry_after);
            Ok(())
        }
    }

    pub fn looked_up(&mut self, serial: Serial, job: Job, finding: &Finding) -> Result<()> {
        match finding {
            Finding::Happened(output) => self.confirm(serial, output.clone()),
            Finding::NotFound if self.lookup_of(serial)? == Lookup::Final => {
                self.state.action_mut(serial)?.maybe_sent = false;
                let job = Job { errand: Errand::Send(serial), ..job };
                self.try_again(serial, job, "The service confirms that the last attempt had no effect.", None)
            }
            Finding::NotFound => {
                self.outcome_unknown(serial, "The service has no record of it yet, but it may still arrive.")
            }
            Finding::CannotTell => {
                self.outcome_unknown(serial, "The service could not say whether it arrived.")
            }
        }
    }

    pub fn confirm(&mut self, serial: Serial, output: Value) -> Result<()> {
        let action = self.state.action_mut(serial)?;
        if std::mem::replace(&mut action.state, ActionState::Confirmed) == ActionState::Confirmed {
            return Ok(());
        }
        action.note = None;
        let step = action.step.clone();
        if action.abandoned || !self.is_running(&step) {
            let output = Some(self.contents.put(output.clone()));
            self.state.action_mut(serial)?.unused_output = output;
        }
        self.drop_jobs_of(serial);
        self.log("action.confirmed", json!({ "action": serial }), []);
        self.withdraw_tasks(|task| task.action == Some(serial));
        if self.state.action(serial)?.unused_output.is_some() {
            Ok(())
        } else {
            self.end_step(step, Ending::Succeeded(output))
        }
    }

    pub fn outcome_unknown(&mut self, serial: Serial, cause: &str) -> Result<()> {
        let reason =
            format!("This may or may not have happened. {cause} Check with the service before you choose.");
        self.needs_person(serial, ActionState::Unknown, TaskKind::OutcomeUnknown, reason)
    }

    pub fn action_failed(&mut self, serial: Serial, reason: String) -> Result<()> {
        self.needs_person(serial, ActionState::Failed, TaskKind::Failed, reason)
    }

    pub fn drop_jobs_of(&mut self, serial: Serial) {
        self.state.jobs.retain(|_, job| job.errand.action() != Some(serial));
    }

    fn try_again(
        &mut self,
        serial: Serial,
        job: Job,
        reason: &str,
        retry_after: Option<Duration>,
    ) -> Result<()> {
        let action = self.state.action_mut(serial)?;
        if action.abandoned || job.failures + 1 >= MOST_ATTEMPTS {
            return self.stop_trying(serial, reason);
        }
        action.state = ActionState::Approved;
        self.queue_again(job, reason, retry_after);
        Ok(())
    }

    fn stop_trying(&mut self, serial: Serial, reason: &str) -> Result<()> {
        let action = self.state.action(serial)?;
        if action.maybe_sent {
            self.outcome_unknown(serial, reason)
        } else if action.abandoned {
            self.withdraw_action(serial)
        } else {
            self.action_failed(serial, reason.to_owned())
        }
    }

    fn needs_person(
        &mut self,
        serial: Serial,
        state: ActionState,
        kind: TaskKind,
        reason: String,
    ) -> Result<()> {
        let note = Some(self.put_text(reason.clone()));
        let action = self.state.action_mut(serial)?;
        (action.state, action.note) = (state, note);
        let step = action.step.clone();
        self.drop_jobs_of(serial);
        self.log(
            if state == ActionState::Failed { "action.failed" } else { "action.unknown" },
            json!({ "action": serial }),
            note,
        );
        self.open_task(step, kind, reason, Some(serial));
        Ok(())
    }

    fn lookup_of(&self, serial: Serial) -> Result<Lookup> {
        let operation = self.platform.operation(&self.state.action(serial)?.operation);
        Ok(operation.map_or(Lookup::None, |operation| operation.lookup))
    }
}
