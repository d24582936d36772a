use std::{
    borrow::Borrow,
    collections::{BTreeMap, VecDeque},
    fmt,
    str::FromStr,
    sync::Arc,
};

use countersign_packages::Step;
use countersign_types::{Digest, Timestamp};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Names one run of a step within a case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StepKey(Arc<str>);

/// How far a case has come. It holds digests and never content.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// A list, because a database may reorder the keys of an object.
    #[serde(with = "indexmap::map::serde_seq")]
    pub(crate) steps: IndexMap<StepKey, StepRun>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) closure: Option<Closure>,
    /// Outlives a reset of the loop's own step, so that a key always means the same item.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) loops: BTreeMap<StepKey, Loop>,
    /// The outputs for waits that have yet to start, oldest first.
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    pub(crate) replies: VecDeque<Digest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Loop {
    /// The list, for an `each`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub items: Option<Digest>,
    /// How many items it has, or how many rounds have begun.
    pub count: usize,
    /// How many steps each of them has.
    pub width: usize,
}

/// How a step ended, as another step sees it.
pub(crate) type Seen = (StepStatus, Option<Digest>);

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
    /// Running, but it cannot go on without a person.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stuck: bool,
    /// When a `wait` step ends at the latest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    /// For an action: the steps that it read, by id, as they were then. They may be reworked while it waits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) saw: BTreeMap<String, Seen>,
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
    /// Only how it ended. One that had not ended is cancelled.
    pub fn emptied(&self) -> Self {
        Self { closure: self.closure.clone().or(Some(Closure::Cancelled)), ..Self::default() }
    }

    /// Whether a reply has come that no `wait` has taken.
    pub fn has_unheeded_reply(&self) -> bool {
        !self.replies.is_empty()
    }

    pub fn closure(&self) -> Option<&Closure> {
        self.closure.as_ref()
    }

    /// `None` while the step waits for its dependencies.
    pub fn get(&self, key: &StepKey) -> Option<&StepRun> {
        self.steps.get(key)
    }

    /// When the next [`crate::Event::Tick`] is due.
    pub fn next_wake(&self) -> Option<Timestamp> {
        self.steps
            .values()
            .filter(|step| step.status == StepStatus::Running)
            .filter_map(|step| step.until)
            .min()
    }

    pub(crate) fn status(&self, key: &StepKey) -> Option<StepStatus> {
        self.get(key).map(|state| state.status)
    }

    pub(crate) fn count(&self, key: &StepKey) -> usize {
        self.loops.get(key).map_or(0, |known| known.count)
    }

    /// The steps that were reached, in that order.
    pub fn steps(&self) -> impl Iterator<Item = (&StepKey, &StepRun)> {
        self.steps.iter()
    }
}

impl StepStatus {
    /// The endings that a loop and a case take from their steps, gravest first.
    pub(crate) const SETBACKS: [Self; 3] = [Self::Rejected, Self::Failed, Self::Expired];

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

impl From<String> for StepKey {
    fn from(key: String) -> Self {
        Self(key.into())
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
