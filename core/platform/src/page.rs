use crate::{Error, Result};

const USUAL_ROWS: usize = 50;
const MOST_ROWS: usize = 500;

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
