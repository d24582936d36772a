//! Makes something happen once: its mark commits with it, and a second one is refused.

use countersign_store::{Batch, Cell, OnConflict, Table};
use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Query};

use crate::{Platform, Result, tables::REQUEST_KEYS};

/// For a mark that may be there already.
pub static MARKS: Table = Table { on_conflict: OnConflict::Replace, ..REQUEST_KEYS };

pub fn put_mark(batch: &mut Batch, mark: &str, case: Option<Id>) {
    batch.put(&REQUEST_KEYS, [mark.into(), Cell::text(case.unwrap_or(Id::NOBODY)), Cell::Bytes(Vec::new())]);
}

impl Platform {
    pub(crate) async fn was_taken(&self, mark: &str) -> Result<bool> {
        Ok(self.case_of_mark(mark).await?.is_some())
    }

    pub(crate) async fn case_of_mark(&self, mark: &str) -> Result<Option<Id>> {
        let mut query = Query::select();
        query.column("case_id").from(REQUEST_KEYS.name).and_where(Expr::col("key").eq(mark));
        Ok(self.store.fetch_optional(&query).await?.map(|row| row.parse(0)).transpose()?)
    }
}
