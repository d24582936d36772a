//! Scores and ranks findings against a rubric. The same findings always give the same ranking.

mod rank;
mod rubric;
mod score;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use countersign_blocks::{Attachment, Manifest, ManifestError, Tool, ToolError, async_trait};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Input {
    criteria: Vec<rubric::Criterion>,
    candidates: Vec<score::Candidate>,
}

pub struct RubricRank {
    manifest: Arc<Manifest>,
}

impl RubricRank {
    pub fn new() -> Result<Self, ManifestError> {
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))? })
    }
}

#[async_trait]
impl Tool for RubricRank {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    async fn run(&self, operation: &str, input: &Value, _files: &[Attachment]) -> Result<Value, ToolError> {
        if operation != "rank" {
            return Err(ToolError(format!("The rubric_rank block has no operation `{operation}`.")));
        }
        let input = Input::deserialize(input)
            .map_err(|error| ToolError(format!("The input cannot be read: {error}.")))?;
        let rubric = rubric::Rubric::new(input.criteria).map_err(ToolError)?;
        let ranking = rank::rank(&rubric, &input.candidates).map_err(ToolError)?;
        let needs_person = ranking.iter().any(|row| row.score.needs_person);
        Ok(json!({"needs_person": needs_person, "candidates": ranking}))
    }
}
