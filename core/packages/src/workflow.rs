use std::{collections::BTreeSet, fmt, sync::Arc};

use countersign_blocks::Risk;
use countersign_types::Schema;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Expr, Skill, Template};

/// A graph without cycles, which only the loader can build.
#[derive(Debug, Clone)]
pub struct Workflow {
    pub(crate) steps: IndexMap<String, Step>,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub id: String,
    pub title: String,
    pub depends_on: Vec<String>,
    pub when: Option<Expr>,
    pub trigger_rule: TriggerRule,
    /// Always gives an object. For a `set` step, that is its output.
    pub with: Template,
    pub kind: StepKind,
    /// The ancestors that `when` and `with` refer to.
    pub reads: Vec<String>,
}

#[derive(Debug, Clone)]
pub enum StepKind {
    Set,
    Tool(OperationRef),
    Model(Arc<Skill>),
    Action(ActionSpec),
    Task(TaskSpec),
    End { outcome: String },
}

/// How a step's dependencies must have ended for it to run. Every rule waits for all of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TriggerRule {
    #[default]
    AllSuccess,
    OneSuccess,
    NoneFailedMinOneSuccess,
    AllDone,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OperationRef {
    pub block: String,
    pub operation: String,
}

#[derive(Debug, Clone)]
pub struct ActionSpec {
    pub operation: OperationRef,
    /// The higher of the manifest's and the step's.
    pub risk: Risk,
    /// For each top-level field of the payload, all that can flow into it.
    pub origins: IndexMap<String, BTreeSet<Origin>>,
}

#[derive(Debug, Clone)]
pub struct TaskSpec {
    pub form: Schema,
}

/// Where a value can come from. Each string is a step's id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A literal, a setting, or a fact that the platform keeps, such as `case.id` or a status.
    Fixed,
    /// The case's input or files.
    Input,
    Model(String),
    Task(String),
    /// Listed together with the origins of what the tool was given.
    Tool(String),
    /// A service's reply to an earlier action, listed together with the origins of its payload.
    Action(String),
}

impl Workflow {
    /// In the author's order, except that each step comes after its dependencies.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = &Step> + DoubleEndedIterator + Clone {
        self.steps.values()
    }

    pub fn get(&self, id: &str) -> Option<&Step> {
        self.steps.get(id)
    }
}

impl StepKind {
    /// The key that makes a step of this kind in `workflow.yaml`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Set => "set",
            Self::Tool(_) => "tool",
            Self::Model(_) => "model",
            Self::Action(_) => "action",
            Self::Task(_) => "task",
            Self::End { .. } => "end",
        }
    }
}

impl TriggerRule {
    pub const ALL: [Self; 4] =
        [Self::AllSuccess, Self::OneSuccess, Self::NoneFailedMinOneSuccess, Self::AllDone];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::AllSuccess => "all_success",
            Self::OneSuccess => "one_success",
            Self::NoneFailedMinOneSuccess => "none_failed_min_one_success",
            Self::AllDone => "all_done",
        }
    }
}

impl fmt::Display for OperationRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.block, self.operation)
    }
}
