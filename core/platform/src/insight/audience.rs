//! Keeps the counts of a case that has drawn on sources from those who may not read them.
//!
//! Such a case is counted under its *audience*, which stands in the `slug` column: `+SLUG`, and then
//! each right that a reader needs. A right names no person, so audiences are few however many the cases.

use std::collections::{BTreeSet, HashSet};

use countersign_types::Id;
use sea_query::{Expr, ExprTrait};

use crate::{Actor, Platform, cases::CaseState, sources::Restriction};

/// The `opened_by` and the `slug` of a row of `case_counts`, and the sign with which a case adds to it.
pub type Place = (Option<Id>, String, i64);

pub struct Rights(HashSet<String>);

fn to_cases(slug: &str, own: bool) -> String {
    format!("{}/{slug}", if own { "own" } else { "others" })
}

fn to_records(slug: &str) -> String {
    format!("records/{slug}")
}

/// Whoever opened the case or a source needs other rights than everyone else. Their own rows take the
/// case out of everyone's audience, and put it in theirs.
pub fn places(state: &CaseState, restrictions: &[Restriction]) -> Vec<Place> {
    if restrictions.is_empty() {
        return vec![(None, state.slug.clone(), 1), (Some(state.opened_by), state.slug.clone(), 1)];
    }
    let itself = Restriction::Case { slug: state.slug.clone(), opened_by: state.opened_by };
    let all = || restrictions.iter().chain([&itself]);
    let audience = |reader: Option<Id>| {
        let rights = BTreeSet::from_iter(all().map(|source| match source {
            Restriction::Records { slug } => to_records(slug),
            Restriction::Case { slug, opened_by } => to_cases(slug, Some(*opened_by) == reader),
        }));
        format!("+{} {}", state.slug, Vec::from_iter(rights).join(" "))
    };
    let openers = BTreeSet::from_iter(all().filter_map(|source| match source {
        Restriction::Case { opened_by, .. } => Some(*opened_by),
        Restriction::Records { .. } => None,
    }));
    let everyone = audience(None);
    let own = |opener| [(opener, everyone.clone(), -1), (opener, audience(opener), 1)];
    openers.into_iter().map(Some).flat_map(own).chain([(None, everyone.clone(), 1)]).collect()
}

/// The rows of every audience: ',' is the character after '+'.
pub fn rows() -> Expr {
    Expr::col("slug").gt("+").and(Expr::col("slug").lt(","))
}

impl Rights {
    /// The character whose cases the audience counts, if the reader is among it.
    pub fn admit<'a>(&self, audience: &'a str) -> Option<&'a str> {
        let (slug, rights) = audience.strip_prefix('+')?.split_once(' ')?;
        rights.split(' ').all(|right| self.0.contains(right)).then_some(slug)
    }
}

impl Platform {
    pub(super) fn rights(&self, actor: &Actor) -> Rights {
        let mut rights = HashSet::new();
        for reach in self.policy.reach(actor, |case| self.policy.may_read(actor, case).is_ok()) {
            rights.extend(reach.own.then(|| to_cases(reach.slug, true)));
            rights.extend(reach.others.then(|| to_cases(reach.slug, false)));
        }
        let slugs = actor.directory().installations.keys();
        let read = slugs.filter(|slug| self.policy.may_read_records(actor, slug).is_ok());
        rights.extend(read.map(|slug| to_records(slug)));
        Rights(rights)
    }
}
