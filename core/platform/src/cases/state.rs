use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    str::FromStr,
};

use countersign_engine::{Closure, Run, StepKey};
use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{approvals::Action, policy::CaseFacts, queue::Job, tasks::Task};

/// Numbers the actions, tasks, jobs and leases of one case, from one counter.
pub type Serial = u32;

/// The sealed truth about a case. It refers to content only by digest.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CaseState {
    pub id: Id,
    pub slug: String,
    /// The version that it began with, and keeps.
    pub package: Digest,
    /// Whether it runs the package's fixed workflow for a person's write to a guarded record field.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changes_record: bool,
    /// [`Id::NOBODY`] if it came in on a channel.
    pub opened_by: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<crate::conversations::Conversation>,
    /// The case that opened it, and how many such cases lie above it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<(Id, u8)>,
    pub opened_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due_at: Option<Timestamp>,
    /// Whether people have been told that the deadline has passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overdue: bool,
    pub input: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Digest>,
    /// Of the sources that it has drawn on, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restrictions: Vec<crate::sources::Restriction>,
    /// The files that its tools wrote, which are no part of `case.files`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made_files: Option<Digest>,
    /// Who opened it, or added a message to it.
    pub makers: BTreeSet<Id>,
    pub run: Run,
    /// The `with` of each tool, model and task step that has started.
    pub given: BTreeMap<StepKey, Digest>,
    /// An approver's comment, for each step that runs again because of it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub feedback: BTreeMap<StepKey, Digest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<super::control::Message>,
    /// Who looks after the case as a whole. It grants nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Id>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<super::teamwork::Comment>,
    #[serde(default, skip_serializing_if = "crate::lessons::Learning::is_empty")]
    pub learning: crate::lessons::Learning,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<crate::erasure::Hold>,
    /// From then on it has no content, and never changes again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub erased_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_restore: Option<crate::recovery::Standing>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub translations: Vec<crate::translation::Translation>,
    /// The number of each turn that it took, by the keyed hash of its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub turns: BTreeMap<String, u32>,
    pub traces: Vec<(StepKey, Digest)>,
    pub jobs: BTreeMap<Serial, Job>,
    pub actions: BTreeMap<Serial, Action>,
    pub tasks: BTreeMap<Serial, Task>,
    pub last_serial: Serial,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseStatus {
    Running,
    Waiting,
    NeedsPerson,
    Done,
    Cancelled,
}

/// Names an action or a task. It holds its case's id, so one read finds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId {
    pub case: Id,
    pub serial: Serial,
}

impl CaseState {
    pub fn facts(&self) -> CaseFacts<'_> {
        CaseFacts { slug: &self.slug, opened_by: self.opened_by, restrictions: &self.restrictions }
    }

    pub fn item(&self, serial: Serial) -> ItemId {
        ItemId { case: self.id, serial }
    }

    pub fn next_serial(&mut self) -> Serial {
        self.last_serial += 1;
        self.last_serial
    }

    /// The makers of any case that this one opens.
    pub fn everyone_who_typed(&self) -> impl Iterator<Item = Id> {
        let editors = self.actions.values().flat_map(Action::makers);
        self.makers.iter().copied().chain(self.tasks.values().filter_map(Task::answered_by)).chain(editors)
    }

    pub fn outcome(&self) -> Option<&str> {
        if let Some(Closure::Done { outcome }) = self.run.closure() { Some(outcome) } else { None }
    }

    pub fn status(&self) -> CaseStatus {
        match self.run.closure() {
            Some(Closure::Done { .. }) => CaseStatus::Done,
            Some(Closure::Cancelled) => CaseStatus::Cancelled,
            None if self.tasks.values().any(Task::is_open) => CaseStatus::NeedsPerson,
            None if self.jobs.values().any(|job| job.held_at.is_none()) || self.is_gathering() => {
                CaseStatus::Running
            }
            None => CaseStatus::Waiting,
        }
    }
}

impl CaseStatus {
    pub const ALL: [Self; 5] = [Self::Running, Self::Waiting, Self::NeedsPerson, Self::Done, Self::Cancelled];
    pub const OPEN: [Self; 3] = [Self::Running, Self::Waiting, Self::NeedsPerson];

    pub fn is_open(self) -> bool {
        Self::OPEN.contains(&self)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::NeedsPerson => "needs_person",
            Self::Done => "done",
            Self::Cancelled => "cancelled",
        }
    }
}

impl FromStr for CaseStatus {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        Self::ALL.into_iter().find(|status| status.as_str() == name).ok_or(())
    }
}

impl ItemId {
    /// The action behind an idempotency key, to which an edit or a connector may have added.
    pub(crate) fn of_key(key: &str) -> Option<Self> {
        let (case, rest) = key.split_at_checked(36)?;
        let serial = rest.strip_prefix('-')?.split(|character: char| !character.is_ascii_digit()).next()?;
        Some(Self { case: case.parse().ok()?, serial: serial.parse().ok()? })
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.case, self.serial)
    }
}

impl FromStr for ItemId {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (case, serial) = text.rsplit_once('-').ok_or(())?;
        Ok(Self { case: case.parse().map_err(drop)?, serial: serial.parse().map_err(drop)? })
    }
}

impl Serialize for ItemId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
