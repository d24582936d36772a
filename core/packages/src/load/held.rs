//! The steps that the engine runs itself: `wait`, `each` and `repeat`.

use serde_json::{Value, json};

use super::{
    flow::{Flow, Origins, Output, Variable, Viewpoint},
    graph::RESERVED,
    node::{Node, Reader, optional},
    workflow::Surroundings,
};
use crate::{EachSpec, Origin, RepeatSpec, StepKind, WaitSpec, Workflow, template};

const MOST_DEPTH: usize = 3;
const MOST_ROUNDS: usize = 1000;

impl Surroundings<'_> {
    pub fn wait(&self, body: &Node<'_>, reader: Reader<'_>) -> Option<(StepKind, Output)> {
        let body = body.clone().with_keys(&["for", "until", "reply", "timeout"])?;
        let nothing = Output::new(json!({"properties": {}}), [Origin::Fixed].into());
        let (spec, output) = match ["for", "until", "reply", "timeout"].map(|key| body.get(key)) {
            [Some(span), None, None, None] => (WaitSpec::For(span.duration(self.language, reader)?), nothing),
            [None, Some(time), None, None] => {
                let fits = |value: &Value| template::time(value).is_some();
                (WaitSpec::Until(time.scalar(self.language, reader, fits, template::TIME)?), nothing)
            }
            [None, None, Some(reply), _] if *reply.value == true => {
                let timeout = body.need("timeout")?.duration(self.language, reader)?;
                let schema = json!({"properties": {"message": {"properties": {"text": {"type": "string"}}}}});
                (WaitSpec::Reply { timeout }, Output::new(schema, [Origin::Input].into()))
            }
            _ => {
                let advice = "Write `for: 4h`, or `until:` and a time, or `reply: true` and `timeout: 3d`.";
                return body.refuse("a wait is for exactly one thing", advice);
            }
        };
        Some((StepKind::Wait(spec), output))
    }

    pub fn each(&self, body: &Node<'_>, view: &Viewpoint, flow: &mut Flow<'_>) -> Option<(StepKind, Output)> {
        let body = body.clone().with_keys(&["items", "as", "max", "steps"])?;
        let items = body
            .need("items")
            .and_then(|node| node.list(self.language, &|node, path| flow.check(view, node, path)));
        let name = optional(body.get("as"), |node| node.name("_"))?.unwrap_or("item");
        let reserved = name == "payload" || (name != "item" && RESERVED.contains(&name));
        if reserved || view.variable(name).is_some() {
            let advice = "Give this loop's items a name of their own, with `as`.";
            return body.nearest("/as").refuse(format!("the name `{name}` is taken"), advice);
        }
        let origins = items.as_ref().map(|items| flow.origins(view, items)).unwrap_or_default();
        let schema = items.as_ref().map(|items| flow.item_schema(view, items)).unwrap_or_default();
        let mut inside = view.inside(origins.clone());
        inside.variables.push(Variable { name: name.to_owned(), schema, origins: origins.clone() });
        let (max, steps) = (bound(&body), self.nested(&body, &inside, flow)?);
        let (item, inner) = flow.item_of(&steps);
        let schema = json!({"properties": {"items": {"type": "array", "items": item}}});
        let spec = EachSpec { items: items?, name: name.to_owned(), max: max?, steps };
        Some((StepKind::Each(spec), Output::new(schema, &origins | &inner)))
    }

    pub fn repeat(
        &self,
        body: &Node<'_>,
        view: &Viewpoint,
        flow: &mut Flow<'_>,
    ) -> Option<(StepKind, Output)> {
        let body = body.clone().with_keys(&["until", "max", "steps"])?;
        let mut inside = view.inside(Origins::from([Origin::Fixed]));
        let (max, steps) = (bound(&body), self.nested(&body, &inside, flow)?);
        inside.visible.iter_mut().for_each(|visible| visible.extend(steps.steps.keys().cloned()));
        let until =
            body.need("until")?.condition(self.language, &|node, path| flow.check(&inside, node, path))?;
        let (round, origins) = flow.item_of(&steps);
        let schema = json!({"properties": {"items": {"type": "array", "items": round}, "last": round}});
        Some((StepKind::Repeat(RepeatSpec { until, max: max?, steps }), Output::new(schema, origins)))
    }

    fn nested(&self, body: &Node<'_>, inside: &Viewpoint, flow: &mut Flow<'_>) -> Option<Workflow> {
        if inside.loops.len() > MOST_DEPTH {
            let message = format!("loops can be nested only {MOST_DEPTH} deep");
            return body.refuse(message, "Flatten the list in a `set` step.");
        }
        self.steps(&body.need("steps")?, inside, flow)
    }
}

fn bound(body: &Node<'_>) -> Option<usize> {
    let node = body.need("max")?;
    let max = node.value.as_u64().and_then(|max| max.try_into().ok());
    max.filter(|max| (1..=MOST_ROUNDS).contains(max)).or_else(|| {
        node.refuse("this is not a loop's bound", format!("Write a whole number from 1 to {MOST_ROUNDS}."))
    })
}
