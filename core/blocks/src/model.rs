use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The one entry point to local and hosted models. A model has no tools: text in, text out.
#[async_trait]
pub trait Model: Send + Sync {
    fn info(&self) -> &ModelInfo;

    fn terms(&self) -> &Terms {
        static NONE: LazyLock<Terms> = LazyLock::new(Terms::default);
        &NONE
    }

    fn readiness(&self) -> Readiness {
        Readiness::Ready
    }

    /// Makes one attempt and never retries. Dropping the future abandons the work.
    async fn complete(&self, request: &ModelRequest) -> Result<ModelReply, ModelError>;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// As traces show it.
    pub name: String,
    /// Whether prompts stay inside the organisation.
    pub local: bool,
    /// How many calls it takes at once.
    pub concurrency: usize,
    /// Prompt and reply together.
    pub context_tokens: usize,
}

/// What the operator says about the use of a model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Terms {
    /// Its name in the configuration.
    pub name: String,
    /// Tells it from a model of the same name elsewhere, which has not passed the same evals.
    pub server: String,
    /// The skills that use it and not the default, each as `SKILL` or `CHARACTER/SKILL`.
    pub skills: Vec<String>,
    pub fallback: Option<String>,
    /// Whether a local model's fallback may be one that is not.
    pub hosted_fallback: bool,
    /// Whether personal data is masked. If absent, it is for a model that is not local.
    pub mask: Option<bool>,
    pub budget: Option<Budget>,
}

/// In one currency of the operator's choice. Days and months are those of UTC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Budget {
    /// For a million tokens.
    pub input_price: Decimal,
    pub output_price: Decimal,
    pub daily_cap: Option<Decimal>,
    pub monthly_cap: Option<Decimal>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    /// Steps wait. The text says for what: "The model is downloading (41% of 3.4 GB)."
    Preparing(String),
    /// Steps go to people. The text says why.
    Unavailable(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelRequest {
    /// Instructions, then examples as earlier turns, then this case.
    pub messages: Vec<Message>,
    /// How many of the leading messages are the same for every case, and so worth caching.
    pub shared_messages: usize,
    pub schema_name: String,
    pub schema: Value,
    pub max_output_tokens: usize,
    /// A model that controls its own decoding can hold these fields to their sources.
    pub quotes: Vec<QuoteHint>,
}

/// Says that a field of the reply must be copied from `source`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuoteHint {
    /// A dotted path, with `*` for every item of a list: `findings.*.quote`.
    pub field: String,
    pub source: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelReply {
    /// The final answer only, never the model's reasoning.
    pub text: String,
    pub finish: Finish,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Complete,
    /// It ran out of tokens.
    Truncated,
    Refused,
}

/// Reasons are for people, and hold neither secrets nor case text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// Worth trying again later.
    #[error("{reason}")]
    Transient { reason: String, retry_after: Option<Duration> },
    /// The prompt does not fit, the key is wrong, the credit is spent: a person has to act.
    #[error("{reason}")]
    Permanent { reason: String },
}
