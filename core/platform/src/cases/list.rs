use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, JoinType, Order, Query, SelectStatement};

use super::CaseStatus;
use crate::{
    Actor, Page, PageRequest, Platform, Result,
    policy::CaseFacts,
    tables::{CASES, CONTENTS},
};

#[derive(Debug, Clone, Default)]
pub struct CaseFilter {
    pub character: Option<String>,
    pub status: Option<CaseStatus>,
}

#[derive(Debug, Clone)]
pub struct CaseRow {
    pub id: Id,
    pub character: String,
    pub character_name: String,
    pub status: CaseStatus,
    pub outcome: Option<String>,
    pub due_at: Option<Timestamp>,
    pub title: String,
    pub opened_by: String,
    pub opened_at: Timestamp,
    /// False for an auditor who may see only that the case exists.
    pub readable: bool,
}

impl Platform {
    /// The cases that the actor may see, newest first.
    pub async fn cases(
        &self,
        actor: &Actor,
        filter: &CaseFilter,
        page: &PageRequest,
    ) -> Result<Page<CaseRow>> {
        let rows = page.rows()?;
        let before = page.after(|cursor| cursor.parse::<Id>().ok())?;
        let mut query = Query::select();
        query
            .columns(["id", "slug", "status", "opened_by", "opened_at", "outcome", "due_at"])
            .from(CASES.name);
        with_title(&mut query, "id");
        if !self.is_auditor(actor) {
            query.cond_where(self.policy.filter(actor, |case| self.policy.may_read(actor, case).is_ok()));
        }
        query
            .and_where_option(before.map(|id| Expr::col("id").lt(id.to_string())))
            .and_where_option(
                filter.character.as_deref().map(|slug| Expr::col("slug").eq(slug.replace('\0', " "))),
            )
            .and_where_option(filter.status.map(|status| Expr::col("status").eq(status.as_str())))
            .order_by("id", Order::Desc)
            .limit(rows as u64 + 1);

        let directory = actor.directory();
        let items = self.store.fetch(&query).await?;
        let items = items.iter().map(|row| {
            let (id, slug, opened_by) = (row.parse(0)?, row.text(1)?, row.parse(3)?);
            let readable = self.policy.may_read(actor, CaseFacts { slug, opened_by }).is_ok();
            Ok(CaseRow {
                id,
                character: slug.to_owned(),
                character_name: directory.character_name(slug),
                status: row.parse(2)?,
                outcome: Some(row.text(5)?.to_owned()).filter(|outcome| readable && !outcome.is_empty()),
                due_at: Some(row.int(6)?).filter(|&micros| micros > 0).map(Timestamp::from_micros),
                title: title_of(id, row.optional_text(7)?.filter(|_| readable)),
                opened_by: directory.name_of(opened_by),
                opened_at: Timestamp::from_micros(row.int(4)?),
                readable,
            })
        });
        Ok(Page::cut(items.collect::<Result<_>>()?, rows, |case| case.id.to_string()))
    }
}

/// Adds a column with the stored title, to a query on a table that has a `title` digest.
pub fn with_title(query: &mut SelectStatement, case_column: &'static str) {
    let of_this_case = Expr::col(("titles", "owner")).equals(case_column);
    let titled = of_this_case.and(Expr::col(("titles", "digest")).equals("title"));
    query.column(("titles", "body")).join_as(JoinType::LeftJoin, CONTENTS.name, "titles", titled);
}

pub fn title_of(case: Id, stored: Option<&str>) -> String {
    stored
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_else(|| format!("Case {}", case.short()))
}
