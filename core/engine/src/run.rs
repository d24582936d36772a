use std::{borrow::Borrow, fmt, str::FromStr, sync::Arc};

use countersign_packages::Step;
use countersign_types::{Digest, Timestamp};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Names one run of a step within a case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StepKey(Arc<str>);

/// How far a case has come. It holds digests and never content, so erasure leaves it as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// A list, because a database may reorder the keys of an object.
    #[serde(with = "indexmap::map::serde_seq")]
    pub(crate) steps: IndexMap<StepKey, StepRun>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) closure: Option<Closure>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepRun {
    pub status: StepStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Digest>,
    #[serde(rename = "from")]
    pub started_at: Timestamp,
    #[serde(rename = "to", default, skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    #[serde(rename = "settings")]
    pub settings_version: u64,
    /// Running, but its `when` or `with` could not be evaluated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stuck: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Running,
    Succeeded,
    Skipped,
    Rejected,
    Expired,
    Failed,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closure {
    Done { outcome: String },
    Cancelled,
}

impl Run {
    pub fn closure(&self) -> Option<&Closure> {
        self.closure.as_ref()
    }

    /// `None` while the step waits for its dependencies.
    pub fn get(&self, key: &StepKey) -> Option<&StepRun> {
        self.steps.get(key)
    }

    /// The steps that were reached, in that order.
    pub fn steps(&self) -> impl Iterator<Item = (&StepKey, &StepRun)> {
        self.steps.iter()
    }
}

impl StepStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Skipped => "skipped",
            Self::Rejected => "rejected",
            Self::Expired => "expired",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

impl StepKey {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&Step> for StepKey {
    fn from(step: &Step) -> Self {
        Self(step.id.as_str().into())
    }
}

impl Borrow<str> for StepKey {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Any text parses. A key that names no running step is refused where it is used.
impl FromStr for StepKey {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.into()))
    }
}

impl fmt::Display for StepKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for StepStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
