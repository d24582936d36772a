//! A legal hold keeps a case from erasure and from retention. It is part of the case's sealed state.

use countersign_store::Cell;
use countersign_types::{Digest, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Order, Query};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::HOLDS;
use crate::{
    Actor, CaseRow, Error, Page, PageRequest, Platform, Result,
    cases::{Case, CaseState},
};

const MOST_CHARACTERS: usize = 2000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hold {
    by: Id,
    at: Timestamp,
    reason: Digest,
}

#[derive(Debug, Clone)]
pub struct HoldView {
    pub by: String,
    pub at: Timestamp,
    pub reason: String,
    pub can_lift: bool,
}

pub(super) fn check_reason(reason: &str) -> Result<&str> {
    let fits = |reason: &&str| (1..=MOST_CHARACTERS).contains(&reason.chars().count());
    let unfit = || Error::invalid("reason", format!("must be 1 to {MOST_CHARACTERS} characters"));
    Some(reason.trim()).filter(fits).ok_or_else(unfit)
}

impl Platform {
    /// Anyone who works on the case may. A repeat with the same reason changes nothing.
    pub async fn place_hold(&self, actor: &Actor, case: Id, reason: &str) -> Result<()> {
        self.work_on(actor, case, |draft, actor| {
            let reason = check_reason(reason)?;
            match &draft.state.hold {
                Some(hold) if draft.read::<String>(hold.reason)? == reason => return Ok(()),
                Some(_) => return Err(Error::Stale("This case is already under legal hold.".to_owned())),
                None => {}
            }
            let hold = Hold { by: actor.id(), at: draft.now, reason: draft.put_text(reason) };
            draft.log_act("case.hold_placed", json!({}), [hold.reason]);
            draft.batch.put(&HOLDS, [Cell::text(case)]);
            draft.state.hold = Some(hold);
            Ok(())
        })
        .await
    }

    /// Only someone who could approve the case's erasure may.
    pub async fn lift_hold(&self, actor: &Actor, case: Id) -> Result<()> {
        let authorize =
            |actor: &Actor, state: &CaseState| self.policy.may_erase(actor, state.facts(), self.now());
        self.change_case(actor, case, authorize, |draft, _, _| {
            if draft.state.hold.take().is_some() {
                draft.log_act("case.hold_lifted", json!({}), []);
                draft.batch.delete(&HOLDS, Cell::text(case));
            }
            Ok(())
        })
        .await
    }

    /// The newest of the held cases that the actor may read.
    pub async fn held_cases(&self, actor: &Actor, page: &PageRequest) -> Result<Page<CaseRow>> {
        let (rows, mut held) = (page.rows()?, Query::select());
        let after = page.after(|cursor| cursor.parse::<Id>().ok())?;
        // The limit keeps either planner from starting at `cases`.
        held.expr_as(Expr::cust("0"), "place").column("case_id").from(HOLDS.name).limit(i64::MAX as u64);
        held.and_where_option(after.map(|after| Expr::col("case_id").lt(after.to_string())));
        let mut query = self.rows_of(actor, held);
        query.and_where(self.sources_allow(actor, (crate::tables::CASES.name, "id")));
        query.cond_where(self.policy.filter(actor, |case| self.policy.may_read(actor, case).is_ok()));
        let found = self.store.fetch(query.order_by("case_id", Order::Desc).limit(rows as u64 + 1)).await?;
        let found = found.iter().map(|row| self.case_row(actor, row)).collect::<Result<_>>()?;
        Ok(Page::cut(found, rows, |case| case.id.to_string()))
    }

    pub(crate) fn view_hold(&self, actor: &Actor, case: &Case) -> Result<Option<HoldView>> {
        let Some(hold) = &case.state.hold else { return Ok(None) };
        Ok(Some(HoldView {
            by: actor.directory().name_of(hold.by),
            at: hold.at,
            reason: case.read(hold.reason)?,
            can_lift: self.policy.may_erase(actor, case.state.facts(), self.now()).is_ok(),
        }))
    }
}
