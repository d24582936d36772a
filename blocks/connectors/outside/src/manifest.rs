//! What a block says of itself, and how much of that counts.

use std::{collections::BTreeMap, time::Duration};

use countersign_blocks::{Lookup, Manifest, Operation, Risk};
use indexmap::IndexMap;
use serde::Deserialize;

use crate::is_name;

const UNSTATED_CHANGES: &str =
    "Anything that the block can reach. The operator has not classified it as a read.";

/// A [`Manifest`] with `run`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claims {
    name: String,
    version: semver::Version,
    description: String,
    pub run: Run,
    pub operations: IndexMap<String, Operation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub kind: Kind,
    pub command: Option<Vec<String>>,
    pub url: Option<String>,
    timeout_seconds: Option<u64>,
    /// The MCP tool of each operation that is named otherwise.
    #[serde(default)]
    pub tools: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Command,
    Http,
    Mcp,
}

impl Run {
    pub fn timeout(&self) -> Result<Duration, String> {
        match self.timeout_seconds.unwrap_or(30) {
            seconds @ 1..=300 => Ok(Duration::from_secs(seconds)),
            _ => Err("`run.timeout_seconds` must be from 1 to 300".to_owned()),
        }
    }
}

impl Claims {
    pub fn parse(bytes: &[u8], folder_name: &str) -> Result<Self, String> {
        let text = str::from_utf8(crate::without_bom(bytes)).map_err(|_| "block.yaml is not UTF-8 text")?;
        // As in packages: the country `NO` is not false.
        let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
        // A snippet could show a URL with a secret in it.
        let claims: Self = serde_saphyr::from_str_with_options(text, options)
            .map_err(|error| format!("in block.yaml: {}", error.without_snippet()))?;
        let Self { name, operations, run, .. } = &claims;
        if let Some(name) = operations.keys().chain([name]).find(|name| !is_name(name)) {
            return Err(format!(
                "the name `{name}` must be a small letter, then small letters, digits or `_`"
            ));
        } else if name != folder_name {
            return Err(format!("block.yaml names it `{name}`, so its folder must have that name too"));
        } else if operations.is_empty() {
            return Err("block.yaml lists no operation".to_owned());
        } else if run.kind != Kind::Mcp && !run.tools.is_empty() {
            return Err("`run.tools` is only for the kind `mcp`".to_owned());
        } else if let Some(name) = run.tools.keys().find(|name| !operations.contains_key(*name)) {
            return Err(format!("`run.tools` names `{name}`, which is not an operation"));
        }
        for (name, Operation { input, steering, .. }) in operations {
            let fields = input.json().get("properties");
            if let Some(field) = steering.iter().find(|field| fields.and_then(|all| all.get(field)).is_none())
            {
                return Err(format!("`{name}` is steered by `{field}`, which is not a field of its input"));
            }
        }
        Ok(claims)
    }

    /// The manifest that the platform goes by. Only `pinned` files get the benefit of any doubt.
    pub fn classify(self, risks: &BTreeMap<String, Risk>, pinned: bool) -> Result<Manifest, String> {
        let Self { name, version, description, mut operations, .. } = self;
        if let Some(unknown) = risks.keys().find(|name| !operations.contains_key(*name)) {
            return Err(format!(
                "the configuration gives a `risk` for `{unknown}`, which is not an operation"
            ));
        }
        for (name, operation) in &mut operations {
            let unclassified = operation.risk.max(Risk::High);
            let classified = risks.get(name).copied().filter(|risk| pinned || *risk > unclassified);
            operation.risk = classified.unwrap_or(unclassified);
            let changes = operation.changes.take().unwrap_or_else(|| UNSTATED_CHANGES.to_owned());
            operation.changes = (operation.risk != Risk::Read).then_some(changes);
            operation.idempotent &= pinned;
            operation.lookup = Lookup::None;
        }
        Ok(Manifest { name, version, description, operations })
    }
}
