//! Loads and checks character packages.

mod character;
mod diagnostic;
mod differences;
mod duration;
mod evals;
mod expr;
mod files;
mod guide;
mod load;
mod records;
mod screen;
mod settings;
mod skill;
mod template;
mod text;
mod tongue;
mod workflow;

use std::collections::BTreeSet;

pub use character::{Autonomy, Character, Groups, Outline, Privacy, RiskLimits};
use countersign_blocks::Catalog;
use countersign_types::Digest;
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use differences::Difference;
pub use duration::parse as parse_duration;
pub use evals::{FEWEST_EXAMPLES, Labelled};
pub use expr::{CompileError, EvalError, Expr, Scope};
pub use files::{Files, read_dir, read_embedded};
pub use guide::Rule;
pub use load::{LazyPackage, load, load_skill, load_stored};
pub use records::{Migration, OnChange, RecordType, Records};
pub use screen::{Card, Detail, Drawing, Format, Heading, Item, Lane, Overview, Screen, Source, Subject};
pub use settings::{Control, SettingsSchema};
pub use skill::{Check, Example, Merge, PreparedSkill, Skill, SkillError, SkillInput, Split};
pub use template::Template;
pub use tongue::Tongue;
pub use workflow::{
    ActionSpec, EachSpec, OperationRef, Origin, Reads, RepeatSpec, ReviewSpec, RiskRule, Step, StepKind,
    TaskSpec, TriggerRule, WaitSpec, Workflow,
};

/// What an installation offers to its packages.
#[derive(Debug, Clone)]
pub struct Environment {
    pub catalog: Catalog,
    /// By paths such as `classify_request/skill.yaml`.
    pub shared_skills: Files,
    pub policy_schema: cedar_policy::Schema,
}

/// A character that passed every check.
#[derive(Debug)]
pub struct Package {
    /// Covers all of `files`.
    pub digest: Digest,
    /// All that [`load_stored`] needs, with a copy of each shared skill that the package pins.
    pub files: Files,
    pub character: Character,
    pub workflow: Workflow,
    pub settings: SettingsSchema,
    pub policies: Option<cedar_policy::PolicySet>,
    pub records: Records,
    /// If it has record types: puts `input.{type, key, values, version}`, or deletes if there are no `values`.
    pub record_change: Option<Workflow>,
    pub screens: Vec<Screen>,
    pub warnings: Diagnostics,
}

impl Package {
    /// The record types that its steps read or write.
    pub fn record_types_used(&self) -> BTreeSet<String> {
        self.workflow.all_steps().filter_map(Step::record_call).map(|(_, name)| name.to_owned()).collect()
    }
}
