//! A character's own data: sealed rows under its namespace, each checked against its type's schema.

mod access;
mod block;
mod erasure;
mod saving;
mod stored;

pub use access::{RecordFilter, Written};
pub use block::{BLOCK, MANIFEST, Writer, guarded_risk, route};
use countersign_packages::{Package, RecordType};
pub use erasure::Kept;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Result};

const MOST_CONFLICTS: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Record {
    pub key: String,
    /// Counts every write under this key.
    pub version: i64,
    pub values: Value,
}

/// The payload of `records.put`, and without `values` of `records.delete`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RecordWrite {
    #[serde(rename = "type")]
    pub kind: String,
    pub key: String,
    /// The fields to change. Null removes one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Map<String, Value>>,
    /// The version that the writer read; 0 for a record that must not exist yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<i64>,
}

/// One record type of one character.
#[derive(Clone, Copy)]
struct Shelf<'a> {
    package: &'a Package,
    name: &'a str,
    kind: &'a RecordType,
}

impl<'a> Shelf<'a> {
    fn of(package: &'a Package, name: &'a str) -> Result<Self> {
        Ok(Self {
            package,
            name,
            kind: package.records.types.get(name).ok_or(Error::NotFound("kind of record"))?,
        })
    }

    fn prefix(self) -> String {
        format!("{}/{}/", self.package.character.slug, self.name)
    }

    fn id(self, key: &str) -> Result<String> {
        if !(1..=200).contains(&key.chars().count()) || key.contains(char::is_control) {
            return Err(Error::invalid("key", "must be one line of 1 to 200 characters"));
        }
        Ok(self.prefix() + key)
    }
}
