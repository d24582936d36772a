//! Records as erasure sees them: whatever today's package says of their type.

use std::collections::{BTreeMap, BTreeSet};

use countersign_store::{Batch, Row};
use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Order};
use serde::Deserialize;
use serde_json::Value;

use super::{
    BLOCK, RecordWrite, Shelf,
    stored::{claim_version, select},
};
use crate::{
    Platform, Result,
    approvals::Proposal,
    authority::Directory,
    cases::Case,
    tables::{RECORD_FIELDS, RECORDS},
};

const ROWS_PER_QUERY: usize = 500;

pub struct Kept {
    /// The subject of its ledger entries, and the owner of its earlier versions.
    pub id: Id,
    pub slug: String,
    pub kind: String,
    pub key: String,
    /// `None` once deleted.
    pub values: Option<Value>,
    /// The case that last wrote it whole.
    pub origin: Option<Id>,
    pub outlives_cases: bool,
    version: i64,
}

impl Kept {
    pub fn goes_with(&self, case: Id) -> bool {
        self.origin == Some(case) && !self.outlives_cases
    }

    /// The key may be personal too, so the whole row goes.
    pub fn delete(&self, batch: &mut Batch) {
        let row = format!("{}/{}/{}", self.slug, self.kind, self.key);
        claim_version(batch, self.id, self.version + 1);
        batch.delete(&RECORD_FIELDS, row.as_str());
        batch.delete(&RECORDS, row);
    }
}

impl Shelf<'_> {
    /// Whether the write could have created the record.
    pub(super) fn is_whole(self, write: &RecordWrite) -> bool {
        let required = self.kind.schema.json().get("required").and_then(Value::as_array);
        write.values.as_ref().is_some_and(|values| {
            required.into_iter().flatten().filter_map(Value::as_str).all(|field| values.contains_key(field))
        })
    }
}

impl Platform {
    /// Each record that one of the case's actions names, and whether any of them was a whole write.
    pub(crate) async fn records_written_by(&self, case: &Case) -> Result<Vec<(Kept, bool)>> {
        let mut written = BTreeMap::<String, bool>::new();
        let tried = |action: &&crate::approvals::Action| {
            action.operation.block == BLOCK && action.may_have_happened()
        };
        for action in case.state.actions.values().filter(tried) {
            let write = RecordWrite::deserialize(case.read::<Proposal>(action.digest)?.payload)?;
            let shelf = Shelf::of(&case.package, &write.kind)?;
            *written.entry(shelf.prefix() + &write.key).or_default() |= shelf.is_whole(&write);
        }
        if written.is_empty() {
            return Ok(Vec::new());
        }
        let (directory, mut records) = (self.directory().await?, Vec::new());
        for some in Vec::from_iter(written.keys()).chunks(ROWS_PER_QUERY) {
            let query = select().and_where(Expr::col("id").is_in(some.iter().map(|id| id.as_str()))).take();
            for row in self.store.fetch(&query).await? {
                records.push((self.kept(&directory, &row).await?, written.get(row.text(0)?) == Some(&true)));
            }
        }
        Ok(records)
    }

    pub(crate) async fn records_by_id(&self, ids: &BTreeSet<Id>) -> Result<Vec<Kept>> {
        let (directory, mut records) = (self.directory().await?, Vec::new());
        for some in Vec::from_iter(ids).chunks(20 * ROWS_PER_QUERY) {
            // As in the index `records_by_own_id`.
            let wanted = Expr::cust("substr(body, 8, 36)").is_in(some.iter().map(|id| id.to_string()));
            for row in self.store.fetch(&select().and_where(wanted).take()).await? {
                records.push(self.kept(&directory, &row).await?);
            }
        }
        Ok(records)
    }

    /// Reads every record of every character.
    pub(crate) async fn records_that(&self, wanted: impl Fn(&Kept) -> bool) -> Result<Vec<Id>> {
        let (directory, mut found, mut after) = (self.directory().await?, Vec::new(), String::new());
        loop {
            let mut query = select();
            query
                .and_where(Expr::col("id").gt(after))
                .order_by("id", Order::Asc)
                .limit(ROWS_PER_QUERY as u64);
            let rows = self.store.fetch(&query).await?;
            for row in &rows {
                found.extend(Some(self.kept(&directory, row).await?).filter(&wanted).map(|record| record.id));
            }
            let Some(last) = rows.last() else { return Ok(found) };
            after = last.text(0)?.to_owned();
        }
    }

    async fn kept(&self, directory: &Directory, row: &Row) -> Result<Kept> {
        let mut parts = row.text(0)?.splitn(3, '/').map(str::to_owned);
        let [slug, kind, key] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        let stored = self.unseal_under(&format!("{slug}/{kind}/"), row).await?;
        let today = directory.characters.get(&slug).and_then(|today| today.package.records.types.get(&kind));
        Ok(Kept {
            id: stored.body.id,
            values: stored.body.values,
            origin: stored.body.origin,
            outlives_cases: today.is_some_and(|kind| kind.outlives_cases),
            version: stored.version,
            slug,
            kind,
            key,
        })
    }
}
