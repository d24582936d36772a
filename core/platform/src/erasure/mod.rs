//! Erasure, retention and legal holds.
//!
//! [`extent`] works out what goes. [`erase`] removes it from the tables, with its ledger entry and a row
//! of `erased`. Each node then follows those rows in [`sweep`], and clears its own files.

mod copies;
mod erase;
mod export;
mod extent;
mod hold;
mod identifier;
mod late_copies;
mod person;
mod requests;
mod retention;
mod sweep;

use std::collections::BTreeSet;

use countersign_store::{
    Column::{Bytes, Int, Text},
    OnConflict, Table,
};
use countersign_types::Id;
pub use extent::{Extent, Item, Kind, Reason};
pub use hold::{Hold, HoldView};
pub use requests::ErasureRequest;
use serde::{Deserialize, Serialize};
pub use sweep::Sweeper;

/// What someone asks to have erased. Whatever must go with it is added.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    pub cases: BTreeSet<Id>,
    /// By the subject of their ledger entries, since a key may be personal.
    pub records: BTreeSet<Id>,
    pub uploads: BTreeSet<Id>,
}

/// What an erasure took.
pub type Erased = Selection;

impl Selection {
    pub fn case(id: Id) -> Self {
        Self { cases: [id].into(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn len(&self) -> usize {
        self.cases.len() + self.records.len() + self.uploads.len()
    }

    pub fn has(&self, item: &Item) -> bool {
        [&self.cases, &self.records, &self.uploads].iter().any(|ids| ids.contains(&item.id))
    }

    pub fn add(&mut self, kind: Kind, id: Id) {
        match kind {
            Kind::Case => self.cases.insert(id),
            Kind::Record => self.records.insert(id),
            Kind::Upload => self.uploads.insert(id),
        };
    }
}

// `migrations/*/0011_erasure.sql` says what each is for.

static ERASED_ROWS: Table = Table {
    name: "erased",
    columns: &[Int("number"), Text("subject"), Text("body"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};

static COPIES: Table = Table {
    name: "copies",
    columns: &[Text("source"), Text("case_id"), Bytes("seal")],
    key_columns: 2,
    on_conflict: OnConflict::Keep,
};

static HOLDS: Table =
    Table { name: "holds", columns: &[Text("case_id")], key_columns: 1, on_conflict: OnConflict::Keep };

static REQUESTS: Table = Table {
    name: "erasure_requests",
    columns: &[Text("id"), Text("body"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};
