//! What a case takes from a source keeps that source's restriction: the policy lets nobody have the
//! case who may not read the source today.

use countersign_store::{Cell, Column::Text, OnConflict, Table};
use countersign_types::Id;
use sea_query::{Cond, Expr, ExprTrait, IntoColumnRef, Query};
use serde::{Deserialize, Serialize};

use crate::{Actor, Platform, cases::Draft};

static CASE_SOURCES: Table = Table {
    name: "case_sources",
    columns: &[Text("derived"), Text("slug"), Text("opened_by")],
    key_columns: 3,
    on_conflict: OnConflict::Keep,
};

/// All that a policy knows of a source.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Restriction {
    Records { slug: String },
    Case { slug: String, opened_by: Id },
}

fn records_of(slug: &str) -> String {
    format!("records/{slug}")
}

impl Draft<'_> {
    /// Nothing lifts it: earlier outputs, traces and comments stay with the case.
    pub fn restrict(&mut self, restrictions: impl IntoIterator<Item = Restriction>) {
        for restriction in restrictions {
            let Err(at) = self.state.restrictions.binary_search(&restriction) else { continue };
            let (slug, opened_by) = match &restriction {
                Restriction::Records { slug } => (records_of(slug), String::new()),
                Restriction::Case { slug, opened_by } => (slug.clone(), opened_by.to_string()),
            };
            let row = [Cell::text(self.state.id), slug.into(), opened_by.into()];
            self.batch.put(&CASE_SOURCES, row);
            self.state.restrictions.insert(at, restriction);
        }
    }

    /// Whether it holds something that readers of its character's records might not be allowed.
    pub fn is_closer_than_its_records(&self) -> bool {
        let is_own = |source: &Restriction| matches!(source, Restriction::Records { slug } if *slug == self.state.slug);
        !self.state.restrictions.iter().all(is_own)
    }
}

impl Platform {
    /// Holds for the rows in whose `case` column is a case all of whose sources the actor may read.
    pub(crate) fn sources_allow(&self, actor: &Actor, case: impl IntoColumnRef) -> Expr {
        let slugs = actor.directory().installations.keys();
        let records = slugs.filter(|slug| self.policy.may_read_records(actor, slug).is_ok());
        let readable = Cond::any()
            .add(self.policy.filter(actor, |source| self.policy.may_read(actor, source).is_ok()))
            .add(Expr::col("slug").is_in(records.map(|slug| records_of(slug))));
        let mut closed = Query::select();
        closed.expr(Expr::cust("1")).from(CASE_SOURCES.name);
        closed.cond_where(Cond::all().add(Expr::col("derived").equals(case)).add(readable.not()));
        Expr::exists(closed).not()
    }
}
