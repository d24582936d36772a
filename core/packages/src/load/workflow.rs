use std::{collections::BTreeSet, sync::Arc};

use countersign_blocks::{Operation, Risk};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{
    arguments::{check_operation, check_skill},
    blocks::Blocks,
    character::Declared,
    flow::{Flow, Origins, Output},
    graph::{self, Vertex},
    node::{Node, all, optional},
    unenforced,
};
use crate::{
    ActionSpec, Expr, OperationRef, Origin, SettingsSchema, Step, StepKind, TaskSpec, Template, TriggerRule,
    Workflow,
    expr::{Language, Path},
};

const COMMON_KEYS: [&str; 7] = ["id", "title", "depends_on", "when", "trigger_rule", "with", "risk"];
const KINDS: [&str; 6] = ["set", "tool", "model", "action", "task", "end"];

/// The rest of the package, which a workflow is checked against.
pub(super) struct Surroundings<'a> {
    pub declared: &'a Declared,
    pub settings: Option<&'a SettingsSchema>,
    pub blocks: &'a Blocks<'a>,
    pub language: &'a Language,
}

impl Surroundings<'_> {
    pub fn workflow(&self, root: Node<'_>) -> Option<Workflow> {
        let graph = graph::read(&root.with_keys(&["steps"])?.need("steps")?)?;
        let mut flow = Flow {
            graph: &graph,
            input: self.declared.input.as_ref().map_or(&Value::Null, |schema| schema.json()),
            settings: self.settings.map_or(&Value::Null, |settings| settings.schema.json()),
            outputs: Default::default(),
        };
        let steps =
            all(graph.iter().map(|(id, vertex)| Some((id.to_string(), self.step(id, vertex, &mut flow)?))))?;
        Some(Workflow { steps })
    }

    fn step<'g>(&self, id: &'g str, vertex: &Vertex<'_>, flow: &mut Flow<'g>) -> Option<Step> {
        let kinds = [KINDS.as_slice(), &unenforced::STEP_KINDS].concat();
        let node = &vertex.node;
        let given: Vec<_> = node.fields()?.into_iter().filter(|(key, _)| kinds.contains(key)).collect();
        if let Some((kind, body)) = given.iter().find(|(kind, _)| !KINDS.contains(kind)) {
            return unenforced::step_kind(body, kind);
        }
        node.clone().with_keys(&[COMMON_KEYS.as_slice(), &KINDS].concat());
        let reader = |node: &Node<'_>, path: &Path| flow.check(id, node, path);
        let title = optional(node.get("title"), |node| node.without_expressions()?.text());
        let when = optional(node.get("when"), |node| node.condition(self.language, &reader));
        let trigger_rule = optional(node.get("trigger_rule"), |rule| trigger_rule(&rule, node));
        let [(kind, body)] = given.as_slice() else {
            let message = format!("the step `{id}` must be of exactly one kind");
            return node
                .refuse(message, "Give it one of `set`, `tool`, `model`, `action`, `task` and `end`.");
        };
        for (key, allowed) in [("with", !matches!(*kind, "set" | "end")), ("risk", *kind == "action")] {
            if let Some(field) = node.get(key).filter(|_| !allowed) {
                field.key_error(format!("`{key}` has no meaning for `{kind}` steps"), "Remove it.");
            }
        }
        let values = if *kind == "set" { Some(body.clone()) } else { node.get("with") };
        let with = optional(values, |node| node.fields().and_then(|_| node.template(self.language, &reader)));
        let with = with.map(|with| with.unwrap_or_else(Template::empty));
        let origins = with.as_ref().map(|with| flow.origins_by_field(with)).unwrap_or_default();
        let (kind, output) = self.kind(id, node, (kind, body), with.as_ref(), origins)?;
        flow.outputs.insert(id, output);
        let (with, when) = (with?, when?);
        let paths = with.expressions().into_iter().chain(&when).flat_map(Expr::reads);
        let reads: BTreeSet<_> =
            paths.filter_map(|path| path.strip_prefix(&["steps".to_owned()])?.first()).collect();
        Some(Step {
            id: id.to_owned(),
            title: title?.map_or_else(|| title_from(id), |title| title.trim().to_owned()),
            depends_on: vertex.depends_on.iter().map(|id| id.to_string()).collect(),
            trigger_rule: trigger_rule?.unwrap_or_default(),
            reads: reads.into_iter().map(|id| vec![id.clone()]).collect(),
            timeout: None,
            fed_by: Default::default(),
            fed_by_items: Default::default(),
            when,
            with,
            kind,
        })
    }

    /// `with` is `None` if it has errors of its own.
    fn kind(
        &self,
        id: &str,
        step: &Node<'_>,
        (kind, body): (&str, &Node<'_>),
        with: Option<&Template>,
        origins: IndexMap<String, Origins>,
    ) -> Option<(StepKind, Output)> {
        let given: Origins = origins.values().flatten().cloned().collect();
        let output =
            |schema: &Value, origins| Output { schema: schema.clone(), origins, by_field: IndexMap::new() };
        let passed_on = |origin| given.iter().cloned().chain([origin]).collect();
        Some(match kind {
            "set" => (StepKind::Set, Output { schema: with?.shape(), origins: given, by_field: origins }),
            "tool" => {
                let (name, operation) = self.blocks.operation(body)?;
                check_operation(step, &name, operation, with);
                if operation.risk != Risk::Read {
                    let message = format!("`{name}` changes something, so a `tool` step cannot call it");
                    body.error(message, format!("Write `action: {name}`, which waits for approval."));
                }
                (
                    StepKind::Tool(name),
                    output(operation.output.json(), passed_on(Origin::Tool(id.to_owned()))),
                )
            }
            "action" => {
                let (name, operation) = self.blocks.operation(body)?;
                check_operation(step, &name, operation, with);
                let risk = self.action_risk(step, body, &name, operation)?;
                let reply = output(operation.output.json(), passed_on(Origin::Action(id.to_owned())));
                (
                    StepKind::Action(ActionSpec {
                        operation: name,
                        risk,
                        origins,
                        rules: vec![],
                        review: None,
                        reads: Default::default(),
                        steering: vec![],
                        steered: vec![],
                    }),
                    reply,
                )
            }
            "model" => {
                let skill = self.blocks.skill(body)?;
                check_skill(step, &skill, with, &origins, self.settings);
                (
                    StepKind::Model(Arc::clone(&skill)),
                    output(&skill.outline, [Origin::Model(id.to_owned())].into()),
                )
            }
            "task" => {
                let form = body
                    .clone()
                    .with_keys(&["form"])?
                    .need("form")?
                    .without_expressions()?
                    .object_schema()?;
                let typed = output(form.json(), [Origin::Task(id.to_owned())].into());
                (StepKind::Task(TaskSpec { form }), typed)
            }
            _ => {
                let outcome = body.name("-_")?.to_owned();
                (StepKind::End { outcome }, output(&json!({"properties": {}}), given))
            }
        })
    }

    fn action_risk(
        &self,
        step: &Node<'_>,
        body: &Node<'_>,
        name: &OperationRef,
        operation: &Operation,
    ) -> Option<Risk> {
        let floor = operation.risk;
        if floor == Risk::Read {
            return body.refuse(
                format!("`{name}` changes nothing, so it is no action"),
                format!("Write `tool: {name}`."),
            );
        }
        let asked = optional(step.get("risk"), |node| node.choice("risk", &Risk::ALL, Risk::as_str))?
            .unwrap_or(floor);
        let (risk, node) = (asked.max(floor), step.get("risk").unwrap_or_else(|| body.clone()));
        if asked < floor {
            node.warn(
                format!("`{name}` keeps its risk `{floor}`"),
                "A package can raise a risk, never lower it.",
            );
        }
        unenforced::risk(&node, risk);
        if let Some(highest) =
            self.declared.risk.map(|limits| limits.highest).filter(|highest| risk > *highest)
        {
            let message =
                format!("this action has the risk `{risk}`, above the package's highest, `{highest}`");
            node.error(message, "Raise `risk.highest` in character.yaml, or use another operation.");
        }
        Some(risk)
    }
}

fn trigger_rule(node: &Node<'_>, step: &Node<'_>) -> Option<TriggerRule> {
    let rule = node.choice("trigger rule", &TriggerRule::ALL, TriggerRule::as_str)?;
    if step.value.get("depends_on").is_none_or(|list| *list == json!([])) {
        return node
            .refuse("a trigger rule needs steps to wait for", "Add `depends_on`, or remove the rule.");
    }
    Some(rule)
}

fn title_from(id: &str) -> String {
    let words = id.replace('_', " ");
    let mut letters = words.trim().chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}
