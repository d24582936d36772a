//! Loads and checks character packages.

mod character;
mod diagnostic;
mod expr;
mod files;
mod load;
mod skill;
mod template;
mod text;
mod workflow;

pub use character::{Autonomy, Character, Groups, RiskLimits, SettingsSchema};
use countersign_blocks::Catalog;
use countersign_types::Digest;
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use expr::{CompileError, EvalError, Expr, Scope};
pub use files::{Files, read_dir, read_embedded};
pub use load::{load, load_stored};
pub use skill::{Check, Example, PreparedSkill, Skill, SkillError, SkillInput};
pub use template::Template;
pub use workflow::{ActionSpec, OperationRef, Origin, Step, StepKind, TaskSpec, TriggerRule, Workflow};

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
    pub warnings: Diagnostics,
}
