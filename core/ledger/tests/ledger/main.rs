#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "tests")]

mod case_file;
mod database;
mod export;
mod independent;
mod kept;
mod sealing;
mod search;
mod witness;

use std::{fmt::Debug, path::PathBuf};

use countersign_ledger::{Entry, Fault, Ledger, LedgerError, PublicKey, Recorded, Trust};
use countersign_store::{Batch, Location, Store};
use countersign_types::{Id, Timestamp};
use serde_json::json;
use tempfile::TempDir;

const KEY: [u8; 32] = [7; 32];

struct Site {
    folder: TempDir,
    location: Location,
    store: Store,
    ledger: Ledger,
    case: Id,
}

impl Site {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::scratch(folder.path()).await.unwrap();
        let store = Store::open(&location).await.unwrap();
        let ledger = Ledger::new(store.clone(), KEY, folder.path().join("witness.json"));
        Self { folder, location, store, ledger, case: Id::generate() }
    }

    /// Entries 1 to 9 in the rows 1-2, 3, 4-5, 6, 7-8 and 9, with checkpoints at 3, 6 and 9.
    async fn with_nine_entries() -> Self {
        let site = Self::new().await;
        for first in [1, 4, 7] {
            site.record(&[first, first + 1]).await;
            site.record(&[first + 2]).await;
            assert_eq!(site.ledger.seal().await.unwrap().entries, 3);
        }
        site
    }

    fn witness(&self) -> PathBuf {
        self.folder.path().join("witness.json")
    }

    /// Another process on the same database.
    async fn node(&self, witness: &str) -> Ledger {
        Ledger::new(Store::open(&self.location).await.unwrap(), KEY, self.folder.path().join(witness))
    }

    async fn record(&self, steps: &[u64]) {
        self.commit(&steps.iter().map(|&step| entry(self.case, step)).collect::<Vec<_>>()).await;
    }

    async fn commit(&self, entries: &[Entry]) {
        let mut batch = Batch::default();
        self.ledger.record(&mut batch, entries);
        self.store.commit(batch).await.unwrap();
    }

    async fn sql(&self, sql: &str) {
        self.location.execute(sql).await.unwrap();
    }

    async fn rotate(&self) -> PublicKey {
        self.ledger.rotate_key(Timestamp::now(), "command_line").await.unwrap()
    }

    async fn roll_back_to(&self, size: u64) {
        self.sql(&format!("DELETE FROM ledger_entries WHERE number > {size}")).await;
        self.sql(&format!("DELETE FROM ledger_checkpoints WHERE size > {size}")).await;
        self.sql(&format!("DELETE FROM ledger_keys WHERE size >= {size}")).await;
    }

    /// As a person does after a restore.
    async fn accept_gap(&self, found: u64) {
        let witnessed = vec![self.ledger.lost_checkpoint().await.unwrap().unwrap().note];
        self.commit(&[countersign_ledger::Loss { found, witnessed }.entry(Timestamp::now(), "command_line")])
            .await;
        assert!(self.ledger.seal().await.unwrap().unwitnessed.is_none());
    }
}

fn entry(subject: Id, step: u64) -> Entry {
    Entry {
        at: Timestamp::from_micros(1_800_000_000_000_000 + step as i64),
        kind: "step.done".into(),
        actor: "engine".into(),
        subject: Some(subject),
        facts: json!({"step": step, "name": "pr\u{fc}fen\r\n\u{0}\u{2028}'\""}),
        content: Vec::new(),
    }
}

fn trusting(key: &PublicKey) -> Trust {
    Trust { key: Some(key.clone()), checkpoint: None }
}

fn steps(entries: &[Recorded]) -> Vec<u64> {
    entries.iter().map(|recorded| recorded.entry.facts["step"].as_u64().unwrap()).collect()
}

#[track_caller]
fn broken<T: Debug>(result: Result<T, LedgerError>) -> (u64, Fault) {
    match result {
        Err(LedgerError::Broken { entry, fault }) => (entry, fault),
        other => panic!("expected a broken entry, got {other:?}"),
    }
}
