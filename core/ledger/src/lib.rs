//! The tamper-evident record. `docs/ledger-formats.md` specifies its formats.
//!
//! A change commits its entries unnumbered, so requests share no lock. The sealer numbers them,
//! adds them to a Merkle tree and signs its root.

mod case_file;
mod checkpoints;
mod contents;
mod entry;
mod error;
mod export;
mod follow;
mod gap;
mod handover;
mod keys;
mod note;
mod proof;
mod read;
mod rotation;
mod rows;
mod sealer;
mod search;
mod tables;
mod tree;
mod trust;
mod verify;
mod walk;
mod witness;

use std::{path::PathBuf, sync::Arc};

pub use case_file::{Labels, VerifiedCase, is_case_file, verify_case_file};
use countersign_store::{Batch, Store};
pub use entry::{ERASED, Entry, Recorded};
pub use error::{Fault, LedgerError};
pub use export::{Export, verify_export};
pub use gap::{Gap, Loss};
use keys::Keys;
pub use note::{Checkpoint, InvalidCheckpoint, InvalidKey, PublicKey};
use rows::RowIds;
pub use sealer::Sealed;
pub use search::Filter;
pub use tables::PENDING;
use tokio::sync::{Mutex, Notify};
pub use trust::Trust;
pub use verify::Verified;
use witness::Witness;

/// Cheap to clone.
#[derive(Clone)]
pub struct Ledger(Arc<Shared>);

struct Shared {
    store: Store,
    keys: Keys,
    witness: Witness,
    row_ids: RowIds,
    recorded: Notify,
    /// Spares the sealers of one process their conflicts. Between processes, unique keys decide.
    sealing: Mutex<()>,
}

impl Ledger {
    /// `witness` is a file outside the database, which the sealer creates.
    pub fn new(store: Store, key: [u8; 32], witness: PathBuf) -> Self {
        Self(Arc::new(Shared {
            store,
            keys: Keys::derive(&key),
            witness: Witness::new(witness),
            row_ids: RowIds::new(),
            recorded: Notify::new(),
            sealing: Mutex::new(()),
        }))
    }

    /// Makes the entries part of the batch. Entries about one subject share a row.
    pub fn record(&self, batch: &mut Batch, entries: &[Entry]) {
        for run in entries.chunk_by(|a, b| a.subject == b.subject) {
            let mut people =
                run.iter().map(|entry| &entry.actor).filter(|actor| actor.starts_with(rows::PERSON));
            let first = people.next();
            // A row is indexed under one person.
            let per_row = if people.all(|person| Some(person) == first) { run.len() } else { 1 };
            run.chunks(per_row).for_each(|row| rows::put_pending(batch, &self.0.keys, &self.0.row_ids, row));
        }
        // Only the first call after a pause finds the sealer waiting; the others set a flag.
        self.0.recorded.notify_one();
    }
}

/// The first signing key that an instance key gives, which also names its ledger.
pub fn first_key(key: [u8; 32]) -> PublicKey {
    Keys::derive(&key).first().public().clone()
}
