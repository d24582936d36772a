//! One outage makes many tasks. Once it is over, they are retried together.

use futures_util::{StreamExt, stream};
use sea_query::{Expr, ExprTrait, JoinType, Order, Query};

use super::{Resolution, TaskKind, complete::BY_CHOICE};
use crate::{
    Actor, Error, ItemId, Platform, Result, TaskRow,
    inbox::Kind,
    policy::CaseFacts,
    tables::{CONTENTS, INBOX},
};

/// Tasks beyond this many are left for another call.
pub const MOST_RETRIED_AT_ONCE: usize = 500;

impl TaskRow {
    /// What it has in common with the tasks that can be retried with it, if it can be retried.
    pub fn cause(&self) -> Option<(&str, &'static str, &str)> {
        let retried = matches!(self.kind, TaskKind::Failed | TaskKind::Abstained)
            && !self.reason.starts_with(BY_CHOICE);
        retried.then_some((&self.character, self.kind.as_str(), &self.reason))
    }
}

impl Platform {
    /// Retries the open tasks with this one's cause, except those that someone else has claimed.
    /// Each stands or falls by itself. Returns how many were retried.
    pub async fn retry_alike(&self, actor: &Actor, id: ItemId) -> Result<usize> {
        let case = self.read_case(actor, id.case).await?;
        self.policy.may_work(actor, case.state.facts())?;
        let task = case.state.task(id.serial)?;
        // Otherwise a second click would retry the tasks of those that failed again.
        if !task.is_open() {
            return Err(Error::Stale("This task was already dealt with.".to_owned()));
        }
        let alike =
            self.tasks_alike(actor, &task.row(actor.directory(), &case, id.serial, "")?, Some(id)).await?;
        let retries = stream::iter(alike).map(|id| self.resolve_task(actor, id, Resolution::Retry));
        let outcomes: Vec<_> = retries.buffered(32).collect().await;
        let overtaken = |outcome: &Result<()>| matches!(outcome, Err(Error::Stale(_)));
        Ok(outcomes.into_iter().filter(|outcome| !overtaken(outcome)).collect::<Result<Vec<()>>>()?.len())
    }

    /// `first` leads the list if it is in it.
    pub(super) async fn tasks_alike(
        &self,
        actor: &Actor,
        task: &TaskRow,
        first: Option<ItemId>,
    ) -> Result<Vec<ItemId>> {
        let Some((slug, kind, reason)) = task.cause() else { return Ok(Vec::new()) };
        let workable = |case: CaseFacts<'_>| case.slug == slug && self.policy.may_work(actor, case).is_ok();
        let own =
            Expr::col(("own", "owner")).equals("case_id").and(Expr::col(("own", "digest")).equals("content"));
        let mut query = Query::select();
        query
            .column("id")
            .from(INBOX.name)
            .join_as(JoinType::InnerJoin, CONTENTS.name, "own", own)
            .cond_where(self.policy.filter(actor, workable))
            .and_where(self.sources_allow(actor, (INBOX.name, "case_id")))
            .and_where(Expr::col("kind").eq(Kind::Task.as_str()))
            .and_where(Expr::col("grade").eq(kind))
            .and_where(Expr::col("assignee").is_in([String::new(), actor.id().to_string()]))
            .and_where(Expr::col(("own", "body")).eq(serde_json::to_string(reason)?));
        if let Some(first) = first {
            query.order_by_expr(Expr::col("id").eq(first.to_string()), Order::Desc);
        }
        query.limit(MOST_RETRIED_AT_ONCE as u64);
        self.store.fetch(&query).await?.iter().map(|row| Ok(row.parse(0)?)).collect()
    }
}
