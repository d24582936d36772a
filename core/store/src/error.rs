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
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        const SERIALIZATION_FAILURE: &str = "40001";
        const DEADLOCK: &str = "40P01";
        const SQLITE_TRIGGER_ABORT: &str = "1811";
        const SHUTTING_DOWN: &str = "57P";
        const DISK_FULL: &str = "53100";
        const SQLITE_FULL: &str = "13";
        const SQLITE_WRITE_FAILED: &str = "778";
        const SQLITE_SYNC_FAILED: &str = "1034";

        let answer = match error {
            sqlx::Error::Database(answer) => answer,
            sqlx::Error::ColumnDecode { .. } => return Self::Refused(error.to_string()),
            sqlx::Error::PoolTimedOut => return Self::silent(),
            other => return Self::Unreachable(other.to_string()),
        };
        match answer.code().as_deref() {
            _ if answer.is_unique_violation() => Self::Conflict,
            Some(SERIALIZATION_FAILURE | DEADLOCK | SQLITE_TRIGGER_ABORT) => Self::Conflict,
            Some(code) if code.starts_with(SHUTTING_DOWN) => Self::Unreachable(answer.message().to_owned()),
            Some(DISK_FULL | SQLITE_FULL) => Self::Refused("its disk is full".to_owned()),
            Some(SQLITE_WRITE_FAILED) => Self::Refused("its disk is full or faulty".to_owned()),
            Some(SQLITE_SYNC_FAILED) => Self::Unreachable("its disk is full or faulty".to_owned()),
            _ => Self::Refused(answer.message().to_owned()),
        }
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
