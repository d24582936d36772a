//! The built-in block through which workflows reach their character's records.

use countersign_blocks::{Risk, Route};
use countersign_packages::Package;
use countersign_store::{Batch, StoreError};
use countersign_types::Id;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{MOST_CONFLICTS, Record, RecordWrite, Shelf, saving::Follow};
use crate::{Error, Platform, Result, approvals::Permit, marks::put_mark, policy::ENGINE};

pub const BLOCK: &str = "records";
pub const MANIFEST: &str = include_str!("block.yaml");
const MOST_FOUND: usize = 1000;
const RECORDS_AT_ONCE: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Workflow,
    Person,
}

/// The highest risk of a field that the write touches, and why. Deleting touches every field, and so does
/// making an empty record.
pub fn guarded_risk(package: &Package, write: &RecordWrite, writer: Writer) -> Option<(Risk, String)> {
    let kind = package.records.types.get(&write.kind)?;
    let ruled = kind.guarded.iter().map(|(field, risk)| (*risk, field, "which a risk rule relies on"));
    let by_hand = kind.by_hand.iter().filter(|_| writer == Writer::Person);
    let by_hand = by_hand.map(|(field, risk)| (*risk, field, "which people change only with approval"));
    let touches = |field: &String| {
        write.values.as_ref().is_none_or(|values| values.is_empty() || values.contains_key(field))
    };
    let (risk, field, why) = by_hand.chain(ruled).filter(|(_, field, _)| touches(field)).max()?;
    Some((risk, format!("It changes `{field}`, {why}.")))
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
        let matching = input.get("equals").map(|value| (text("field"), value));
        match self.load_records(shelf, matching, "", MOST_FOUND + 1).await? {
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
        let (mark, proof) = (format!("action/{}", proposal.key), self.policy.engine());
        let unique = proposal.payload.get("unless_same").and_then(Value::as_str);
        for _ in 0..MOST_CONFLICTS {
            let before = self.load_record(shelf, &write.key).await?;
            if self.was_taken(&mark).await? {
                return Ok(json!({ "key": write.key }));
            }
            let turn = match unique {
                Some(field) => match self.turn_to_hold(shelf, &write, field).await? {
                    Ok(turn) => Some(turn),
                    Err(holder) => return Ok(json!({ "key": holder })),
                },
                None => None,
            };
            // What a workflow writes opens no case, or it could do so for ever.
            let person = match shelf.is_followed(&before, &write) {
                true => {
                    self.continue_case(&self.desks.of(case), |draft| {
                        Ok(draft.state.changes_record.then_some(draft.state.opened_by))
                    })
                    .await?
                }
                false => None,
            };
            let mut after = before.with(shelf, &write)?;
            if shelf.is_whole(&write) {
                after.body.origin = Some(case);
            }
            let rows = |batch: &mut Batch| {
                [&mark].into_iter().chain(&turn).for_each(|mark| put_mark(batch, mark, Some(case)));
                let facts = Map::from_iter([("action".to_owned(), json!(proposal.action))]);
                self.put_record(batch, shelf, &after, ENGINE, facts)
            };
            let follow = person.map(|person| Follow { directory: &directory, proof: &proof, person });
            match self.save_record(shelf, &after, follow, rows).await {
                Err(Error::Store(StoreError::Conflict)) => {}
                done => return done.map(|()| json!({ "key": write.key })),
            }
        }
        Err(StoreError::Conflict.into())
    }

    /// A mark that only one writer of this value can commit, or else the key of the record that has the value.
    /// The mark is chosen before the search, so whoever commits in between has taken it.
    async fn turn_to_hold(
        &self,
        shelf: Shelf<'_>,
        write: &RecordWrite,
        field: &str,
    ) -> Result<Result<String, String>> {
        let value = write.values.as_ref().and_then(|values| values.get(field));
        let value = value.ok_or_else(|| Error::invalid("unless_same", "must name one of `values`"))?;
        let (hash, mut turn) = (self.field_hash(shelf, field, value), 0);
        while self.was_taken(&format!("same/{hash}/{turn}")).await? {
            turn += 1;
        }
        let holders = self.load_records(shelf, Some((field, value)), "", 2).await?;
        let other = holders.into_iter().find(|holder| holder.key != write.key);
        Ok(other.map_or_else(|| Ok(format!("same/{hash}/{turn}")), |other| Err(other.key)))
    }
}
