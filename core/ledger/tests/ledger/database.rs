use countersign_ledger::ERASED;
use countersign_store::{Column, OnConflict, Table};
use countersign_types::{Content, Digest, Entropy};

use super::*;

static CONTENTS: Table = Table {
    name: "contents",
    columns: &[
        Column::Text("owner"),
        Column::Text("digest"),
        Column::Int("bulky"),
        Column::Bytes("salt"),
        Column::Text("body"),
    ],
    key_columns: 2,
    on_conflict: OnConflict::Fail,
};

async fn write(site: &Site, subject: Id, step: u64) -> Digest {
    let content = Content::new(json!(format!("text {step}")), &mut Entropy::random());
    let (mut batch, digest) = (Batch::default(), content.digest());
    let (owner, name) = (subject.to_string().into(), digest.to_string().into());
    batch.put(&CONTENTS, [owner, name, 0.into(), content.salt().into(), content.text().into()]);
    site.ledger.record(&mut batch, &[Entry { content: vec![digest], ..entry(subject, step) }]);
    site.store.commit(batch).await.unwrap();
    digest
}

#[tokio::test]
async fn verification_names_the_first_bad_entry() {
    let swap = "UPDATE ledger_entries SET number = 0 WHERE number = 3;
        UPDATE ledger_entries SET number = 3 WHERE number = 6; UPDATE ledger_entries SET number = 6 WHERE number = 0";
    let add = "INSERT INTO ledger_entries SELECT 10, id, '', lines, seals, person FROM ledger_entries WHERE number = 9";
    let cut = "DELETE FROM ledger_entries WHERE number > 6; DELETE FROM ledger_checkpoints WHERE size > 6";
    for (sql, expected) in [
        (r#"UPDATE ledger_entries SET lines = replace(lines, '"step":5', '"step":0')"#, (5, Fault::Changed)),
        ("UPDATE ledger_entries SET person = 'someone' WHERE number = 4", (4, Fault::Changed)),
        ("UPDATE ledger_entries SET subject = '' WHERE number > 3", (4, Fault::Changed)),
        (
            "UPDATE ledger_entries SET lines = substr(lines, 1, length(lines) / 2) WHERE number = 4",
            (5, Fault::Missing),
        ),
        ("DELETE FROM ledger_entries WHERE number = 1", (1, Fault::Missing)),
        ("DELETE FROM ledger_entries WHERE number = 6", (6, Fault::Missing)),
        ("DELETE FROM ledger_entries WHERE number = 9", (9, Fault::Missing)),
        ("DELETE FROM ledger_checkpoints WHERE size = 9", (7, Fault::Unsigned)),
        ("DELETE FROM ledger_entries; DELETE FROM ledger_checkpoints", (1, Fault::Cut { seen: 9 })),
        (swap, (3, Fault::Changed)),
        (add, (10, Fault::Unsigned)),
        (cut, (7, Fault::Cut { seen: 9 })),
    ] {
        let site = Site::with_nine_entries().await;
        site.sql(sql).await;
        assert_eq!(broken(site.ledger.verify().await), expected, "{sql}");

        let mut export = Vec::new();
        assert_eq!(broken(site.ledger.export(&mut export).await), expected, "{sql}");
        assert!(countersign_ledger::verify_export(&export[..], &Default::default()).is_err(), "{sql}");
    }
}

#[tokio::test]
async fn a_changed_or_removed_checkpoint_fails() {
    let site = Site::with_nine_entries().await;
    site.sql("UPDATE ledger_checkpoints SET note = replace(note, 'countersign', 'other') WHERE size = 6")
        .await;
    assert!(matches!(site.ledger.verify().await, Err(LedgerError::BadCheckpoint { size: 6 })));
    site.sql("DELETE FROM ledger_checkpoints WHERE size = 6").await;
    assert!(matches!(site.ledger.verify().await, Err(LedgerError::BadCheckpoint { size: 9 })));
}

#[tokio::test]
async fn a_changed_entry_is_never_shown() {
    let site = Site::with_nine_entries().await;
    site.sql("UPDATE ledger_entries SET lines = replace(lines, 'engine', 'command_line') WHERE number = 6")
        .await;
    assert_eq!(broken(site.ledger.history(site.case).await), (6, Fault::Changed));
    assert_eq!(broken(site.ledger.recent(None, 9).await), (6, Fault::Changed));
}

#[tokio::test]
async fn changed_content_fails_before_a_later_changed_entry() {
    let site = Site::new().await;
    let mut digests = Vec::new();
    for step in 1..=70 {
        digests.push(write(&site, site.case, step).await);
    }
    assert_eq!(site.ledger.verify().await.unwrap().unsealed, 70);
    site.sql(r#"UPDATE contents SET body = '"other"' WHERE body = '"text 66"'"#).await;
    let changed = Fault::ContentChanged { subject: Some(site.case), digest: digests[65] };
    assert!(
        matches!(site.ledger.verify().await, Err(LedgerError::BrokenUnsealed(fault)) if fault == changed)
    );

    site.ledger.seal().await.unwrap();
    site.sql("DELETE FROM ledger_entries WHERE number = 68").await;
    assert_eq!(broken(site.ledger.verify().await), (66, changed));
}

#[tokio::test]
async fn only_a_later_erasure_of_the_same_subject_excuses_missing_content() {
    let site = Site::new().await;
    let erasure = |subject, step| [Entry { kind: ERASED.into(), ..entry(subject, step) }];
    site.commit(&erasure(site.case, 1)).await;
    let digest = write(&site, site.case, 2).await;
    site.commit(&erasure(Id::generate(), 3)).await;
    site.ledger.seal().await.unwrap();
    site.sql("DELETE FROM contents").await;
    assert_eq!(
        broken(site.ledger.verify().await),
        (2, Fault::ContentMissing { subject: Some(site.case), digest })
    );

    site.commit(&erasure(site.case, 4)).await;
    assert_eq!(site.ledger.verify().await.unwrap().entries, 3);
    site.ledger.seal().await.unwrap();
    assert_eq!(site.ledger.verify().await.unwrap().entries, 4);
}
