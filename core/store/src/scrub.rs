//! Clears what deleted rows leave in the database's files.

use std::time::Duration;

use sqlx::{AssertSqlSafe, ConnectOptions, Connection as _, SqliteConnection};

use crate::{Store, StoreError, Table, connect::Upkeep};

/// Rewriting a file of this size keeps writers waiting for about a second.
const QUICKLY_REWRITTEN: i64 = 128 << 20;
/// Each step of a merge writes this many pages of the search index, and then lets other writers in.
const PAGES_PER_STEP: i64 = 256;
const CHECKPOINT_ATTEMPTS: usize = 6;

/// Whether SQLite's file is rewritten. Writers wait while it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rewrite {
    Always,
    IfQuick,
}

impl Store {
    /// On SQLite, false if the file was too large to rewrite. `secure_delete` has then zeroed the rows,
    /// but not the stale copies that balancing a B-tree leaves in the unused middle of a page.
    /// PostgreSQL vacuums `tables`, and overwrites their freed space only when it uses it again.
    pub async fn scrub(&self, tables: &[&Table], rewrite: Rewrite) -> Result<bool, StoreError> {
        match &self.upkeep {
            Upkeep::Postgres(pool) => {
                let names: Vec<_> = tables.iter().map(|table| table.name).collect();
                let vacuum = format!("VACUUM (INDEX_CLEANUP on, TRUNCATE false) {}", names.join(", "));
                sqlx::raw_sql(AssertSqlSafe(vacuum)).execute(pool).await?;
                Ok(true)
            }
            Upkeep::Sqlite(options) => {
                let mut connection = options.clone().pragma("temp_store", "file").connect().await?;
                // The first pass may only finish a merge that had already copied the deleted words.
                merge_search_index(&mut connection).await?;
                merge_search_index(&mut connection).await?;
                let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
                let size: i64 = sqlx::query_scalar(size).fetch_one(&mut connection).await?;
                let rewritten = rewrite == Rewrite::Always || size <= QUICKLY_REWRITTEN;
                if rewritten {
                    sqlx::query("VACUUM").execute(&mut connection).await?;
                }
                empty_log(&mut connection).await?;
                connection.close().await?;
                Ok(rewritten)
            }
        }
    }
}

/// A contentless FTS5 table only marks a row as deleted, and has no `secure-delete`. The words go when
/// their segment is merged. This is `optimize`, in steps.
async fn merge_search_index(connection: &mut SqliteConnection) -> Result<(), StoreError> {
    let changes = || sqlx::query_scalar::<_, i64>("SELECT total_changes()");
    let mut pages = -PAGES_PER_STEP;
    loop {
        let (before, began) = (changes().fetch_one(&mut *connection).await?, std::time::Instant::now());
        let merge = sqlx::query("INSERT INTO case_terms (case_terms, rank) VALUES ('merge', ?)");
        merge.bind(pages).execute(&mut *connection).await?;
        if changes().fetch_one(&mut *connection).await? - before < 2 {
            return Ok(());
        }
        pages = PAGES_PER_STEP;
        // A waiting writer polls for the lock, so it must stay free for a while.
        tokio::time::sleep(began.elapsed().min(Duration::from_millis(100))).await;
    }
}

async fn empty_log(connection: &mut SqliteConnection) -> Result<(), StoreError> {
    for _ in 0..CHECKPOINT_ATTEMPTS {
        let checkpoint = sqlx::query_scalar::<_, i64>("PRAGMA wal_checkpoint(TRUNCATE)");
        if checkpoint.fetch_one(&mut *connection).await? == 0 {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    Err(StoreError::Refused("a long read, such as a backup, keeps the write-ahead log in use".to_owned()))
}
