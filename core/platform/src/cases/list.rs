use std::collections::BTreeSet;

use countersign_packages::StepKind;
use countersign_store::Row;
use countersign_types::{Id, Timestamp};
use sea_query::{Cond, Expr, ExprTrait, JoinType, Order, Query, SelectStatement};

use super::{CaseFilter, CaseOrder, CaseStatus, filter::has_deadline};
use crate::{
    Actor, Page, PageRequest, Platform, Result,
    page::merge_ranges,
    policy::CaseFacts,
    tables::{CASES, CONTENTS},
};

/// How a case ends when no `end` step names its outcome.
const UNNAMED_OUTCOMES: [&str; 4] = ["completed", "rejected", "expired", "failed"];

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
    pub assignee: Option<String>,
    /// False for an auditor who may see only that the case exists.
    pub readable: bool,
}

/// A stretch of a list that one index holds in order.
#[derive(Clone, Copy, PartialEq)]
enum Stretch {
    Newest,
    Oldest,
    Due,
    /// What follows the cases that are due.
    NotDue,
}

/// A time and an id.
type Place = (i64, Id);

impl Platform {
    /// The cases that the actor may see.
    pub async fn cases(
        &self,
        actor: &Actor,
        filter: &CaseFilter,
        page: &PageRequest,
    ) -> Result<Page<CaseRow>> {
        if let Some(words) = &filter.words {
            return self.search(actor, words, filter, page).await;
        }
        let rows = page.rows()?;
        let stretches: &[_] = match filter.order {
            CaseOrder::Newest => &[Stretch::Newest],
            CaseOrder::Oldest => &[Stretch::Oldest],
            CaseOrder::Deadline if filter.overdue => &[Stretch::Due],
            CaseOrder::Deadline => &[Stretch::Due, Stretch::NotDue],
        };
        let cursor = page.after(|cursor| {
            let [stretch, time, id] = cursor.splitn(3, '_').collect::<Vec<_>>().try_into().ok()?;
            let stretch = stretch.parse().ok().filter(|&stretch| stretch < stretches.len())?;
            Some((stretch, Some((time.parse().ok()?, id.parse().ok()?))))
        })?;
        let (first, mut after) = cursor.unwrap_or_default();
        let mut found = Vec::new();
        for (index, &stretch) in stretches.iter().enumerate().skip(first) {
            let wanted = (rows + 1).saturating_sub(found.len());
            let Some(query) = self.stretch(actor, filter, stretch, after.take(), wanted) else { continue };
            for row in self.store.fetch(&query).await? {
                found.push((index, row.int(PLACE)?, self.case_row(actor, &row)?));
            }
        }
        let Page { items, next } =
            Page::cut(found, rows, |(index, time, case)| format!("{index}_{time}_{}", case.id));
        Ok(Page { items: items.into_iter().map(|(.., case)| case).collect(), next })
    }

    /// The slug and name of each character whose cases a list can show the actor.
    pub fn listed_characters(&self, actor: &Actor) -> Vec<(String, String)> {
        let reaches = self.policy.reach(actor, |case| self.lists(actor, &CaseFilter::default(), case));
        reaches
            .iter()
            .map(|reach| (reach.slug.to_owned(), actor.directory().character_name(reach.slug)))
            .collect()
    }

    /// Those that today's workflows can give the cases that the actor may read.
    pub fn outcomes(&self, actor: &Actor) -> BTreeSet<String> {
        let reaches = self.policy.reach(actor, |case| self.policy.may_read(actor, case).is_ok());
        let today = reaches.iter().filter_map(|reach| actor.directory().characters.get(reach.slug));
        let named =
            today.flat_map(|today| today.package.workflow.all_steps()).filter_map(|step| match &step.kind {
                StepKind::End { outcome } => Some(outcome.as_str()),
                _ => None,
            });
        named.chain(UNNAMED_OUTCOMES).map(str::to_owned).collect()
    }

    /// Whether a list under this filter may show such a case.
    pub(crate) fn lists(&self, actor: &Actor, filter: &CaseFilter, case: CaseFacts<'_>) -> bool {
        filter.character.as_ref().is_none_or(|slug| slug == case.slug)
            && (!filter.opened_by_me || case.opened_by == actor.id())
            && (self.policy.may_read(actor, case).is_ok()
                || (!filter.asks_about_content() && self.is_auditor(actor)))
    }

    /// What `lists` cannot tell from an index. An auditor knows of every case, whatever its sources.
    pub(crate) fn sources_list(&self, actor: &Actor, filter: &CaseFilter) -> Option<Expr> {
        (filter.asks_about_content() || !self.is_auditor(actor))
            .then(|| self.sources_allow(actor, (CASES.name, "id")))
    }

    fn stretch(
        &self,
        actor: &Actor,
        filter: &CaseFilter,
        stretch: Stretch,
        after: Option<Place>,
        rows: usize,
    ) -> Option<SelectStatement> {
        let (column, order, within) = match stretch {
            Stretch::Newest => ("opened_at", Order::Desc, None),
            Stretch::Oldest => ("opened_at", Order::Asc, None),
            Stretch::Due => ("due_at", Order::Asc, Some(has_deadline())),
            Stretch::NotDue => ("opened_at", Order::Desc, Some(has_deadline().not())),
        };
        // Overdue cases are few among the open ones. Hiding the column from the planner makes it
        // find them by their deadlines and sort them, and not walk all in order.
        let time = match (filter.overdue, stretch) {
            (true, Stretch::Newest | Stretch::Oldest) => Expr::cust("opened_at + 0"),
            _ => Expr::col(column),
        };
        let beyond = after.map(|(at, id)| {
            let (row, place) = (
                Expr::tuple([time.clone(), Expr::col("id")]),
                Expr::tuple([at.into(), id.to_string().into()]),
            );
            if order == Order::Asc { row.gt(place) } else { row.lt(place) }
        });
        let wanted = Cond::all().add(filter.rows(actor, self.now())).add_option(within).add_option(beyond);
        let wanted = wanted.add_option(self.sources_list(actor, filter));

        let mut ranges = Vec::new();
        for reach in self.policy.reach(actor, |case| self.lists(actor, filter, case)) {
            // One person's cases are fewer than one outcome's, so theirs is then the index to use.
            let by_outcome = filter.outcome.is_some() && reach.others && filter.person(actor).is_none();
            let wanted = wanted.clone().add_option(by_outcome.then(|| Expr::cust("outcome <> ''")));
            for status in filter.statuses().filter(|status| stretch != Stretch::Due || status.is_open()) {
                let mut range = Query::select();
                range.expr_as(time.clone(), "place").expr_as(Expr::col("id"), "case_id").from(CASES.name);
                range.cond_where(
                    wanted.clone().add(reach.rows()).add(Expr::col("status").eq(status.as_str())),
                );
                ranges.push(range);
            }
        }
        let first = merge_ranges(ranges, ["place", "case_id"], &order, rows).filter(|_| rows > 0)?;
        Some(self.rows_of(actor, first).order_by("place", order.clone()).order_by("case_id", order).take())
    }

    /// What a list shows of the cases in `page`, which has the columns `place` and `case_id`.
    pub(crate) fn rows_of(&self, actor: &Actor, page: SelectStatement) -> SelectStatement {
        let mut query = Query::select();
        query
            .columns([
                "id",
                "slug",
                "status",
                "opened_by",
                "opened_at",
                "outcome",
                "due_at",
                "assignee",
                "place",
            ])
            .from_subquery(page, "page")
            // SQLite keeps the order of a cross join. Otherwise a filter can make it start at `cases`.
            .cross_join(CASES.name)
            .and_where(Expr::col("id").equals("case_id"));
        with_title(&mut query, "id");
        // Anyone else's list has no row that fails this.
        let allowed = if self.is_auditor(actor) {
            self.sources_allow(actor, (CASES.name, "id"))
        } else {
            Expr::cust("1 = 1")
        };
        query.expr(Expr::case(allowed, 1i64).finally(0i64)).take()
    }

    /// Reads a row of [`Platform::rows_of`].
    pub(crate) fn case_row(&self, actor: &Actor, row: &Row) -> Result<CaseRow> {
        let (directory, id, slug, opened_by) =
            (actor.directory(), row.parse(0)?, row.text(1)?, row.parse(3)?);
        let readable =
            self.policy.may_read(actor, CaseFacts::of(slug, opened_by)).is_ok() && row.int(PLACE + 2)? == 1;
        Ok(CaseRow {
            id,
            character: slug.to_owned(),
            character_name: directory.character_name(slug),
            status: row.parse(2)?,
            outcome: Some(row.text(5)?.to_owned()).filter(|outcome| readable && !outcome.is_empty()),
            due_at: Some(row.int(6)?).filter(|&micros| micros > 0).map(Timestamp::from_micros),
            title: title_of(id, row.optional_text(PLACE + 1)?.filter(|_| readable)),
            opened_by: directory.name_of(opened_by),
            opened_at: Timestamp::from_micros(row.int(4)?),
            assignee: row.text(7)?.parse().ok().map(|person| directory.name_of(person)),
            readable,
        })
    }
}

/// Where [`Platform::rows_of`] puts `place`.
pub const PLACE: usize = 8;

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
