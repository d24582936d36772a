//! What people's corrections teach: lessons for prompts, and examples for evals.
//!
//! Both live in the sealed state of the case that they came from, with their words among its
//! contents, so they share its readers and its erasure. A prompt takes only a [`Promoted`], which
//! is made from a sealed grant and from nothing else.

mod candidate;
mod corrections;
mod erase;
mod examples;
mod list;
mod promoted;
mod pruning;
mod review;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use countersign_engine::StepKey;
use countersign_store::{
    Column::{Int, Text},
    OnConflict, Table,
};
use countersign_types::{Digest, Id, Timestamp};
pub use examples::{CaseExample, ExampleRow, ExampleView};
pub use list::LessonFilter;
pub use promoted::{Promoted, Promotion};
pub use pruning::{Doubt, Pruning, RuleAdvice};
pub use review::{MOST_LESSON_CHARACTERS, REVIEW_AFTER_DAYS, Wording};
use serde::{Deserialize, Serialize};
pub use view::{Act, LessonUsed, LessonView};

use crate::cases::Serial;

// `migrations/*/0014_lessons.sql` says what each is for.

static LESSONS: Table = Table {
    name: "lessons",
    columns: &[
        Text("case_id"),
        Int("number"),
        Text("slug"),
        Text("opened_by"),
        Text("state"),
        Text("likeness"),
        Text("place"),
    ],
    key_columns: 2,
    on_conflict: OnConflict::Replace,
};

static CASE_EXAMPLES: Table = Table {
    name: "case_examples",
    columns: &[Text("case_id"), Text("step"), Text("slug"), Text("opened_by"), Text("skill"), Int("live")],
    key_columns: 2,
    on_conflict: OnConflict::Replace,
};

/// The part of a case's state that corrections fill. A plain approval leaves it empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Learning {
    lessons: BTreeMap<Serial, Lesson>,
    examples: BTreeMap<StepKey, examples::Example>,
    /// The model steps whose last answers failed their checks.
    failed: BTreeSet<StepKey>,
    /// By skill and id, the golden rules that were broken in a proposal which was approved.
    overruled: BTreeSet<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Lesson {
    skill: String,
    cause: Cause,
    /// The action that was corrected, if one was.
    action: Option<Serial>,
    likeness: Digest,
    /// Its content is a [`countersign_harness::Screening`], so the words as typed are not in it.
    proposed: Deed,
    /// Its content is the latest wording.
    promoted: Option<(Deed, Timestamp)>,
    /// Its content is the reason.
    archived: Option<Deed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Deed {
    by: Id,
    at: Timestamp,
    content: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Edit,
    Rejection,
    RequestForChanges,
    /// A person answered a step that the model had got wrong twice.
    AnswerByHand,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LessonState {
    #[default]
    Candidate,
    Promoted,
    Archived,
}

impl Learning {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Lesson {
    fn state(&self) -> LessonState {
        match (self.archived, self.promoted) {
            (Some(_), _) => LessonState::Archived,
            (None, Some(_)) => LessonState::Promoted,
            (None, None) => LessonState::Candidate,
        }
    }

    fn latest(&self) -> Deed {
        self.archived.or(self.promoted.map(|(deed, _)| deed)).unwrap_or(self.proposed)
    }
}

impl LessonState {
    pub const ALL: [Self; 3] = [Self::Candidate, Self::Promoted, Self::Archived];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Candidate => "candidate",
            Self::Promoted => "promoted",
            Self::Archived => "archived",
        }
    }
}
