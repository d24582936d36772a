use sea_query::{Asterisk, Order, Query, SelectStatement, UnionType};

use crate::{Error, Result};

const USUAL_ROWS: usize = 50;
const MOST_ROWS: usize = 500;
/// SQLite refuses a union of more than 500 parts.
const MOST_UNITED: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct PageRequest {
    pub limit: Option<usize>,
    /// An earlier page's `next`.
    pub cursor: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl PageRequest {
    pub(crate) fn rows(&self) -> Result<usize> {
        match self.limit {
            Some(0) => Err(Error::invalid("limit", "must be at least 1")),
            limit => Ok(limit.unwrap_or(USUAL_ROWS).min(MOST_ROWS)),
        }
    }

    pub(crate) fn after<T>(&self, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(cursor) = self.cursor.as_deref().filter(|cursor| !cursor.is_empty()) else {
            return Ok(None);
        };
        parse(cursor)
            .map(Some)
            .ok_or_else(|| Error::invalid("cursor", "must be the `next` of an earlier page"))
    }
}

impl<T> Page<T> {
    /// `items` was fetched with one row more than `rows`, to learn whether another page follows.
    pub(crate) fn cut(mut items: Vec<T>, rows: usize, cursor: impl FnOnce(&T) -> String) -> Self {
        let more = items.len() > rows;
        items.truncate(rows);
        Self { next: items.last().filter(|_| more).map(cursor), items }
    }
}

/// The first `rows` of several index ranges, in the order of `keys`; `None` without any range.
///
/// Under one `OR`, a database walks every row or sorts every match. This reads `rows` from each range.
pub(crate) fn merge_ranges(
    mut ranges: Vec<SelectStatement>,
    keys: [&'static str; 2],
    order: &Order,
    rows: usize,
) -> Option<SelectStatement> {
    let all_of = |query| Query::select().column(Asterisk).from_subquery(query, "part").take();
    let first_of = |mut query: SelectStatement| {
        query.order_by_columns(keys.map(|key| (key, order.clone()))).limit(rows as u64).take()
    };
    ranges = ranges.into_iter().map(first_of).collect();
    while ranges.len() > 1 {
        let (mut parts, mut merged) = (ranges.into_iter().map(all_of), Vec::new());
        while let Some(mut union) = parts.next() {
            union.unions(parts.by_ref().take(MOST_UNITED).map(|part| (UnionType::All, part)));
            merged.push(first_of(all_of(union)));
        }
        ranges = merged;
    }
    ranges.pop()
}
