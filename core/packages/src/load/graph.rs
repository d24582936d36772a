//! The ids and dependencies of a workflow.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::node::Node;
use crate::diagnostic::suggest;

const MOST_STEPS: usize = 200;
pub(super) const RESERVED: [&str; 10] =
    ["input", "case", "settings", "steps", "item", "index", "true", "false", "null", "in"];

pub(super) struct Vertex<'a> {
    pub node: Node<'a>,
    pub depends_on: Vec<&'a str>,
    /// `None` if an error in the graph leaves them in doubt.
    pub ancestors: Option<BTreeSet<&'a str>>,
}

/// Each step comes after its dependencies, as far as the graph's errors allow.
pub(super) type Graph<'a> = IndexMap<&'a str, Vertex<'a>>;

/// `taken` holds the ids in the rest of the workflow so far.
pub(super) fn read<'a>(list: &Node<'a>, taken: &BTreeSet<&str>) -> Option<Graph<'a>> {
    let items = list.items()?;
    if items.is_empty() || taken.len() + items.len() > MOST_STEPS {
        return list.refuse(
            format!("a workflow has from 1 to {MOST_STEPS} steps"),
            format!("This list has {}, and nested steps count too.", items.len()),
        );
    }
    let mut nodes = IndexMap::new();
    for node in items {
        let Some(id_node) = node.fields().and_then(|_| node.need("id")) else { continue };
        let Some(id) = id_node.text() else { continue };
        id_node.check_name(id, "_");
        if RESERVED.contains(&id) {
            id_node.error(format!("the id `{id}` is reserved"), "Name the step after what it does.");
        }
        if nodes.contains_key(id) || taken.contains(id) {
            id_node.error(format!("two steps have the id `{id}`"), "Give each step an id of its own.");
        }
        nodes.entry(id).or_insert(node);
    }
    let mut graph = Graph::new();
    nodes.keys().for_each(|id| place(id, &nodes, &mut Vec::new(), &mut graph));
    Some(graph)
}

/// Adds `id` to the graph, after its dependencies. `trail` holds the steps that wait for it.
fn place<'a>(
    id: &'a str,
    nodes: &IndexMap<&'a str, Node<'a>>,
    trail: &mut Vec<&'a str>,
    graph: &mut Graph<'a>,
) {
    let Some(node) = nodes.get(id).filter(|_| !graph.contains_key(id)) else { return };
    let listed = node.get("depends_on").map_or(Some(Vec::new()), |list| list.items());
    let (mut depends_on, mut ancestors) = (Vec::new(), listed.is_some().then(BTreeSet::new));
    trail.push(id);
    for item in listed.into_iter().flatten() {
        let dependency =
            item.text().and_then(|other| match trail.iter().position(|waiting| *waiting == other) {
                Some(start) => {
                    let circle: Vec<_> = trail.iter().skip(start).copied().chain([other]).collect();
                    let message =
                        format!("these steps wait for each other in a cycle: {}", circle.join(" → "));
                    item.refuse(message, "Remove one of these dependencies.")
                }
                None if nodes.contains_key(other) => Some(other),
                None => {
                    let others = nodes.keys().filter(|known| **known != id);
                    item.refuse(format!("there is no step `{other}`"), suggest(other, others))
                }
            });
        if let Some(other) = dependency.filter(|other| !depends_on.contains(other)) {
            place(other, nodes, trail, graph);
            depends_on.push(other);
        }
        let inherited = dependency.and_then(|other| graph.get(other)?.ancestors.as_ref());
        ancestors = ancestors.zip(inherited).map(|(mut own, inherited)| {
            own.extend(inherited.iter().copied().chain(dependency));
            own
        });
    }
    trail.pop();
    graph.insert(id, Vertex { node: node.clone(), depends_on, ancestors });
}
