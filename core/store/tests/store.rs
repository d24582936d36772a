#![allow(clippy::unwrap_used, reason = "tests")]

use countersign_store::{Batch, Column, Location, OnConflict, Store, StoreError, Table};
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
