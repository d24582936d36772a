use countersign_store::{
    Column::{Bytes, Int, Text},
    OnConflict, Row, Store, StoreError, Table,
};
use sea_query::{Expr, ExprTrait, Order, Query, SelectStatement, Value};

const PAGE_ROWS: usize = 512;

/// A queue: every row is deleted soon after it is written.
pub static PENDING: Table = Table {
    name: "ledger_pending",
    columns: &[Bytes("id"), Text("subject"), Text("lines"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};

pub(crate) static FORGED: Table = Table {
    name: "ledger_forged",
    columns: &[Bytes("id"), Bytes("subject"), Bytes("lines"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Keep,
};

pub(crate) static ENTRIES: Table = Table {
    name: "ledger_entries",
    columns: &[Int("number"), Bytes("id"), Text("subject"), Text("lines"), Bytes("seals"), Text("person")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};

pub(crate) static CHECKPOINTS: Table = Table {
    name: "ledger_checkpoints",
    columns: &[Int("size"), Text("note"), Bytes("frontier"), Bytes("seal")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};

pub(crate) static KEYS: Table = Table {
    name: "ledger_keys",
    columns: &[Int("size"), Text("note"), Bytes("salt")],
    key_columns: 1,
    on_conflict: OnConflict::Fail,
};

fn key(table: &Table) -> &'static str {
    table.columns.first().map_or("", |column| column.name())
}

pub(crate) fn select(table: &Table) -> SelectStatement {
    Query::select().columns(table.columns.iter().map(|column| column.name())).from(table.name).take()
}

pub(crate) fn sorted(table: &Table, order: Order, limit: u64) -> SelectStatement {
    select(table).order_by(key(table), order).limit(limit).take()
}

/// Counts are `BIGINT` in both databases, and no ledger comes near its limit.
pub(crate) fn int(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

/// A table's rows in the order of their keys, with one page in memory.
pub(crate) struct Scan<'a> {
    store: &'a Store,
    table: &'static Table,
    after: Option<Value>,
    through: Option<i64>,
    page: std::vec::IntoIter<Row>,
    more: bool,
}

impl<'a> Scan<'a> {
    pub fn new(store: &'a Store, table: &'static Table) -> Self {
        Self { store, table, after: None, through: None, page: Vec::new().into_iter(), more: true }
    }

    pub fn after(self, key: i64) -> Self {
        Self { after: Some(key.into()), ..self }
    }

    pub fn through(self, key: i64) -> Self {
        Self { through: Some(key), ..self }
    }

    pub async fn next(&mut self) -> Result<Option<Row>, StoreError> {
        if self.page.len() == 0 && self.more {
            let key = || Expr::col(key(self.table));
            let query = sorted(self.table, Order::Asc, PAGE_ROWS as u64)
                .and_where_option(self.after.clone().map(|after| key().gt(after)))
                .and_where_option(self.through.map(|through| key().lte(through)))
                .take();
            let page = self.store.fetch(&query).await?;
            if let Some(last) = page.last() {
                self.after = Some(match self.table.columns.first() {
                    Some(Int(_)) => last.int(0)?.into(),
                    _ => last.bytes(0)?.into(),
                });
            }
            self.more = page.len() == PAGE_ROWS;
            self.page = page.into_iter();
        }
        Ok(self.page.next())
    }
}
