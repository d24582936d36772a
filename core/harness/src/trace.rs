use countersign_blocks::{Finish, Message, Scan};
use serde::{Deserialize, Serialize};

/// What happened in one run. It holds case text, so it belongs in erasable content and in no log.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub skill: String,
    pub skill_version: String,
    pub model: Option<String>,
    /// The prompt of the first attempt; empty if no model was called.
    pub messages: Vec<Message>,
    /// How many of `messages` are instructions and examples, and not this case.
    pub shared_messages: usize,
    /// The highest score among the untrusted inputs, and the passages of all.
    pub scan: Option<Scan>,
    /// Whether a person let flagged input through.
    pub released: bool,
    /// At most two.
    pub attempts: Vec<Attempt>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// What a repair added to the prompt.
    pub repair: Vec<Message>,
    pub reply: String,
    /// Absent if the call failed, in which case `error` says why.
    pub finish: Option<Finish>,
    pub error: Option<String>,
    pub checks: Vec<CheckResult>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub milliseconds: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckResult {
    /// `json`, `schema`, `quote` or `invariant`.
    pub check: String,
    pub passed: bool,
    /// What holds, or what is wrong.
    pub message: String,
}
