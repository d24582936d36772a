use sqlx::migrate::MigrateError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    /// A key is taken or a version is stale. Nothing was written: read again and retry.
    #[error("another change came first")]
    Conflict,
    /// The database answered with an error, and wrote nothing.
    #[error("the database refused: {0}")]
    Refused(String),
    /// No answer came, so a write may or may not have happened.
    #[error("the database cannot be reached: {0}")]
    Unreachable(String),
    #[error(
        "the database was written by a newer release of Countersign (migration {0}); upgrade this program"
    )]
    Newer(i64),
}

impl StoreError {
    pub fn silent() -> Self {
        Self::Unreachable("it did not answer in time".to_owned())
    }

    pub(crate) fn stopping() -> Self {
        Self::Unreachable("the program is stopping".to_owned())
    }

    /// Takes PostgreSQL's SQLSTATE, or SQLite's extended result code.
    fn answered(code: &str, message: &str) -> Self {
        const KEY_TAKEN: &str = "23505";
        const SERIALIZATION_FAILURE: &str = "40001";
        const DEADLOCK: &str = "40P01";
        const SHUTTING_DOWN: &str = "57P";
        const DISK_FULL: &str = "53100";
        const SQLITE_KEY_TAKEN: &str = "1555";
        const SQLITE_VALUE_TAKEN: &str = "2067";
        const SQLITE_TRIGGER_ABORT: &str = "1811";
        const SQLITE_FULL: &str = "13";
        const SQLITE_WRITE_FAILED: &str = "778";
        const SQLITE_SYNC_FAILED: &str = "1034";

        match code {
            KEY_TAKEN | SQLITE_KEY_TAKEN | SQLITE_VALUE_TAKEN => Self::Conflict,
            SERIALIZATION_FAILURE | DEADLOCK | SQLITE_TRIGGER_ABORT => Self::Conflict,
            DISK_FULL | SQLITE_FULL => Self::Refused("its disk is full".to_owned()),
            SQLITE_WRITE_FAILED => Self::Refused("its disk is full or faulty".to_owned()),
            SQLITE_SYNC_FAILED => Self::Unreachable("its disk is full or faulty".to_owned()),
            _ if code.starts_with(SHUTTING_DOWN) => Self::Unreachable(message.to_owned()),
            _ => Self::Refused(message.to_owned()),
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(answer) => {
                Self::answered(&answer.code().unwrap_or_default(), answer.message())
            }
            sqlx::Error::ColumnDecode { .. } => Self::Refused(error.to_string()),
            sqlx::Error::PoolTimedOut => Self::silent(),
            other => Self::Unreachable(other.to_string()),
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        let code = error.sqlite_error().map(|error| error.extended_code.to_string());
        Self::answered(&code.unwrap_or_default(), &error.to_string())
    }
}

impl From<MigrateError> for StoreError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(version) => Self::Newer(version),
            other => Self::Refused(other.to_string()),
        }
    }
}
