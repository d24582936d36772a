use std::time::Duration;

use sea_query::{PostgresQueryBuilder, SelectStatement, SqliteQueryBuilder};
use sea_query_sqlx::SqlxBinder;
use sqlx::{AssertSqlSafe, PgPool, Row as _, postgres::PgRow, sqlite::SqliteRow};

use crate::{Store, StoreError, connect::Pool};

const READ_LIMIT: Duration = Duration::from_secs(30);

/// Columns are read by their position in the query.
pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

macro_rules! column {
    ($row:expr, $index:expr) => {
        Ok(match $row {
            Row::Sqlite(row) => row.try_get($index)?,
            Row::Postgres(row) => row.try_get($index)?,
        })
    };
}

impl Row {
    pub fn text(&self, index: usize) -> Result<&str, StoreError> {
        column!(self, index)
    }

    /// For the far side of an outer join.
    pub fn optional_text(&self, index: usize) -> Result<Option<&str>, StoreError> {
        column!(self, index)
    }

    pub fn int(&self, index: usize) -> Result<i64, StoreError> {
        column!(self, index)
    }

    pub fn bytes(&self, index: usize) -> Result<&[u8], StoreError> {
        column!(self, index)
    }

    pub fn parse<T: std::str::FromStr>(&self, index: usize) -> Result<T, StoreError> {
        self.text(index)?
            .parse()
            .map_err(|_| StoreError::Refused(format!("column {index} holds a malformed value")))
    }
}

impl Store {
    /// One statement sees one moment of the database; two statements may see two.
    pub async fn fetch(&self, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        match &self.readers {
            Pool::Sqlite(pool) => {
                let (sql, values) = query.build_sqlx(SqliteQueryBuilder);
                let rows = sqlx::query_with(AssertSqlSafe(sql), values).fetch_all(pool).await?;
                Ok(rows.into_iter().map(Row::Sqlite).collect())
            }
            Pool::Postgres(pool) => fetch_from_postgres(pool, query).await,
        }
    }

    pub async fn fetch_optional(&self, query: &SelectStatement) -> Result<Option<Row>, StoreError> {
        Ok(self.fetch(query).await?.into_iter().next())
    }
}

async fn fetch_from_postgres(pool: &PgPool, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
    // Any connection in the pool may have died while it was idle.
    let mut retries = pool.size();
    loop {
        let (mut connection, (sql, values)) = (pool.acquire().await?, query.build_sqlx(PostgresQueryBuilder));
        let fetch = sqlx::query_with(AssertSqlSafe(sql), values).fetch_all(&mut *connection);
        let Ok(answer) = tokio::time::timeout(READ_LIMIT, fetch).await else {
            // The pool would wait on it for as long as the network stays silent.
            drop(connection.detach());
            return Err(StoreError::silent());
        };
        match answer.map_err(StoreError::from) {
            Err(StoreError::Unreachable(_)) if retries > 0 => retries -= 1,
            answer => return Ok(answer?.into_iter().map(Row::Postgres).collect()),
        }
    }
}
