//! Whole sets of settings, side by side.

use countersign_packages::Package;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Chosen, Oversight};
use crate::{Comparison, Result, authority::Installed};

impl Chosen {
    pub(crate) fn whole(values: &Value, oversight: &Oversight) -> Result<Self> {
        Ok(Self {
            values: Map::deserialize(values)?,
            oversight: Map::deserialize(serde_json::to_value(oversight)?)?,
        })
    }

    pub(crate) fn with(&self, changes: &Self) -> Self {
        let mut changed = self.clone();
        changed.values.extend(changes.values.clone());
        changed.oversight.extend(changes.oversight.clone());
        changed
    }
}

/// Every setting, and not only those that an admin chose.
pub fn in_force(installed: &Installed) -> Result<Chosen> {
    Chosen::whole(&installed.settings, &installed.oversight)
}

pub fn compare(package: &Package, before: &Chosen, after: &Chosen) -> Vec<Comparison> {
    let parts = [
        (&before.values, &after.values, package.settings.schema.json().clone()),
        (&before.oversight, &after.oversight, Oversight::outline(package)),
    ];
    let differing = parts.into_iter().filter(|(before, after, _)| before != after);
    differing
        .map(|(before, after, schema)| Comparison {
            before: before.clone().into(),
            after: after.clone().into(),
            schema: Some(schema),
        })
        .collect()
}
