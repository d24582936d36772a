//! From a file to rows that the character would accept.

use std::sync::Arc;

use countersign_tables::{Column, Key, Layout, Problem, Row, Stated, Table};
use countersign_types::Schema;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use crate::{Actor, Error, MOST_INPUT_BYTES, Platform, Result};

const SAMPLE_ROWS: usize = 5;
/// Reading a large file takes a core and much memory.
static READERS: Semaphore = Semaphore::const_new(2);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportTarget {
    pub character: String,
    /// A record type. Without one, each row opens a case.
    pub records: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportOptions {
    pub stated: Stated,
    /// The field whose value is each record's key, in place of a column headed "Key".
    pub key: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Preview {
    pub columns: Vec<Column>,
    pub good_rows: usize,
    pub bad_rows: usize,
    pub sample: Vec<Row>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
}

impl Preview {
    pub(super) fn of(table: &Table) -> Self {
        Self {
            columns: table.columns.clone(),
            good_rows: table.rows.len(),
            bad_rows: table.bad_rows,
            sample: table.rows.iter().take(SAMPLE_ROWS).cloned().collect(),
            problems: table.problems.clone(),
            notes: table.notes.clone(),
        }
    }
}

pub(super) fn layout<'a>(schema: &'a Schema, target: &ImportTarget, key: Option<&'a str>) -> Layout<'a> {
    Layout {
        schema,
        key: if target.records.is_some() { key.map_or(Key::Column, Key::Field) } else { Key::None },
    }
}

impl Platform {
    /// What each row must fit, if the actor may import there.
    pub fn import_schema(&self, actor: &Actor, target: &ImportTarget) -> Result<Schema> {
        let slug = &target.character;
        let place = self.workplace(actor, slug)?;
        let Some(name) = &target.records else {
            self.policy.may_open(actor, slug)?;
            let schema = place.can_open.then(|| place.character().input.clone());
            return schema.ok_or_else(|| Error::Stale("This character is switched off.".to_owned()));
        };
        self.policy.may_write_records(actor, slug)?;
        let kind =
            place.record_kinds().find(|kind| kind.name == name).ok_or(Error::NotFound("kind of record"))?;
        Ok(kind.kind.schema.clone())
    }

    /// A CSV file with the headings to fill in.
    pub fn import_template(&self, actor: &Actor, target: &ImportTarget) -> Result<Vec<u8>> {
        Ok(layout(&self.import_schema(actor, target)?, target, None).template())
    }

    /// The inner error says why no row could be read.
    pub(super) async fn read_table(
        &self,
        actor: &Actor,
        target: &ImportTarget,
        options: &ImportOptions,
        bytes: Vec<u8>,
    ) -> Result<Result<Table, String>> {
        let schema = self.import_schema(actor, target)?;
        let is_field =
            |key: &String| schema.json().get("properties").is_some_and(|fields| fields.get(key).is_some());
        if !options.key.as_ref().is_none_or(is_field) {
            return Err(Error::invalid("key", "must be one of the record's fields"));
        }
        let (target, options, directory) = (target.clone(), options.clone(), Arc::clone(actor.directory()));
        let turn = READERS.acquire().await;
        let reading = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let layout = layout(&schema, &target, options.key.as_deref());
            let mut table = layout.read(&bytes, options.stated).map_err(|error| error.to_string())?;
            let opens = directory.characters.get(&target.character).filter(|_| target.records.is_none());
            table.refuse(|value| {
                match opens.and_then(|to| to.package.character.deadline_for(value, &to.settings)) {
                    _ if value.to_string().len() > MOST_INPUT_BYTES => {
                        Some("The row holds more than 1 MiB".to_owned())
                    }
                    deadline => {
                        deadline?.err().map(|error| format!("The row gives the case no deadline: {error}"))
                    }
                }
            });
            Ok(table)
        });
        Ok(reading.await?)
    }
}
