//! Reads and writes records' rows.

use countersign_ledger::Entry;
use countersign_packages::Package;
use countersign_store::{Batch, Row};
use countersign_types::{Content, Entropy, Id};
use sea_query::{Expr, ExprTrait, Order, Query, SelectStatement};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Record, RecordWrite, Shelf};
use crate::{
    Error, Platform, Result,
    cases::put_content,
    key::Purpose,
    tables::{RECORD_FIELDS, RECORDS},
};

const ROWS_AT_ONCE: usize = 1000;

#[derive(Serialize, Deserialize)]
pub(super) struct Body {
    /// The subject of its ledger entries, which must not hold its key.
    pub id: Id,
    /// The last migration that it has been through.
    shape: u32,
    /// `None` once deleted.
    pub values: Option<Value>,
    /// The case that last wrote it whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Id>,
}

pub struct Stored {
    key: String,
    /// 0 if there is no row.
    pub(super) version: i64,
    pub(super) body: Body,
}

impl Stored {
    pub fn record(self) -> Option<Record> {
        Some(Record { key: self.key, version: self.version, values: self.body.values? })
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// The version that saving it makes.
    pub fn next_version(&self) -> i64 {
        self.version + 1
    }

    pub fn values(&self) -> Option<&Value> {
        self.body.values.as_ref()
    }

    /// The version as readers see it: 0 while there is no record.
    pub fn seen_version(&self) -> i64 {
        if self.body.values.is_some() { self.version } else { 0 }
    }

    /// The record after the write, checked against its schema.
    pub(super) fn with(mut self, shelf: Shelf<'_>, write: &RecordWrite) -> Result<Self> {
        if write.version.is_some_and(|read| read != self.seen_version()) {
            return Err(Error::Stale(format!(
                "The record has changed since it was read. It is now at version {}.",
                self.seen_version()
            )));
        }
        // What is written after a deletion is no longer that case's.
        self.body.origin.take_if(|_| self.body.values.is_none());
        let old = self.body.values.take().map(Map::deserialize).transpose()?.unwrap_or_default();
        self.body.values = write.values.as_ref().map(|changes| {
            let mut values = old;
            values.extend(changes.clone());
            values.retain(|_, value| !value.is_null());
            Value::Object(values)
        });
        self.values()
            .map_or(Ok(()), |values| shelf.kind.schema.check(values))
            .map_err(|errors| Error::Invalid(errors.under("values")))?;
        Ok(self)
    }
}

impl Platform {
    pub(super) async fn load_record(&self, shelf: Shelf<'_>, key: &str) -> Result<Stored> {
        let Some(row) =
            self.store.fetch_optional(select().and_where(Expr::col("id").eq(shelf.id(key)?))).await?
        else {
            let body = Body {
                id: Id::generate(),
                shape: shelf.package.records.version(),
                values: None,
                origin: None,
            };
            return Ok(Stored { key: key.to_owned(), version: 0, body });
        };
        in_shape(shelf, self.unseal(shelf, &row).await?).map_err(Error::Internal)
    }

    /// In the order of their keys. `matching` is an indexed field and its value.
    pub(super) async fn load_records(
        &self,
        shelf: Shelf<'_>,
        matching: Option<(&str, &Value)>,
        after: &str,
        rows: usize,
    ) -> Result<Vec<Record>> {
        let mut query = range(shelf, after, rows);
        if let Some((field, value)) = matching {
            if !shelf.kind.indexed.iter().any(|indexed| indexed == field) {
                return Err(Error::invalid(
                    "field",
                    format!("must be one of the indexed fields, {}", json!(shelf.kind.indexed)),
                ));
            }
            let mut found = Query::select();
            found
                .column("record")
                .from(RECORD_FIELDS.name)
                .and_where(Expr::col("hash").eq(self.field_hash(shelf, field, value)));
            query.and_where(
                Expr::col("id")
                    .in_subquery(found.and_where(Expr::col("record").gt(shelf.prefix() + after)).take()),
            );
        }
        let mut records = Vec::new();
        for row in self.store.fetch(&query).await? {
            records
                .extend(in_shape(shelf, self.unseal(shelf, &row).await?).map_err(Error::Internal)?.record());
        }
        // The index is not sealed, so it may only narrow the search.
        records.retain(|record| {
            matching
                .is_none_or(|(field, value)| record.values.get(field).map(spelling) == Some(spelling(value)))
        });
        Ok(records)
    }

    /// Writes the record's next version, with its ledger entry.
    pub(super) fn put_record(
        &self,
        batch: &mut Batch,
        shelf: Shelf<'_>,
        stored: &Stored,
        by: &str,
        mut facts: Map<String, Value>,
    ) -> Result<()> {
        let version = self.put_rows(batch, shelf, stored)?;
        let content =
            Content::new(json!({ "key": stored.key, "values": stored.body.values }), &mut Entropy::random());
        put_content(batch, stored.body.id, &content, false);
        facts.extend([
            ("character".into(), json!(shelf.package.character.slug)),
            ("type".into(), json!(shelf.name)),
            ("version".into(), json!(version)),
        ]);
        let kind = if stored.body.values.is_some() { "record.written" } else { "record.deleted" };
        let (at, subject, content) = (self.now(), Some(stored.body.id), vec![content.digest()]);
        self.ledger.record(
            batch,
            &[Entry { at, kind: kind.into(), actor: by.to_owned(), subject, facts: facts.into(), content }],
        );
        Ok(())
    }

    /// Adds every record, in the new version's shape, to `batch`. The inner error names one that does not fit.
    pub(crate) async fn migrate_records(
        &self,
        old: &Package,
        new: &Package,
        batch: &mut Batch,
    ) -> Result<Result<(), String>> {
        for name in old.records.types.keys() {
            let (before, mut after) = (Shelf::of(old, name)?, String::new());
            loop {
                let rows = self.store.fetch(&range(before, &after, ROWS_AT_ONCE)).await?;
                for row in &rows {
                    let Ok(shelf) = Shelf::of(new, name) else {
                        return Ok(Err(format!("It has no record type `{name}`, and such records exist.")));
                    };
                    let mut stored = self.unseal(before, row).await?;
                    let migrated = stored
                        .body
                        .values
                        .take()
                        .map(|values| new.records.migrate(name, stored.body.shape, values));
                    match migrated.transpose() {
                        Ok(values) => {
                            stored.body = Body { shape: new.records.version(), values, ..stored.body }
                        }
                        Err(why) => {
                            return Ok(Err(format!(
                                "The `{name}` record {:?} cannot be migrated: {why}",
                                stored.key
                            )));
                        }
                    }
                    self.put_rows(batch, shelf, &stored)?;
                    after = stored.key;
                }
                if rows.len() < ROWS_AT_ONCE {
                    break;
                }
            }
        }
        Ok(Ok(()))
    }

    fn put_rows(&self, batch: &mut Batch, shelf: Shelf<'_>, stored: &Stored) -> Result<i64> {
        let (id, version, body) =
            (shelf.id(&stored.key)?, stored.next_version(), serde_json::to_string(&stored.body)?);
        claim_version(batch, stored.body.id, version);
        for field in &shelf.kind.indexed {
            let value = stored.values().and_then(|values| values.get(field));
            let hash = value.map(|value| self.field_hash(shelf, field, value)).unwrap_or_default();
            batch.put(&RECORD_FIELDS, [id.as_str().into(), field.as_str().into(), hash.into()]);
        }
        let seal = self.key.seal(Purpose::Record, &[id.as_bytes(), &version.to_be_bytes(), body.as_bytes()]);
        batch.put(
            &RECORDS,
            [
                id.into(),
                version.into(),
                i64::from(stored.values().is_some()).into(),
                body.into(),
                seal[..].into(),
            ],
        );
        Ok(version)
    }

    async fn unseal(&self, shelf: Shelf<'_>, row: &Row) -> Result<Stored> {
        self.unseal_under(&shelf.prefix(), row).await
    }

    pub(super) async fn unseal_under(&self, prefix: &str, row: &Row) -> Result<Stored> {
        let (id, version, body) = (row.text(0)?, row.int(1)?, row.text(2)?);
        if !self.key.verifies(
            Purpose::Record,
            &[id.as_bytes(), &version.to_be_bytes(), body.as_bytes()],
            row.bytes(3)?,
        ) {
            let what = format!("a record under `{prefix}` does not match its seal");
            self.raise_alarm(&format!("At version {version}, {what}.")).await;
            return Err(Error::Tampered(what));
        }
        Ok(Stored {
            key: id.strip_prefix(prefix).unwrap_or(id).to_owned(),
            version,
            body: serde_json::from_str(body)?,
        })
    }

    pub(super) fn field_hash(&self, shelf: Shelf<'_>, field: &str, value: &Value) -> String {
        hex::encode(self.key.seal(
            Purpose::RecordField,
            &[shelf.prefix().as_bytes(), field.as_bytes(), spelling(value).as_bytes()],
        ))
    }
}

/// A query string has no types, so the number 7 and the text "7" find the same records.
fn spelling(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A node that was still on the old version can have created a record during a migration.
fn in_shape(shelf: Shelf<'_>, mut stored: Stored) -> Result<Stored, String> {
    let records = &shelf.package.records;
    if stored.body.shape < records.version() {
        let values = stored
            .body
            .values
            .take()
            .map(|values| records.migrate(shelf.name, stored.body.shape, values))
            .transpose()?;
        stored.body = Body { shape: records.version(), values, ..stored.body };
    }
    Ok(stored)
}

/// Erasure deletes a row, and with it the version that would refuse a stale write. This refuses it instead.
pub(super) fn claim_version(batch: &mut Batch, record: Id, version: i64) {
    if version > 1 {
        crate::marks::put_mark(batch, &format!("record/{record}/{version}"), None);
    }
}

pub(super) fn select() -> SelectStatement {
    Query::select().columns(["id", "version", "body", "seal"]).from(RECORDS.name).take()
}

fn range(shelf: Shelf<'_>, after: &str, rows: usize) -> SelectStatement {
    // '0' is the character after '/'.
    let end = format!("{}0", shelf.prefix().trim_end_matches('/'));
    let mut query = select();
    query
        .and_where(Expr::col("id").gt(shelf.prefix() + after))
        .and_where(Expr::col("id").lt(end))
        .and_where(Expr::col("live").eq(1i64));
    query.order_by("id", Order::Asc).limit(rows as u64).take()
}
