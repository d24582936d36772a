//! Makes a leased call, keeps its lease alive, and records how it ended.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use countersign_blocks::{Attachment, Delivery, FileRef, Finding};
use countersign_harness::{Report, Verdict};
use countersign_packages::OperationRef;
use countersign_types::Id;
use futures_util::FutureExt;
use serde_json::Value;

use super::{Errand, lanes::Slot, lease::LEASE};
use crate::{
    Error, Platform, Result,
    approvals::{Permit, Proposal},
    cases::{Desk, Draft, Serial},
    crash_points,
    models::ModelCall,
    records,
};

/// How long a node that is stopping waits for a call that could run again.
const GRACE: Duration = Duration::from_secs(5);
const BROKE: &str = "The block that does this broke down. Its operator will find the cause in the log.";

/// A call to start once its lease has committed.
pub struct Dispatch {
    pub(super) ticket: Ticket,
    pub(super) call: Call,
    pub(super) slot: Slot,
    pub(super) slug: String,
}

#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub job: Serial,
    pub fence: Serial,
    pub errand: Errand,
}

pub(super) enum Call {
    Tool(OperationRef, Arc<Value>),
    Model(ModelCall),
    Send(Permit),
    LookUp(Proposal),
    Fetch(crate::conversations::Remote),
}

enum Answer {
    Tool(Delivery),
    Found(crate::sources::Found),
    Model(Box<Report>),
    Delivery(Delivery),
    Finding(Finding),
    File(Result<crate::Upload, countersign_blocks::Trouble>),
    Panicked,
    /// This node is stopping, and another may make the call.
    Abandoned,
}

/// The answers for one case that have yet to be recorded. Those that arrive during a commit share the next
/// one, or a long loop would write its whole case once for each call.
#[derive(Default)]
pub struct Answers {
    waiting: parking_lot::Mutex<Vec<(Ticket, Answer)>>,
    recording: tokio::sync::Mutex<()>,
}

impl Answer {
    /// How long the service asked to be left alone.
    fn pause(&self) -> Option<Duration> {
        match self {
            Self::Tool(Delivery::NotNow { retry_after, .. })
            | Self::Delivery(Delivery::NotNow { retry_after, .. }) => *retry_after,
            Self::Model(report) if let Verdict::TryLater { retry_after, .. } = report.verdict => retry_after,
            _ => None,
        }
    }

    /// With whether that is a failure.
    fn outcome(&self) -> (&'static str, bool) {
        match self {
            Self::Tool(delivery) | Self::Delivery(delivery) => match delivery {
                Delivery::Done(_) => ("done", false),
                Delivery::NotNow { .. } => ("postponed", true),
                Delivery::Refused { .. } => ("refused", true),
                Delivery::Unknown { .. } => ("unknown", true),
            },
            Self::Model(report) => match report.verdict {
                Verdict::Accepted(_) => ("done", false),
                Verdict::Flagged { .. } => ("flagged", false),
                Verdict::Abstained { .. } => ("abstained", false),
                Verdict::Unable { .. } => ("refused", true),
                Verdict::TryLater { .. } => ("postponed", true),
            },
            Self::Finding(Finding::CannotTell) => ("unknown", true),
            Self::Finding(_) | Self::Found(_) | Self::File(Ok(_)) => ("done", false),
            Self::File(Err(_)) | Self::Panicked | Self::Abandoned => ("failed", true),
        }
    }
}

impl Platform {
    pub(crate) fn dispatch(&self, desk: &Arc<Desk>, dispatch: Dispatch) {
        self.queue.spawn(self.clone().run(Arc::clone(desk), dispatch));
    }

    async fn run(self, desk: Arc<Desk>, Dispatch { ticket, call, slot, slug }: Dispatch) {
        crash_points::pass("before a call");
        // An attempt at an action is always seen to its end. Anything else can simply run again.
        let can_abandon = !matches!(ticket.errand, Errand::Send(_));
        let call = AssertUnwindSafe(self.call(desk.case, &slug, call)).catch_unwind();
        let call = Box::pin(call.map(|answer| answer.unwrap_or(Answer::Panicked)));
        let answer = tokio::select! {
            answer = self.measure_call((desk.case, ticket.errand.name(), slot.lane()), call, Answer::outcome) => answer,
            () = self.keep_lease(&desk, ticket), if can_abandon => return,
            () = self.keep_lease(&desk, ticket).then(|()| std::future::pending()), if !can_abandon => return,
            () = self.queue.stopping.cancelled().then(|()| tokio::time::sleep(GRACE)), if can_abandon => Answer::Abandoned,
        };
        crash_points::pass("after a call");
        if let Some(pause) = answer.pause() {
            slot.pause_lane(self.now(), pause);
        }
        drop(slot);
        desk.answers.waiting.lock().push((ticket, answer));
        let _recording = desk.answers.recording.lock().await;
        let answers = std::mem::take(&mut *desk.answers.waiting.lock());
        if !answers.is_empty() && !self.record_answers(&desk, &answers).await && answers.len() > 1 {
            // One that cannot be recorded must not take the others with it.
            for answer in answers.chunks(1) {
                Box::pin(self.record_answers(&desk, answer)).await;
            }
        }
    }

    /// Returns whether they were recorded.
    async fn record_answers(&self, desk: &Arc<Desk>, answers: &[(Ticket, Answer)]) -> bool {
        let record = |draft: &mut Draft<'_>| {
            answers.iter().try_for_each(|(ticket, answer)| draft.record(*ticket, answer))
        };
        // An answer exists nowhere else, so it outlasts an outage of the database.
        while let Err(error) = self.continue_case(desk, record).await {
            tracing::warn!(case = %desk.case, %error, "could not record the end of a step");
            if !matches!(error, Error::Store(_)) {
                return false;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        if answers.iter().any(|(_, answer)| matches!(answer, Answer::Found(found) if !found.cases.is_empty()))
            && let Err(error) = Box::pin(self.erase_late_copies(Some(desk.case))).await
        {
            tracing::warn!(case = %desk.case, %error, "the sources of a search will be checked again later");
        }
        true
    }

    /// Ends when the job is no longer this worker's.
    async fn keep_lease(&self, desk: &Arc<Desk>, ticket: Ticket) {
        loop {
            tokio::time::sleep(LEASE / 3).await;
            match Box::pin(self.continue_case(desk, |draft| Ok(draft.renew(ticket)))).await {
                Ok(true) => {}
                Ok(false) | Err(Error::NotFound("case")) => return,
                Err(error) => tracing::warn!(case = %desk.case, %error, "could not renew a lease"),
            }
        }
    }

    async fn call(&self, case: Id, slug: &str, call: Call) -> Answer {
        match call {
            Call::Tool(name, input) if name.block == crate::sources::BLOCK => {
                let found = Box::pin(self.search_sources(case, &input)).await;
                found.map_or_else(|error| Answer::Tool(not_begun(error)), Answer::Found)
            }
            Call::Tool(name, input) => {
                Answer::Tool(self.call_tool(case, slug, &name, &input).await.unwrap_or_else(not_begun))
            }
            Call::Model(call) => Answer::Model(Box::new(self.call_model(call).await)),
            Call::Send(permit) if permit.proposal().operation.block == records::BLOCK => {
                Answer::Delivery(ending_inside(self.write_record_for(case, slug, permit).await))
            }
            Call::Send(permit) if permit.proposal().operation.block == crate::internal::BLOCK => {
                Answer::Delivery(ending_inside(Box::pin(self.act_inside(case, permit)).await))
            }
            Call::Fetch(remote) => Answer::File(self.fetch_remote(remote).await),
            Call::Send(permit) => {
                Answer::Delivery(match self.files_in(case, &permit.proposal().payload).await {
                    Ok(files) => self.gateway.perform(permit, &files).await,
                    Err(error) => not_begun(error),
                })
            }
            Call::LookUp(proposal) => Answer::Finding(self.gateway.look_up(&proposal).await),
        }
    }

    async fn call_tool(&self, case: Id, slug: &str, name: &OperationRef, input: &Value) -> Result<Delivery> {
        let files = self.files_in(case, input).await?;
        Ok(match self.tools.get(&name.block) {
            Some(tool) => tool
                .run(&name.operation, input, &files)
                .await
                .map_or_else(|error| Delivery::Refused { reason: error.0 }, Delivery::Done),
            None if name.block == records::BLOCK => {
                Delivery::Done(self.read_records_for(slug, &name.operation, input).await?)
            }
            None => self.gateway.read(name, input, &files).await,
        })
    }

    async fn files_in(&self, case: Id, value: &Value) -> Result<Vec<Attachment>> {
        let mut files = Vec::new();
        for file in FileRef::find_all(value) {
            files.push(self.load_file(case, file).await?);
        }
        Ok(files)
    }
}

/// How an action ended whose whole effect is one commit of our own.
fn ending_inside(result: Result<Value>) -> Delivery {
    match result {
        Err(error @ Error::Store(countersign_store::StoreError::Unreachable(_))) => {
            Delivery::Unknown { reason: error.to_string(), retry_after: None }
        }
        result => result.map_or_else(not_begun, Delivery::Done),
    }
}

fn not_begun(error: Error) -> Delivery {
    match error {
        Error::Store(_) => Delivery::NotNow { reason: error.to_string(), retry_after: None },
        _ => Delivery::Refused { reason: error.to_string() },
    }
}

impl Draft<'_> {
    fn record(&mut self, ticket: Ticket, answer: &Answer) -> Result<()> {
        if let Answer::Abandoned = answer {
            self.release(ticket);
            return Ok(());
        }
        match (answer, ticket.errand, self.take_job(ticket)) {
            (Answer::Delivery(delivery), Errand::Send(action), job) => self.delivered(action, job, delivery),
            (_, _, None) => Ok(()),
            (Answer::Tool(answer), _, Some(job)) => self.tool_answered(job, answer),
            (Answer::Found(found), _, Some(job)) => {
                let output = self.take_found(found);
                self.tool_answered(job, &Delivery::Done(output))
            }
            (Answer::Model(report), _, Some(job)) => self.model_answered(job, report),
            (Answer::Finding(finding), Errand::LookUp(action), Some(job)) => {
                self.looked_up(action, job, finding)
            }
            (Answer::File(file), Errand::Fetch(remote), Some(job)) => self.fetched(job, remote, file),
            (_, Errand::Send(action), Some(job)) => self.lost_answer(action, job, BROKE, None),
            (_, Errand::LookUp(action), Some(_)) => self.outcome_unknown(action, BROKE),
            (_, Errand::Tool | Errand::Model { .. } | Errand::Fetch(_), Some(job)) => {
                self.hand_to_person(job.step, BROKE.to_owned())
            }
        }
    }
}
