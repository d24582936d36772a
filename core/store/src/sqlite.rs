//! Reads and writes SQLite on the caller's thread. sqlx, which migrates and copies it, would hand
//! each statement and each row from one thread to another.

use std::path::Path;

use rusqlite::{
    Connection, OpenFlags, ToSql, params_from_iter,
    types::{ToSqlOutput, ValueRef},
};
use sea_query::Value;

use crate::{
    Cell, Row, StoreError,
    connect::{CACHED_STATEMENTS, PATIENCE, SQLITE_PRAGMAS},
};

pub fn connect(path: &Path, own_pragmas: &[(&str, &str)]) -> Result<Connection, StoreError> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    for (name, value) in SQLITE_PRAGMAS.into_iter().chain(own_pragmas.iter().copied()) {
        connection.pragma_update(None, name, value)?;
    }
    Ok(connection)
}

pub fn fetch(connection: &Connection, sql: &str, values: &[Value]) -> Result<Vec<Row>, StoreError> {
    let mut statement = connection.prepare_cached(sql)?;
    let columns = statement.column_count();
    let rows = statement.query_map(params_from_iter(values.iter().map(Bound)), |row| {
        (0..columns).map(|index| row.get_ref(index).map(cell)).collect::<Result<_, _>>().map(Row::Sqlite)
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Text that is not UTF-8 fails when it is used, so that one damaged row hides no other.
fn cell(value: ValueRef<'_>) -> Option<Cell> {
    match value {
        ValueRef::Null | ValueRef::Real(_) => None,
        ValueRef::Integer(number) => Some(number.into()),
        ValueRef::Text(bytes) => Some(str::from_utf8(bytes).map_or_else(|_| bytes.into(), Cell::from)),
        ValueRef::Blob(bytes) => Some(bytes.into()),
    }
}

impl ToSql for Cell {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self {
            Self::Text(text) => text.to_sql(),
            Self::Int(number) => number.to_sql(),
            Self::Bytes(bytes) => bytes.to_sql(),
        }
    }
}

struct Bound<'a>(&'a Value);

impl ToSql for Bound<'_> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self.0 {
            Value::Bool(value) => value.to_sql(),
            Value::Int(value) => value.to_sql(),
            Value::BigInt(value) => value.to_sql(),
            Value::Unsigned(value) => value.to_sql(),
            Value::String(value) => value.to_sql(),
            Value::Bytes(value) => value.to_sql(),
            _ => Err(rusqlite::Error::ToSqlConversionFailure("no column has this type".into())),
        }
    }
}
