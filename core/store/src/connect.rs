use std::{fs::OpenOptions, path::Path, time::Duration};

use include_dir::{Dir, include_dir};
use sqlx::{
    ConnectOptions, Connection as _, Database, PgConnection, PgPool, SqlSafeStr, SqliteConnection,
    migrate::{Migration, MigrationType, Migrator},
    pool::PoolOptions,
    postgres::PgConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteJournalMode},
};

use crate::{Location, StoreError};

pub(crate) static SQLITE_MIGRATIONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../migrations/sqlite");
pub(crate) static POSTGRES_MIGRATIONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../migrations/postgres");

pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
pub(crate) const CACHED_STATEMENTS: usize = 256;
pub(crate) const SQLITE_PRAGMAS: [(&str, &str); 5] = [
    ("synchronous", "full"),
    ("fullfsync", "on"),
    ("secure_delete", "on"),
    ("temp_store", "memory"),
    ("wal_autocheckpoint", "4000"),
];

/// Queue tables are empty when their plans are cached and may hold millions of rows a minute
/// later, so every plan must use an index. An acknowledged commit must be on disk.
const POSTGRES_SESSION: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub(crate) enum Target {
    Sqlite(Box<SqliteConnectOptions>),
    Postgres(Box<PgConnectOptions>),
}

/// For whatever is neither a read nor a batch.
#[derive(Clone)]
pub(crate) enum Upkeep {
    Sqlite(Box<SqliteConnectOptions>),
    Postgres(PgPool),
}

pub(crate) enum Connection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

impl Target {
    pub fn of(location: &Location) -> Result<Self, StoreError> {
        Ok(match location {
            Location::Sqlite(path) => Self::Sqlite(Box::new(
                SQLITE_PRAGMAS
                    .into_iter()
                    .fold(SqliteConnectOptions::new(), |options, (name, value)| options.pragma(name, value))
                    .filename(path)
                    .busy_timeout(PATIENCE)
                    .statement_cache_capacity(CACHED_STATEMENTS)
                    .disable_statement_logging(),
            )),
            Location::Postgres(url) => Self::Postgres(Box::new(
                url.parse::<PgConnectOptions>()
                    .map_err(|error| StoreError::Refused(format!("`database_url` is not valid: {error}")))?
                    .application_name("countersign")
                    .statement_cache_capacity(CACHED_STATEMENTS)
                    .disable_statement_logging(),
            )),
        })
    }

    pub async fn migrate(&self) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(options) => {
                let _turn = create_and_lock(options.get_filename()).await?;
                let mut connection = options.clone().journal_mode(SqliteJournalMode::Wal).connect().await?;
                migrator(&SQLITE_MIGRATIONS).run_direct(None, &mut connection, false).await?;
                Ok(connection.close().await?)
            }
            Self::Postgres(options) => {
                let mut connection = options.connect().await?;
                migrator(&POSTGRES_MIGRATIONS).run_direct(None, &mut connection, false).await?;
                Ok(connection.close().await?)
            }
        }
    }

    pub fn upkeep(&self) -> Upkeep {
        match self {
            Self::Sqlite(options) => Upkeep::Sqlite(options.clone()),
            Self::Postgres(options) => Upkeep::Postgres(pool(2).connect_lazy_with((**options).clone())),
        }
    }
}

pub(crate) fn pool<D: Database>(size: u32) -> PoolOptions<D> {
    PoolOptions::new().max_connections(size).acquire_timeout(PATIENCE).test_before_acquire(false)
}

pub(crate) async fn connect_postgres(options: &PgConnectOptions) -> Result<PgConnection, StoreError> {
    let connect = async {
        let mut connection = options.connect().await?;
        sqlx::raw_sql(POSTGRES_SESSION).execute(&mut connection).await?;
        Ok(connection)
    };
    tokio::time::timeout(PATIENCE, connect).await.map_err(|_| StoreError::silent())?
}

/// Creates the database for its owner's eyes only, and waits until no other process is migrating it.
pub(crate) async fn create_and_lock(database: &Path) -> Result<std::fs::File, StoreError> {
    let path = database.to_owned();
    let locked = tokio::task::spawn_blocking(move || {
        let mut private = OpenOptions::new();
        private.append(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
        let turn = private.open(path.with_extension("lock"))?;
        turn.lock()?;
        // Closing a second handle on an open database would drop SQLite's own locks.
        if !path.exists() {
            private.open(&path)?;
        }
        Ok(turn)
    });
    let refused = |error: std::io::Error| StoreError::Refused(format!("{}: {error}", database.display()));
    locked.await.map_err(std::io::Error::from).flatten().map_err(refused)
}

pub(crate) fn migrator(folder: &'static Dir) -> Migrator {
    let migrations = folder.files().filter_map(|file| {
        let (version, name) = file.path().file_stem()?.to_str()?.split_once('_')?;
        let sql = file.contents_utf8()?.into_sql_str();
        Some(Migration::new(version.parse().ok()?, name.into(), MigrationType::Simple, sql, false))
    });
    Migrator::with_migrations(migrations.collect())
}
