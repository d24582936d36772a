//! Figures for Prometheus. A label is the name of a block, a model or a character, never part of a case.

use std::{future::Future, time::Instant};

use countersign_store::{Batch, StoreError};
use countersign_types::{Id, Timestamp};
use prometheus_client::{
    metrics::{
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};
use sea_query::{Asterisk, Expr, ExprTrait, Func, Query, SelectStatement};
use tracing::{Instrument, Span, field::Empty};

use crate::{
    Operator, Platform, Result,
    queue::HELD_LANE,
    tables::{ALARMS, INBOX, JOBS},
};

/// The target of every span that may be exported. They are at the debug level, and cost nothing unless asked for.
pub const SPANS: &str = "spans";
/// Counting stops here, so that a vast backlog costs no more to scrape than a large one.
const MOST_COUNTED: u64 = 100_000;

type Timings<Labels> = Family<Labels, Histogram>;
type ByLane = Family<[(&'static str, String); 1], Gauge>;

pub struct Metrics {
    calls: Timings<[(&'static str, String); 3]>,
    commits: Timings<[(&'static str, &'static str); 1]>,
}

/// Buckets from a millisecond to four minutes.
pub fn timings<Labels: Clone + std::hash::Hash + Eq>() -> Timings<Labels> {
    Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 10)))
}

impl Default for Metrics {
    fn default() -> Self {
        Self { calls: timings(), commits: timings() }
    }
}

/// Without the account, which can be an address.
fn service_of(lane: &str) -> &str {
    lane.match_indices('/').nth(1).and_then(|(end, _)| lane.get(..end)).unwrap_or(lane)
}

fn note_outcome(span: &Span, outcome: &str, failed: bool) {
    span.record("outcome", outcome);
    if failed {
        span.record("otel.status_code", "error");
    }
}

impl Platform {
    /// `outcome_of` gives a word for the answer, and whether it is a failure.
    pub(crate) async fn measure_call<T>(
        &self,
        (case, errand, lane): (Id, &'static str, &str),
        call: impl Future<Output = T>,
        outcome_of: impl FnOnce(&T) -> (&'static str, bool),
    ) -> T {
        let (service, began) = (service_of(lane), Instant::now());
        let span = tracing::debug_span!(
            target: SPANS, "call",
            otel.name = errand, otel.kind = "client", otel.status_code = Empty, case.id = %case, service, outcome = Empty,
        );
        let answer = call.instrument(span.clone()).await;
        let (outcome, failed) = outcome_of(&answer);
        note_outcome(&span, outcome, failed);
        let labels = [("kind", errand.into()), ("service", service.into()), ("outcome", outcome.into())];
        self.metrics.calls.get_or_create(&labels).observe(began.elapsed().as_secs_f64());
        answer
    }

    /// `cause` is the span of the request that asked for the change, if one did.
    pub(crate) async fn commit_measured(
        &self,
        case: Id,
        batch: Batch,
        cause: Span,
    ) -> Result<(), StoreError> {
        let began = Instant::now();
        let span = tracing::debug_span!(
            target: SPANS, parent: &cause, "commit", otel.status_code = Empty, case.id = %case, outcome = Empty,
        );
        let answer = self.store.commit(batch).instrument(span.clone()).await;
        let (outcome, failed) = match answer {
            Ok(()) => ("done", false),
            Err(StoreError::Conflict) => ("conflict", false),
            Err(StoreError::Unreachable(_)) => ("unreachable", true),
            Err(_) => ("refused", true),
        };
        note_outcome(&span, outcome, failed);
        self.metrics.commits.get_or_create(&[("outcome", outcome)]).observe(began.elapsed().as_secs_f64());
        answer
    }

    /// How many rows there are, and the least value of their first column.
    async fn count(&self, rows: &mut SelectStatement) -> Result<(i64, i64)> {
        let mut query = Query::select();
        query.expr(Func::count(Expr::col(Asterisk))).expr(Expr::cust("CAST(COALESCE(MIN(at), 0) AS BIGINT)"));
        let row = self
            .store
            .fetch_optional(query.from_subquery(rows.limit(MOST_COUNTED).take(), "counted"))
            .await?;
        row.map_or(Ok((0, 0)), |row| Ok((row.int(0)?, row.int(1)?)))
    }

    /// What is the same on every node.
    async fn read_gauges(&self, registry: &mut Registry) -> Result<()> {
        let rows = |table: &'static str, at: Expr| Query::select().expr_as(at, "at").from(table).take();
        let (now, due, late, mut held) = (self.now(), ByLane::default(), ByLane::default(), 0);
        for (lane, _) in self.lanes_in_use().await? {
            let mut jobs = rows(JOBS.name, Expr::col("due_at"));
            jobs.and_where(Expr::col("lane").eq(&lane)).order_by("due_at", sea_query::Order::Asc);
            if lane == HELD_LANE {
                held = self.count(&mut jobs).await?.0;
                continue;
            }
            let (count, oldest) = self.count(jobs.and_where(Expr::col("due_at").lte(now.micros()))).await?;
            let waited =
                if count == 0 { 0 } else { now.since(Timestamp::from_micros(oldest)).as_secs() as i64 };
            let labels = [("service", service_of(&lane).to_owned())];
            due.get_or_create(&labels).inc_by(count);
            let longest = late.get_or_create_owned(&labels);
            longest.set(Ord::max(longest.get(), waited));
        }
        registry.register("jobs_due", "Cases with a job that is due and that no node has taken", due);
        registry.register_with_unit(
            "jobs_late",
            "How long the oldest of them has been due",
            Unit::Seconds,
            late,
        );

        let waiting =
            |kind: &str| rows(INBOX.name, Expr::cust("0")).and_where(Expr::col("kind").eq(kind)).take();
        let mut gauges = vec![("cases_held", "Cases with an approved action that the gateway holds", held)];
        for (name, help, mut rows) in [
            ("approvals_waiting", "Actions that wait for a decision", waiting("approval")),
            ("tasks_waiting", "Tasks that wait for a person", waiting("task")),
            (
                "ledger_unsealed",
                "Changes that are not sealed yet",
                rows(countersign_ledger::PENDING.name, Expr::cust("0")),
            ),
            ("alarms", "Alarms raised so far", rows(ALARMS.name, Expr::cust("0"))),
        ] {
            gauges.push((name, help, self.count(&mut rows).await?.0));
        }
        for (name, help, value) in gauges {
            registry.register(name, help, gauge(value));
        }
        Ok(())
    }
}

fn gauge(value: i64) -> Gauge {
    let gauge = Gauge::default();
    gauge.set(value);
    gauge
}

impl Operator {
    /// As they are now. Without the database, this node's own figures are still given.
    pub async fn metrics(&self) -> Registry {
        let (platform, mut registry) = (&self.0, Registry::with_prefix("countersign"));
        let Metrics { calls, commits } = &platform.metrics;
        registry.register_with_unit(
            "call",
            "Calls to models, tools and connectors",
            Unit::Seconds,
            calls.clone(),
        );
        registry.register_with_unit("commit", "Changes to cases", Unit::Seconds, commits.clone());
        let up = platform.health().await.is_ok() && platform.read_gauges(&mut registry).await.is_ok();
        registry.register("database_up", "Whether this node can read the database", gauge(up.into()));
        registry
    }
}
