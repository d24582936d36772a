//! What admins change about a character without a deploy.

mod compare;
mod history;
mod merge;
mod oversight;
mod preview;

use std::{collections::BTreeMap, sync::Arc};

pub use compare::{compare, in_force};
use countersign_packages::Package;
use countersign_types::Id;
pub use history::{SettingsVersion, SettingsView};
pub use merge::Merged;
pub use oversight::{Oversight, hours};
pub use preview::PreviewedAction;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    Error, Result,
    authority::{Amendment, Directory, Grant},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Settings {
    /// The subject of its ledger entries.
    pub id: Id,
    pub slug: String,
    pub version: u64,
    pub chosen: Chosen,
    /// The version that last changed each setting, so that edits of different ones can merge.
    changed_in: BTreeMap<String, u64>,
}

/// Some of a character's settings, by name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chosen {
    /// Those of the package's `settings.schema.json`.
    pub values: Map<String, Value>,
    /// Those of [`Oversight`].
    pub oversight: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SettingsEdit {
    pub character: String,
    /// The version that the admin was looking at.
    pub based_on: u64,
    /// Only what they changed.
    pub changes: Chosen,
}

/// An edit that fits the schemas and collides with no other.
#[derive(Default)]
pub struct CheckedEdit {
    pub loosenings: Vec<String>,
    /// `None` if it changes nothing.
    pub next: Option<Settings>,
}

/// The package's defaults, with each stored value that the package knows.
pub fn effective(package: &Package, stored: Option<&Settings>) -> Value {
    overlay(package.settings.defaults.clone(), stored.map(|stored| &stored.chosen.values))
}

/// A new version may widen what admins can choose, but using that room is a loosening, and theirs to make.
pub fn kept_through_upgrade(
    directory: &Directory,
    before: &Oversight,
    new: &Arc<Package>,
) -> Result<CheckedEdit> {
    let slug = &new.character.slug;
    let upgraded = Directory::of_one(Arc::clone(new), directory.settings.get(slug).cloned())?;
    let after = &upgraded.require_character(slug)?.oversight;
    let kept = [
        (after.autonomy > before.autonomy).then(|| ("autonomy".to_owned(), json!(before.autonomy))),
        (before.local_models_only && !after.local_models_only)
            .then(|| ("local_models_only".to_owned(), json!(true))),
        (oversight::never_is_longest(after.retention_days)
            < oversight::never_is_longest(before.retention_days))
        .then(|| ("retention_days".to_owned(), json!(before.retention_days))),
    ];
    let oversight: Map<_, _> = kept.into_iter().flatten().collect();
    if oversight.is_empty() {
        return Ok(CheckedEdit::default());
    }
    SettingsEdit::on_the_latest(slug, Chosen { oversight, ..Chosen::default() }).check(&upgraded)
}

fn overlay(mut settings: Value, chosen: Option<&Map<String, Value>>) -> Value {
    for (name, value) in chosen.into_iter().flatten() {
        settings.get_mut(name).into_iter().for_each(|slot| slot.clone_from(value));
    }
    settings
}

impl Settings {
    pub fn autonomy_set_in(&self) -> u64 {
        self.changed_in.get("oversight.autonomy").copied().unwrap_or(0)
    }
}

impl SettingsEdit {
    /// It collides with no other.
    pub(crate) fn on_the_latest(slug: &str, changes: Chosen) -> Self {
        Self { character: slug.to_owned(), based_on: u64::MAX, changes }
    }

    pub(crate) fn check(&self, directory: &Directory) -> Result<CheckedEdit> {
        let installed = directory.require_character(&self.character)?;
        let (package, oversight) = (&installed.package, serde_json::to_value(&installed.oversight)?);
        let untouched = || Settings {
            id: Id::generate(),
            slug: self.character.clone(),
            version: 0,
            chosen: Chosen::default(),
            changed_in: BTreeMap::new(),
        };
        let mut next = directory.settings.get(&self.character).cloned().unwrap_or_else(untouched);
        next.version += 1;

        let mut changed = false;
        for (part, changes, now, stored) in [
            ("values", &self.changes.values, &*installed.settings, &mut next.chosen.values),
            ("oversight", &self.changes.oversight, &oversight, &mut next.chosen.oversight),
        ] {
            for (name, value) in changes {
                let path = format!("{part}.{name}");
                if now.get(name).ok_or_else(|| Error::invalid(&path, "is not a setting of this character"))?
                    == value
                {
                    continue;
                }
                if let Some(later) =
                    next.changed_in.insert(path, next.version).filter(|&version| version > self.based_on)
                {
                    return Err(Error::Stale(format!(
                        "Someone else changed `{name}` in version {later}. Look at that first."
                    )));
                }
                stored.insert(name.clone(), value.clone());
                changed = true;
            }
        }

        let (values, oversight) =
            (effective(package, Some(&next)), overlay(oversight, Some(&self.changes.oversight)));
        package.settings.schema.check(&values).map_err(|errors| Error::Invalid(errors.under("values")))?;
        Oversight::schema(package)?
            .check(&oversight)
            .map_err(|errors| Error::Invalid(errors.under("oversight")))?;
        let oversight: Oversight = serde_json::from_value(oversight)
            .map_err(|_| Error::invalid("oversight", "takes whole numbers of hours and days"))?;
        if package.character.privacy.local_models_only && !oversight.local_models_only {
            return Err(Error::invalid("oversight.local_models_only", "is required by the package"));
        }
        let mut loosenings = package.settings.loosenings(&installed.settings, &values);
        loosenings.extend(installed.oversight.loosenings(&oversight));
        Ok(CheckedEdit { loosenings, next: changed.then_some(next) })
    }
}

impl CheckedEdit {
    pub fn apply(self, amendment: &mut Amendment) -> Result<()> {
        let Some(next) = self.next else { return Ok(()) };
        let names: Vec<_> = next
            .changed_in
            .iter()
            .filter(|(_, version)| **version == next.version)
            .map(|(name, _)| name)
            .collect();
        let facts = json!({ "character": next.slug, "version": next.version, "changed": names });
        amendment.log_with("settings.changed", next.id, facts, serde_json::to_value(&next.chosen)?);
        amendment.put(Grant::Settings(next));
        Ok(())
    }
}
