use std::{collections::BTreeMap, fmt, sync::Arc};

use countersign_types::Schema;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// How much harm an operation can do, and so which approval it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Read,
    Low,
    Medium,
    High,
    Critical,
}

/// A block's `block.yaml`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub version: semver::Version,
    pub description: String,
    pub operations: IndexMap<String, Operation>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    /// What an approver is asked to allow, as an order: "Send an e-mail".
    pub title: String,
    pub description: String,
    pub risk: Risk,
    /// What it may change outside. Only a `read` has none.
    #[serde(default)]
    pub changes: Option<String>,
    pub input: Schema,
    pub output: Schema,
    /// Whether it may be repeated under one key. A connector's [`crate::Route`] has the last word.
    #[serde(default)]
    pub idempotent: bool,
    #[serde(default)]
    pub lookup: Lookup,
    /// The input fields that decide where the effect lands or how large it is.
    #[serde(default)]
    pub steering: Vec<String>,
}

/// Whether the service can be asked if a call took effect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    #[default]
    None,
    /// Finding the effect proves it. Finding nothing proves nothing.
    Partial,
    /// Finding nothing proves that the call had no effect and never will.
    Final,
}

#[derive(Debug, thiserror::Error)]
#[error("invalid block manifest: {0}")]
pub struct ManifestError(String);

/// The manifests of the blocks that an installation has, by name.
pub type Catalog = BTreeMap<String, Arc<Manifest>>;

impl Manifest {
    pub fn parse(yaml: &str) -> Result<Arc<Self>, ManifestError> {
        let manifest: Self =
            serde_saphyr::from_str(yaml).map_err(|error| ManifestError(error.to_string()))?;
        match manifest.operations.iter().find(|(_, op)| (op.risk == Risk::Read) != op.changes.is_none()) {
            Some((name, _)) => Err(ManifestError(format!(
                "`{name}` must either have the risk `read` or say what it `changes`, and not both"
            ))),
            None => Ok(Arc::new(manifest)),
        }
    }
}

impl Risk {
    pub const ALL: [Self; 5] = [Self::Read, Self::Low, Self::Medium, Self::High, Self::Critical];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|risk| risk.as_str() == name)
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
