//! Leases due jobs to this process, as part of a change.

use std::{sync::Arc, time::Duration};

use countersign_packages::StepKind;
use serde_json::json;

use super::{
    Dispatch, Errand, Job,
    job::Lease,
    run::{Call, Ticket},
};
use crate::{
    Error, Result,
    approvals::Clearance,
    cases::{Draft, Serial},
};

/// A dead node's work waits this long.
pub const LEASE: Duration = Duration::from_secs(8);
/// A job that was under way at this many crashes may be their cause.
const MOST_INTERRUPTIONS: u32 = 6;
const INTERRUPTED: &str = "Countersign was interrupted while this was under way.";

impl Draft<'_> {
    pub fn lease_due_jobs(&mut self) -> Result<Vec<Dispatch>> {
        let (now, ticks) = (self.now, self.directory.ticks);
        let due = |job: &Job| job.is_due(now) || job.held_at.is_some_and(|held_at| held_at != ticks);
        let mut dispatches = Vec::new();
        for serial in self.jobs_that(due) {
            let Some(job) = self.state.jobs.get(&serial).cloned() else { continue };
            let Some(slot) = self.platform.take_slot(&job.lane, self.woken) else {
                self.state.jobs.insert(serial, Job { held_at: None, ..job });
                continue;
            };
            let Some(call) = self.prepare_call(serial, &job)? else { continue };
            let lease = Lease { fence: self.state.next_serial(), until: now + LEASE };
            let ticket = Ticket { job: serial, fence: lease.fence, errand: job.errand };
            self.state.jobs.insert(serial, Job { lease: Some(lease), held_at: None, note: None, ..job });
            dispatches.push(Dispatch { ticket, call, slot, slug: self.state.slug.clone() });
        }
        Ok(dispatches)
    }

    /// Takes back the jobs of workers that have gone silent.
    pub(crate) fn recover_lapsed_leases(&mut self) -> Result<()> {
        let now = self.now;
        for serial in self.jobs_that(|job| job.lease.is_some_and(|lease| lease.until <= now)) {
            let Some(job) = self.state.jobs.remove(&serial) else { continue };
            match job.errand {
                Errand::Send(action) => self.lost_answer(action, job, INTERRUPTED, None)?,
                _ if job.failures < MOST_INTERRUPTIONS => self.queue_again(job, INTERRUPTED, None),
                Errand::LookUp(action) => self.outcome_unknown(action, INTERRUPTED)?,
                Errand::Tool | Errand::Model { .. } | Errand::Fetch(_) => {
                    self.hand_to_person(job.step, INTERRUPTED.to_owned())?
                }
            }
        }
        Ok(())
    }

    /// False if the job has passed to someone else, or is no longer wanted.
    pub(super) fn renew(&mut self, ticket: Ticket) -> bool {
        let until = self.now + LEASE;
        let held = self.lease_of(ticket).map(|lease| lease.until = until).is_some();
        self.touched |= held;
        held
    }

    /// Lets any node take the job at once.
    pub(super) fn release(&mut self, ticket: Ticket) {
        if let Some(job) = self.take_job(ticket) {
            self.state.jobs.insert(ticket.job, Job { lease: None, ..job });
            self.touched = true;
        }
    }

    pub(super) fn take_job(&mut self, ticket: Ticket) -> Option<Job> {
        self.lease_of(ticket)?;
        self.state.jobs.remove(&ticket.job)
    }

    fn lease_of(&mut self, ticket: Ticket) -> Option<&mut Lease> {
        self.state.jobs.get_mut(&ticket.job)?.lease.as_mut().filter(|lease| lease.fence == ticket.fence)
    }

    fn jobs_that(&self, matches: impl Fn(&Job) -> bool) -> Vec<Serial> {
        self.state.jobs.iter().filter(|(_, job)| matches(job)).map(|(&serial, _)| serial).collect()
    }

    /// `None` if the job must not run after all.
    fn prepare_call(&mut self, serial: Serial, job: &Job) -> Result<Option<Call>> {
        Ok(Some(match (job.errand, &self.step(&job.step)?.kind) {
            (Errand::Tool, StepKind::Tool(operation)) => {
                Call::Tool(operation.clone(), Arc::clone(self.given(&job.step)?))
            }
            (Errand::Model { released }, StepKind::Model(skill)) => {
                Call::Model(self.model_call(job, skill, released)?)
            }
            (Errand::Fetch(remote), _) => Call::Fetch(self.read(remote)?),
            (Errand::LookUp(action), _) => Call::LookUp(self.read(self.state.action(action)?.digest)?),
            (Errand::Send(action), _) => match self.clear(action)? {
                Clearance::Cleared(permit) => {
                    self.mark_sending(action, job.failures + 1)?;
                    Call::Send(*permit)
                }
                Clearance::Held(reason) => {
                    self.hold(serial, job, reason);
                    return Ok(None);
                }
                Clearance::Lapsed => {
                    self.state.jobs.remove(&serial);
                    return Ok(None);
                }
            },
            _ => return Err(Error::Internal(format!("the job of step `{}` is of the wrong kind", job.step))),
        }))
    }

    fn hold(&mut self, serial: Serial, job: &Job, reason: String) {
        let mut note = job.note;
        if !note.is_some_and(|note| self.contents.get(note).is_ok_and(|told| **told == reason)) {
            note = Some(self.put_text(reason));
            self.log("step.held", json!({ "step": job.step }), note);
        }
        let held = Job { held_at: Some(self.directory.ticks), note, ..job.clone() };
        self.state.jobs.insert(serial, held);
    }
}
