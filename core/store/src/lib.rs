//! SQLite and PostgreSQL behind one interface.
//!
//! A read is a sea-query statement. A write is a [`Batch`] of rows that commits whole, together
//! with whatever other batches are waiting, so no caller ever holds a transaction open.

mod backup;
mod batch;
mod connect;
mod error;
mod read;
mod readers;
mod scratch;
mod scrub;
mod signal;
mod sql;
mod sqlite;
mod statement;
mod text;
mod writer;

use std::path::PathBuf;

pub use backup::{Backup, BackupError, Copied, Existing};
pub use batch::{Batch, Cell, Column, OnConflict, Table};
use connect::Upkeep;
pub use error::StoreError;
pub use read::Row;
use readers::Readers;
pub use scratch::TEST_DATABASE_VARIABLE;
pub use scrub::Rewrite;
pub use text::{CASE_TERMS, Match};
use writer::Writer;

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A connection URL, which may hold a password.
    Postgres(String),
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Store {
    readers: Readers,
    upkeep: Upkeep,
    writer: Writer,
    aside: Writer,
}

impl Store {
    /// Creates and migrates what is missing.
    pub async fn open(location: &Location) -> Result<Self, StoreError> {
        let target = connect::Target::of(location)?;
        target.migrate().await?;
        let (readers, upkeep, writer) = (Readers::of(&target), target.upkeep(), Writer::start(target)?);
        let aside = match location {
            Location::Sqlite(_) => writer.clone(),
            Location::Postgres(_) => Writer::start(connect::Target::of(location)?)?,
        };
        Ok(Self { readers, upkeep, writer, aside })
    }

    /// Returns once the batch would survive a power cut.
    pub async fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        self.writer.commit(batch).await
    }

    /// For background work. Where the database allows a second writer, no request waits behind it.
    pub async fn commit_aside(&self, batch: Batch) -> Result<(), StoreError> {
        self.aside.commit(batch).await
    }

    /// Reclaims the space of deleted rows in tables that serve as queues. PostgreSQL's own vacuum
    /// comes only once a minute, and until then every poll walks past them.
    pub async fn tidy(&self, tables: &[&Table]) -> Result<(), StoreError> {
        if let Upkeep::Postgres(pool) = &self.upkeep {
            let names: Vec<_> = tables.iter().map(|table| table.name).collect();
            let vacuum = format!("VACUUM (SKIP_LOCKED, TRUNCATE false) {}", names.join(", "));
            sqlx::raw_sql(sqlx::AssertSqlSafe(vacuum)).execute(pool).await?;
        }
        Ok(())
    }
}
