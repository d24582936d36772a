//! Scores and ranks findings against a rubric. The same findings always give the same ranking.

mod rank;
mod rubric;
mod score;
#[cfg(test)]
mod tests;

use countersign_blocks::{Computed, ManifestError};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Input {
    criteria: Vec<rubric::Criterion>,
    candidates: Vec<score::Candidate>,
}

pub fn tool() -> Result<Computed, ManifestError> {
    Computed::new(include_str!("../block.yaml"), rank_all)
}

fn rank_all(_operation: &str, input: &Value) -> Result<Value, String> {
    let input: Input = Computed::read(input)?;
    let rubric = rubric::Rubric::new(input.criteria)?;
    let ranking = rank::rank(&rubric, &input.candidates)?;
    let needs_person = ranking.iter().any(|row| row.score.needs_person);
    Ok(json!({"needs_person": needs_person, "candidates": ranking}))
}
