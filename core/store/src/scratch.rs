//! Throw-away databases, so that one test suite runs on both back ends.

use std::{
    path::Path,
    sync::atomic::{AtomicU32, Ordering},
    time::{SystemTime, UNIX_EPOCH},
};

use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection, sqlite::SqliteConnectOptions};

use crate::{Location, StoreError};

/// Names a PostgreSQL server, as `postgres://user@host:port`, on which tests may create databases.
pub const TEST_DATABASE_VARIABLE: &str = "TEST_POSTGRES_URL";

impl Location {
    /// A new database on the server in [`TEST_DATABASE_VARIABLE`], or else SQLite in `folder`.
    pub async fn scratch(folder: &Path) -> Result<Self, StoreError> {
        static CREATED: AtomicU32 = AtomicU32::new(0);
        let Ok(server) = std::env::var(TEST_DATABASE_VARIABLE) else {
            return Ok(Self::Sqlite(folder.join("countersign.db")));
        };
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let name = format!("test_{time}_{}_{}", std::process::id(), CREATED.fetch_add(1, Ordering::Relaxed));
        Self::Postgres(format!("{server}/postgres")).execute(&format!("CREATE DATABASE {name}")).await?;
        Ok(Self::Postgres(format!("{server}/{name}")))
    }

    /// Runs SQL behind the store's back, as a database's administrator could. Returns the rows changed.
    pub async fn execute(&self, sql: &str) -> Result<u64, StoreError> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        Ok(match self {
            Self::Sqlite(path) => {
                let mut connection =
                    SqliteConnection::connect_with(&SqliteConnectOptions::new().filename(path)).await?;
                sql.execute(&mut connection).await?.rows_affected()
            }
            Self::Postgres(url) => sql.execute(&mut PgConnection::connect(url).await?).await?.rows_affected(),
        })
    }
}
