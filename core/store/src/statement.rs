//! Turns batches into SQL: one statement for all rows of one table and verb.

use std::{collections::HashMap, sync::Arc};

use sea_query::{Expr, ExprTrait, InsertStatement, PostgresQueryBuilder, Query, SqliteQueryBuilder};
use sqlx::{AssertSqlSafe, PgConnection};

use crate::{
    Batch, Cell, Column, OnConflict, StoreError, Table,
    batch::{Verb, Write},
};

/// The SQL of each shape of write seen so far.
#[derive(Default)]
pub(crate) struct Statements(HashMap<Vec<Form>, Arc<str>>);

/// One table can be written under more than one rule for conflicts.
type Form = (&'static str, Verb, OnConflict);

fn form(write: &Write) -> Form {
    (write.table.name, write.verb, write.table.on_conflict)
}

impl Statements {
    /// A single statement with an array for each column: one round trip, and one plan however many
    /// rows there are.
    pub async fn run_postgres(
        &mut self,
        connection: &mut PgConnection,
        batches: &[Batch],
    ) -> Result<(), StoreError> {
        let writes = sorted(batches);
        let groups: Vec<_> = groups(&writes).collect();
        let shape = groups.iter().map(|(first, _)| form(first)).collect();
        let sql = self
            .0
            .entry(shape)
            .or_insert_with(|| postgres_sql(groups.iter().map(|(first, _)| *first)).into());
        let mut query = sqlx::query(AssertSqlSafe(Arc::clone(sql)));
        for (first, rows) in &groups {
            for (index, column) in columns(first).iter().enumerate() {
                let cells = rows.iter().filter_map(|row| row.cells.get(index));
                query = match column {
                    Column::Text(_) => query.bind(cells.map(text).collect::<Vec<_>>()),
                    Column::Int(_) => query.bind(cells.map(int).collect::<Vec<_>>()),
                    Column::Bytes(_) => query.bind(cells.map(Cell::as_bytes).collect::<Vec<_>>()),
                };
            }
        }
        query.execute(connection).await?;
        Ok(())
    }

    pub fn run_sqlite(
        &mut self,
        connection: &rusqlite::Connection,
        batches: &[Batch],
    ) -> Result<(), StoreError> {
        let run = |sql| connection.prepare_cached(sql)?.execute([]).map(drop);
        run("BEGIN IMMEDIATE")?;
        let written = groups(&sorted(batches)).try_for_each(|(first, rows)| {
            let sql = self.0.entry(vec![form(first)]).or_insert_with(|| sqlite_sql(first).into());
            let mut statement = connection.prepare_cached(sql)?;
            rows.iter()
                .try_for_each(|row| statement.execute(rusqlite::params_from_iter(&row.cells)).map(drop))
        });
        let committed = written.and_then(|()| run("COMMIT"));
        if !connection.is_autocommit() {
            run("ROLLBACK")?;
        }
        Ok(committed?)
    }
}

/// Every node locks rows in this one order, so their writes do not deadlock.
fn sorted(batches: &[Batch]) -> Vec<&Write> {
    let mut writes: Vec<_> = batches.iter().flat_map(|batch| &batch.writes).collect();
    writes.sort_by_key(|write| (form(write), write.cells.first()));
    writes
}

fn groups<'a>(writes: &'a [&'a Write]) -> impl Iterator<Item = (&'a Write, &'a [&'a Write])> {
    writes.chunk_by(|a, b| form(a) == form(b)).filter_map(|rows| Some((*rows.first()?, rows)))
}

fn columns(write: &Write) -> &'static [Column] {
    write.table.columns.get(..write.cells.len()).unwrap_or_default()
}

fn text(cell: &Cell) -> Option<&str> {
    if let Cell::Text(text) = cell { Some(text) } else { None }
}

fn int(cell: &Cell) -> Option<i64> {
    if let Cell::Int(number) = cell { Some(*number) } else { None }
}

fn insert(table: &Table, sqlite: bool) -> InsertStatement {
    let names = || table.columns.iter().map(|column| column.name());
    let mut taken = sea_query::OnConflict::columns(names().take(table.key_columns));
    let mut insert = Query::insert().into_table(table.name).columns(names()).take();
    match table.on_conflict {
        OnConflict::Fail => &mut insert,
        OnConflict::Keep => insert.on_conflict(taken.do_nothing().to_owned()),
        OnConflict::Supersede if sqlite => insert.replace(),
        OnConflict::Replace | OnConflict::Supersede => {
            insert.on_conflict(taken.update_columns(names().skip(table.key_columns)).to_owned())
        }
        OnConflict::Add => {
            let sum = |name| (name, Expr::col((table.name, name)).add(Expr::col(("excluded", name))));
            insert.on_conflict(taken.values(names().skip(table.key_columns).map(sum)).to_owned())
        }
    }
    .take()
}

fn key(table: &Table) -> Expr {
    Expr::col(table.columns.first().map_or("", |column| column.name()))
}

fn postgres_sql<'a>(writes: impl Iterator<Item = &'a Write>) -> String {
    let mut parameter = 0;
    let mut array = |column: &Column| {
        parameter += 1;
        match column {
            Column::Text(_) => format!("${parameter}::text[]"),
            Column::Int(_) => format!("${parameter}::int8[]"),
            Column::Bytes(_) => format!("${parameter}::bytea[]"),
        }
    };
    let parts = writes.enumerate().map(|(index, write)| {
        let arrays: Vec<_> = columns(write).iter().map(&mut array).collect();
        let sql = match write.verb {
            Verb::Put => {
                let rows = Query::select()
                    .exprs(arrays.iter().map(|array| Expr::cust(format!("unnest({array})"))))
                    .take();
                let mut insert = insert(write.table, false);
                insert
                    .select_from(rows)
                    .map(|insert| insert.to_string(PostgresQueryBuilder))
                    .unwrap_or_default()
            }
            Verb::Delete => Query::delete()
                .from_table(write.table.name)
                .and_where(key(write.table).eq(sea_query::Func::cust("ANY").arg(Expr::cust(arrays.concat()))))
                .to_string(PostgresQueryBuilder),
        };
        format!("w{index} AS ({sql})")
    });
    format!("WITH {} SELECT", parts.collect::<Vec<_>>().join(", "))
}

fn sqlite_sql(write: &Write) -> String {
    let blank = || Expr::cust("?");
    match write.verb {
        Verb::Put => insert(write.table, true)
            .values_panic(write.table.columns.iter().map(|_| blank()))
            .to_string(SqliteQueryBuilder),
        Verb::Delete => Query::delete()
            .from_table(write.table.name)
            .and_where(key(write.table).eq(blank()))
            .to_string(SqliteQueryBuilder),
    }
}
