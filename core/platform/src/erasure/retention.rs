//! Erases closed cases that nobody has touched for their character's `retention_days`. Each case has
//! its own time, so none takes another with it.

use countersign_types::{Id, Timestamp};
use sea_query::{Expr, ExprTrait, Order, Query};

use super::{ERASED_ROWS, Erased, Selection, erase::Ground, extent};
use crate::{
    CaseStatus, Error, Operator, Platform, Result, authority::Directory, cases::CaseState, tables::CASES,
};

const DAY_MICROS: i64 = 24 * 3600 * 1_000_000;
const CASES_PER_QUERY: u64 = 1000;

/// The moment before which a case must last have changed, for each character that has one.
pub(super) type CutOffs = Vec<(String, i64)>;

/// A restore may have lost a legal hold, or a longer retention, which an admin repeats before the release.
fn may_expire_cases(directory: &Directory) -> bool {
    directory.intact && !directory.is_held_after_restore()
}

/// It moves at midnight UTC, so that the database's files are cleared once a day.
fn cut_off(directory: &Directory, slug: &str, now: Timestamp) -> Option<i64> {
    let days = i64::from(directory.characters.listing(slug)?.oversight.retention_days);
    (days > 0).then(|| (now.micros().div_euclid(DAY_MICROS) - days) * DAY_MICROS)
}

impl Operator {
    /// Instead of waiting for the background.
    pub async fn apply_retention(&self) -> Result<Erased> {
        self.0.apply_retention_daily(&mut None).await
    }
}

impl Platform {
    pub(super) fn is_past_retention(&self, directory: &Directory, state: &CaseState) -> bool {
        let is_old =
            cut_off(directory, &state.slug, self.now()).is_some_and(|end| state.updated_at.micros() < end);
        let is_at_rest =
            !state.status().is_open() && state.jobs.is_empty() && state.waiting().next().is_none();
        may_expire_cases(directory) && is_old && is_at_rest && extent::obstacle(state).is_none()
    }

    /// Does nothing if `applied` are still the cut-offs.
    pub(super) async fn apply_retention_daily(&self, applied: &mut Option<CutOffs>) -> Result<Erased> {
        let (directory, now, mut erased) = (self.directory().await?, self.now(), Erased::default());
        let cut_offs = directory
            .characters
            .keys()
            .filter_map(|slug| Some((slug.clone(), cut_off(&directory, slug, now)?)));
        let cut_offs: CutOffs = cut_offs.collect();
        if applied.as_ref() == Some(&cut_offs) || !may_expire_cases(&directory) {
            return Ok(erased);
        }
        for (slug, end) in &cut_offs {
            for status in [CaseStatus::Done, CaseStatus::Cancelled] {
                let mut after = (0, Id::NOBODY);
                while let Some(cases) = self.closed_before(slug, status, *end, &mut after).await? {
                    self.expire(cases, &mut erased).await?;
                }
            }
        }
        *applied = Some(cut_offs);
        Ok(erased)
    }

    /// One case that cannot be read must not keep all others for ever. Reading it raises the alarm.
    async fn expire(&self, mut cases: Selection, erased: &mut Erased) -> Result<()> {
        let directory = self.directory().await?;
        for id in cases.cases.clone() {
            match self.load_for_erasure(id).await {
                Ok(case) if self.is_past_retention(&directory, &case.state) => {}
                Err(error @ Error::Store(_)) => return Err(error),
                _ => drop(cases.cases.remove(&id)),
            }
        }
        self.erase_exactly(&cases, Ground::Retention, erased).await
    }

    /// The columns are not sealed, so they only narrow the search.
    async fn closed_before(
        &self,
        slug: &str,
        status: CaseStatus,
        end: i64,
        after: &mut (i64, Id),
    ) -> Result<Option<Selection>> {
        let mut erased = Query::select();
        erased
            .expr(Expr::col("number").count())
            .from(ERASED_ROWS.name)
            .and_where(Expr::col("subject").equals((CASES.name, "id")));
        let place = Expr::tuple([Expr::col("opened_at"), Expr::col("id")]);
        let mut query = Query::select();
        query.columns(["opened_at", "id"]).expr(erased).from(CASES.name);
        query.and_where(Expr::col("slug").eq(slug)).and_where(Expr::col("status").eq(status.as_str()));
        query.and_where(place.gt(Expr::tuple([after.0.into(), after.1.to_string().into()])));
        query.and_where(Expr::col("opened_at").lt(end));
        query.order_by_columns([("opened_at", Order::Asc), ("id", Order::Asc)]).limit(CASES_PER_QUERY);
        let (rows, mut found) = (self.store.fetch(&query).await?, Selection::default());
        for row in &rows {
            *after = (row.int(0)?, row.parse(1)?);
            found.cases.extend((row.int(2)? == 0).then_some(after.1));
        }
        Ok((!rows.is_empty()).then_some(found))
    }
}
