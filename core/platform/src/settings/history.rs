//! Reading settings, now and as they were. The ledger holds each version.

use std::sync::Arc;

use countersign_packages::Package;
use countersign_types::{Schema, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::{Chosen, Oversight, SettingsEdit};
use crate::{Actor, Change, Comparison, Error, Operator, Outcome, Platform, Result, authority::Directory};

#[derive(Debug, Clone)]
pub struct SettingsView {
    pub package: Arc<Package>,
    pub version: u64,
    pub values: Value,
    pub schema: Schema,
    pub oversight: Oversight,
    pub oversight_schema: Schema,
}

#[derive(Debug, Clone)]
pub struct SettingsVersion {
    pub version: u64,
    pub at: Timestamp,
    pub by: String,
    /// Such as `values.cut_off`.
    pub changed: Vec<String>,
    /// All that differed from the package's defaults in that version.
    pub chosen: Chosen,
}

impl Platform {
    pub async fn settings(&self, actor: &Actor, slug: &str) -> Result<SettingsView> {
        self.policy.may_administer(actor)?;
        view(actor.directory(), slug)
    }

    /// Newest first.
    pub async fn settings_history(&self, actor: &Actor, slug: &str) -> Result<Vec<SettingsVersion>> {
        self.policy.may_administer(actor)?;
        actor.directory().require_character(slug)?;
        let Some(settings) = actor.directory().settings.get(slug) else { return Ok(Vec::new()) };
        let (history, contents) =
            (self.ledger.history(settings.id).await?, self.load_contents(settings.id, false).await?);
        let versions = history
            .into_iter()
            .rev()
            .filter_map(|recorded| Some((*recorded.entry.content.first()?, recorded.entry)));
        versions
            .map(|(content, entry)| {
                let fact = |name| entry.facts.get(name).unwrap_or(&Value::Null);
                Ok(SettingsVersion {
                    version: u64::deserialize(fact("version"))?,
                    changed: Vec::deserialize(fact("changed"))?,
                    chosen: Chosen::deserialize(&**contents.get(content)?)?,
                    by: actor.directory().name_in_ledger(&entry.actor),
                    at: entry.at,
                })
            })
            .collect()
    }

    /// Every setting as it was in a version. Version 0 is the package's defaults.
    pub async fn settings_at(&self, actor: &Actor, slug: &str, version: u64) -> Result<Chosen> {
        self.policy.may_administer(actor)?;
        let installed = actor.directory().require_character(slug)?;
        if version == installed.settings_version {
            return super::in_force(installed);
        }
        let then = self.settings_history(actor, slug).await?.into_iter().find(|past| past.version == version);
        let chosen = then.map(|past| past.chosen).or_else(|| (version == 0).then(Chosen::default));
        completed(actor.directory(), slug, &chosen.ok_or(Error::NotFound("version"))?)
    }

    /// What a version changed. `earlier` is the one before it, if there is one.
    pub fn settings_changed_in(
        &self,
        actor: &Actor,
        slug: &str,
        version: &SettingsVersion,
        earlier: Option<&SettingsVersion>,
    ) -> Result<Vec<Comparison>> {
        self.policy.may_administer(actor)?;
        let (directory, none) = (actor.directory(), Chosen::default());
        let before = completed(directory, slug, earlier.map_or(&none, |earlier| &earlier.chosen))?;
        let after = completed(directory, slug, &version.chosen)?;
        Ok(super::compare(&directory.require_character(slug)?.package, &before, &after))
    }

    /// Makes a new version with the values of an old one.
    pub async fn roll_back_settings(
        &self,
        actor: &Actor,
        slug: &str,
        version: u64,
        based_on: u64,
    ) -> Result<Outcome> {
        let mut changes = self.settings_at(actor, slug, version).await?;
        // Going back to older values must not switch the character on or off.
        changes.oversight.remove("enabled");
        self.change(actor, Change::Settings(SettingsEdit { character: slug.to_owned(), based_on, changes }))
            .await
    }
}

impl Operator {
    pub async fn settings(&self, slug: &str) -> Result<SettingsView> {
        view(&*self.0.directory().await?, slug)
    }
}

fn completed(directory: &Directory, slug: &str, chosen: &Chosen) -> Result<Chosen> {
    let package = &directory.require_character(slug)?.package;
    let configured = directory.installations.get(slug).is_some_and(|installation| installation.configured);
    let values = super::overlay(package.settings.defaults.clone(), Some(&chosen.values));
    Chosen::whole(&values, &Oversight::of(&package.character.outline(), configured, Some(&chosen.oversight))?)
}

fn view(directory: &Directory, slug: &str) -> Result<SettingsView> {
    let installed = directory.require_character(slug)?;
    Ok(SettingsView {
        package: Arc::clone(&installed.package),
        version: installed.settings_version,
        values: Value::clone(&installed.settings),
        schema: installed.package.settings.schema.clone(),
        oversight: installed.oversight.clone(),
        oversight_schema: Oversight::schema(&installed.package)?,
    })
}
