//! One connection with one long transaction, and what differs between the databases in it.

use std::io::Write;

use futures_util::TryStreamExt;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection as _, QueryBuilder, Row as _, TypeInfo, ValueRef,
    migrate::Migrator,
    sqlite::{SqliteJournalMode, SqliteLockingMode},
};

use super::{BackupError, file::Writer};
use crate::{
    CASE_TERMS, Cell, Location,
    connect::{Connection, POSTGRES_MIGRATIONS, SQLITE_MIGRATIONS, Target, create_and_lock, migrator},
};

/// Each table's name and columns. SQLite's virtual tables are among them, but not what backs them.
const SQLITE_COLUMNS: &str = "SELECT t.name, c.name, t.type FROM pragma_table_list t, pragma_table_info(t.name) c
    WHERE t.schema = 'main' AND t.type IN ('table', 'virtual') AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name, c.cid";
const POSTGRES_COLUMNS: &str = "SELECT t.relname::text, c.attname::text, 'table'::text
    FROM pg_class t JOIN pg_attribute c ON c.attrelid = t.oid JOIN pg_namespace n ON n.oid = t.relnamespace
    WHERE n.nspname = current_schema() AND t.relkind = 'r' AND c.attnum > 0 AND NOT c.attisdropped
    AND c.attgenerated = '' ORDER BY t.relname, c.attnum";
const POSTGRES_FUNCTIONS: &str = "SELECT f.oid::regprocedure::text
    FROM pg_proc f JOIN pg_namespace n ON n.oid = f.pronamespace WHERE n.nspname = current_schema()
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = f.oid AND deptype = 'e')";
const POSTGRES_OTHERS: &str = "SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'countersign' AND pid <> pg_backend_pid()";
const MIGRATIONS: &str = "_sqlx_migrations";

macro_rules! on_either {
    ($session:expr, $connection:ident => $body:expr) => {
        match &mut $session.0 {
            Connection::Sqlite($connection) => $body,
            Connection::Postgres($connection) => $body,
        }
    };
}

pub struct Session(Connection);

pub struct Layout {
    pub name: String,
    pub columns: Vec<String>,
    is_virtual: bool,
}

impl Layout {
    /// False for what a restored database makes for itself.
    pub fn is_copied(&self) -> Result<bool, BackupError> {
        match &*self.name {
            name if name == MIGRATIONS || name == CASE_TERMS.name => Ok(false),
            _ if self.is_virtual => Err(BackupError::Uncopyable(self.name.clone())),
            _ => Ok(true),
        }
    }

    fn column_list(&self) -> String {
        self.columns.iter().map(|column| quoted(column)).collect::<Vec<_>>().join(", ")
    }
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// sqlx must know of the transaction, so that those of the migrations nest in it. Only a borrow is forgotten.
fn leave_open(transaction: sqlx::Transaction<'_, impl sqlx::Database>) {
    std::mem::forget(transaction);
}

impl Session {
    /// Sees the database as of its first statement, and holds up no writer.
    pub async fn snapshot(location: &Location) -> Result<Self, BackupError> {
        let (connection, begin) = match Target::of(location)? {
            Target::Sqlite(options) => (Connection::Sqlite(options.connect().await?), "BEGIN"),
            Target::Postgres(options) => (
                Connection::Postgres(options.connect().await?),
                "SET statement_timeout = 0; BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            ),
        };
        let mut session = Self(connection);
        session.execute(begin).await.map(|()| session)
    }

    /// Fails if another process of ours has the database open.
    pub async fn alone(location: &Location) -> Result<Self, BackupError> {
        match Target::of(location)? {
            Target::Sqlite(options) => {
                let _turn = create_and_lock(options.get_filename()).await?;
                let options =
                    options.locking_mode(SqliteLockingMode::Exclusive).journal_mode(SqliteJournalMode::Wal);
                let locked = async {
                    let mut connection = options.connect().await?;
                    leave_open(connection.begin_with("BEGIN EXCLUSIVE").await?);
                    Ok(Self(Connection::Sqlite(connection)))
                };
                locked.await.map_err(|error: sqlx::Error| {
                    const BUSY: &str = "5";
                    let code = error.as_database_error().and_then(|answer| answer.code());
                    if code.as_deref() == Some(BUSY) { BackupError::InUse } else { error.into() }
                })
            }
            Target::Postgres(options) => {
                let mut connection = options.connect().await?;
                // The connections of a process that has just ended take a moment to go.
                let deadline = tokio::time::Instant::now() + crate::connect::PATIENCE;
                while sqlx::query_scalar::<_, i64>(POSTGRES_OTHERS).fetch_one(&mut connection).await? > 0 {
                    if tokio::time::Instant::now() > deadline {
                        return Err(BackupError::InUse);
                    }
                    tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                }
                leave_open(connection.begin().await?);
                let mut session = Self(Connection::Postgres(connection));
                session
                    .execute("SET statement_timeout = 0; SET synchronous_commit = on")
                    .await
                    .map(|()| session)
            }
        }
    }

    pub async fn commit(mut self) -> Result<(), BackupError> {
        self.execute("COMMIT").await?;
        self.close().await
    }

    /// Whatever was not committed is undone.
    pub async fn close(self) -> Result<(), BackupError> {
        Ok(match self.0 {
            Connection::Sqlite(connection) => connection.close().await,
            Connection::Postgres(connection) => connection.close().await,
        }?)
    }

    pub async fn execute(&mut self, sql: &str) -> Result<(), BackupError> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        Ok(on_either!(self, connection => sql.execute(connection).await.map(drop))?)
    }

    pub async fn tables(&mut self) -> Result<Vec<Layout>, BackupError> {
        let columns: Vec<(String, String, String)> = match &mut self.0 {
            Connection::Sqlite(connection) => sqlx::query_as(SQLITE_COLUMNS).fetch_all(connection).await?,
            Connection::Postgres(connection) => {
                sqlx::query_as(POSTGRES_COLUMNS).fetch_all(connection).await?
            }
        };
        let layout = |columns: &[(String, String, String)]| {
            let (name, _, kind) = columns.first()?;
            let columns = columns.iter().map(|(_, column, _)| column.clone()).collect();
            Some(Layout { name: name.clone(), columns, is_virtual: kind == "virtual" })
        };
        Ok(columns.chunk_by(|a, b| a.0 == b.0).filter_map(layout).collect())
    }

    pub async fn applied_migrations(&mut self) -> Result<Vec<i64>, BackupError> {
        let sql = AssertSqlSafe(format!("SELECT version FROM {MIGRATIONS} ORDER BY version"));
        Ok(on_either!(self, connection => sqlx::query_scalar(sql).fetch_all(connection).await?))
    }

    /// Applies those of our migrations that are `wanted` and still missing.
    pub async fn migrate(&mut self, wanted: impl Fn(i64) -> bool) -> Result<(), BackupError> {
        let folder =
            if matches!(self.0, Connection::Sqlite(_)) { &SQLITE_MIGRATIONS } else { &POSTGRES_MIGRATIONS };
        let some = migrator(folder).iter().filter(|migration| wanted(migration.version)).cloned().collect();
        let some = Migrator::with_migrations(some);
        on_either!(self, connection => some.run_direct(None, connection, false).await)
            .map_err(|error| BackupError::Store(error.into()))
    }

    pub async fn drop_everything(&mut self, tables: &[Layout]) -> Result<(), BackupError> {
        let mut statements: Vec<_> =
            tables.iter().map(|table| format!("DROP TABLE {}", quoted(&table.name))).collect();
        if let Connection::Postgres(connection) = &mut self.0 {
            let functions: Vec<String> = sqlx::query_scalar(POSTGRES_FUNCTIONS).fetch_all(connection).await?;
            statements.extend(functions.iter().map(|function| format!("DROP FUNCTION {function}")));
        }
        self.execute(&statements.join("; ")).await
    }

    /// Returns the number of rows.
    pub async fn copy_out(
        &mut self,
        table: &Layout,
        out: &mut Writer<impl Write>,
    ) -> Result<u64, BackupError> {
        let sql = AssertSqlSafe(format!("SELECT {} FROM {}", table.column_list(), quoted(&table.name)));
        let mut count = 0;
        out.table(&table.name, &table.columns)?;
        on_either!(self, connection => {
            let mut rows = sqlx::query(sql).fetch(connection);
            while let Some(row) = rows.try_next().await? {
                for index in 0..table.columns.len() {
                    let value = row.try_get_raw(index)?;
                    let cell = match value.type_info().name() {
                        _ if value.is_null() => None,
                        "INTEGER" | "INT8" => Some(Cell::Int(row.try_get(index)?)),
                        "TEXT" => Some(Cell::Text(row.try_get(index)?)),
                        "BLOB" | "BYTEA" => Some(Cell::Bytes(row.try_get(index)?)),
                        _ => return Err(BackupError::Uncopyable(table.name.clone())),
                    };
                    out.cell(&cell)?;
                }
                count += 1;
            }
        });
        Ok(count)
    }

    /// `cells` are whole rows, at least one.
    pub async fn insert(&mut self, table: &Layout, cells: &[Option<Cell>]) -> Result<(), BackupError> {
        let start = format!("INSERT INTO {} ({}) ", quoted(&table.name), table.column_list());
        on_either!(self, connection => {
            let mut insert = QueryBuilder::new(start);
            insert.push_values(cells.chunks(table.columns.len()), |mut values, row| {
                for cell in row {
                    match cell {
                        None => values.push("NULL"),
                        Some(Cell::Int(number)) => values.push_bind(number),
                        Some(Cell::Text(text)) => values.push_bind(text),
                        Some(Cell::Bytes(bytes)) => values.push_bind(bytes),
                    };
                }
            });
            insert.build().execute(connection).await?;
        });
        Ok(())
    }
}
