//! What a character would send under settings that are not saved yet. No model, tool or case is touched.

use countersign_packages::{Package, Scope, StepKind, Workflow};
use countersign_types::Id;
use serde_json::{Map, Value, json};

use crate::{Actor, Error, Platform, Result};

const MOST_VARIANTS: usize = 100;
/// Also ends a schema that refers to itself.
const DEEPEST: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct PreviewedAction {
    /// The title of the step.
    pub step: String,
    /// The schema of the payload.
    pub schema: Option<Value>,
    pub payload: Result<Value, String>,
}

/// One imagined case, in which each choice that a model or a person makes is the `variant`th.
struct ImaginedCase<'a> {
    platform: &'a Platform,
    variant: usize,
    most_choices: usize,
    previews: Vec<PreviewedAction>,
}

impl Platform {
    /// Each action's payload for a sample input, once for each choice that changes it.
    pub fn preview_settings(
        &self,
        actor: &Actor,
        slug: &str,
        values: &Map<String, Value>,
    ) -> Result<Vec<PreviewedAction>> {
        self.policy.may_administer(actor)?;
        let installed = actor.directory().require_character(slug)?;
        let (package, settings) =
            (&installed.package, super::overlay(Value::clone(&installed.settings), Some(values)));
        package.settings.schema.check(&settings).map_err(Error::Invalid)?;

        let mut imagined = ImaginedCase { platform: self, variant: 0, most_choices: 1, previews: Vec::new() };
        let case = crate::steps::case_variable(Id::generate(), self.now(), "", &[]);
        while imagined.variant < imagined.most_choices.min(MOST_VARIANTS) {
            let input =
                demo_input(package).unwrap_or_else(|| imagined.sample(package.character.input.json()));
            let scope = Scope::new().with("input", &input).with("case", &case).with("settings", &settings);
            imagined.walk(&package.workflow, &scope, json!({}));
            imagined.variant += 1;
        }
        Ok(imagined.previews)
    }
}

fn demo_input(package: &Package) -> Option<Value> {
    serde_json::from_str::<Value>(package.files.get("demo.json")?).ok()?.pointer("/cases/0/input").cloned()
}

impl ImaginedCase<'_> {
    /// Takes every branch, since a message that is seldom sent needs reading too.
    fn walk(&mut self, workflow: &Workflow, outer: &Scope<'_>, mut steps: Value) {
        for step in workflow.steps() {
            let scope = outer.clone().with("steps", &steps);
            let given = step.with.evaluate(&scope).map_err(|error| error.to_string());
            let platform = self.platform;
            let output = match &step.kind {
                StepKind::Set => given.ok(),
                StepKind::Model(skill) => given
                    .ok()
                    .and_then(|inputs| skill.prepare(&inputs).ok())
                    .map(|skill| self.sample(skill.output.json())),
                StepKind::Task(task) => Some(self.sample(task.form.json())),
                StepKind::Tool(name) => {
                    platform.operation(name).map(|operation| self.sample(operation.output.json()))
                }
                StepKind::Action(action) => {
                    let operation = platform.operation(&action.operation);
                    let schema = operation.map(|operation| operation.input.json().clone());
                    let preview = PreviewedAction { step: step.title.clone(), schema, payload: given };
                    if action.operation.block != crate::internal::BLOCK && !self.previews.contains(&preview) {
                        self.previews.push(preview);
                    }
                    operation.map(|operation| self.sample(operation.output.json()))
                }
                StepKind::Wait(_) => Some(json!({ "message": { "text": "[Their answer]" } })),
                StepKind::Each(each) => {
                    let (item, index) =
                        (each.items.evaluate_list(&scope).unwrap_or_default().pop(), json!(0));
                    let item = item.unwrap_or_default();
                    self.walk(
                        &each.steps,
                        &outer.clone().with(&each.name, &item).with("index", &index),
                        steps.clone(),
                    );
                    Some(json!([]))
                }
                kind => {
                    let index = json!(0);
                    kind.nested().into_iter().for_each(|nested| {
                        self.walk(nested, &outer.clone().with("index", &index), steps.clone())
                    });
                    None
                }
            };
            if let Some(steps) = steps.as_object_mut() {
                steps.insert(step.id.clone(), json!({ "status": "succeeded", "output": output }));
            }
        }
    }

    fn sample(&mut self, schema: &Value) -> Value {
        self.sample_of(schema, schema, "text", 0)
    }

    fn sample_of(&mut self, root: &Value, schema: &Value, name: &str, depth: usize) -> Value {
        let word = |key| schema.get(key).and_then(Value::as_str);
        let first = |key| schema.get(key).and_then(|list| list.get(0));
        let referred = word("$ref").and_then(|reference| root.pointer(reference.strip_prefix('#')?));
        if depth > DEEPEST {
            return Value::Null;
        }
        if let Some(choices) = schema.get("enum").and_then(Value::as_array) {
            self.most_choices = self.most_choices.max(choices.len());
            return choices.get(self.variant).or(choices.first()).cloned().unwrap_or_default();
        }
        if let Some(given) = schema.get("const").or(first("examples")).or(schema.get("default")) {
            return given.clone();
        }
        if let Some(properties) = schema.get("properties").and_then(Value::as_object) {
            return properties
                .iter()
                .map(|(name, part)| (name, self.sample_of(root, part, name, depth + 1)))
                .collect();
        }
        if let Some(inner) = referred.or(first("anyOf")).or(first("oneOf")) {
            return self.sample_of(root, inner, name, depth + 1);
        }
        match (word("type").or(first("type").and_then(Value::as_str)), word("format")) {
            (Some("array"), _) => {
                schema.get("items").iter().map(|item| self.sample_of(root, item, name, depth + 1)).collect()
            }
            (Some("object"), _) => json!({}),
            (Some("integer" | "number"), _) => schema.get("minimum").cloned().unwrap_or(json!(1)),
            (Some("boolean"), _) => json!(true),
            (_, Some("email")) => json!("sample@example.org"),
            (_, Some("date")) => json!("2030-01-31"),
            (_, Some("date-time")) => json!("2030-01-31T09:00:00Z"),
            _ => json!(format!("[{}]", word("title").unwrap_or(name))),
        }
    }
}
