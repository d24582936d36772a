//! Checks a step's `with` against what its operation or skill takes.

use countersign_blocks::Operation;
use countersign_types::FieldError;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{
    flow::Origins,
    node::Node,
    schema::{descend, pointer_of},
};
use crate::{OperationRef, Origin, Scope, SettingsSchema, Skill, Template};

pub(super) fn check_operation(
    step: &Node<'_>,
    name: &OperationRef,
    operation: &Operation,
    with: Option<&Template>,
) {
    let schema = operation.input.json();
    let required =
        schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    check_keys(step, &name.to_string(), schema, required);
    let mut known = evaluable(with, &Scope::new());
    known.retain(|key, _| descend("", schema, std::slice::from_ref(key)).is_ok());
    // Errors about the other fields say only that they are not known yet.
    let is_known =
        |error: &&FieldError| error.field.split('.').next().is_some_and(|key| known.contains_key(key));
    let errors =
        operation.input.check(&known.clone().into()).err().map(|errors| errors.0).unwrap_or_default();
    errors.iter().filter(is_known).for_each(|error| wrong_value(step, &name.to_string(), error));
}

pub(super) fn check_skill(
    step: &Node<'_>,
    skill: &Skill,
    with: Option<&Template>,
    origins: &IndexMap<String, Origins>,
    settings: Option<&SettingsSchema>,
) {
    let properties: Value = skill.inputs.keys().map(|name| (name, true)).collect();
    check_keys(
        step,
        &skill.name,
        &json!({"properties": properties}),
        skill.inputs.keys().map(String::as_str),
    );
    for (name, _) in skill.inputs_by_trust(true) {
        for source in origins.get(name).into_iter().flatten().filter_map(untrusted_source) {
            step.nearest(&format!("/with/{name}")).error(
                format!("`{name}` is a trusted input of `{}`, but it can come from {source}", skill.name),
                "A trusted input becomes part of the model's instructions. Feed it from settings or a fixed value.",
            );
        }
    }
    let scope =
        settings.into_iter().fold(Scope::new(), |scope, settings| scope.with("settings", &settings.defaults));
    let mut known = evaluable(with, &scope);
    known.retain(|name, value| {
        let errors = skill.inputs.get(name).and_then(|input| input.schema.check(value).err());
        errors
            .map(|errors| errors.under(name).0.iter().for_each(|error| wrong_value(step, &skill.name, error)))
            .is_none()
    });
    if skill.inputs_by_trust(true).all(|(name, _)| known.contains_key(name))
        && let Err(error) = skill.prepare_trusted(&known.into())
    {
        step.nearest("/model")
            .error(format!("with the default settings, {error}"), "Correct the defaults or the skill.");
    }
}

fn untrusted_source(origin: &Origin) -> Option<String> {
    match origin {
        Origin::Fixed | Origin::Task(_) => None,
        Origin::Input => Some("the case's input".to_owned()),
        Origin::Model(step) => Some(format!("the model in `{step}`")),
        Origin::Tool(step) | Origin::Action(step) => Some(format!("the reply to `{step}`")),
    }
}

fn check_keys<'k>(step: &Node<'_>, owner: &str, schema: &Value, required: impl Iterator<Item = &'k str>) {
    let with = step.get("with");
    let Some(given) = with.as_ref().map_or(Some(Vec::new()), Node::fields) else { return };
    for (key, field) in &given {
        if let Err(error) = descend(owner, schema, &[key.to_string()]) {
            field.key_error(format!("`{owner}` has no input `{key}`"), error.advice);
        }
    }
    for key in required.filter(|key| given.iter().all(|(given, _)| given != key)) {
        step.nearest("/with")
            .error(format!("`{owner}` needs the input `{key}`"), format!("Add `{key}:` under `with:`."));
    }
}

/// The fields whose values are known before any case is.
fn evaluable(with: Option<&Template>, scope: &Scope<'_>) -> Map<String, Value> {
    let fields = with.into_iter().flat_map(Template::fields);
    fields.filter_map(|(name, field)| Some((name.clone(), field.evaluate(scope).ok()?))).collect()
}

fn wrong_value(step: &Node<'_>, owner: &str, error: &FieldError) {
    step.nearest(&format!("/with{}", pointer_of(error)))
        .error(error, format!("Give it a value that `{owner}` accepts."));
}
