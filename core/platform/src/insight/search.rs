//! Finds cases by their words, newest first.

use countersign_store::Match;
use countersign_types::{Entropy, Id, Timestamp};
use sea_query::{Cond, Expr, ExprTrait, Order, Query};

use super::{
    FOLLOWED_CASES,
    terms::{Facet, Shelf},
    words::{self, Wanted},
};
use crate::{
    Actor, CaseFilter, CaseOrder, CaseRow, CaseStatus, Error, Page, PageRequest, Platform, Result,
    cases::PLACE,
    policy::{CaseFacts, Reach},
};

const MOST_QUERY_CHARACTERS: usize = 200;
const MOST_SHELVES_AT_ONCE: i64 = 8;
const MOST_MATCHES_AT_ONCE: usize = 4096;
const NUMBERS_PER_QUERY: usize = 64;
/// Cases are numbered in the order of their opening, give or take the clocks of their nodes.
const CLOCK_SLACK_MICROS: i64 = 3600 * 1_000_000;

impl Platform {
    pub(crate) async fn search(
        &self,
        actor: &Actor,
        query: &str,
        filter: &CaseFilter,
        page: &PageRequest,
    ) -> Result<Page<CaseRow>> {
        if query.chars().count() > MOST_QUERY_CHARACTERS {
            return Err(Error::invalid("q", format!("must be at most {MOST_QUERY_CHARACTERS} characters")));
        }
        if filter.order != CaseOrder::Newest {
            return Err(Error::invalid("sort", "must be `newest` in a search"));
        }
        let (rows, cursor) = (page.rows()?, page.after(|cursor| cursor.parse().ok())?);
        let shown = |case: CaseFacts<'_>| self.lists(actor, filter, case);
        let (words, reaches) = (words::wanted(query), self.policy.reach(actor, shown));
        if words.is_empty() || reaches.is_empty() || filter.statuses().next().is_none() {
            return Ok(Page { items: Vec::new(), next: None });
        }
        let (above, mut below) = self.numbers_within(filter, cursor).await?;
        let statuses = Expr::col("status").is_in(filter.statuses().map(CaseStatus::as_str));
        let allowed =
            Cond::all().add(self.policy.filter(actor, shown)).add_option(self.sources_list(actor, filter));

        let (mut found, mut top, mut span, mut at_once) = (Vec::new(), Shelf::of(below - 1).0, 1, rows + 1);
        while found.len() <= rows && top >= Shelf::of(above).0 {
            let shelves = Ord::max(top - span + 1, Shelf::of(above).0)..=top;
            let wanted = shelves.map(|shelf| on_shelf(Shelf(shelf), &words, &reaches, filter, actor));
            let mut matches = self.store.matching(&Match::Any(wanted.collect()));
            matches.and_where(Expr::col("rowid").gt(above).and(Expr::col("rowid").lt(below)));
            let numbers =
                self.store.fetch(matches.order_by("rowid", Order::Desc).limit(at_once as u64)).await?;
            let numbers = numbers.iter().map(|row| row.int(0)).collect::<Result<Vec<_>, _>>()?;

            for some in numbers.chunks(NUMBERS_PER_QUERY) {
                // A list of one length is one prepared statement.
                let padded = some.iter().copied().chain(std::iter::repeat(0)).take(NUMBERS_PER_QUERY);
                let mut ids = Query::select();
                ids.expr_as(Expr::col("number"), "place").column("case_id").from(FOLLOWED_CASES.name);
                // The limit keeps PostgreSQL from starting at `cases`.
                ids.and_where(Expr::col("number").is_in(padded)).limit(NUMBERS_PER_QUERY as u64);
                let mut query = self.rows_of(actor, ids);
                query.cond_where(allowed.clone()).cond_where(filter.rows(actor, self.now()));
                for row in
                    self.store.fetch(query.and_where(statuses.clone()).order_by("place", Order::Desc)).await?
                {
                    found.push((row.int(PLACE)?, self.case_row(actor, &row)?));
                }
                if found.len() > rows {
                    break;
                }
            }
            match numbers.last().filter(|_| numbers.len() == at_once) {
                Some(&last) => {
                    (below, top, span) = (last, Shelf::of(last).0, 1);
                    at_once = Ord::min(at_once * 8, MOST_MATCHES_AT_ONCE);
                }
                None => (top, span) = (top - span, Ord::min(span * 2, MOST_SHELVES_AT_ONCE)),
            }
        }
        let Page { items, next } = Page::cut(found, rows, |(_, case)| case.id.to_string());
        Ok(Page { items: items.into_iter().map(|(_, case)| case).collect(), next })
    }

    /// By the index alone, so the caller must ask the policy about each.
    pub(crate) async fn newest_with(
        &self,
        query: &str,
        reaches: &[Reach<'_>],
        most: usize,
    ) -> Result<Vec<Id>> {
        let (words, mut found) = (words::wanted(query), Vec::new());
        for shelf in (0..=Shelf::of(self.follower().await?.numbered).0).rev().map(Shelf) {
            if found.len() == most || words.is_empty() || reaches.is_empty() {
                break;
            }
            let mut numbers =
                self.store.matching(&Match::All(vec![with_words(shelf, &words), within(shelf, reaches)]));
            numbers.order_by("rowid", Order::Desc).limit((most - found.len()) as u64);
            let mut ids = Query::select();
            ids.column("case_id")
                .from(FOLLOWED_CASES.name)
                .and_where(Expr::col("number").in_subquery(numbers));
            for row in self.store.fetch(&ids).await? {
                found.push(row.parse(0)?);
            }
        }
        Ok(found)
    }

    /// The numbers that lie just outside what the dates and the cursor leave.
    async fn numbers_within(&self, filter: &CaseFilter, cursor: Option<Id>) -> Result<(i64, i64)> {
        let nearest = async |to: Option<Id>, order: Order| {
            let Some(id) = to.map(|id| id.to_string()) else { return Ok(None) };
            let beyond =
                if order == Order::Asc { Expr::col("case_id").gte(id) } else { Expr::col("case_id").lte(id) };
            let mut query = Query::select();
            query
                .column("number")
                .from(FOLLOWED_CASES.name)
                .and_where(beyond)
                .order_by("case_id", order)
                .limit(1);
            self.store.fetch_optional(&query).await?.map(|row| row.int(0)).transpose()
        };
        // An id begins with the time at which its case was opened.
        let id_at = |time: Option<Timestamp>, slack| {
            time.map(|time| Entropy::from_seed([0; 32]).id(Timestamp::from_micros(time.micros() + slack)))
        };
        let above = nearest(id_at(filter.opened_from, -CLOCK_SLACK_MICROS), Order::Desc).await?;
        let by_date = nearest(id_at(filter.opened_before, CLOCK_SLACK_MICROS), Order::Asc).await?;
        let by_cursor = nearest(cursor, Order::Asc).await?;
        let end = self.follower().await?.numbered + 1;
        Ok((above.unwrap_or(0), by_date.into_iter().chain(by_cursor).fold(end, Ord::min)))
    }
}

fn on_shelf(
    shelf: Shelf,
    words: &[Wanted],
    reaches: &[Reach<'_>],
    filter: &CaseFilter,
    actor: &Actor,
) -> Match {
    let sees_all =
        reaches.len() == actor.directory().installations.len() && reaches.iter().all(|reach| reach.others);
    let statuses: Vec<_> = filter.statuses().map(|status| shelf.having(Facet::Status(status))).collect();
    let narrowing = [
        (!sees_all).then(|| within(shelf, reaches)),
        (statuses.len() < CaseStatus::ALL.len()).then_some(Match::Any(statuses)),
        filter.outcome.as_deref().map(|outcome| shelf.having(Facet::Outcome(outcome))),
        filter.assignee.map(|_| shelf.having(Facet::Assignee(filter.person(actor)))),
        filter.overdue.then(|| shelf.having(Facet::Overdue)),
    ];
    Match::All([with_words(shelf, words)].into_iter().chain(narrowing.into_iter().flatten()).collect())
}

fn with_words(shelf: Shelf, words: &[Wanted]) -> Match {
    let words = words.iter().map(|word| {
        let kind = if word.as_prefix { Match::Prefix } else { Match::Term };
        Match::Any(word.forms.iter().map(|form| kind(shelf.word(form))).collect())
    });
    Match::All(words.collect())
}

fn within(shelf: Shelf, reaches: &[Reach<'_>]) -> Match {
    let reached = reaches.iter().map(|reach| {
        let facets =
            [Some(Facet::Character(reach.slug)), (!reach.others).then_some(Facet::Opener(reach.reader))];
        Match::All(facets.into_iter().flatten().map(|facet| shelf.having(facet)).collect())
    });
    Match::Any(reached.collect())
}
