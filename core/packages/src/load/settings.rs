use countersign_types::Schema;
use serde_json::{Map, Value, json};

use super::node::{Node, all, optional};
use crate::{Control, SettingsSchema};

pub(super) fn none() -> Option<SettingsSchema> {
    let schema = Schema::compile(json!({"type": "object", "properties": {}, "additionalProperties": false}));
    Some(SettingsSchema { schema: schema.ok()?, defaults: json!({}), controls: Default::default() })
}

pub(super) fn read(root: Node<'_>) -> Option<SettingsSchema> {
    let schema = root.object_schema()?;
    let properties = optional(root.get("properties"), |node| node.fields())?.unwrap_or_default();
    let found: Vec<_> = properties
        .iter()
        .map(|(name, property)| match property.value.get("default") {
            Some(default) => Some((name.to_string(), default.clone())),
            None => property.refuse(
                format!("the setting `{name}` has no default"),
                "Add a `default`, so that the package works before an admin has changed anything.",
            ),
        })
        .collect();
    let defaults = Value::Object(found.iter().flatten().cloned().collect::<Map<_, _>>());
    let errors = schema.check(&defaults).err().map(|errors| errors.0).unwrap_or_default();
    for error in &errors {
        let name = error.field.split('.').next().unwrap_or_default();
        let node = root.nearest(&format!("/properties/{name}/default"));
        // A setting without a default has its error already.
        if defaults.get(name).is_some() || !properties.iter().any(|(known, _)| *known == name) {
            node.error(
                format!("the default is outside its bounds: {error}"),
                "Change the default, or the bounds.",
            );
        }
    }
    all::<_, Vec<_>>(found.into_iter())?;
    let marked = properties.iter().filter_map(|(name, property)| {
        let mark = property.get("x-control")?;
        let control = mark.choice("direction", &Control::ALL, Control::as_str)?;
        if !defaults.get(name).is_some_and(|default| control.fits(default)) {
            let advice = "Use `lower` or `higher` for a number or an amount, `true` or `false` for a switch, \
                `fewer` or `more` for a list, and otherwise `none`.";
            mark.error(format!("`{}` is no direction for `{name}`", control.as_str()), advice);
        }
        Some((name.to_string(), control))
    });
    let controls = marked.collect();
    errors.is_empty().then_some(SettingsSchema { schema, defaults, controls })
}
