//! Runs the work that cases ask for.
//!
//! The truth about a job is in its case's state, under a fenced lease. The change that makes a job
//! ready leases it at once if its lane has room. Everything else (overflow, retries, timers, a dead
//! node's leases) is found in the `jobs` index and carried by an apalis worker. A wake-up holds only
//! ids, so a doubled one is harmless.

mod job;
mod lanes;
mod lease;
mod markers;
mod run;
mod staging;
mod wake;

use std::{future::Future, sync::Arc, time::Duration};

use countersign_store::StoreError;
pub use job::{CLOCK_LANE, Errand, HELD_LANE, Job};
use lanes::Lanes;
pub use lanes::Limits;
pub use run::{Answers, Dispatch};
use tokio::{runtime::Handle, sync::Notify, task::JoinHandle};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Operator, Platform,
    cases::CaseState,
    tables::{INBOX, JOBS},
};

const TIDY_EVERY: Duration = Duration::from_secs(15);
const LONGEST_GOODBYE: Duration = Duration::from_secs(20);
const LONGEST_HANDOVER: Duration = Duration::from_secs(10);

/// What a node does. Every node seals the ledger, and so keeps its own witness file current.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    All,
    /// Answers requests, and runs no step.
    Web,
    /// Runs steps, and answers no request.
    Worker,
}

pub struct Queue {
    /// This process, as the holder of leases.
    node: String,
    /// The web server's threads have runtimes of their own, which end with it.
    runtime: Handle,
    lanes: Lanes,
    tasks: TaskTracker,
    stopping: CancellationToken,
    /// Tells the poller that there is something to find before its next round.
    nudge: Arc<Notify>,
}

impl Queue {
    pub fn new(limits: std::collections::BTreeMap<String, Limits>) -> Self {
        let nudge = Arc::new(Notify::new());
        let lanes = Lanes::new(Arc::clone(&nudge), limits);
        Self {
            node: countersign_types::Id::generate().to_string(),
            runtime: Handle::current(),
            lanes,
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            nudge,
        }
    }

    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        self.tasks.spawn_on(work, &self.runtime)
    }

    /// Called after each commit.
    pub fn notice(&self, state: &CaseState) {
        if state.jobs.values().any(|job| job.is_due(state.updated_at)) {
            self.nudge.notify_one();
        }
    }

    pub fn until_stopped(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }
}

impl Operator {
    /// Lets this process seal the ledger and, if its role allows, run steps.
    pub fn start(&self, role: Role) {
        let platform = &self.0;
        platform.queue.until_stopped(platform.clone().keep_ledger_sealed());
        platform.queue.until_stopped(platform.clone().keep_erasing());
        platform.queue.until_stopped(platform.clone().keep_watching_for_a_restore());
        if role == Role::Web {
            return platform.queue.until_stopped(platform.clone().keep_signalling());
        }
        platform.queue.lanes.set_open(true);
        platform.queue.until_stopped(platform.clone().carry_wake_ups());
        platform.queue.until_stopped(platform.clone().keep_listening());
        platform.queue.until_stopped(platform.clone().keep_tidy());
        platform.queue.until_stopped(platform.clone().keep_following());
        platform.queue.until_stopped(platform.clone().keep_channels_polled());
        platform.queue.until_stopped(platform.clone().keep_notices_delivered());
        platform.queue.until_stopped(platform.clone().keep_inbox_reviewed());
    }

    /// Instead of [`Operator::start`]: runs all that is due by the clock, until nothing is.
    pub async fn run_until_idle(&self) -> crate::Result<()> {
        let (platform, tasks) = (&self.0, &self.0.queue.tasks);
        platform.queue.lanes.set_open(true);
        platform.review_inbox(&*platform.directory().await?).await?;
        loop {
            tasks.close();
            tasks.wait().await;
            tasks.reopen();
            if !platform.wake_due_cases().await? {
                return Ok(());
            }
        }
    }

    /// Takes no more work. Requests are still served, and leave their steps to other nodes.
    pub fn wind_down(&self) {
        self.0.queue.lanes.set_open(false);
        self.0.queue.stopping.cancel();
    }

    /// Waits for calls that are under way, seals what they recorded, and hands over to other nodes.
    pub async fn stop(&self) {
        let (platform, tasks) = (&self.0, &self.0.queue.tasks);
        self.wind_down();
        tasks.close();
        if tokio::time::timeout(LONGEST_GOODBYE, tasks.wait()).await.is_err() {
            tracing::warn!("stopped with calls under way; they will be recovered as after a crash");
        }
        let hand_over = async {
            platform.ledger.seal().await?;
            platform.release_leases().await?;
            crate::Result::<()>::Ok(platform.store.signal().await?)
        };
        let handed_over = tokio::time::timeout(LONGEST_HANDOVER, hand_over).await;
        if let Err(error) = handed_over.unwrap_or_else(|_| Err(StoreError::silent().into())) {
            tracing::warn!(%error, "another node or the next start will seal the last ledger entries");
        }
    }
}

impl Platform {
    async fn keep_ledger_sealed(self) {
        let alarm = |message: String| {
            let platform = self.clone();
            self.queue.spawn(async move { platform.raise_alarm(&message).await });
        };
        self.ledger.keep_sealing(alarm).await;
    }

    /// Also notices within a second that someone has tampered with the grants.
    async fn keep_inbox_reviewed(self) {
        let mut reviewed = None;
        loop {
            if let Ok(directory) = self.directory().await
                && reviewed != Some(directory.ticks)
            {
                match self.review_inbox(&directory).await {
                    Ok(()) => reviewed = Some(directory.ticks),
                    Err(error) => tracing::warn!(%error, "could not review the inbox"),
                }
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn keep_tidy(self) {
        loop {
            tokio::time::sleep(TIDY_EVERY).await;
            let tidied = self.store.tidy(&[&JOBS, &INBOX, &countersign_ledger::PENDING]).await;
            if let Err(error) = self
                .forget_expired_sign_ins()
                .await
                .and(self.forget_old_notices().await)
                .and(self.forget_expired_imports().await)
                .and(tidied.map_err(Into::into))
            {
                tracing::warn!(%error, "could not tidy the database");
            }
        }
    }
}
