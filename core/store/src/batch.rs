/// What the writer needs to know of a table in `migrations/`.
#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    /// The primary key comes first. No column is nullable.
    pub columns: &'static [Column],
    pub key_columns: usize,
    pub on_conflict: OnConflict,
}

#[derive(Debug, Clone, Copy)]
pub enum Column {
    Text(&'static str),
    Int(&'static str),
    Bytes(&'static str),
}

/// What happens to a row whose key is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OnConflict {
    /// The batch fails with [`crate::StoreError::Conflict`].
    Fail,
    /// The old row stays.
    Keep,
    /// The new row replaces it. A table with a version trigger fails the batch if it is stale.
    Replace,
    /// As `Replace`, in the form that SQLite's virtual tables accept.
    Supersede,
    /// The new row's numbers are added to the old one's. Only a versioned row in the same batch
    /// keeps a repeated commit from adding twice.
    Add,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Text(String),
    Int(i64),
    Bytes(Vec<u8>),
}

/// Rows to write and delete, all or none. Their order is not kept, so touch each row only once.
#[derive(Debug, Default)]
pub struct Batch {
    pub(crate) writes: Vec<Write>,
}

#[derive(Debug)]
pub(crate) struct Write {
    pub table: &'static Table,
    pub verb: Verb,
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Verb {
    Put,
    Delete,
}

impl Batch {
    /// `cells` follow the table's columns.
    pub fn put<const N: usize>(&mut self, table: &'static Table, cells: [Cell; N]) {
        debug_assert_eq!(N, table.columns.len(), "a row of {}", table.name);
        self.writes.push(Write { table, verb: Verb::Put, cells: cells.into() });
    }

    /// Deletes every row whose first column is `key`.
    pub fn delete(&mut self, table: &'static Table, key: impl Into<Cell>) {
        self.writes.push(Write { table, verb: Verb::Delete, cells: vec![key.into()] });
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.writes.iter().flat_map(|write| &write.cells).map(|cell| cell.as_bytes().len()).sum()
    }
}

impl Column {
    pub fn name(self) -> &'static str {
        let (Self::Text(name) | Self::Int(name) | Self::Bytes(name)) = self;
        name
    }
}

impl Cell {
    pub fn text(value: impl ToString) -> Self {
        Self::Text(value.to_string())
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
            Self::Int(_) => &[],
        }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<&[u8]> for Cell {
    fn from(bytes: &[u8]) -> Self {
        Self::Bytes(bytes.to_owned())
    }
}
