//! An apalis back end over the `jobs` index, and the worker that wakes the cases in it.

use std::{
    convert::Infallible,
    task::{Context, Poll},
    time::Duration,
};

use apalis::prelude::{Data, WorkerBuilder, WorkerBuilderExt};
use apalis_core::{
    backend::{Backend, BackendConfig, finalize::Ephemeral},
    layers::Identity,
    task::{Task, task_id::RandomId},
    worker::context::WorkerContext,
};
use countersign_store::{Batch, Cell, StoreError};
use countersign_types::Id;
use futures_util::FutureExt;
use sea_query::{Expr, ExprTrait, Order, Query};
use tokio::sync::mpsc;

use super::job::HELD_LANE;
use crate::{Error, Platform, Result, tables::JOBS};

/// How soon a node finds work that another process left for it.
const POLL_EVERY: Duration = Duration::from_millis(250);
const BETWEEN_SIGNALS: Duration = Duration::from_millis(5);
const WAKE_UPS_AT_ONCE: usize = 64;
const REFUSED_CASE_WAITS: Duration = Duration::from_secs(5);
const BROKEN_CASE_WAITS: Duration = Duration::from_secs(60);

struct WakeUp {
    case: Id,
    lane: String,
    due: i64,
    /// The next round begins when every clone has been dropped, so it finds no row twice.
    _round: mpsc::Sender<Infallible>,
}

struct DueCases(mpsc::UnboundedReceiver<WakeUp>);

impl Platform {
    pub(super) async fn carry_wake_ups(self) {
        loop {
            let (found, due) = mpsc::unbounded_channel();
            let worker = WorkerBuilder::new(format!("wake-{}", Id::generate()))
                .backend(DueCases(due))
                .catch_panic()
                .concurrency(WAKE_UPS_AT_ONCE)
                .data(self.clone())
                .build(wake);
            tokio::select! {
                ended = worker.run().boxed() => tracing::error!(error = ?ended.err(), "the queue's worker ended, and starts again"),
                () = self.keep_polling(found) => {}
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
    }

    /// On a node that runs no steps: passes its nudges on to those that do.
    pub(super) async fn keep_signalling(self) {
        loop {
            self.queue.nudge.notified().await;
            // Their polls find the work in any case.
            self.store.signal().await.ok();
            tokio::time::sleep(BETWEEN_SIGNALS).await;
        }
    }

    pub(super) async fn keep_listening(self) {
        loop {
            let Err(error) = self.store.listen(|| self.queue.nudge.notify_one()).await;
            tracing::debug!(%error, "could not listen to other nodes");
            tokio::time::sleep(POLL_EVERY * 4).await;
        }
    }

    /// One round, without the worker. Returns whether anything was due.
    pub(super) async fn wake_due_cases(&self) -> Result<bool> {
        let (found, mut due) = mpsc::unbounded_channel();
        self.poll_lanes(&found, mpsc::channel(1).0).await?;
        let any = !due.is_empty();
        while let Ok(wake_up) = due.try_recv() {
            self.wake_case(&wake_up).await?;
        }
        Ok(any)
    }

    async fn keep_polling(&self, found: mpsc::UnboundedSender<WakeUp>) {
        loop {
            let (round, mut round_over) = mpsc::channel(1);
            let polled = self.poll_lanes(&found, round).await;
            round_over.recv().await;
            match polled {
                Ok(true) => {}
                Ok(false) => drop(tokio::time::timeout(POLL_EVERY, self.queue.nudge.notified()).await),
                Err(error) => {
                    tracing::warn!(%error, "could not read the queue");
                    tokio::time::sleep(POLL_EVERY * 4).await;
                }
            }
        }
    }

    /// Returns whether a lane gave all that was asked of it, and so may have more.
    async fn poll_lanes(
        &self,
        found: &mpsc::UnboundedSender<WakeUp>,
        round: mpsc::Sender<Infallible>,
    ) -> Result<bool> {
        let (mut backlogs, mut more) = (Vec::new(), false);
        for (lane, earliest) in self.lanes_in_use().await? {
            let now = if lane == HELD_LANE { self.directory().await?.ticks } else { self.now().micros() };
            if earliest > now {
                continue;
            }
            let room = self.free_slots(&lane).min(WAKE_UPS_AT_ONCE);
            let mut query = Query::select();
            query
                .columns(["case_id", "due_at"])
                .from(JOBS.name)
                .and_where(Expr::col("lane").eq(lane.as_str()));
            query.and_where(Expr::col("due_at").lte(now)).order_by("due_at", Order::Asc).limit(room as u64);
            let rows = if room == 0 { Vec::new() } else { self.store.fetch(&query).await? };
            if rows.len() == room {
                backlogs.push(lane.clone());
                more |= room > 0;
            }
            for row in rows {
                found
                    .send(WakeUp {
                        case: row.parse(0)?,
                        lane: lane.clone(),
                        due: row.int(1)?,
                        _round: round.clone(),
                    })
                    .ok();
            }
        }
        self.queue.lanes.set_backlogs(&backlogs);
        Ok(more)
    }

    /// With the earliest time in each. One probe of the index for each lane, where `GROUP BY` would read every job.
    pub(crate) async fn lanes_in_use(&self) -> Result<Vec<(String, i64)>> {
        let mut lanes = Vec::<(String, i64)>::new();
        loop {
            let last = lanes.last().map_or("", |(lane, _)| lane);
            let mut next = Query::select();
            next.columns(["lane", "due_at"]).from(JOBS.name).and_where(Expr::col("lane").gt(last));
            next.order_by_columns([("lane", Order::Asc), ("due_at", Order::Asc)]).limit(1);
            let Some(row) = self.store.fetch_by_key(&next).await?.pop() else { return Ok(lanes) };
            lanes.push((row.text(0)?.to_owned(), row.int(1)?));
        }
    }

    async fn wake_case(&self, WakeUp { case, lane, due, .. }: &WakeUp) -> Result<()> {
        let desk = self.desks.of(*case);
        self.forget_if_stale(&desk).await?;
        let woken = self.continue_case(&desk, |draft| {
            draft.woken_from(lane, *due);
            draft.recover_lapsed_leases()
        });
        let (id, mut batch) = (format!("{case}/{lane}"), Batch::default());
        let wait = match woken.await {
            Err(Error::NotFound("case")) => None,
            Err(Error::Store(error @ StoreError::Refused(_))) if lane != HELD_LANE => {
                tracing::warn!(%case, %error, "could not wake a case");
                Some(REFUSED_CASE_WAITS)
            }
            Err(error) if !matches!(error, Error::Store(_)) => {
                self.raise_alarm(&format!("Case {case} cannot go on. {error}")).await;
                Some(BROKEN_CASE_WAITS)
            }
            done => return done,
        };
        // It must not stay at the head of its lane, in the way of all others.
        let later = match wait {
            Some(_) if lane == HELD_LANE => Some(self.directory().await?.ticks + 1),
            wait => wait.map(|wait| (self.now() + wait).micros()),
        };
        match later {
            Some(later) => {
                batch.put(&JOBS, [id.into(), lane.as_str().into(), later.into(), Cell::text(case)])
            }
            None => batch.delete(&JOBS, id),
        }
        Ok(self.store.commit(batch).await?)
    }
}

async fn wake(wake_up: WakeUp, platform: Data<Platform>) {
    if let Err(error) = platform.wake_case(&wake_up).await {
        tracing::warn!(case = %wake_up.case, %error, "could not wake a case");
        tokio::time::sleep(POLL_EVERY).await;
    }
}

impl Backend for DueCases {
    type Task = Task<WakeUp>;
    type Error = Infallible;

    fn poll_ready(&mut self, _: &mut Context<'_>, _: &WorkerContext) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn poll_next(
        &mut self,
        context: &mut Context<'_>,
        _: &WorkerContext,
    ) -> Poll<Option<Result<Self::Task, Infallible>>> {
        self.0.poll_recv(context).map(|due| due.map(|wake_up| Ok(Task::new(wake_up))))
    }

    fn poll_close(&mut self, _: &mut Context<'_>, _: &WorkerContext) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }
}

impl BackendConfig for DueCases {
    type Args = WakeUp;
    type Id = RandomId;
    type Kind = Ephemeral;
    type Config = ();
    type Layer = Identity;

    fn config(&self) -> &() {
        &()
    }

    fn middleware(&mut self, _: &mut WorkerContext) -> Identity {
        Identity::new()
    }
}
