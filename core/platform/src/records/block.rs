//! The built-in block through which workflows reach their character's records.

use countersign_blocks::{Risk, Route};
use countersign_packages::Package;
use countersign_store::Batch;
use countersign_types::Id;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Record, RecordWrite, Shelf};
use crate::{Error, Platform, Result, approvals::Permit, marks::put_mark, policy::ENGINE};

pub const BLOCK: &str = "records";
pub const MANIFEST: &str = include_str!("block.yaml");
const MOST_FOUND: usize = 500;
const RECORDS_AT_ONCE: usize = 100;

/// The risk of the riskiest rule that reads a field which the write touches, and that field.
pub fn guarded_risk<'p>(package: &'p Package, write: &RecordWrite) -> Option<(Risk, &'p str)> {
    let guarded = package.records.types.get(&write.kind)?.guarded.iter();
    let touched =
        guarded.filter(|(field, _)| write.values.as_ref().is_none_or(|values| values.contains_key(*field)));
    touched.map(|(field, &risk)| (risk, field.as_str())).max()
}

pub fn route(package: &Package, payload: &Value) -> Result<Route, String> {
    let write =
        RecordWrite::deserialize(payload).map_err(|_| "These values do not name a record.".to_owned())?;
    Shelf::of(package, &write.kind).map_err(|error| error.to_string())?;
    Ok(Route {
        provider: "Countersign's own records".to_owned(),
        account: package.character.slug.clone(),
        idempotent: true,
    })
}

impl Platform {
    pub(crate) async fn read_records_for(&self, slug: &str, operation: &str, input: &Value) -> Result<Value> {
        let directory = self.directory().await?;
        let text = |name| input.get(name).and_then(Value::as_str).unwrap_or_default();
        let shelf = Shelf::of(&directory.require_character(slug)?.package, text("type"))?;
        if operation == "get" {
            return Ok(match self.load_record(shelf, text("key")).await?.record() {
                Some(record) => {
                    json!({ "found": true, "key": record.key, "version": record.version, "values": record.values })
                }
                None => json!({ "found": false, "key": text("key"), "version": 0 }),
            });
        }
        let matching = (text("field"), input.get("equals").unwrap_or(&Value::Null));
        match self.load_records(shelf, Some(matching), "", MOST_FOUND + 1).await? {
            items if items.len() > MOST_FOUND => {
                Err(Error::TooLarge(format!("More than {MOST_FOUND} records match.")))
            }
            items => Ok(json!({ "items": items })),
        }
    }

    pub(crate) async fn each_record(
        &self,
        package: &Package,
        kind: &str,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<()> {
        let (shelf, mut after) = (Shelf::of(package, kind)?, String::new());
        loop {
            let mut records = self.load_records(shelf, None, &after, RECORDS_AT_ONCE).await?;
            records.iter().try_for_each(&mut visit)?;
            let Some(last) = records.pop() else { return Ok(()) };
            after = last.key;
        }
    }

    /// The action's key commits with the record, so a repeat cannot undo a later write.
    pub(crate) async fn write_record_for(&self, case: Id, slug: &str, permit: Permit) -> Result<Value> {
        let (proposal, directory) = (permit.proposal(), self.directory().await?);
        let write = RecordWrite::deserialize(&proposal.payload)?;
        let shelf = Shelf::of(&directory.require_character(slug)?.package, &write.kind)?;
        let (before, mark) = (self.load_record(shelf, &write.key).await?, format!("action/{}", proposal.key));
        if !self.was_taken(&mark).await? {
            let mut batch = Batch::default();
            let facts = Map::from_iter([("action".to_owned(), json!(proposal.action))]);
            let mut after = before.with(shelf, &write)?;
            if shelf.is_whole(&write) {
                after.body.origin = Some(case);
            }
            self.put_record(&mut batch, shelf, &after, ENGINE, facts)?;
            put_mark(&mut batch, &mark, Some(case));
            self.store.commit(batch).await?;
        }
        Ok(json!({ "key": write.key }))
    }
}
