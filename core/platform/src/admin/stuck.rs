//! Work that is not moving. Admins read no cases, so it is told by ids and ages.

use std::time::Duration;

use countersign_types::{Id, Timestamp};
use sea_query::{Asterisk, Expr, ExprTrait, Func, Order, Query, SelectStatement};

use crate::{
    Actor, Platform, Result, Risk, TaskKind,
    inbox::Kind,
    queue::HELD_LANE,
    tables::{CASES, INBOX, JOBS},
};

const JOB_IS_LATE_AFTER: Duration = Duration::from_secs(60);
const TASK_IS_LATE_AFTER: Duration = Duration::from_secs(24 * 3600);
const EXAMPLES: u64 = 5;
/// Counting stops here, so that a vast backlog costs no more to show than a large one.
pub const MOST_COUNTED: u64 = 10_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    /// No worker has taken the jobs of this lane.
    Overdue {
        lane: String,
    },
    /// The gateway holds approved actions.
    Held,
    NoApprover {
        character: String,
        risk: Risk,
    },
    /// Nobody has dealt with these tasks for a day.
    Untouched(TaskKind),
}

#[derive(Debug, Clone)]
pub struct Stuck {
    pub obstacle: Obstacle,
    /// At most [`MOST_COUNTED`].
    pub count: u64,
    /// A few of the cases, each with when it began to wait or, if it is held, was opened.
    pub cases: Vec<(Id, Timestamp)>,
}

impl Platform {
    pub async fn stuck_work(&self, actor: &Actor) -> Result<Vec<Stuck>> {
        self.policy.may_administer(actor)?;
        let ago = |span: Duration| self.now().micros() - span.as_micros() as i64;
        let mut piles = Vec::new();

        for (lane, _) in self.lanes_in_use().await? {
            let mut jobs = Query::select();
            jobs.column("case_id")
                .from(JOBS.name)
                .and_where(Expr::col("lane").eq(&lane))
                .order_by((JOBS.name, "due_at"), Order::Asc);
            piles.push(if lane == HELD_LANE {
                let mut opened = Query::select();
                opened
                    .column("opened_at")
                    .from(CASES.name)
                    .and_where(Expr::col((CASES.name, "id")).equals((JOBS.name, "case_id")));
                self.pile(Obstacle::Held, &jobs, opened.into()).await?
            } else {
                jobs.and_where(Expr::col("due_at").lt(ago(JOB_IS_LATE_AFTER)));
                self.pile(Obstacle::Overdue { lane }, &jobs, Expr::col("due_at")).await?
            });
        }
        for kind in [TaskKind::OutcomeUnknown, TaskKind::Failed] {
            let mut tasks = Query::select();
            tasks
                .column("case_id")
                .from(INBOX.name)
                .and_where(Expr::col("kind").eq(Kind::Task.as_str()))
                .and_where(Expr::col("grade").eq(kind.as_str()))
                .and_where(Expr::col("created_at").lt(ago(TASK_IS_LATE_AFTER)))
                .order_by("due_at", Order::Asc);
            piles.push(self.pile(Obstacle::Untouched(kind), &tasks, Expr::col("created_at")).await?);
        }

        let mut unstaffed = std::collections::BTreeMap::<_, (u64, Vec<_>)>::new();
        for lacking in self.unstaffed_approvals(actor.directory()).await? {
            let (count, cases) = unstaffed.entry((lacking.slug, lacking.risk)).or_default();
            *count = Ord::min(MOST_COUNTED, *count + lacking.count);
            cases.push(lacking.oldest);
        }
        let unstaffed = unstaffed.into_iter().map(|((slug, risk), (count, mut cases))| {
            cases.sort_by_key(|&(_, since)| since);
            cases.truncate(EXAMPLES as usize);
            Stuck {
                obstacle: Obstacle::NoApprover { character: actor.directory().character_name(&slug), risk },
                count,
                cases,
            }
        });
        Ok(unstaffed.chain(piles.into_iter().flatten()).collect())
    }

    /// `rows` selects case ids.
    async fn pile(&self, obstacle: Obstacle, rows: &SelectStatement, since: Expr) -> Result<Option<Stuck>> {
        let first = self.store.fetch(rows.clone().expr(since).limit(EXAMPLES)).await?;
        let cases = first.iter().map(|row| Ok((row.parse(0)?, Timestamp::from_micros(row.int(1)?))));
        let cases = cases.collect::<Result<Vec<_>>>()?;
        let mut count = cases.len() as u64;
        if count == EXAMPLES {
            let mut all = Query::select();
            all.expr(Func::count(Expr::col(Asterisk)))
                .from_subquery(rows.clone().limit(MOST_COUNTED).take(), "pile");
            count = self.store.fetch_optional(&all).await?.map_or(Ok(0), |row| row.int(0))?.unsigned_abs();
        }
        Ok((count > 0).then_some(Stuck { obstacle, count, cases }))
    }
}
