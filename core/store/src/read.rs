use sea_query::SelectStatement;
use sqlx::{Row as _, postgres::PgRow};

use crate::{Cell, Store, StoreError};

/// Columns are read by their position in the query.
pub enum Row {
    Sqlite(Vec<Option<Cell>>),
    Postgres(PgRow),
}

macro_rules! column {
    ($row:expr, $index:expr, $($cell:pat => $value:expr),+) => {
        match $row {
            Row::Sqlite(cells) => match cells.get($index) {
                $(Some($cell) => Ok($value),)+
                _ => Err(malformed($index)),
            },
            Row::Postgres(row) => Ok(row.try_get($index)?),
        }
    };
}

fn malformed(index: usize) -> StoreError {
    StoreError::Refused(format!("column {index} holds a malformed value"))
}

impl Row {
    pub fn text(&self, index: usize) -> Result<&str, StoreError> {
        column!(self, index, Some(Cell::Text(text)) => text)
    }

    /// For the far side of an outer join.
    pub fn optional_text(&self, index: usize) -> Result<Option<&str>, StoreError> {
        column!(self, index, Some(Cell::Text(text)) => Some(text), None => None)
    }

    pub fn int(&self, index: usize) -> Result<i64, StoreError> {
        column!(self, index, Some(Cell::Int(number)) => *number)
    }

    pub fn bytes(&self, index: usize) -> Result<&[u8], StoreError> {
        column!(self, index, Some(cell @ (Cell::Bytes(_) | Cell::Text(_))) => cell.as_bytes())
    }

    pub fn parse<T: std::str::FromStr>(&self, index: usize) -> Result<T, StoreError> {
        self.text(index)?.parse().map_err(|_| malformed(index))
    }
}

impl Store {
    /// One statement sees one moment of the database; two statements may see two.
    pub async fn fetch(&self, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        self.readers.fetch(query).await
    }

    /// For a few rows that an index finds. SQLite reads those in less time than a change of thread takes.
    pub async fn fetch_by_key(&self, query: &SelectStatement) -> Result<Vec<Row>, StoreError> {
        self.readers.fetch_by_key(query).await
    }

    pub async fn fetch_optional(&self, query: &SelectStatement) -> Result<Option<Row>, StoreError> {
        Ok(self.fetch(query).await?.into_iter().next())
    }
}
