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

    /// A new database that holds what this one does now. Ends this one's connections on PostgreSQL.
    pub async fn copy_for_test(&self, folder: &Path) -> Result<Self, StoreError> {
        match self {
            Self::Sqlite(_) => {
                let copy = folder.join("countersign.db");
                self.execute(&format!("VACUUM INTO '{}'", copy.display())).await.map(|_| Self::Sqlite(copy))
            }
            Self::Postgres(url) => {
                let (server, name) = url.rsplit_once('/').unwrap_or_default();
                let admin = Self::Postgres(format!("{server}/postgres"));
                admin.execute(&format!("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '{name}'")).await?;
                admin.execute(&format!("CREATE DATABASE {name}_copy TEMPLATE {name}")).await?;
                Ok(Self::Postgres(format!("{url}_copy")))
            }
        }
    }

    /// Every row of every table as text, and PostgreSQL's statistics. For SQLite, read its files instead.
    pub async fn rows_as_text(&self) -> Result<String, StoreError> {
        let Self::Postgres(url) = self else { return Ok(String::new()) };
        let (mut connection, mut text) = (PgConnection::connect(url).await?, String::new());
        sqlx::raw_sql("SET bytea_output = escape").execute(&mut connection).await?;
        let tables =
            "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' UNION SELECT 'pg_stats'";
        for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&mut connection).await? {
            let rows =
                sqlx::query_scalar::<_, String>(AssertSqlSafe(format!("SELECT t::text FROM {table} t")));
            text.extend(rows.fetch_all(&mut connection).await?);
        }
        Ok(text)
    }
}
