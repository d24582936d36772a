use std::collections::HashSet;

use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Order, Query, UnionType};

use crate::{
    Ledger, LedgerError, PENDING, Recorded,
    rows::{Numbered, Pending},
    tables::{ENTRIES, int, select, sorted},
};

/// Stands for the number of a pending row, and sorts after all others.
const UNNUMBERED: i64 = i64::MAX;

impl Ledger {
    /// Every entry about the subject, oldest first. Fails on a numbered entry that was changed, and
    /// leaves out forged pending rows, which the sealer reports.
    pub async fn history(&self, subject: Id) -> Result<Vec<Recorded>, LedgerError> {
        let about = || Expr::col("subject").eq(subject.to_string());
        let pending = Query::select()
            .expr(Expr::val(UNNUMBERED))
            .columns(PENDING.columns.iter().map(|column| column.name()))
            .expr(Expr::val(""))
            .from(PENDING.name)
            .and_where(about())
            .take();
        // One statement sees each row on exactly one side of a sealer's commit.
        let both = select(&ENTRIES)
            .and_where(about())
            .union(UnionType::All, pending)
            .order_by("number", Order::Asc)
            .order_by("id", Order::Asc)
            .take();
        let rows = self.0.store.fetch(&both).await?;

        let (mut history, mut ids) = (Vec::new(), HashSet::new());
        for row in &rows {
            let is_copy = !ids.insert(row.bytes(1)?);
            if row.int(0)? != UNNUMBERED {
                for entry in Numbered::open(&self.0.keys, row)? {
                    history.push(entry.recorded()?);
                }
            } else if !is_copy && let Some(pending) = Pending::open(&self.0.keys, row, 1) {
                history.extend(pending.recorded()?);
            }
        }
        Ok(history)
    }

    /// Up to `limit` sealed entries with numbers below `before`, newest first.
    pub async fn recent(&self, before: Option<u64>, limit: u64) -> Result<Vec<Recorded>, LedgerError> {
        let before = before.unwrap_or(u64::MAX);
        let query = sorted(&ENTRIES, Order::Desc, int(limit).unsigned_abs())
            .and_where(Expr::col("number").lt(int(before)))
            .take();
        let mut recent = Vec::new();
        for row in self.0.store.fetch(&query).await? {
            for entry in
                Numbered::open(&self.0.keys, &row)?.iter().rev().filter(|entry| entry.number < before)
            {
                recent.push(entry.recorded()?);
                if recent.len() as u64 == limit {
                    return Ok(recent);
                }
            }
        }
        Ok(recent)
    }
}
