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
    /// A duration, on an action or a task.
    pub timeout: Option<Template>,
    /// What its own expressions read of other steps, apart from an action's rules and review.
    pub reads: Reads,
    /// The steps whose output flows into `with`, or into the items of an `each`.
    pub fed_by: BTreeSet<String>,
    /// The loop variables that flow there.
    pub fed_by_items: BTreeSet<String>,
}

/// Paths below `steps`, such as `classify`, `output`, `category`. Each is read with all that it holds.
pub type Reads = BTreeSet<Vec<String>>;

#[derive(Debug, Clone)]
pub enum StepKind {
    Set,
    Tool(OperationRef),
    Model(Arc<Skill>),
    Action(ActionSpec),
    Task(TaskSpec),
    Wait(WaitSpec),
    Each(EachSpec),
    Repeat(RepeatSpec),
    End { outcome: String },
}

#[derive(Debug, Clone)]
pub enum WaitSpec {
    For(Template),
    Until(Template),
    Reply { timeout: Template },
}

#[derive(Debug, Clone)]
pub struct EachSpec {
    pub items: Template,
    /// The variable that holds the item.
    pub name: String,
    pub max: usize,
    pub steps: Workflow,
}

#[derive(Debug, Clone)]
pub struct RepeatSpec {
    /// Tested after each round, whose steps it sees.
    pub until: Expr,
    pub max: usize,
    pub steps: Workflow,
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
    /// The floor: the higher of the manifest's and the step's.
    pub risk: Risk,
    pub rules: Vec<RiskRule>,
    pub review: Option<Box<ReviewSpec>>,
    /// What `rules` and `review` read of other steps.
    pub reads: Reads,
    /// The operation's steering fields.
    pub steering: Vec<String>,
    /// Those of them that can hold an untrusted value. With any, the action always waits for a person.
    pub steered: Vec<String>,
    /// For each top-level field of the payload, all that can flow into it.
    pub origins: IndexMap<String, BTreeSet<Origin>>,
}

#[derive(Debug, Clone)]
pub struct RiskRule {
    pub when: Expr,
    pub to: Risk,
    pub because: String,
}

/// What a row shows, where `high` actions are approved from a list.
#[derive(Debug, Clone)]
pub struct ReviewSpec {
    pub subject: Template,
    pub reason: Template,
    /// Gives a list of texts.
    pub evidence: Template,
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
    /// The case's input or files, or the requester's reply.
    Input,
    Model(String),
    Task(String),
    /// Listed together with the origins of what the tool was given.
    Tool(String),
    /// A service's reply to an earlier action, listed together with the origins of its payload.
    Action(String),
}

impl Workflow {
    /// Without the steps that these settings rule out for every case.
    pub fn steps_in_use(&self, settings: &serde_json::Value) -> Vec<&Step> {
        // Any use of an unknown is an error, which `false && …` still outweighs.
        let unknown = serde_json::Value::Null;
        let scope = ["input", "case", "steps"]
            .into_iter()
            .fold(crate::Scope::new(), |scope, name| scope.with(name, &unknown));
        let (scope, mut used, mut ids) = (scope.with("settings", settings), Vec::new(), BTreeSet::new());
        for step in self.steps() {
            let may_succeed = |id: &String| ids.contains(id);
            let reached = match step.trigger_rule {
                TriggerRule::AllSuccess => step.depends_on.iter().all(may_succeed),
                TriggerRule::AllDone => true,
                _ => step.depends_on.is_empty() || step.depends_on.iter().any(may_succeed),
            };
            // A condition that needs more than the settings gives an error here.
            if reached && step.when.as_ref().is_none_or(|when| when.test(&scope).unwrap_or(true)) {
                ids.insert(&step.id);
                used.push(step);
                used.extend(step.kind.nested().into_iter().flat_map(|nested| nested.steps_in_use(settings)));
            }
        }
        used
    }

    /// In the author's order, except that each step comes after its dependencies.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = &Step> + DoubleEndedIterator + Clone {
        self.steps.values()
    }

    /// As [`Self::steps`], with each step followed by those nested in it.
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        let mut ahead: Vec<_> = self.steps().rev().collect();
        std::iter::from_fn(move || {
            let step = ahead.pop()?;
            ahead.extend(step.kind.nested().into_iter().flat_map(|nested| nested.steps().rev()));
            Some(step)
        })
    }

    /// Finds a nested step too.
    pub fn get(&self, id: &str) -> Option<&Step> {
        self.own(id).or_else(|| self.steps().find_map(|step| step.kind.nested()?.get(id)))
    }

    /// Looks at this level only.
    pub fn own(&self, id: &str) -> Option<&Step> {
        self.steps.get(id)
    }
}

impl StepKind {
    /// The steps inside an `each` or a `repeat`.
    pub fn nested(&self) -> Option<&Workflow> {
        match self {
            Self::Each(EachSpec { steps, .. }) | Self::Repeat(RepeatSpec { steps, .. }) => Some(steps),
            _ => None,
        }
    }

    /// The key that makes a step of this kind in `workflow.yaml`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Set => "set",
            Self::Tool(_) => "tool",
            Self::Model(_) => "model",
            Self::Action(_) => "action",
            Self::Task(_) => "task",
            Self::Wait(_) => "wait",
            Self::Each(_) => "each",
            Self::Repeat(_) => "repeat",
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

impl Step {
    /// Stands for what happens to a case outside its workflow. No package's step can have its id.
    pub fn aside() -> &'static Self {
        static ASIDE: std::sync::LazyLock<Step> = std::sync::LazyLock::new(|| Step {
            id: "-conversation".to_owned(),
            title: "Conversation".to_owned(),
            depends_on: Vec::new(),
            when: None,
            trigger_rule: TriggerRule::default(),
            with: Template::empty(),
            kind: StepKind::Set,
            timeout: None,
            reads: Default::default(),
            fed_by: Default::default(),
            fed_by_items: Default::default(),
        });
        &ASIDE
    }
}
