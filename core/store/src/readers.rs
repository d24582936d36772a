//! The connections that read. sqlx's pool would spend a second round trip on each, to test it.

use std::sync::Arc;

use parking_lot::Mutex;
use sea_query::{PostgresQueryBuilder, SelectStatement, SqliteQueryBuilder, Value};
use sea_query_sqlx::SqlxBinder;
use sqlx::{AssertSqlSafe, PgConnection, postgres::PgConnectOptions};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Duration, timeout},
};

use crate::{
    Row, StoreError,
    connect::{PATIENCE, Target, connect_postgres},
    sqlite,
};

const READ_LIMIT: Duration = Duration::from_secs(30);
/// Each commit empties a reader's cache, so a large one only holds memory.
const SQLITE_READER: [(&str, &str); 2] = [("query_only", "on"), ("cache_size", "-500")];

#[derive(Clone)]
pub(crate) enum Readers {
    Sqlite(Arc<Idle<std::path::PathBuf, rusqlite::Connection>>),
    Postgres(Arc<Idle<PgConnectOptions, PgConnection>>),
}

/// A connection comes back only after a read that ended well.
pub(crate) struct Idle<Place, Connection> {
    place: Place,
    connections: Mutex<Vec<Connection>>,
    turns: Arc<Semaphore>,
}

impl Readers {
    pub fn of(target: &Target) -> Self {
        match target {
            Target::Sqlite(options) => Self::Sqlite(Idle::new(options.get_filename().to_owned(), 4)),
            Target::Postgres(options) => Self::Postgres(Idle::new((**options).clone(), 8)),
        }
    }

    pub async fn fetch(&self, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        match self {
            Self::Sqlite(idle) => {
                let (idle, turn) = (Arc::clone(idle), idle.turn().await?);
                let (sql, values) = query.build(SqliteQueryBuilder);
                let read = tokio::task::spawn_blocking(move || (idle.fetch(&sql, &values.0), turn).0);
                read.await.map_err(|_| StoreError::stopping())?
            }
            Self::Postgres(idle) => {
                let _turn = idle.turn().await?;
                idle.fetch(query).await
            }
        }
    }

    pub async fn fetch_by_key(&self, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        match self {
            Self::Sqlite(idle) => {
                let (sql, values) = query.build(SqliteQueryBuilder);
                idle.fetch(&sql, &values.0)
            }
            Self::Postgres(_) => self.fetch(query).await,
        }
    }
}

impl<Place, Connection> Idle<Place, Connection> {
    fn new(place: Place, turns: usize) -> Arc<Self> {
        Arc::new(Self { place, connections: Mutex::default(), turns: Arc::new(Semaphore::new(turns)) })
    }

    async fn turn(&self) -> Result<OwnedSemaphorePermit, StoreError> {
        let turn = timeout(PATIENCE, Arc::clone(&self.turns).acquire_owned()).await;
        turn.ok().and_then(Result::ok).ok_or_else(StoreError::silent)
    }

    fn take(&self) -> Option<Connection> {
        self.connections.lock().pop()
    }
}

impl Idle<std::path::PathBuf, rusqlite::Connection> {
    fn fetch(&self, sql: &str, values: &[Value]) -> Result<Vec<Row>, StoreError> {
        let connection = self.take().map_or_else(|| sqlite::connect(&self.place, &SQLITE_READER), Ok)?;
        let rows = sqlite::fetch(&connection, sql, values)?;
        self.connections.lock().push(connection);
        Ok(rows)
    }
}

impl Idle<PgConnectOptions, PgConnection> {
    async fn fetch(&self, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        // Any connection may have died while it was idle.
        while let Some(connection) = self.take() {
            match timeout(READ_LIMIT, self.fetch_on(connection, query)).await {
                Ok(Err(StoreError::Unreachable(_))) => {}
                answer => return answer.map_err(|_| StoreError::silent())?,
            }
        }
        let connection = connect_postgres(&self.place).await?;
        timeout(READ_LIMIT, self.fetch_on(connection, query)).await.map_err(|_| StoreError::silent())?
    }

    async fn fetch_on(
        &self,
        mut connection: PgConnection,
        query: &SelectStatement,
    ) -> Result<Vec<Row>, StoreError> {
        let (sql, values) = query.build_sqlx(PostgresQueryBuilder);
        let rows = sqlx::query_with(AssertSqlSafe(sql), values).fetch_all(&mut connection).await?;
        self.connections.lock().push(connection);
        Ok(rows.into_iter().map(Row::Postgres).collect())
    }
}
