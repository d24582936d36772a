//! Checks what expressions read, and traces where values come from.

use std::{
    collections::{BTreeSet, HashMap},
    sync::LazyLock,
};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{node::Node, schema::descend};
use crate::{
    Expr, Origin, Reads, Template, Workflow,
    diagnostic::suggest,
    expr::{ANY, Path},
    template::Tree,
};

static CASE: LazyLock<Value> = LazyLock::new(|| {
    let file = json!({"properties": {"file_id": {}, "name": {}, "media_type": {}, "size": {}, "sha256": {}}});
    json!({"properties": {"id": {"type": "string"}, "opened_at": {"type": "string"}, "reference": {"type": "string"}, "channel": {"type": "string"}, "files": {"type": "array", "items": file}}})
});

pub(super) type Origins = BTreeSet<Origin>;

/// What later steps can know about a step's output.
pub(super) struct Output {
    pub schema: Value,
    pub origins: Origins,
    /// For a `set` step, whose fields each have origins of their own.
    pub by_field: IndexMap<String, Origins>,
}

impl Output {
    pub fn new(schema: Value, origins: Origins) -> Self {
        Self { schema, origins, by_field: IndexMap::new() }
    }
}

/// What one step can see.
#[derive(Clone, Default)]
pub(super) struct Viewpoint {
    pub id: String,
    /// The steps that have ended before it begins; `None` if an error in the graph leaves them in doubt.
    pub visible: Option<BTreeSet<String>>,
    /// The loops around it, outermost first, as are their `variables`.
    pub loops: Vec<String>,
    pub variables: Vec<Variable>,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub schema: Value,
    pub origins: Origins,
}

impl Viewpoint {
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().rfind(|variable| variable.name == name)
    }

    /// The view from within this step, which is a loop. `origins` are those of its `index`.
    pub fn inside(&self, origins: Origins) -> Self {
        let mut inside = self.clone();
        inside.loops.push(self.id.clone());
        inside.variables.push(Variable {
            name: "index".to_owned(),
            schema: json!({"type": "integer"}),
            origins,
        });
        inside
    }
}

pub(super) struct Flow<'a> {
    /// A schema is `null` if it has errors of its own.
    pub input: &'a Value,
    pub settings: &'a Value,
    /// Each id so far, with the loop that the step is in.
    pub homes: IndexMap<String, Option<String>>,
    pub outputs: HashMap<String, Output>,
}

pub(super) fn step_reads<'e>(expressions: impl Iterator<Item = &'e Expr>) -> Reads {
    let paths = expressions.flat_map(Expr::reads).filter_map(|path| path.split_first());
    paths.filter(|(name, _)| *name == "steps").map(|(_, rest)| rest.to_vec()).collect()
}

impl Flow<'_> {
    /// Reports it if `path` cannot be read from `view`.
    pub fn check(&self, view: &Viewpoint, node: &Node<'_>, path: &Path) {
        let Some((name, fields)) = path.split_first() else { return };
        let advice = match self.schema(view, name) {
            Some(schema) => return node.check_fields(name, schema, fields),
            None if name == "steps" => return self.check_step(view, node, fields),
            None if self.homes.contains_key(name) => format!("Did you mean `steps.{name}.output`?"),
            None => {
                let own = view.variables.iter().map(|variable| variable.name.as_str());
                suggest(name, ["input", "case", "settings", "steps"].into_iter().chain(own))
            }
        };
        node.error(format!("there is no variable `{name}`"), advice);
    }

    fn schema<'s>(&'s self, view: &'s Viewpoint, variable: &str) -> Option<&'s Value> {
        match variable {
            "input" => Some(self.input),
            "settings" => Some(self.settings),
            "case" => Some(&CASE),
            _ => view.variable(variable).map(|variable| &variable.schema),
        }
    }

    fn check_step(&self, view: &Viewpoint, node: &Node<'_>, path: &[String]) {
        let Some((id, fields)) = path.split_first().filter(|(id, _)| *id != ANY) else {
            return node.error("`steps` must be followed by a step's id", "Write `steps.<id>.output`.");
        };
        let Some(home) = self.homes.get(id) else {
            return node.error(format!("there is no step `{id}`"), suggest(id, self.homes.keys()));
        };
        if view.visible.as_ref().is_some_and(|visible| !visible.contains(id)) {
            let reader = &view.id;
            // The reader, or the loop around it, that is on the same level as `id`.
            let peer = view.loops.iter().chain([reader]).find(|peer| self.homes.get(*peer) == Some(home));
            let advice = match peer {
                Some(peer) if peer == id => "A step cannot read itself, or a loop that it is in.".to_owned(),
                Some(peer) => format!("Add `{id}` to the `depends_on` of `{peer}`."),
                None => format!(
                    "It is inside a loop: read `steps.{}.output.items`.",
                    home.as_deref().unwrap_or(id)
                ),
            };
            return node.error(format!("`{reader}` reads `{id}`, but does not wait for it"), advice);
        }
        node.check_fields(&format!("steps.{id}"), &self.step_schema(id), fields);
    }

    fn step_schema(&self, id: &str) -> Value {
        let output = self.outputs.get(id).map_or(&Value::Null, |output| &output.schema);
        json!({"properties": {"output": output, "status": {"type": "string"}}})
    }

    /// The schema and the origins of one item in the output of a loop over `steps`.
    pub fn item_of(&self, steps: &Workflow) -> (Value, Origins) {
        let ids = || steps.steps.keys();
        let origins = ids().filter_map(|id| self.outputs.get(id)).flat_map(|output| output.origins.clone());
        (
            json!({"properties": ids().map(|id| (id, self.step_schema(id))).collect::<Value>()}),
            origins.collect(),
        )
    }

    /// The schema of a list's items, where the list is plainly named.
    pub fn item_schema(&self, view: &Viewpoint, list: &Template) -> Value {
        let found = || {
            let Tree::Whole(expr) = &list.0 else { return None };
            let (schema, fields) = match expr.plain()?.as_slice() {
                [name, id, fields @ ..] if name == "steps" => (&self.step_schema(id), fields),
                [name, fields @ ..] => (self.schema(view, name)?, fields),
                [] => return None,
            };
            descend("", schema, &[fields, &[ANY.to_owned()]].concat()).ok().cloned()
        };
        found().unwrap_or_default()
    }

    pub fn origins_by_field(&self, view: &Viewpoint, with: &Template) -> IndexMap<String, Origins> {
        with.fields().map(|(name, field)| (name.clone(), self.origins(view, field))).collect()
    }

    /// A value that only picks between others counts too: it decides the result as much.
    pub fn origins(&self, view: &Viewpoint, template: &Template) -> Origins {
        let reads = template.expressions().into_iter().flat_map(Expr::reads);
        let origins: Origins = reads.flat_map(|path| self.origins_of(view, path)).collect();
        if origins.is_empty() { [Origin::Fixed].into() } else { origins }
    }

    fn origins_of(&self, view: &Viewpoint, path: &Path) -> Origins {
        match path.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            ["settings", ..]
            | ["case", "id" | "opened_at" | "reference" | "channel", ..]
            | ["steps", _, "status", ..] => [Origin::Fixed].into(),
            ["steps", id, rest @ ..] => self.outputs.get(*id).map_or_else(Origins::new, |output| {
                let field = if let ["output", field, ..] = rest { output.by_field.get(*field) } else { None };
                field.unwrap_or(&output.origins).clone()
            }),
            ["input" | "case", ..] => [Origin::Input].into(),
            [name, ..] => view.variable(name).map(|variable| variable.origins.clone()).unwrap_or_default(),
            [] => Origins::new(),
        }
    }
}
