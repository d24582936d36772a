//! What admins change about a character without a deploy.

use countersign_packages::Package;
use countersign_types::Id;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Error, Operator, Result, authority::Grant, policy::COMMAND_LINE};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Settings {
    /// The subject of its ledger entries.
    pub id: Id,
    pub slug: String,
    pub version: u64,
    /// Only what differs from the package's defaults.
    pub values: Map<String, Value>,
}

/// The package's defaults, with each stored value that the package knows.
pub fn effective(package: &Package, stored: Option<&Map<String, Value>>) -> Value {
    let mut settings = package.settings.defaults.clone();
    for (name, value) in stored.into_iter().flatten() {
        settings.get_mut(name).into_iter().for_each(|slot| slot.clone_from(value));
    }
    settings
}

impl Operator {
    pub async fn settings(&self, slug: &str) -> Result<Value> {
        let directory = self.0.directory().await?;
        Ok(Value::clone(&directory.characters.get(slug).ok_or(Error::NotFound("character"))?.settings))
    }

    /// Replaces the settings that `changes` names, and returns the new version's number.
    pub async fn change_settings(&self, slug: &str, changes: &Map<String, Value>) -> Result<u64> {
        self.0
            .amend(COMMAND_LINE, |directory, amendment| {
                let package = &directory.characters.get(slug).ok_or(Error::NotFound("character"))?.package;
                if let Some(unknown) =
                    changes.keys().find(|name| package.settings.defaults.get(name).is_none())
                {
                    return Err(Error::invalid(unknown, "is not a setting of this character"));
                }
                let untouched =
                    || Settings { id: Id::generate(), slug: slug.to_owned(), version: 0, values: Map::new() };
                let mut settings = directory.settings.get(slug).cloned().unwrap_or_else(untouched);
                settings.values.extend(changes.clone());
                settings.version += 1;
                package
                    .settings
                    .schema
                    .check(&effective(package, Some(&settings.values)))
                    .map_err(Error::Invalid)?;
                let (version, values) = (settings.version, Value::Object(settings.values.clone()));
                amendment.log_with(
                    "settings.changed",
                    settings.id,
                    json!({ "character": slug, "version": version }),
                    values,
                );
                amendment.put(Grant::Settings(settings));
                Ok(version)
            })
            .await
    }
}
