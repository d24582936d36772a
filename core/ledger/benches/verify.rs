//! Times verification, and measures its peak memory in a process of its own. Linux only.
//!
//! `cargo bench -p countersign-ledger --bench verify -- [ENTRIES]` takes 10,000,000 unless told, and
//! about 650 bytes of the temporary folder for each. With `TEST_POSTGRES_URL` it uses PostgreSQL.

#![allow(clippy::unwrap_used, reason = "a benchmark")]

use std::{
    fs::{self, File},
    io::{BufReader, BufWriter},
    path::Path,
    process::Command,
    time::Instant,
};

use countersign_ledger::{Entry, Labels, Ledger, Trust, first_key, verify_case_file, verify_export};
use countersign_store::{Batch, Location, Store};
use countersign_types::{Id, Timestamp};
use serde_json::json;

const KEY: [u8; 32] = [7; 32];
/// As at 1,000 cases a second, with a checkpoint every quarter of a second.
const ENTRIES_PER_CHECKPOINT: u64 = 3000;
const ENTRIES_PER_CHANGE: u64 = 3;

#[tokio::main]
async fn main() {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match &args[..] {
        [what, folder, database, case] => {
            measure(what, Path::new(folder), database, case.parse().unwrap()).await
        }
        size => run(size.first().map_or(10_000_000, |size| size.parse().unwrap())).await,
    }
}

async fn open(folder: &Path, database: &str) -> (Store, Ledger) {
    let location = match database {
        "" => Location::Sqlite(folder.join("countersign.db")),
        url => Location::Postgres(url.to_owned()),
    };
    let store = Store::open(&location).await.unwrap();
    (store.clone(), Ledger::new(store, KEY, folder.join("witness")))
}

async fn run(entries: u64) {
    let folder = tempfile::tempdir().unwrap();
    let database = match Location::scratch(folder.path()).await.unwrap() {
        Location::Sqlite(_) => String::new(),
        Location::Postgres(url) => url,
    };
    let ((store, ledger), case) = (open(folder.path(), &database).await, Id::generate());
    let checkpoints = entries.div_ceil(ENTRIES_PER_CHECKPOINT);
    for checkpoint in 0..checkpoints {
        let mut batch = Batch::default();
        for change in 0..ENTRIES_PER_CHECKPOINT / ENTRIES_PER_CHANGE {
            // One case has four changes, far apart.
            let is_ours = change == 1 && checkpoint % checkpoints.div_ceil(4) == 0;
            let entry = Entry {
                at: Timestamp::now(),
                kind: "step.ended".into(),
                actor: "engine".to_owned(),
                subject: Some(if is_ours { case } else { Id::generate() }),
                facts: json!({ "step": "classify", "status": "succeeded" }),
                content: Vec::new(),
            };
            ledger.record(&mut batch, &vec![entry; ENTRIES_PER_CHANGE as usize]);
        }
        store.commit(batch).await.unwrap();
        ledger.seal().await.unwrap();
    }
    for what in ["database", "export", "offline", "case-file"] {
        let mut child = Command::new(std::env::current_exe().unwrap());
        assert!(
            child
                .arg(what)
                .arg(folder.path())
                .args([&database, &case.to_string()])
                .status()
                .unwrap()
                .success()
        );
    }
}

async fn measure(what: &str, folder: &Path, database: &str, case: Id) {
    let (export, trust) = (folder.join("export"), Trust { key: Some(first_key(KEY)), checkpoint: None });
    let (began, ledger) = (Instant::now(), async || open(folder, database).await.1);
    let entries = match what {
        "database" => ledger().await.verify_with(&trust).await.unwrap().entries,
        "export" => ledger().await.export(BufWriter::new(File::create(export).unwrap())).await.unwrap(),
        "offline" => verify_export(BufReader::new(File::open(export).unwrap()), &trust).unwrap().entries,
        _ => {
            let file = ledger().await.case_file(case, Labels::default(), |_| None, true).await.unwrap();
            verify_case_file(file.as_bytes(), trust.key).unwrap().checkpoint.size
        }
    };
    let (status, stat) =
        (fs::read_to_string("/proc/self/status").unwrap(), fs::read_to_string("/proc/self/stat").unwrap());
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap().trim();
    let ticks: f64 =
        stat.rsplit(')').next().unwrap().split(' ').skip(12).take(2).map(|n| n.parse::<f64>().unwrap()).sum();
    let (wall, cpu) = (began.elapsed().as_secs_f64(), ticks / 100.0);
    println!("{what:10} {entries} entries  {wall:8.2} s  {cpu:8.2} CPU-s  peak {peak}");
}
