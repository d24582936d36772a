//! Lists lessons, with the repeats of a candidate folded into it.

use std::sync::Arc;

use countersign_store::Row;
use countersign_types::ContentError;
use sea_query::{Cond, Expr, ExprTrait, Order, Query};

use super::{LESSONS, LessonState, LessonView};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    cases::{CaseState, Serial},
    tables::CASES,
};

#[derive(Debug, Clone, Default)]
pub struct LessonFilter {
    pub state: LessonState,
    pub character: Option<String>,
}

impl Platform {
    /// Those whose cases the actor may read, the latest first.
    pub async fn lessons(
        &self,
        actor: &Actor,
        filter: &LessonFilter,
        page: &PageRequest,
    ) -> Result<Page<LessonView>> {
        let rows = page.rows()?;
        let after = page.after(|cursor| {
            cursor
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || b".-".contains(&byte))
                .then(|| cursor.to_owned())
        })?;
        let readable = |table: &'static str| {
            let cases = self.readable(actor, filter.character.as_deref());
            Cond::all().add(cases).add(self.sources_allow(actor, (table, "case_id")))
        };
        // Only what the reader may see counts as a repeat, or a count would tell of the rest.
        let alike = |state: LessonState| {
            let mut alike = Query::select();
            alike.from_as(LESSONS.name, "other").cond_where(readable("other"));
            alike.and_where(Expr::col(("other", "likeness")).equals(("lessons", "likeness")));
            alike.and_where(Expr::col(("other", "state")).eq(state.as_str())).take()
        };
        let is_later = || Expr::col(("other", "place")).gt(Expr::col(("lessons", "place")));

        let mut listed = Query::select();
        listed.columns(["case_id", "number", "place"]).from(LESSONS.name).cond_where(readable(LESSONS.name));
        listed.and_where(Expr::col("state").eq(filter.state.as_str()));
        listed.and_where_option(after.map(|after| Expr::col("place").lt(after)));
        listed
            .expr_as(Expr::expr(alike(LessonState::Candidate).expr(Expr::cust("COUNT(*)")).take()), "alike");
        if filter.state == LessonState::Candidate {
            // A candidate that was dismissed comes back if people make the same correction again.
            for mut covering in [
                alike(LessonState::Candidate).and_where(is_later()).take(),
                alike(LessonState::Archived).and_where(is_later()).take(),
                alike(LessonState::Promoted),
            ] {
                listed.and_where(Expr::exists(covering.expr(Expr::cust("1")).take()).not());
            }
        }
        listed.order_by("place", Order::Desc).limit(rows as u64 + 1);
        let mut query = Query::select();
        query.columns(["id", "version", "state", "seal", "number", "alike", "place"]);
        query.from_subquery(listed, "listed").inner_join(CASES.name, Expr::col("id").equals("case_id"));
        let found = self.store.fetch(query.order_by("place", Order::Desc)).await?;
        let Page { items: found, next } =
            Page::cut(found, rows, |row| row.text(6).unwrap_or_default().to_owned());

        let (mut cases, mut wanted) = (Vec::new(), Vec::new());
        for row in &found {
            let number = Serial::try_from(row.int(4)?).unwrap_or_default();
            let Some(case) = self.state_in(actor, row).await? else { continue };
            let Some(lesson) = case.lesson(number).ok().filter(|lesson| lesson.state() == filter.state)
            else {
                continue;
            };
            let deeds = [Some(lesson.proposed), lesson.promoted.map(|(deed, _)| deed), lesson.archived];
            let digests = deeds.into_iter().flatten().map(|deed| deed.content).chain(case.title);
            wanted.extend(digests.map(|digest| (case.id, digest)));
            let itself = usize::from(filter.state == LessonState::Candidate);
            cases.push((case, number, usize::try_from(row.int(5)?).unwrap_or(0).saturating_sub(itself)));
        }
        let (contents, mut items) = (self.contents_of(wanted).await?, Vec::new());
        let content =
            |digest| Ok(Arc::clone(contents.get(&digest).ok_or(ContentError::Missing(digest))?.value()));
        for (case, number, repeats) in cases {
            match self.view_lesson(actor, &case, number, content) {
                // Altered, or erased a moment ago. Opening its case tells which.
                Err(Error::Tampered(_)) => {}
                view => items.push(LessonView { repeats, ..view? }),
            }
        }
        Ok(Page { items, next })
    }

    /// By character and opener, whatever the sources.
    pub(super) fn readable(&self, actor: &Actor, character: Option<&str>) -> Cond {
        self.policy.filter(actor, |case| {
            character.is_none_or(|slug| slug == case.slug) && self.policy.may_read(actor, case).is_ok()
        })
    }

    /// From a row that begins with a case's id, version, state and seal. An index only narrows the
    /// search: the sealed state says who may read it.
    pub(super) async fn state_in(&self, actor: &Actor, row: &Row) -> Result<Option<CaseState>> {
        let id = row.parse(0)?;
        match self.watch(id, self.unseal_state(id, row.int(1)?, row.text(2)?, row.bytes(3)?)).await {
            Err(Error::Tampered(_)) => Ok(None),
            state => Ok(Some(state?).filter(|state| self.policy.may_read(actor, state.facts()).is_ok())),
        }
    }
}
