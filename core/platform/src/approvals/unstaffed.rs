//! The alarm for when nobody is left who could approve.

use countersign_blocks::Risk;
use countersign_packages::OperationRef;
use countersign_store::StoreError;
use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};

use super::panel::Panel;
use crate::{
    Error, Platform, Result,
    authority::Directory,
    cases::{Draft, Serial},
    inbox::Kind,
    policy::CaseFacts,
    tables::INBOX,
};

/// Like approvals that nobody can give.
pub struct Unstaffed {
    pub slug: String,
    pub risk: Risk,
    pub count: u64,
    /// The oldest of their cases, and when the first of them began to wait.
    pub oldest: (Id, Timestamp),
    alarm: String,
}

impl Panel<'_> {
    pub(super) fn is_short_of(&self, needed: usize) -> bool {
        self.approvers().take(needed).count() < needed
    }

    /// The same for every such action until the grants change, so that it is raised once.
    fn alarm(&self, needed: usize) -> Option<String> {
        self.is_short_of(needed).then(|| {
            format!(
                "Too few people are left who could approve a {}-risk action of {} (as of change {} to people and settings). Add an approver.",
                self.risk, self.case.slug, self.directory.version
            )
        })
    }
}

impl Draft<'_> {
    /// A proposal now waits: tells the approvers who have linked a chat.
    pub(super) fn call_approvers(&mut self, serial: Serial) -> Result<()> {
        let linked: std::collections::BTreeSet<_> =
            self.directory.chat_links().map(|link| link.person).collect();
        if !linked.is_empty() {
            let panel = self.panel(self.state.action(serial)?);
            let approvers: Vec<_> = linked
                .into_iter()
                .filter(|person| {
                    self.directory.people.get(person).is_some_and(|person| panel.could_approve(person))
                })
                .collect();
            self.ask_in_chats(approvers, serial);
        }
        self.check_staffing(serial)
    }

    pub(super) fn check_staffing(&mut self, serial: Serial) -> Result<()> {
        let action = self.state.action(serial)?;
        let alarm = self.panel(action).alarm(action.approvals_left());
        self.alarms.extend(alarm);
        Ok(())
    }
}

impl Platform {
    pub(crate) async fn unstaffed_approvals(&self, directory: &Directory) -> Result<Vec<Unstaffed>> {
        let kinds = ["slug", "opened_by", "operation", "grade", "barred", "needed"];
        let mut query = Query::select();
        query
            .columns(kinds)
            .exprs([Expr::col("id").count(), Expr::col("case_id").min(), Expr::col("created_at").min()])
            .from(INBOX.name)
            .and_where(Expr::col("kind").eq(Kind::Approval.as_str()))
            .group_by_columns(kinds);
        let mut unstaffed = Vec::new();
        for row in self.store.fetch(&query).await? {
            let (block, operation) = row.text(2)?.split_once('.').unwrap_or_default();
            let panel = Panel {
                platform: self,
                directory,
                case: CaseFacts::of(row.text(0)?, row.parse(1)?),
                operation: &OperationRef { block: block.to_owned(), operation: operation.to_owned() },
                risk: Risk::parse(row.text(3)?).unwrap_or(Risk::Critical),
                barred: row.parse(4)?,
                now: self.now(),
            };
            if let Some(alarm) = panel.alarm(row.int(5)?.try_into().unwrap_or(1)) {
                let (slug, count) = (panel.case.slug.to_owned(), row.int(6)?.unsigned_abs());
                let oldest = (row.parse(7)?, Timestamp::from_micros(row.int(8)?));
                unstaffed.push(Unstaffed { slug, risk: panel.risk, count, oldest, alarm });
            }
        }
        Ok(unstaffed)
    }

    /// After the grants change: looks for approvals that nobody can give, and for items that are
    /// held by a claim or a first vote from someone who may no longer have it.
    pub(crate) async fn review_inbox(&self, directory: &Directory) -> Result<()> {
        for unstaffed in self.unstaffed_approvals(directory).await? {
            self.raise_alarm(&unstaffed.alarm).await;
        }

        let mut held = Query::select();
        held.distinct()
            .column("case_id")
            .from(INBOX.name)
            .and_where(Expr::col("assignee").ne("").or(Expr::col("barred").like("%v:%")));
        for row in self.store.fetch(&held).await? {
            let desk = self.desks.of(row.parse::<Id>(0)?);
            desk.forget().await;
            match self.continue_case(&desk, |_| Ok(())).await {
                Ok(()) => {}
                // The review must count as undone, or a claim would outlive its holder's access.
                Err(error @ Error::Store(StoreError::Unreachable(_))) => return Err(error),
                Err(error) => tracing::warn!(case = %desk.case, %error, "could not review a waiting case"),
            }
        }
        Ok(())
    }
}
