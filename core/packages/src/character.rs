use std::{fmt, time::Duration};

use countersign_blocks::Risk;
use countersign_types::Schema;
use indexmap::IndexMap;
use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{EvalError, Scope, Template};

/// A package's `character.yaml`.
#[derive(Debug, Clone)]
pub struct Character {
    pub slug: String,
    pub name: String,
    pub version: Version,
    pub description: String,
    /// The blocks and shared skills that it may use.
    pub blocks: IndexMap<String, VersionReq>,
    pub risk: RiskLimits,
    pub groups: Groups,
    pub privacy: Privacy,
    pub input: Schema,
    /// Names a case, from `input` and `case.files`. See [`Template::evaluate_line`].
    pub title: Option<Template>,
    /// See [`Character::deadline_for`].
    pub deadline: Option<Template>,
}

/// As much of a [`Character`] as can be read without compiling anything.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Outline {
    pub slug: String,
    pub name: String,
    pub version: String,
    pub risk: RiskLimits,
    pub groups: Groups,
    #[serde(default)]
    pub privacy: Privacy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RiskLimits {
    /// No action of the package is riskier.
    pub highest: Risk,
    /// The most that an admin may grant.
    pub autonomy: Autonomy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Autonomy {
    Paired,
    Solo,
    Autopilot,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Groups {
    pub staff: String,
    pub approvers: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Privacy {
    /// The default of the setting. At 0, closed cases are kept.
    pub retention_days: u32,
    /// If set, no admin can unset it.
    pub local_models_only: bool,
}

impl Privacy {
    pub const MOST_DAYS: u32 = 36_500;
}

impl Character {
    pub fn outline(&self) -> Outline {
        Outline {
            slug: self.slug.clone(),
            name: self.name.clone(),
            version: self.version.to_string(),
            risk: self.risk,
            groups: self.groups.clone(),
            privacy: self.privacy,
        }
    }

    /// How long a case with this input may take, if the package says.
    pub fn deadline_for(&self, input: &Value, settings: &Value) -> Option<Result<Duration, EvalError>> {
        let scope = Scope::new().with("input", input).with("settings", settings);
        self.deadline.as_ref().map(|deadline| deadline.evaluate_duration(&scope))
    }
}

impl Autonomy {
    pub const ALL: [Self; 3] = [Self::Paired, Self::Solo, Self::Autopilot];

    /// Whether an action of this risk may run without a person.
    pub fn covers(self, risk: Risk) -> bool {
        match self {
            Self::Paired => false,
            Self::Solo => risk <= Risk::Low,
            Self::Autopilot => risk <= Risk::Medium,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Paired => "paired",
            Self::Solo => "solo",
            Self::Autopilot => "autopilot",
        }
    }
}

impl fmt::Display for Autonomy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
