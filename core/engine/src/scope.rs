//! Gathers what a step's expressions can see.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use countersign_packages::{Reads, Scope, StepKind};
use countersign_types::{ContentError, Contents};
use serde_json::{Map, Value, json};

use crate::{Facts, Run, frame::Frame, run::Seen};

/// The variables that differ from step to step.
pub(crate) struct Variables<'w> {
    steps: Value,
    index: Option<Value>,
    /// Each loop variable, with its list and its place there.
    items: Vec<(&'w str, Arc<Value>, usize)>,
}

/// How the steps in `reads` stand now, by id.
pub(crate) fn seen<'r>(
    frame: &Rc<Frame<'_>>,
    run: &Run,
    reads: impl IntoIterator<Item = &'r Vec<String>>,
) -> BTreeMap<String, Seen> {
    let steps = reads.into_iter().filter_map(|path| {
        let id = path.first()?;
        let state = run.get(&frame.resolve(id)?.0.key(id))?;
        Some((id.clone(), (state.status, state.output)))
    });
    steps.collect()
}

impl<'w> Variables<'w> {
    pub fn gather(
        frame: &Frame<'w>,
        run: &Run,
        contents: &Contents,
        reads: &Reads,
        seen: &BTreeMap<String, Seen>,
    ) -> Result<Self, ContentError> {
        let mut steps = Map::new();
        for (id, path) in reads.iter().filter_map(|path| path.split_first()) {
            let Some((status, output)) = seen.get(id) else { continue };
            let step = steps.entry(id).or_insert_with(|| json!({"status": status}));
            let wanted = path.first().is_none_or(|part| part != "status");
            if let Some((output, step)) = output.filter(|_| wanted).zip(step.as_object_mut()) {
                let into = step.entry("output").or_insert(Value::Null);
                copy(contents.get(output)?, path.get(1..).unwrap_or_default(), into);
            }
        }
        let mut items = Vec::new();
        for within in frame.loops() {
            let list = run.loops.get(&within.key()).and_then(|known| known.items);
            if let (StepKind::Each(spec), Some(list)) = (&within.step.kind, list) {
                items.push((spec.name.as_str(), Arc::clone(contents.get(list)?), within.index));
            }
        }
        Ok(Self {
            steps: steps.into(),
            index: frame.within.as_ref().map(|within| within.index.into()),
            items,
        })
    }

    pub fn scope<'s>(&'s self, facts: &Facts<'s>) -> Scope<'s> {
        let items = self.items.iter().filter_map(|(name, list, index)| Some((*name, list.get(*index)?)));
        [("input", facts.input), ("case", facts.case), ("settings", facts.settings), ("steps", &self.steps)]
            .into_iter()
            .chain(self.index.iter().map(|index| ("index", index)))
            .chain(items)
            .fold(Scope::new(), |scope, (name, value)| scope.with(name, value))
    }
}

/// Copies only `path` of `value`, or each item of a loop would copy the whole list that it came from.
fn copy(value: &Value, path: &[String], into: &mut Value) {
    match (value, path.split_first()) {
        (Value::Object(fields), Some((field, rest))) if field != "*" => {
            if into.is_null() {
                *into = json!({});
            }
            if let Some((value, part)) = fields.get(field).zip(into.as_object_mut()) {
                copy(value, rest, part.entry(field).or_insert(Value::Null));
            }
        }
        (Value::Array(items), Some((index, rest))) if index == "*" => {
            if into.is_null() {
                *into = vec![Value::Null; items.len()].into();
            }
            let parts = into.as_array_mut().into_iter().flatten();
            items.iter().zip(parts).for_each(|(item, part)| copy(item, rest, part));
        }
        _ => into.clone_from(value),
    }
}
