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

pub use job::{CLOCK_LANE, Errand, HELD_LANE, Job};
use lanes::Lanes;
pub use lanes::Limits;
pub use run::Dispatch;
use tokio::{runtime::Handle, sync::Notify, task::JoinHandle};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Operator, Platform,
    cases::CaseState,
    tables::{INBOX, JOBS},
};

const TIDY_EVERY: Duration = Duration::from_secs(15);
const LONGEST_GOODBYE: Duration = Duration::from_secs(20);

pub struct Queue {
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
    /// Lets this process run steps and seal the ledger.
    pub fn start(&self) {
        let platform = &self.0;
        platform.queue.lanes.set_open(true);
        platform.queue.until_stopped(platform.clone().carry_wake_ups());
        platform.queue.until_stopped(platform.clone().keep_ledger_sealed());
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

    /// Takes no more work, waits for calls that are under way, and seals what they recorded.
    pub async fn stop(&self) {
        let queue = &self.0.queue;
        queue.lanes.set_open(false);
        queue.stopping.cancel();
        queue.tasks.close();
        if tokio::time::timeout(LONGEST_GOODBYE, queue.tasks.wait()).await.is_err() {
            tracing::warn!("stopped with calls under way; they will be recovered as after a crash");
        }
        if let Err(error) = self.0.ledger.seal().await {
            tracing::warn!(%error, "the last ledger entries will be sealed at the next start");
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
