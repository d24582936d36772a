//! Stop switches. While one is on, approved actions are held and nothing is lost.

use std::{collections::BTreeMap, fmt, str::FromStr};

use countersign_packages::StepKind;
use countersign_types::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Actor, Error, Operator, Platform, Result,
    authority::{Amendment, Directory, Grant},
};

/// Written `all`, `character:SLUG` or `connector:NAME`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Target {
    All,
    Character(String),
    Connector(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stop {
    pub target: Target,
    by: String,
    at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct StopView {
    pub target: Target,
    pub by: String,
    pub at: Timestamp,
}

impl Target {
    /// A mistyped name must not look like a stop.
    pub(super) fn check(&self, directory: &Directory) -> Result<()> {
        let known = match self {
            Self::All => true,
            Self::Character(slug) => directory.installations.contains_key(slug),
            Self::Connector(name) => directory
                .characters
                .values()
                .any(|installed| installed.package.character.blocks.contains_key(name)),
        };
        if known {
            Ok(())
        } else {
            Err(Error::invalid("target", "names nothing that is installed and in use"))
        }
    }
}

impl Directory {
    /// The switch that holds this character's calls to this connector.
    pub fn stop_on(&self, slug: &str, connector: &str) -> Option<&Target> {
        self.stops.keys().find(|target| match target {
            Target::All => true,
            Target::Character(stopped) => stopped == slug,
            Target::Connector(stopped) => stopped == connector,
        })
    }

    fn view_stops(&self) -> Vec<StopView> {
        let view = |stop: &Stop| StopView {
            target: stop.target.clone(),
            by: self.name_in_ledger(&stop.by),
            at: stop.at,
        };
        self.stops.values().map(view).collect()
    }
}

impl Platform {
    pub fn stops(&self, actor: &Actor) -> Result<Vec<StopView>> {
        self.policy.may_administer(actor).map(|_| actor.directory().view_stops())
    }

    /// Everything that can be stopped or is, with its name.
    pub fn switches(&self, actor: &Actor) -> Result<BTreeMap<Target, String>> {
        self.policy.may_administer(actor)?;
        let directory = actor.directory();
        let steps =
            directory.characters.values().flat_map(|installed| installed.package.workflow.all_steps());
        let connectors = steps.filter_map(|step| match &step.kind {
            StepKind::Action(action) => Some(Target::Connector(action.operation.block.clone())),
            _ => None,
        });
        let characters = directory.characters.keys().cloned().map(Target::Character);
        let targets =
            characters.chain(connectors).chain(directory.stops.keys().cloned()).chain([Target::All]);
        let named = |target: Target| {
            let name = match &target {
                Target::All => "Everything".to_owned(),
                Target::Character(slug) => directory.character_name(slug),
                Target::Connector(name) => name.clone(),
            };
            (target, name)
        };
        Ok(targets.map(named).collect())
    }
}

impl Operator {
    pub async fn stops(&self) -> Result<Vec<StopView>> {
        Ok(self.0.directory().await?.view_stops())
    }
}

pub fn stop(target: &Target, directory: &Directory, amendment: &mut Amendment) {
    if !directory.stops.contains_key(target) {
        amendment.log("gateway.stopped", None, json!({ "target": target }));
        amendment.put(Grant::Stop(Stop {
            target: target.clone(),
            by: amendment.by.clone(),
            at: amendment.now,
        }));
    }
}

pub fn resume(target: &Target, directory: &Directory, amendment: &mut Amendment) {
    if let Some(stop) = directory.stops.get(target) {
        amendment.log("gateway.resumed", None, json!({ "target": target }));
        amendment.remove(&Grant::Stop(stop.clone()));
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            None if text == "all" => Ok(Self::All),
            Some(("character", slug)) => Ok(Self::Character(slug.to_owned())),
            Some(("connector", name)) => Ok(Self::Connector(name.to_owned())),
            _ => Err("expected all, character:SLUG or connector:NAME".to_owned()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Character(slug) => write!(f, "character:{slug}"),
            Self::Connector(name) => write!(f, "connector:{name}"),
        }
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}
