//! Checks what expressions read, and traces where values come from.

use std::{
    collections::{BTreeSet, HashMap},
    sync::LazyLock,
};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{graph::Graph, node::Node};
use crate::{
    Expr, Origin, Template,
    diagnostic::suggest,
    expr::{ANY, Path},
};

static CASE: LazyLock<Value> = LazyLock::new(|| {
    let file = json!({"properties": {"file_id": {}, "name": {}, "media_type": {}, "size": {}, "sha256": {}}});
    json!({"properties": {"id": {"type": "string"}, "opened_at": {"type": "string"}, "files": {"type": "array", "items": file}}})
});

pub(super) type Origins = BTreeSet<Origin>;

/// What later steps can know about a step's output.
pub(super) struct Output {
    pub schema: Value,
    pub origins: Origins,
    /// For a `set` step, whose fields each have origins of their own.
    pub by_field: IndexMap<String, Origins>,
}

pub(super) struct Flow<'a> {
    pub graph: &'a Graph<'a>,
    /// A schema is `null` if it has errors of its own.
    pub input: &'a Value,
    pub settings: &'a Value,
    pub outputs: HashMap<&'a str, Output>,
}

impl Flow<'_> {
    /// Reports it if the step `reader` cannot read `path`.
    pub fn check(&self, reader: &str, node: &Node<'_>, path: &Path) {
        let Some((name, fields)) = path.split_first() else { return };
        match name.as_str() {
            "input" => node.check_fields(name, self.input, fields),
            "settings" => node.check_fields(name, self.settings, fields),
            "case" => node.check_fields(name, &CASE, fields),
            "steps" => self.check_step(reader, node, fields),
            _ if self.graph.contains_key(name.as_str()) => {
                node.error(
                    format!("there is no variable `{name}`"),
                    format!("Did you mean `steps.{name}.output`?"),
                );
            }
            _ => {
                let advice = suggest(name, ["input", "case", "settings", "steps"]);
                node.error(format!("there is no variable `{name}`"), advice);
            }
        }
    }

    fn check_step(&self, reader: &str, node: &Node<'_>, path: &[String]) {
        let Some((id, fields)) = path.split_first().filter(|(id, _)| *id != ANY) else {
            return node.error("`steps` must be followed by a step's id", "Write `steps.<id>.output`.");
        };
        if !self.graph.contains_key(id.as_str()) {
            return node.error(format!("there is no step `{id}`"), suggest(id, self.graph.keys()));
        }
        let ancestors = self.graph.get(reader).and_then(|vertex| vertex.ancestors.as_ref());
        if ancestors.is_some_and(|ancestors| !ancestors.contains(id.as_str())) {
            let advice = match id == reader {
                true => "A step cannot read itself.".to_owned(),
                false => format!("Add `{id}` to the `depends_on` of `{reader}`."),
            };
            return node.error(format!("`{reader}` reads `{id}`, but does not wait for it"), advice);
        }
        let output = self.outputs.get(id.as_str()).map_or(&Value::Null, |output| &output.schema);
        let schema = json!({"properties": {"output": output, "status": {"type": "string"}}});
        node.check_fields(&format!("steps.{id}"), &schema, fields);
    }

    pub fn origins_by_field(&self, with: &Template) -> IndexMap<String, Origins> {
        with.fields().map(|(name, field)| (name.clone(), self.origins(field))).collect()
    }

    /// A value that only picks between others counts too: it decides the result as much.
    fn origins(&self, template: &Template) -> Origins {
        let reads = template.expressions().into_iter().flat_map(Expr::reads);
        let origins: Origins = reads.flat_map(|path| self.origins_of(path)).collect();
        if origins.is_empty() { [Origin::Fixed].into() } else { origins }
    }

    fn origins_of(&self, path: &Path) -> Origins {
        match path.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            ["settings", ..] | ["case", "id" | "opened_at", ..] | ["steps", _, "status", ..] => {
                [Origin::Fixed].into()
            }
            ["steps", id, rest @ ..] => self.outputs.get(id).map_or_else(Origins::new, |output| {
                let field = if let ["output", field, ..] = rest { output.by_field.get(*field) } else { None };
                field.unwrap_or(&output.origins).clone()
            }),
            ["input" | "case", ..] => [Origin::Input].into(),
            _ => Origins::new(),
        }
    }
}
