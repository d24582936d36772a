use sea_query::{PostgresQueryBuilder, SelectStatement, SqliteQueryBuilder};
use sea_query_sqlx::SqlxBinder;
use sqlx::{AssertSqlSafe, Row as _, postgres::PgRow, sqlite::SqliteRow};

use crate::{Store, StoreError, connect::Pool};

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
        match self.fetch_once(query).await {
            // The pool may have handed out a connection that died while it was idle.
            Err(StoreError::Unreachable(_)) => self.fetch_once(query).await,
            answer => answer,
        }
    }

    pub async fn fetch_optional(&self, query: &SelectStatement) -> Result<Option<Row>, StoreError> {
        Ok(self.fetch(query).await?.into_iter().next())
    }

    async fn fetch_once(&self, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        macro_rules! fetch {
            ($pool:expr, $dialect:expr, $row:path) => {{
                let (sql, values) = query.build_sqlx($dialect);
                sqlx::query_with(AssertSqlSafe(sql), values)
                    .fetch_all($pool)
                    .await?
                    .into_iter()
                    .map($row)
                    .collect()
            }};
        }
        Ok(match &self.readers {
            Pool::Sqlite(pool) => fetch!(pool, SqliteQueryBuilder, Row::Sqlite),
            Pool::Postgres(pool) => fetch!(pool, PostgresQueryBuilder, Row::Postgres),
        })
    }
}
