use std::{collections::BTreeSet, sync::Arc};

use serde_json::{Value, json};

use super::{
    arguments::{check_operation, check_skill},
    blocks::Blocks,
    character::Declared,
    flow::{Flow, Origins, Output, Viewpoint, step_reads},
    graph::{self, Vertex},
    node::{Node, all, optional},
    records::check_call,
};
use crate::{
    Expr, Origin, Records, SettingsSchema, Step, StepKind, TaskSpec, Template, TriggerRule, WaitSpec,
    Workflow,
    expr::{Language, Path},
};

const COMMON_KEYS: [&str; 5] = ["id", "title", "depends_on", "when", "trigger_rule"];
const KINDS: [&str; 9] = ["set", "tool", "model", "action", "task", "wait", "each", "repeat", "end"];
/// The other keys, each with the kinds of step that take it.
const OTHER_KEYS: [(&str, &[&str]); 4] = [
    ("with", &["tool", "model", "action", "task"]),
    ("timeout", &["action", "task"]),
    ("risk", &["action"]),
    ("review", &["action"]),
];

/// The rest of the package, which a workflow is checked against.
pub(super) struct Surroundings<'a> {
    pub declared: &'a Declared,
    pub settings: Option<&'a SettingsSchema>,
    pub records: Option<&'a Records>,
    pub blocks: &'a Blocks<'a>,
    pub language: &'a Language,
}

impl Surroundings<'_> {
    pub fn flow(&self) -> Flow<'_> {
        Flow {
            input: self.declared.input.as_ref().map_or(&Value::Null, |schema| schema.json()),
            settings: self.settings.map_or(&Value::Null, |settings| settings.schema.json()),
            homes: Default::default(),
            outputs: Default::default(),
        }
    }

    pub fn workflow(&self, root: Node<'_>, flow: &mut Flow<'_>) -> Option<Workflow> {
        let top = Viewpoint { visible: Some(BTreeSet::new()), ..Default::default() };
        self.steps(&root.with_keys(&["steps"])?.need("steps")?, &top, flow)
    }

    /// `around` is what all of these steps can see.
    pub fn steps(&self, list: &Node<'_>, around: &Viewpoint, flow: &mut Flow<'_>) -> Option<Workflow> {
        let graph = graph::read(list, &flow.homes.keys().map(String::as_str).collect())?;
        flow.homes.extend(graph.keys().map(|id| (id.to_string(), around.loops.last().cloned())));
        let steps = graph.iter().map(|(id, vertex)| {
            let visible = around.visible.as_ref().zip(vertex.ancestors.as_ref()).map(|(outer, own)| {
                outer.iter().cloned().chain(own.iter().map(|id| id.to_string())).collect()
            });
            let view = Viewpoint { id: id.to_string(), visible, ..around.clone() };
            Some((id.to_string(), self.step(vertex, &view, flow)?))
        });
        Some(Workflow { steps: all(steps)? })
    }

    fn step(&self, vertex: &Vertex<'_>, view: &Viewpoint, flow: &mut Flow<'_>) -> Option<Step> {
        let (node, id) = (&vertex.node, &view.id);
        let given: Vec<_> = node.fields()?.into_iter().filter(|(key, _)| KINDS.contains(key)).collect();
        node.clone().with_keys(&[COMMON_KEYS.as_slice(), &OTHER_KEYS.map(|(key, _)| key), &KINDS].concat());
        let reader = |node: &Node<'_>, path: &Path| flow.check(view, node, path);
        let title = optional(node.get("title"), |node| node.without_expressions()?.text());
        let when = optional(node.get("when"), |node| node.condition(self.language, &reader));
        let trigger_rule = optional(node.get("trigger_rule"), |rule| trigger_rule(&rule, node));
        let [(kind, body)] = given.as_slice() else {
            let advice = format!("Give it one of `{}`.", KINDS.join("`, `"));
            return node.refuse(format!("the step `{id}` must be of exactly one kind"), advice);
        };
        for (key, _) in OTHER_KEYS.iter().filter(|(_, kinds)| !kinds.contains(kind)) {
            if let Some(field) = node.get(key) {
                field.key_error(format!("`{key}` has no meaning for `{kind}` steps"), "Remove it.");
            }
        }
        let timeout = optional(node.get("timeout"), |node| node.duration(self.language, &reader));
        let values = if *kind == "set" { Some(body.clone()) } else { node.get("with") };
        let with = optional(values, |node| node.fields().and_then(|_| node.template(self.language, &reader)));
        let with = with.map(|with| with.unwrap_or_else(Template::empty));
        let (kind, output) = self.kind(node, (kind, body), with.as_ref(), view, flow)?;
        flow.outputs.insert(id.clone(), output);
        let (with, when, timeout) = (with?, when?, timeout?);

        let (data, other) = match &kind {
            StepKind::Each(spec) => (&spec.items, Vec::new()),
            StepKind::Repeat(spec) => (&with, vec![&spec.until]),
            StepKind::Wait(
                WaitSpec::For(time) | WaitSpec::Until(time) | WaitSpec::Reply { timeout: time },
            ) => (&with, time.expressions()),
            _ => (&with, timeout.iter().flat_map(Template::expressions).collect()),
        };
        let data = data.expressions();
        let outputs = step_reads(data.iter().copied()).into_iter();
        let outputs = outputs.filter(|path| path.get(1).is_none_or(|part| part != "status"));
        let names = data.iter().copied().flat_map(Expr::reads).filter_map(|path| path.first());
        Some(Step {
            id: id.clone(),
            title: title?.map_or_else(|| title_from(id), |title| title.trim().to_owned()),
            depends_on: vertex.depends_on.iter().map(|id| id.to_string()).collect(),
            trigger_rule: trigger_rule?.unwrap_or_default(),
            fed_by: outputs.filter_map(|path| path.into_iter().next()).collect(),
            fed_by_items: names.filter(|name| view.variable(name).is_some()).cloned().collect(),
            reads: step_reads(data.into_iter().chain(other).chain(&when)),
            when,
            with,
            timeout,
            kind,
        })
    }

    /// `with` is `None` if it has errors of its own.
    fn kind(
        &self,
        step: &Node<'_>,
        (kind, body): (&str, &Node<'_>),
        with: Option<&Template>,
        view: &Viewpoint,
        flow: &mut Flow<'_>,
    ) -> Option<(StepKind, Output)> {
        let origins = with.map(|with| flow.origins_by_field(view, with)).unwrap_or_default();
        let given: Origins = origins.values().flatten().cloned().collect();
        let reader = |node: &Node<'_>, path: &Path| flow.check(view, node, path);
        let id = view.id.clone();
        let call = |origin| {
            let (name, operation) = self.blocks.operation(body)?;
            check_operation(step, &name, operation, with);
            let schema = check_call(step, &name, operation.output.json(), self.records);
            Some(((name, operation), Output::new(schema, given.iter().cloned().chain([origin]).collect())))
        };
        Some(match kind {
            "set" => (StepKind::Set, Output { schema: with?.shape(), origins: given, by_field: origins }),
            "tool" => {
                let ((name, operation), output) = call(Origin::Tool(id))?;
                if operation.risk != countersign_blocks::Risk::Read {
                    let message = format!("`{name}` changes something, so a `tool` step cannot call it");
                    body.error(message, format!("Write `action: {name}`, which waits for approval."));
                }
                (StepKind::Tool(name), output)
            }
            "action" => {
                let (called, reply) = call(Origin::Action(id))?;
                (StepKind::Action(self.action(step, called, origins, &reader)?), reply)
            }
            "model" => {
                let skill = self.blocks.skill(body)?;
                check_skill(step, &skill, with, &origins, self.settings);
                (
                    StepKind::Model(Arc::clone(&skill)),
                    Output::new(skill.outline.clone(), [Origin::Model(id)].into()),
                )
            }
            "task" => {
                let form = body
                    .clone()
                    .with_keys(&["form"])?
                    .need("form")?
                    .without_expressions()?
                    .object_schema()?;
                let typed = Output::new(form.json().clone(), [Origin::Task(id)].into());
                (StepKind::Task(TaskSpec { form }), typed)
            }
            "wait" => self.wait(body, &reader)?,
            "each" => self.each(body, view, flow)?,
            "repeat" => self.repeat(body, view, flow)?,
            _ if !view.loops.is_empty() => {
                return body.refuse(
                    "a step inside a loop cannot end the case",
                    "Put the `end` step after the loop.",
                );
            }
            _ => {
                let outcome = body.name("-_")?.to_owned();
                (StepKind::End { outcome }, Output::new(json!({"properties": {}}), given))
            }
        })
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

pub(super) fn title_from(id: &str) -> String {
    let words = id.replace('_', " ");
    let mut letters = words.trim().chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}
