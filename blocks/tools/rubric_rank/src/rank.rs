use std::{cmp::Reverse, collections::HashSet};

use rust_decimal::Decimal;
use serde::Serialize;

use crate::{
    rubric::Rubric,
    score::{Candidate, MustHaves, Score},
};

#[derive(Serialize)]
pub(crate) struct Row<'a> {
    id: &'a str,
    rank: Option<usize>,
    tied_with: usize,
    #[serde(flatten)]
    pub score: Score<'a>,
}

impl Row<'_> {
    /// The unscored sort first, so that nobody takes them for the weakest.
    fn standing(&self) -> Option<(bool, Reverse<Decimal>)> {
        Some((self.score.must_haves == MustHaves::NotMet, Reverse(self.score.points?)))
    }
}

/// Equals share a rank, and the next one is skipped: 1, 1, 3.
pub(crate) fn rank<'a>(rubric: &'a Rubric, candidates: &'a [Candidate]) -> Result<Vec<Row<'a>>, String> {
    let mut seen = HashSet::new();
    if let Some(twice) = candidates.iter().find(|candidate| !seen.insert(&candidate.id)) {
        return Err(format!("Two candidates have the id “{}”.", twice.id));
    }
    let row = |candidate: &'a Candidate| Row {
        id: &candidate.id,
        rank: None,
        tied_with: 0,
        score: Score::new(rubric, candidate),
    };
    let mut rows: Vec<_> = candidates.iter().map(row).collect();
    rows.sort_by_key(|row| (row.standing(), row.id));
    let mut rank = 1;
    for equals in rows.chunk_by_mut(|a, b| a.standing() == b.standing()) {
        let (others, shared) = (equals.len() - 1, rank);
        for row in equals.iter_mut().filter(|row| row.standing().is_some()) {
            (row.rank, row.tied_with) = (Some(shared), others);
            rank += 1;
            if others > 0 {
                let plural = if others == 1 { "" } else { "s" };
                row.score.why += &format!(" Shares rank {shared} with {others} other{plural}.");
            }
        }
    }
    Ok(rows)
}
