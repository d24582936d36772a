use std::borrow::Cow;

use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};

/// The kind of entry that accounts for all earlier content of its subject being gone.
pub const ERASED: &str = "case.erased";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(with = "rfc3339")]
    pub at: Timestamp,
    pub kind: Cow<'static, str>,
    /// `person:ID`, `engine` or `command_line`.
    pub actor: String,
    /// The case or person that owns `content`.
    pub subject: Option<Id>,
    /// Ids, names of steps and numbers. Never content: an entry cannot be erased.
    pub facts: serde_json::Value,
    pub content: Vec<Digest>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Recorded {
    /// Counts from 1. `None` until the entry is sealed.
    pub number: Option<u64>,
    pub entry: Entry,
}

impl Entry {
    /// Compact JSON holds no line break.
    #[allow(clippy::expect_used, reason = "every field serializes, and every map has text for keys")]
    pub(crate) fn line(&self) -> String {
        serde_json::to_string(self).expect("an entry is JSON")
    }
}

mod rfc3339 {
    use countersign_types::Timestamp;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(at: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(at)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
        Timestamp::parse(&String::deserialize(deserializer)?).ok_or(D::Error::custom("not an RFC 3339 time"))
    }
}
