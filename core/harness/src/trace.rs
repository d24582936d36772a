use countersign_blocks::{Finish, Hidden, Message, Scan};
use countersign_types::Digest;
use serde::{Deserialize, Serialize};

/// What happened in one run. It holds case text, so it belongs in erasable content and in no log.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub skill: String,
    pub skill_version: String,
    /// Covers its guides too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill_digest: Option<Digest>,
    pub model: Option<String>,
    /// The prompt of the first attempt, as it was sent; empty if no model was called.
    pub messages: Vec<Message>,
    /// How many of `messages` are instructions and examples, and not this case.
    pub shared_messages: usize,
    /// The highest score among the untrusted inputs, and the passages of all.
    pub scan: Option<Scan>,
    /// Whether a person let flagged input through.
    pub released: bool,
    /// At most two, or two for each part of a long document.
    pub attempts: Vec<Attempt>,
    /// The checks of the answer that was merged from parts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<CheckResult>,
    /// What a reader cannot see in the documents. No model reads it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden: Vec<Hidden>,
    /// Whether personal data was replaced by placeholders.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
    /// The ids of the guides' rules that are in the prompt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// Those that did not fit the skill's `guide_tokens`. They are checked all the same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules_left_out: Vec<String>,
    /// The texts of `corpus/` that are in the prompt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub corpus: Vec<String>,
    /// The lessons in the prompt. `messages` has their ids in place of their words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lessons: Vec<crate::LessonRef>,
    /// How many more did not fit the skill's `lesson_tokens`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub lessons_left_out: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// From 1, if the document was read in parts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<usize>,
    /// For a later part: what stood in place of the prompt's last message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<Message>,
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
    /// `json`, `placeholders`, `schema`, `quote`, `paragraph`, `numbers` or `invariant`.
    pub check: String,
    /// The iron rule that names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    pub passed: bool,
    /// What holds, or what is wrong.
    pub message: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
