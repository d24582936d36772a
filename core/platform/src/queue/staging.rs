//! Keeps steps waiting, so that the demo can set its cases up without a model.

use std::time::Duration;

use countersign_engine::StepKey;
use countersign_types::Id;

use super::Errand;
use crate::{Actor, Error, Operator, Result};

impl Operator {
    /// While this is set, model steps stay in the queue, where a person can take them over.
    pub fn keep_models_waiting(&self, wait: bool) {
        self.0.queue.lanes.set_models_wait(wait);
    }

    /// Puts off a model step that is in the queue. The case shows `reason`.
    pub async fn postpone(
        &self,
        actor: &Actor,
        case: Id,
        step: &StepKey,
        reason: &str,
        span: Duration,
    ) -> Result<()> {
        self.0
            .work_on(actor, case, |draft, _| {
                let waits = |_: &_, job: &mut super::Job| {
                    job.step == *step && job.lease.is_none() && matches!(job.errand, Errand::Model { .. })
                };
                let taken = draft.state.jobs.extract_if(.., waits).next();
                let (_, job) = taken
                    .ok_or_else(|| Error::Stale("This step is not waiting for the model.".to_owned()))?;
                draft.queue_again(job, reason, Some(span));
                Ok(())
            })
            .await
    }
}
