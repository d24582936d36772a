//! What a change would do, as values before and after, for the admin who is asked to agree.

use serde_json::{Value, json};

use super::{Change, people};
use crate::{Result, authority::Directory, identity::Person, settings};

#[derive(Debug, Clone)]
pub struct Comparison {
    pub before: Value,
    pub after: Value,
    /// Gives the fields their labels.
    pub schema: Option<Value>,
}

impl Change {
    /// Against today's grants.
    pub(super) fn comparisons(&self, directory: &Directory) -> Result<Vec<Comparison>> {
        match self {
            Self::Settings(edit) => {
                let installed = directory.require_character(&edit.character)?;
                let today = settings::in_force(installed)?;
                Ok(settings::compare(&installed.package, &today, &today.with(&edit.changes)))
            }
            Self::SaveProvider(provider) => {
                let shown = |provider: &crate::Provider| {
                    provider
                        .values
                        .clone()
                        .into_iter()
                        .chain(provider.secrets.iter().map(|name| (name.clone(), json!("(a secret)"))))
                        .collect()
                };
                let before = directory.providers.get(&provider.key()).map_or_else(|| json!({}), shown);
                Ok(vec![Comparison { before, after: shown(provider), schema: None }])
            }
            Self::MapGroup { provider_group, groups } => {
                let before = directory.mapping.0.get(provider_group).cloned().unwrap_or_default();
                let [before, after] = [&before, groups].map(
                    |groups| json!({ "gives": Vec::from_iter(groups.iter().map(String::as_str)).join(", ") }),
                );
                Ok(vec![Comparison { before, after, schema: None }])
            }
            Self::Stop { .. } | Self::Resume { .. } | Self::RemoveProvider { .. } => Ok(Vec::new()),
            about_a_person => {
                let (before, after) = people::altered(about_a_person, directory, Default::default())?;
                let before = before.map_or_else(|| json!({}), shown);
                Ok(vec![Comparison { before, after: shown(&after), schema: None }])
            }
        }
    }
}

fn shown(person: &Person) -> Value {
    json!({
        "e-mail address": person.email,
        "name": person.name,
        "groups": Vec::from_iter(person.groups.iter().map(String::as_str)).join(", "),
        "may_sign_in": person.active,
        "has_a_password": person.password.is_some(),
        "has_a_second_factor": person.second_factor.is_some(),
        "has_single_sign_on": person.account.is_some(),
    })
}
