//! What earlier releases left behind, in `tests/releases`, must open, verify and go on.

use std::{fs, path::PathBuf};

use countersign_ledger::{Trust, verify_case_file, verify_export};
use countersign_platform::*;
use countersign_store::Location;
use countersign_types::Id;
use serde_json::json;

use crate::{records, rig::*};

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/releases");
const ATTACHED: &[u8] = b"Invoice 4711\n\x00\xff";

async fn open_with_file(rig: &Rig, note: &str) -> Id {
    let file = Upload {
        name: "invoice.txt".to_owned(),
        media_type: "text/plain".to_owned(),
        bytes: ATTACHED.into(),
    };
    let input = json!({ "iban": "NL01", "note": note });
    let new = NewCase { character: "test".to_owned(), input, files: vec![file], idempotency_key: None };
    let id = rig.platform().open_case(&rig.web("sam").await, new).await.unwrap();
    rig.idle().await;
    id
}

/// A supplier, a case that has paid it, and one that waits for its second approval.
async fn installation() -> (Rig, [Id; 2]) {
    let rig = Rig::with(records::suppliers()).await;
    let known = records::write(&rig, "sam", "acme", json!({ "values": { "name": "Acme" } })).await;
    assert!(matches!(known, Ok(Written::Now { .. })), "{known:?}");
    let change = records::write(&rig, "sam", "acme", json!({ "values": { "iban": "NL02" } })).await;
    let Ok(Written::Proposed { case: change }) = change else { panic!("{change:?}") };
    rig.idle().await;
    let approve_twice = async |case| {
        rig.approve("ann", case).await.unwrap();
        rig.approve("art", case).await.unwrap();
    };
    approve_twice(change).await;
    let done = open_with_file(&rig, "walrus").await;
    approve_twice(done).await;
    rig.operator.rotate_ledger_key().await.unwrap();
    let waiting = open_with_file(&rig, "narwhal").await;
    rig.approve("ann", waiting).await.unwrap();
    rig.operator.catch_up_search().await.unwrap();
    (rig, [done, waiting])
}

async fn keep_this_release() {
    let ((rig, [done, waiting]), kept) =
        (installation().await, PathBuf::from(RELEASES).join(env!("CARGO_PKG_VERSION")));
    assert!(matches!(rig.database, Location::Sqlite(_)), "a data folder is kept only on SQLite");
    fs::remove_dir_all(&kept).ok();
    fs::create_dir_all(&kept).unwrap();
    fs::write(kept.join("case.html"), rig.operator.case_file(done).await.unwrap()).unwrap();
    rig.operator.ledger().export(fs::File::create(kept.join("ledger.jsonl")).unwrap()).await.unwrap();
    fs::write(kept.join("backup"), rig.backup().await).unwrap();
    fs::write(kept.join("cases"), format!("{done}\n{waiting}\n")).unwrap();
    rig.database.execute(&format!("VACUUM INTO '{}'", kept.join("countersign.db").display())).await.unwrap();
    for name in ["instance.key", "witness"] {
        fs::copy(rig.folder.path().join(name), kept.join(name)).unwrap();
    }
}

async fn goes_on(rig: &Rig, [done, waiting]: [Id; 2], trust: &Trust) {
    rig.operator.verify(trust).await.unwrap();
    assert_eq!(rig.install(records::suppliers()).await, None);
    let (sue, closed) = (rig.web("sue").await, rig.case(done).await);
    assert_eq!(closed.status, CaseStatus::Done);
    assert_eq!(*rig.platform().file(&sue, done, closed.files[0].file_id).await.unwrap().bytes, *ATTACHED);
    assert_eq!(
        records::read(rig, "acme").await.unwrap(),
        json!({ "name": "Acme", "iban": "NL02", "town": "Paid" })
    );

    rig.operator.catch_up_search().await.unwrap();
    let filter = CaseFilter { words: Some("walrus".to_owned()), ..CaseFilter::default() };
    let found = rig.platform().cases(&sue, &filter, &PageRequest::default()).await.unwrap().items;
    assert_eq!(found.iter().map(|case| case.id).collect::<Vec<_>>(), [done]);

    let sent = rig.effects().len();
    rig.approve("art", waiting).await.unwrap();
    assert_eq!((rig.case(waiting).await.status, rig.effects().len()), (CaseStatus::Done, sent + 1));
    rig.operator.verify(trust).await.unwrap();
}

/// With `KEEP_RELEASE=1`, first writes this release's folder anew.
#[tokio::test]
async fn the_data_folder_backup_and_proofs_of_every_release_still_work() {
    if std::env::var_os("KEEP_RELEASE").is_some() {
        keep_this_release().await;
    }
    let releases: Vec<_> = fs::read_dir(RELEASES).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for kept in releases {
        let read = |name: &str| fs::read(kept.join(name)).unwrap();
        let file = verify_case_file(&read("case.html")[..], None).unwrap();
        let trust = Trust { key: Some(file.key), checkpoint: Some(file.checkpoint) };
        verify_export(&read("ledger.jsonl")[..], &trust).unwrap();
        let cases: Vec<Id> =
            String::from_utf8(read("cases")).unwrap().lines().map(|id| id.parse().unwrap()).collect();
        let cases = [cases[0], cases[1]];

        let folder = tempfile::tempdir().unwrap();
        for name in ["countersign.db", "instance.key", "witness"] {
            fs::write(folder.path().join(name), read(name)).unwrap();
        }
        let database = Location::scratch(folder.path()).await.unwrap();
        if let Location::Postgres(_) = database {
            let sqlite = Location::Sqlite(folder.path().join("countersign.db"));
            sqlite.move_to(&database, tempfile::tempfile().unwrap()).await.unwrap();
        }
        let mut rig = Rig::on(folder, database).await;
        goes_on(&rig, cases, &trust).await;
        assert_eq!(rig.alarms().await, "");

        rig.restore(&read("backup"), true).await;
        rig.operator.notice_restore().await.unwrap();
        rig.operator.clear_after_restore(&[(cases[1], true)]).await.unwrap();
        rig.operator.release_after_restore().await.unwrap();
        goes_on(&rig, cases, &trust).await;
    }
}

#[tokio::test]
async fn verification_finds_a_case_a_file_or_a_record_changed_in_sql() {
    let (rig, [done, _]) = installation().await;
    let changes = [
        ("UPDATE records SET body = replace(body, 'NL02', 'XX66')".to_owned(), "test/supplier/".to_owned()),
        (format!("DELETE FROM file_chunks WHERE case_id = '{done}'"), format!("case {done}, file")),
        (
            format!("UPDATE cases SET state = state || ' ' WHERE id = '{done}'"),
            "state does not match".to_owned(),
        ),
        (
            "UPDATE contents SET body = replace(body, 'narwhal', 'orca')".to_owned(),
            "which was changed".to_owned(),
        ),
    ];
    rig.operator.verify(&Trust::default()).await.unwrap();
    for (sql, words) in changes {
        rig.database.execute(&sql).await.unwrap();
        let fault = rig.operator.verify(&Trust::default()).await.unwrap_err().to_string();
        assert!(fault.contains(&words) && !fault.contains("acme"), "{fault}");
    }
}

#[tokio::test]
async fn a_case_file_shows_its_reader_what_they_may_read() {
    let (rig, [done, _]) = installation().await;
    rig.add("aud", "auditors").await;
    let file_for = async |name| rig.platform().case_file(&rig.web(name).await, done).await;
    let (whole, bare) = (file_for("sue").await.unwrap(), file_for("aud").await.unwrap());
    for file in [&whole, &bare] {
        assert_eq!(verify_case_file(file.as_bytes(), None).unwrap().case, done);
        assert!(file.contains("Approved</bdi></strong>, version 1, by <bdi>art (art@example.org)"));
        assert!(file.contains("Carried out") && file.contains("Test 1.0.0") && !file.contains("narwhal"));
    }
    assert!(
        ["walrus", "invoice.txt", "NL01"].iter().all(|words| whole.contains(words) && !bare.contains(words))
    );
    refused(file_for("ada").await, 404, "case");
}
