//! The connections that read. sqlx's pool would spend a second round trip on each, to test it.

use std::sync::Arc;

use parking_lot::Mutex;
use sea_query::{PostgresQueryBuilder, SelectStatement, SqliteQueryBuilder, Value};
use sea_query_sqlx::SqlxValues;
use sqlx::{AssertSqlSafe, PgConnection, postgres::PgConnectOptions};
use tokio::{
    runtime::{self, Handle},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Duration, timeout},
};

use crate::{
    Row, StoreError,
    connect::{PATIENCE, Target, connect_postgres},
    sql, sqlite,
};

const READ_LIMIT: Duration = Duration::from_secs(30);
/// Each commit empties a reader's cache, so a large one only holds memory.
const SQLITE_READER: [(&str, &str); 2] = [("query_only", "on"), ("cache_size", "-500")];

#[derive(Clone)]
pub(crate) enum Readers {
    Sqlite(Arc<Idle<std::path::PathBuf, rusqlite::Connection>>),
    Postgres(Arc<Idle<PgConnectOptions, Homed>>),
}

/// With the runtime that watches its socket. An answer for any other costs a change of thread.
pub(crate) struct Homed {
    home: runtime::Id,
    connection: PgConnection,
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
                let (sql, values) = sql::build(query, SqliteQueryBuilder);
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
                let (sql, values) = sql::build(query, SqliteQueryBuilder);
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
}

impl Idle<std::path::PathBuf, rusqlite::Connection> {
    fn fetch(&self, sql: &str, values: &[Value]) -> Result<Vec<Row>, StoreError> {
        let idle = self.connections.lock().pop();
        let connection = idle.map_or_else(|| sqlite::connect(&self.place, &SQLITE_READER), Ok)?;
        let rows = sqlite::fetch(&connection, sql, values)?;
        self.connections.lock().push(connection);
        Ok(rows)
    }
}

impl Idle<PgConnectOptions, Homed> {
    async fn fetch(&self, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        let home = Handle::current().id();
        // Any connection may have died while it was idle.
        while let Some(homed) = self.take(home) {
            match timeout(READ_LIMIT, self.fetch_on(homed, query)).await {
                Ok(Err(StoreError::Unreachable(_))) => {}
                answer => return answer.map_err(|_| StoreError::silent())?,
            }
        }
        let homed = Homed { home, connection: connect_postgres(&self.place).await? };
        timeout(READ_LIMIT, self.fetch_on(homed, query)).await.map_err(|_| StoreError::silent())?
    }

    /// Another runtime's connection only if a new one would make more than there are turns.
    fn take(&self, home: runtime::Id) -> Option<Homed> {
        let mut idle = self.connections.lock();
        match idle.iter().rposition(|homed| homed.home == home) {
            Some(own) => Some(idle.remove(own)),
            None if idle.len() > self.turns.available_permits() => idle.pop(),
            None => None,
        }
    }

    async fn fetch_on(&self, mut homed: Homed, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        let (sql, values) = sql::build(query, PostgresQueryBuilder);
        let rows =
            sqlx::query_with(AssertSqlSafe(sql), SqlxValues(values)).fetch_all(&mut homed.connection).await?;
        self.connections.lock().push(homed);
        Ok(rows.into_iter().map(Row::Postgres).collect())
    }
}
