use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Attachment, Manifest};

/// A block that computes and changes nothing, so it may run again at any time.
#[async_trait]
pub trait Tool: Send + Sync {
    fn manifest(&self) -> &Arc<Manifest>;

    /// `input` has passed the operation's schema. `files` holds each file that it refers to.
    async fn run(&self, operation: &str, input: &Value, files: &[Attachment]) -> Result<Value, ToolError>;
}

/// Why the step goes to a person, in words for that person.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ToolError(pub String);

/// Looks for text that tries to instruct a model.
pub trait Scanner: Send + Sync {
    fn scan(&self, text: &str) -> Scan;
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scan {
    /// From 0 to 1.
    pub score: f64,
    pub flagged: bool,
    pub passages: Vec<Passage>,
}

/// Words that raised the score, as the input spells them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passage {
    pub text: String,
    pub why: String,
}
