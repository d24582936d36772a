//! Carries an admin's changes over to today's settings, if someone else saved meanwhile.

use serde_json::{Map, Value};

use super::{Chosen, SettingsEdit};
use crate::{Actor, Comparison, Platform, Result};

#[derive(Debug, Clone)]
pub struct Merged {
    /// Against today's version. Where both changed the same thing, it holds this admin's value.
    pub edit: SettingsEdit,
    /// Every setting as the edit would leave it.
    pub whole: Chosen,
    /// What the others did to the settings where that is so. Empty if the edit loses nothing.
    pub collisions: Vec<Comparison>,
}

impl Platform {
    /// `changes` were made while looking at the version `seen`. Stores nothing.
    pub async fn merge_settings(
        &self,
        actor: &Actor,
        slug: &str,
        seen: u64,
        changes: &Chosen,
    ) -> Result<Merged> {
        let then = self.settings_at(actor, slug, seen).await?;
        let installed = actor.directory().require_character(slug)?;
        let today = super::in_force(installed)?;
        let (mut merged, mut overtaken) = (Chosen::default(), Chosen::default());
        for (mine, then, today, merged, overtaken) in [
            (&changes.values, &then.values, &today.values, &mut merged.values, &mut overtaken.values),
            (
                &changes.oversight,
                &then.oversight,
                &today.oversight,
                &mut merged.oversight,
                &mut overtaken.oversight,
            ),
        ] {
            for (name, mine) in mine {
                let ([then, today], mut collided) = ([then, today].map(|all| field(all, name)), false);
                merged.insert(name.clone(), merge(then, mine, today, &mut collided));
                overtaken.extend(collided.then(|| (name.clone(), then.clone())));
            }
        }
        Ok(Merged {
            collisions: super::compare(&installed.package, &today.with(&overtaken), &today),
            whole: today.with(&merged),
            edit: SettingsEdit {
                character: slug.to_owned(),
                based_on: installed.settings_version,
                changes: merged,
            },
        })
    }
}

fn field<'a>(fields: &'a Map<String, Value>, name: &str) -> &'a Value {
    fields.get(name).unwrap_or(&Value::Null)
}

fn merge(base: &Value, mine: &Value, theirs: &Value, collided: &mut bool) -> Value {
    match (base, mine, theirs) {
        // While nobody removes an item, items keep their places, and each can be settled by itself.
        (Value::Array(base), Value::Array(mine), Value::Array(theirs))
            if mine != base && theirs != base && keeps_places(base, mine) && keeps_places(base, theirs) =>
        {
            let kept = base
                .iter()
                .zip(mine)
                .zip(theirs)
                .map(|((base, mine), theirs)| pick(base, mine, theirs, collided));
            let added_by_me = mine.iter().skip(base.len()).filter(|item| !theirs.contains(item));
            kept.chain(theirs.iter().skip(base.len()).chain(added_by_me).cloned()).collect()
        }
        _ => pick(base, mine, theirs, collided),
    }
}

fn keeps_places(base: &[Value], changed: &[Value]) -> bool {
    changed.len() >= base.len() && base.iter().zip(changed).all(|(was, is)| was == is || !base.contains(is))
}

fn pick(base: &Value, mine: &Value, theirs: &Value, collided: &mut bool) -> Value {
    *collided |= mine != base && theirs != base && mine != theirs;
    if mine == base { theirs } else { mine }.clone()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn edits_to_different_items_merge_and_anything_doubtful_collides() {
        for (mine, theirs, merged, collides) in [
            (json!([9, 2, 3]), json!([1, 2, 8]), json!([9, 2, 8]), false),
            (json!([1, 2, 3, 4]), json!([1, 7, 3, 5]), json!([1, 7, 3, 5, 4]), false),
            (json!([1, 2, 3, 4]), json!([1, 2, 3, 4]), json!([1, 2, 3, 4]), false),
            (json!([9, 2, 3]), json!([8, 2, 7]), json!([9, 2, 7]), true),
            (json!([9, 2, 3]), json!([1, 3]), json!([9, 2, 3]), true),
            (json!([9, 2, 3]), json!([1, 3, 2]), json!([9, 2, 3]), true),
        ] {
            let mut collided = false;
            assert_eq!(
                (super::merge(&json!([1, 2, 3]), &mine, &theirs, &mut collided), collided),
                (merged, collides)
            );
        }
    }
}
