//! The backup file: a heading, tagged values, and the SHA-256 of all that.

use std::io::{self, Read, Seek, Write};

use sha2::{Digest, Sha256};

use super::BackupError;
use crate::Cell;

const HEADING: &[u8] = b"countersign backup 1\n";
const CHECKSUM_BYTES: u64 = 32;

pub enum Item {
    /// Its name and columns follow, then its cells, row after row.
    Table {
        name: String,
        columns: Vec<String>,
    },
    Cell(Option<Cell>),
    End,
}

pub struct Writer<W> {
    out: W,
    hash: Sha256,
}

impl<W: Write> Writer<W> {
    pub fn start(out: W, owner: &str, migrations: &[i64]) -> io::Result<Self> {
        let mut writer = Self { out, hash: Sha256::new() };
        writer.put(HEADING)?;
        writer.sized(owner.as_bytes())?;
        writer.number(migrations.len() as i64)?;
        migrations.iter().try_for_each(|&version| writer.number(version))?;
        Ok(writer)
    }

    pub fn table(&mut self, name: &str, columns: &[String]) -> io::Result<()> {
        self.put(b"S")?;
        self.sized(name.as_bytes())?;
        self.number(columns.len() as i64)?;
        columns.iter().try_for_each(|column| self.sized(column.as_bytes()))
    }

    pub fn cell(&mut self, cell: &Option<Cell>) -> io::Result<()> {
        match cell {
            None => self.put(b"N"),
            Some(Cell::Int(number)) => self.put(b"I").and_then(|()| self.number(*number)),
            Some(Cell::Text(text)) => self.put(b"T").and_then(|()| self.sized(text.as_bytes())),
            Some(Cell::Bytes(bytes)) => self.put(b"B").and_then(|()| self.sized(bytes)),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.put(b"E")?;
        self.out.write_all(&self.hash.finalize())?;
        self.out.flush()
    }

    fn sized(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.number(bytes.len() as i64).and_then(|()| self.put(bytes))
    }

    fn number(&mut self, number: i64) -> io::Result<()> {
        self.put(&number.to_be_bytes())
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hash.update(bytes);
        self.out.write_all(bytes)
    }
}

/// A backup whose checksum holds.
pub struct Backup<R> {
    input: R,
    /// What its maker named as the installation that it belongs to.
    pub owner: String,
    pub(super) migrations: Vec<i64>,
}

impl<R: Read + Seek> Backup<R> {
    /// Whether the file begins as a backup does.
    pub fn is_meant_by(mut input: R) -> bool {
        let mut start = [0; HEADING.len()];
        input.read_exact(&mut start).is_ok() && start == HEADING
    }

    /// Reads the whole file once, so that a damaged one is refused before anything is changed.
    pub fn open(mut input: R) -> Result<Self, BackupError> {
        let size = input.seek(io::SeekFrom::End(0))?;
        input.rewind()?;
        let (mut hash, mut piece) = (Sha256::new(), Vec::new());
        let mut body = input.by_ref().take(size.saturating_sub(CHECKSUM_BYTES));
        body.by_ref().take(HEADING.len() as u64).read_to_end(&mut piece)?;
        if piece != HEADING {
            return Err(BackupError::NoBackup);
        }
        while !piece.is_empty() {
            hash.update(&piece);
            piece.clear();
            body.by_ref().take(1 << 20).read_to_end(&mut piece)?;
        }
        input.read_to_end(&mut piece)?;
        if piece != hash.finalize().as_slice() {
            return Err(BackupError::Damaged);
        }
        input.seek(io::SeekFrom::Start(HEADING.len() as u64))?;
        let mut backup = Self { input, owner: String::new(), migrations: Vec::new() };
        backup.owner = backup.text()?;
        backup.migrations = (0..backup.number()?).map(|_| backup.number()).collect::<Result<_, _>>()?;
        Ok(backup)
    }

    pub(super) fn next(&mut self) -> Result<Item, BackupError> {
        Ok(match &self.array()? {
            b"S" => Item::Table {
                name: self.text()?,
                columns: (0..self.number()?).map(|_| self.text()).collect::<Result<_, _>>()?,
            },
            b"N" => Item::Cell(None),
            b"I" => Item::Cell(Some(Cell::Int(self.number()?))),
            b"T" => Item::Cell(Some(Cell::Text(self.text()?))),
            b"B" => Item::Cell(Some(Cell::Bytes(self.sized()?))),
            b"E" => Item::End,
            _ => return Err(BackupError::Damaged),
        })
    }

    fn text(&mut self) -> Result<String, BackupError> {
        String::from_utf8(self.sized()?).map_err(|_| BackupError::Damaged)
    }

    fn sized(&mut self) -> Result<Vec<u8>, BackupError> {
        let (size, mut bytes) = (self.number()?.unsigned_abs(), Vec::new());
        let read = self.input.by_ref().take(size).read_to_end(&mut bytes)?;
        (read as u64 == size).then_some(bytes).ok_or(BackupError::Damaged)
    }

    fn number(&mut self) -> Result<i64, BackupError> {
        self.array().map(i64::from_be_bytes)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], BackupError> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
