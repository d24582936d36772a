use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Order, Query};

use crate::{Ledger, LedgerError, tables::ENTRIES};

impl Ledger {
    /// Whom the next sealed changes after `position` were about, each with its own position.
    /// Changes are numbered in the order that they become visible, so a follower misses none.
    /// No seal is checked: this says where to look, and not what happened.
    pub async fn changes_after(
        &self,
        position: i64,
        limit: u64,
    ) -> Result<Vec<(i64, Option<Id>)>, LedgerError> {
        let mut query = Query::select();
        query.columns(["number", "subject"]).from(ENTRIES.name).and_where(Expr::col("number").gt(position));
        let rows = self.0.store.fetch(query.order_by("number", Order::Asc).limit(limit)).await?;
        rows.iter().map(|row| Ok((row.int(0)?, row.parse(1).ok()))).collect()
    }
}
