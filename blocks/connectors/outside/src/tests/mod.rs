#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, reason = "tests")]

mod commands;
mod endpoints;
mod loading;
mod mcp;

use std::{fs, path::PathBuf, sync::Arc};

use countersign_blocks::{Call, Connector, Delivery};
use countersign_http::stand_in;
use serde_json::{Value, json};

use crate::{Block, Found, Host};

const SECRET: &str = "s3cret-of-ours";
const OPERATIONS: &str = "
operations:
  write:
    title: Write
    description: Writes.
    risk: low
    changes: A note.
    idempotent: true
    input: { type: object }
    output: { type: object, required: [id], properties: { id: { type: integer } } }
  look:
    title: Look
    description: Looks.
    risk: read
    input: { type: object }
    output: { type: object }
";

/// A data folder with the block `notes` in it.
struct Site(tempfile::TempDir);

impl Site {
    fn new(run: &str) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.add("notes", run);
        site
    }

    /// `run` holds the other keys of `run`.
    fn script(run: &str, script: &str) -> Self {
        let site = Self::new(&format!("command: [/bin/sh, run.sh], {run}"));
        site.write("notes/run.sh", script);
        site
    }

    fn add(&self, name: &str, run: &str) {
        let manifest =
            format!("name: {name}\nversion: 1.0.0\ndescription: Notes.\nrun: {{ {run} }}{OPERATIONS}");
        self.write(&format!("{name}/block.yaml"), &manifest);
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path("blocks").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// What the program of `notes` left in its home.
    fn left(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path("homes/notes").join(name)).ok()
    }

    fn find_in(&self, parents: &[&str], settings: Value) -> Found {
        let host = Host {
            settings: &serde_json::from_value(settings).unwrap(),
            taken: &["webhook".to_owned()],
            homes: &self.path("homes"),
            http: &stand_in::client(),
        };
        crate::find(&parents.iter().map(|parent| self.path(parent)).collect::<Vec<_>>(), &host)
    }

    fn find(&self, settings: Value) -> Found {
        self.find_in(&["blocks"], settings)
    }

    fn block_with(&self, settings: Value) -> Arc<Block> {
        let mut found = self.find(json!({ "notes": settings }));
        assert_eq!(found.problems, [""; 0]);
        found.blocks.remove(0)
    }

    fn block(&self) -> Arc<Block> {
        self.block_with(json!({ "secrets": { "token": SECRET } }))
    }

    /// With `look` classified as a read.
    fn reader(&self) -> Arc<Block> {
        self.block_with(json!({ "digest": self.block().digest(), "risk": { "look": "read" } }))
    }
}

async fn call(block: &Block, operation: &str, payload: Value) -> Delivery {
    let key = if operation == "look" { "" } else { "key-1" };
    let delivery = block.perform(Call { operation, payload: &payload, files: &[], key }).await;
    let shown = format!("{delivery:?} {:?}", block.route(operation, &payload));
    assert!(!shown.contains(SECRET), "{shown}");
    delivery
}

async fn write(block: &Block) -> Delivery {
    call(block, "write", json!({ "text": "Hello" })).await
}

/// `expected` is an ending and some words of its reason: `Unknown: in time`.
#[track_caller]
fn assert_ends(delivery: Delivery, expected: &str) {
    let (shown, (ending, words)) = (format!("{delivery:?}"), expected.split_once(": ").unwrap());
    assert!(shown.starts_with(ending) && shown.contains(words), "expected {expected}, got {shown}");
}
