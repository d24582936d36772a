#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

use std::io::Cursor;

use countersign_store::{
    Backup, BackupError, Batch, Column, Copied, Existing, Location, OnConflict, Store, StoreError, Table,
};
use futures_util::future::join_all;
use sea_query::{Order, Query};

static SIGN_INS: Table = Table {
    name: "sign_ins",
    columns: &[
        Column::Text("hash"),
        Column::Int("version"),
        Column::Int("expires_at"),
        Column::Text("body"),
        Column::Bytes("seal"),
    ],
    key_columns: 1,
    on_conflict: OnConflict::Replace,
};

fn put(rows: &[(&str, i64)]) -> Batch {
    let mut batch = Batch::default();
    for &(key, version) in rows {
        batch.put(&SIGN_INS, [key.into(), version.into(), 0.into(), "'); --".into(), [0u8, 255][..].into()]);
    }
    batch
}

async fn versions(store: &Store) -> Vec<(String, i64)> {
    let query =
        Query::select().columns(["hash", "version"]).from("sign_ins").order_by("hash", Order::Asc).take();
    let rows = store.fetch(&query).await.unwrap();
    rows.iter().map(|row| (row.text(0).unwrap().to_owned(), row.int(1).unwrap())).collect()
}

#[tokio::test]
async fn a_stale_batch_writes_nothing_and_spares_its_group() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&Location::scratch(folder.path()).await.unwrap()).await.unwrap();
    store.commit(put(&[("a", 1)])).await.unwrap();

    let group = [put(&[("a", 2), ("b", 1)]), put(&[("a", 2), ("c", 1)]), put(&[("d", 1)])];
    let answers = join_all(group.map(|batch| store.commit(batch))).await;

    assert!(matches!(answers[..], [Ok(()), Err(StoreError::Conflict), Ok(())]), "{answers:?}");
    assert_eq!(versions(&store).await, [("a".into(), 2), ("b".into(), 1), ("d".into(), 1)]);
}

#[tokio::test]
async fn batches_of_any_size_are_written_and_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&Location::scratch(folder.path()).await.unwrap()).await.unwrap();
    let keys: Vec<_> = (0..111).map(|n| format!("{n:03}")).collect();
    store.commit(put(&keys.iter().map(|key| (key.as_str(), 1)).collect::<Vec<_>>())).await.unwrap();
    assert_eq!(versions(&store).await.len(), 111);

    let mut batch = Batch::default();
    keys.iter().skip(1).for_each(|key| batch.delete(&SIGN_INS, key.as_str()));
    store.commit(batch).await.unwrap();
    store.tidy(&[&SIGN_INS]).await.unwrap();
    assert_eq!(versions(&store).await, [("000".into(), 1)]);
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::scratch(folder.path()).await.unwrap();
    let (first, second) = tokio::join!(Store::open(&location), Store::open(&location));
    assert!(first.is_ok() && second.is_ok(), "two processes may start at once");
    location.execute("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1").await.unwrap();
    assert!(matches!(Store::open(&location).await, Err(StoreError::Newer(9999))));
}

async fn backup_of(location: &Location) -> Vec<u8> {
    let mut file = Vec::new();
    location.back_up("ours", &mut file).await.unwrap();
    file
}

async fn restore(to: &Location, file: &[u8], existing: Existing) -> Result<Copied, BackupError> {
    to.restore(Backup::open(Cursor::new(file))?, existing).await
}

#[tokio::test]
async fn a_backup_holds_every_table_and_restores_whole_or_not_at_all() {
    let (folder, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let source = Location::scratch(folder.path()).await.unwrap();
    let store = Store::open(&source).await.unwrap();
    let keys: Vec<_> = (0..600).map(|n| format!("{n:03}")).collect();
    store.commit(put(&keys.iter().map(|key| (key.as_str(), 7)).collect::<Vec<_>>())).await.unwrap();
    source.execute("CREATE TABLE strange (a TEXT); INSERT INTO strange VALUES (NULL)").await.unwrap();
    let file = backup_of(&source).await;

    let target = Location::scratch(other.path()).await.unwrap();
    let refusal = async |file: &[u8]| restore(&target, file, Existing::Replace).await.unwrap_err();
    assert!(matches!(refusal(&file[..file.len() - 1]).await, BackupError::Damaged));
    assert!(matches!(refusal(&[&file[..99], b"x", &file[100..]].concat()).await, BackupError::Damaged));
    assert!(matches!(refusal(b"").await, BackupError::NoBackup));

    let copied = restore(&target, &file, Existing::Refuse).await.unwrap();
    assert_eq!(copied.left_out, ["strange"]);
    let migrations =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations/sqlite")).unwrap();
    let sql: String = migrations.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert_eq!(
        copied.tables as usize,
        sql.matches("CREATE TABLE").count() - sql.matches("DROP TABLE").count()
    );
    assert!(matches!(restore(&target, &file, Existing::Refuse).await, Err(BackupError::NotEmpty)));
    target.execute("DELETE FROM sign_ins WHERE hash < '300'").await.unwrap();

    // This fails halfway, on a column that no migration makes.
    source.execute("ALTER TABLE sign_ins ADD COLUMN extra TEXT").await.unwrap();
    assert!(matches!(refusal(&backup_of(&source).await).await, BackupError::Store(_)));
    assert_eq!(target.execute("UPDATE sign_ins SET body = body").await.unwrap(), 300);
    source.execute("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1").await.unwrap();
    assert!(matches!(refusal(&backup_of(&source).await).await, BackupError::Newer(9999)));

    assert_eq!(restore(&target, &file, Existing::Replace).await.unwrap(), copied);
    assert_eq!(versions(&Store::open(&target).await.unwrap()).await, versions(&store).await);
}

#[tokio::test]
async fn a_database_that_is_in_use_is_neither_replaced_nor_moved() {
    let (folder, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (used, empty) =
        (Location::scratch(folder.path()).await.unwrap(), Location::scratch(other.path()).await.unwrap());
    let store = Store::open(&used).await.unwrap();
    store.commit(put(&[("a", 1)])).await.unwrap();
    let file = backup_of(&used).await;
    let (restored, moved) = tokio::join!(
        restore(&used, &file, Existing::Replace),
        used.move_to(&empty, tempfile::tempfile().unwrap())
    );
    assert!(matches!((restored, moved), (Err(BackupError::InUse), Err(BackupError::InUse))));
    store.commit(put(&[("a", 2)])).await.unwrap();
}
