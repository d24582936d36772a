//! Sealed entries by subject, person and time. Each search walks one index, newest first.

use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, Order, Query, SelectStatement};

use crate::{
    Ledger, LedgerError, Recorded,
    rows::{Numbered, PERSON, first_id_at},
    tables::{ENTRIES, int, select},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Filter {
    pub subject: Option<Id>,
    /// What the person did, and what was done to their account.
    pub person: Option<Id>,
    pub from: Option<Timestamp>,
    /// Not included.
    pub until: Option<Timestamp>,
}

impl Ledger {
    /// Up to `limit` matching entries, newest first, continuing after the entry numbered `after`.
    pub async fn search(
        &self,
        filter: Filter,
        after: Option<u64>,
        limit: u64,
    ) -> Result<Vec<Recorded>, LedgerError> {
        if filter == Filter::default() {
            return self.recent(after, limit).await;
        }
        let last_row = match after {
            Some(number) => Some(self.row_id_of(number).await?),
            None => None,
        };
        let id = || Expr::col("id");
        let newest = |mut rows: SelectStatement| {
            rows.and_where_option(filter.from.map(|from| id().gte(first_id_at(from))))
                .and_where_option(filter.until.map(|until| id().lt(first_id_at(until))))
                .and_where_option(last_row.clone().map(|last| id().lte(last)))
                .order_by("id", Order::Desc)
                // The row of `after` may have nothing left to give.
                .limit(int(limit.saturating_add(1)).unsigned_abs())
                .take()
        };
        let with = |column: &'static str, id: Id| {
            select(&ENTRIES).and_where(Expr::col(column).eq(id.to_string())).take()
        };
        let searches = match (filter.subject, filter.person) {
            (None, None) => vec![select(&ENTRIES)],
            (Some(subject), None) => vec![with("subject", subject)],
            (Some(subject), Some(person)) if subject == person => vec![with("subject", subject)],
            (Some(subject), Some(person)) => {
                vec![with("subject", subject).and_where(Expr::col("person").eq(person.to_string())).take()]
            }
            // A partial index is used only by a query that spells out its condition.
            (None, Some(person)) => {
                vec![
                    with("person", person).and_where(Expr::cust("person <> ''")).take(),
                    with("subject", person),
                ]
            }
        };
        let mut fetched = Vec::new();
        for search in searches {
            fetched.extend(self.0.store.fetch(&newest(search)).await?);
        }
        let rows = fetched.iter().map(|row| Ok(((row.bytes(1)?, row.int(0)?), row)));
        let rows = rows.collect::<Result<std::collections::BTreeMap<_, _>, LedgerError>>()?;

        let actor = filter.person.map(|person| format!("{PERSON}{person}"));
        let mut found = Vec::new();
        for ((id, _), row) in rows.into_iter().rev() {
            let before = after.filter(|_| last_row.as_deref() == Some(id)).unwrap_or(u64::MAX);
            for entry in Numbered::open(&self.0.keys, row)?.iter().rev().filter(|entry| entry.number < before)
            {
                let recorded = entry.recorded()?;
                let concerns = actor.as_ref().is_none_or(|actor| {
                    *actor == recorded.entry.actor || recorded.entry.subject == filter.person
                });
                if found.len() as u64 == limit {
                    return Ok(found);
                }
                found.extend(concerns.then_some(recorded));
            }
        }
        Ok(found)
    }

    /// Empty if there is no such entry, which no id precedes.
    async fn row_id_of(&self, number: u64) -> Result<Vec<u8>, LedgerError> {
        let mut query = Query::select();
        query.column("id").from(ENTRIES.name).and_where(Expr::col("number").lte(int(number)));
        let row = self.0.store.fetch_optional(query.order_by("number", Order::Desc).limit(1)).await?;
        Ok(row.as_ref().map(|row| row.bytes(0)).transpose()?.unwrap_or_default().to_owned())
    }
}
