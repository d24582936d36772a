//! Which cases hold a copy of another case, or of a record.

use countersign_store::{Batch, Row};
use countersign_types::Id;
use sea_query::{Expr, ExprTrait, Query};

use super::COPIES;
use crate::{Platform, Result, cases::Draft, key::Purpose};

impl Platform {
    /// Must commit with the copy.
    pub(crate) fn note_copy(&self, batch: &mut Batch, source: &str, case: Id) {
        let case = case.to_string();
        let seal = self.key.seal(Purpose::Copy, &[source.as_bytes(), case.as_bytes()]);
        batch.put(&COPIES, [source.into(), case.into(), seal[..].into()]);
    }

    /// After a split or a merge, the same messages are in both.
    pub(crate) fn note_shared(&self, batch: &mut Batch, source: Id, case: Id) {
        self.note_unchecked_copy(batch, source, case);
        self.note_copy(batch, &case.to_string(), source);
    }

    /// A record as the source of a copy. Keyed, so that the row gives no key away.
    pub(crate) fn record_source(&self, slug: &str, kind: &str, key: &str) -> String {
        hex::encode(self.key.seal(Purpose::Copy, &[slug, kind, key].map(str::as_bytes)))
    }

    pub(super) async fn copies_of(&self, source: &str) -> Result<Vec<Id>> {
        let mut query = Query::select();
        query
            .columns(["source", "case_id", "seal"])
            .from(COPIES.name)
            .and_where(Expr::col("source").eq(source));
        self.store.fetch(&query).await?.iter().filter_map(|row| self.copy_in(row).transpose()).collect()
    }

    /// The case in a whole row of `copies`. A row without its seal must not get a case erased.
    pub(super) fn copy_in(&self, row: &Row) -> Result<Option<Id>> {
        let sealed = [row.text(0)?.as_bytes(), row.text(1)?.as_bytes()];
        Ok(self.key.verifies(Purpose::Copy, &sealed, row.bytes(2)?).then(|| row.parse(1)).transpose()?)
    }
}

impl Draft<'_> {
    /// `output` is that of `records.get` or `records.find`.
    pub fn note_records_read(&mut self, given: &serde_json::Value, output: &serde_json::Value) {
        let Some(kind) = given.get("type").and_then(|kind| kind.as_str()) else { return };
        let found = output.get("items").and_then(|items| items.as_array());
        for record in
            found.into_iter().flatten().chain([output]).filter(|record| record.get("values").is_some())
        {
            if let Some(key) = record.get("key").and_then(|key| key.as_str()) {
                self.note_copy_of_record(kind, key);
            }
        }
    }

    pub fn note_copy_of_record(&mut self, kind: &str, key: &str) {
        let (source, case) = (self.platform.record_source(&self.state.slug, kind, key), self.state.id);
        self.platform.note_copy(&mut self.batch, &source, case);
    }
}
