//! Copies a whole database to a file and back, in one form for both kinds.
//!
//! The tables are found in the database, so one that a later migration adds needs no change here.

mod file;
mod session;

use std::io::{BufReader, BufWriter, Read, Seek, Write};

pub use file::Backup;
use file::{Item, Writer};
use session::{Layout, Session, quoted};

use crate::{
    Location, StoreError,
    connect::{SQLITE_MIGRATIONS, migrator},
};

const ROWS_PER_INSERT: usize = 256;
const BYTES_PER_INSERT: usize = 4 << 20;
/// The search index differs between the databases, so it is not copied. The follower then builds it anew.
const REBUILD_SEARCH: &str = "UPDATE follower SET position = 0";
const MARK_RESTORED: &str = "INSERT INTO restored VALUES (1) ON CONFLICT DO NOTHING";

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("this is not a file that `countersign backup` wrote, or it is in the format of a newer release")]
    NoBackup,
    #[error("the backup is damaged or incomplete: it does not match its checksum")]
    Damaged,
    #[error("the backup was made by a newer release of Countersign (migration {0}); upgrade this program")]
    Newer(i64),
    #[error("another Countersign process is using the database. Stop every node first")]
    InUse,
    #[error("the database is not empty")]
    NotEmpty,
    #[error("the table `{0}` holds something other than whole numbers, text and bytes, and cannot be copied")]
    Uncopyable(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the backup cannot be read or written: {0}")]
    Io(#[from] std::io::Error),
}

impl From<sqlx::Error> for BackupError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Copied {
    pub tables: u64,
    pub rows: u64,
    /// Tables in the backup that none of our migrations makes.
    pub left_out: Vec<String>,
}

/// What to do with a database that already has tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Refuse,
    Replace,
}

impl Location {
    /// Writes one moment of the database, while others go on using it. Migrates nothing.
    pub async fn back_up(&self, owner: &str, out: impl Write) -> Result<Copied, BackupError> {
        let mut session = Session::snapshot(self).await?;
        let copied = write(&mut session, owner, out).await;
        session.close().await.and(copied)
    }

    /// All or nothing. The database is marked as restored, and is migrated if the backup is older.
    pub async fn restore(
        &self,
        backup: Backup<impl Read + Seek>,
        existing: Existing,
    ) -> Result<Copied, BackupError> {
        self.load(backup, existing, &[REBUILD_SEARCH, MARK_RESTORED]).await
    }

    /// Copies to an empty database while nothing else can use this one, so no change is lost.
    /// `spool` is an empty file for the copy to pass through.
    pub async fn move_to(&self, target: &Self, mut spool: std::fs::File) -> Result<Copied, BackupError> {
        let mut source = Session::alone(self).await?;
        let moved = async {
            write(&mut source, "", BufWriter::new(&mut spool)).await?;
            target.load(Backup::open(BufReader::new(spool))?, Existing::Refuse, &[REBUILD_SEARCH]).await
        };
        let moved = moved.await;
        source.close().await.and(moved)
    }

    async fn load(
        &self,
        mut backup: Backup<impl Read + Seek>,
        existing: Existing,
        afterwards: &[&str],
    ) -> Result<Copied, BackupError> {
        let known = migrator(&SQLITE_MIGRATIONS);
        if let Some(&unknown) = backup.migrations.iter().find(|&&version| !known.version_exists(version)) {
            return Err(BackupError::Newer(unknown));
        }
        let mut session = Session::alone(self).await?;
        let loaded = async {
            match (&session.tables().await?[..], existing) {
                ([], _) => {}
                (_, Existing::Refuse) => return Err(BackupError::NotEmpty),
                (tables, Existing::Replace) => session.drop_everything(tables).await?,
            }
            session.migrate(|version| backup.migrations.contains(&version)).await?;
            let copied = read(&mut session, &mut backup).await?;
            session.migrate(|_| true).await?;
            session.execute(&afterwards.join("; ")).await.map(|()| copied)
        };
        match loaded.await {
            Ok(copied) => session.commit().await.map(|()| copied),
            Err(error) => {
                // The first error is the one that explains it.
                session.close().await.ok();
                Err(error)
            }
        }
    }
}

async fn write(session: &mut Session, owner: &str, out: impl Write) -> Result<Copied, BackupError> {
    let mut file = Writer::start(out, owner, &session.applied_migrations().await?)?;
    let mut copied = Copied::default();
    for table in session.tables().await? {
        if table.is_copied()? {
            copied.rows += session.copy_out(&table, &mut file).await?;
            copied.tables += 1;
        }
    }
    Ok(file.finish().map(|()| copied)?)
}

async fn read(session: &mut Session, backup: &mut Backup<impl Read + Seek>) -> Result<Copied, BackupError> {
    let (mut tables, mut copied, mut item) = (session.tables().await?, Copied::default(), backup.next()?);
    while let Item::Table { name, columns } = item {
        let mut table: Option<&mut Layout> = tables.iter_mut().find(|table| table.name == name);
        let width = columns.len().max(1);
        match &mut table {
            Some(table) => {
                // A migration may have put rows there.
                session.execute(&format!("DELETE FROM {}", quoted(&name))).await?;
                table.columns = columns;
                copied.tables += 1;
            }
            None => copied.left_out.push(name),
        }
        let (mut cells, mut bytes) = (Vec::new(), 0);
        item = loop {
            let after = match backup.next()? {
                Item::Cell(cell) => {
                    bytes += cell.as_ref().map_or(0, |cell| cell.as_bytes().len());
                    cells.push(cell);
                    None
                }
                after => Some(after),
            };
            let is_full = cells.len() >= width * ROWS_PER_INSERT || bytes >= BYTES_PER_INSERT;
            if after.is_some() || is_full && cells.len().is_multiple_of(width) {
                if let Some(table) = table.as_deref().filter(|_| !cells.is_empty()) {
                    session.insert(table, &cells).await?;
                    copied.rows += (cells.len() / width) as u64;
                }
                (cells, bytes) = (Vec::new(), 0);
            }
            if let Some(after) = after {
                break after;
            }
        };
    }
    if matches!(item, Item::End) { Ok(copied) } else { Err(BackupError::Damaged) }
}
