//! Whether a process map can be followed from its start to an end, whatever is decided on the way.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use crate::{Kind, MOST_EDGES, MOST_NODES, Process, tokens};

/// It names nodes by their positions, so it repeats none of the map's words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// A dotted path, such as `nodes.2`.
    pub field: String,
    pub message: String,
}

/// A node's kind, and the positions of its edges.
pub(crate) struct Joint {
    pub kind: Kind,
    pub ways_in: Vec<usize>,
    pub ways_out: Vec<usize>,
}

impl Fault {
    pub(crate) fn new(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self { field: field.into(), message: message.into() }
    }

    pub(crate) fn of_node(at: usize, message: &str) -> Self {
        Self::new(format!("nodes.{at}"), message)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.field, self.message)
    }
}

fn unless(faults: Vec<Fault>) -> Result<(), Vec<Fault>> {
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

impl Process {
    pub fn check(&self) -> Result<(), Vec<Fault>> {
        let ends = self.ends()?;
        let joint = |node: &crate::Node| Joint { kind: node.kind, ways_in: Vec::new(), ways_out: Vec::new() };
        let mut joints = Vec::from_iter(self.nodes.iter().map(joint));
        for (edge, &(from, to)) in ends.iter().enumerate() {
            joints.get_mut(from).into_iter().for_each(|joint| joint.ways_out.push(edge));
            joints.get_mut(to).into_iter().for_each(|joint| joint.ways_in.push(edge));
        }
        let of_kind = |kind| {
            Vec::from_iter((0..).zip(&joints).filter(|(_, joint)| joint.kind == kind).map(|(at, _)| at))
        };
        let (starts, finishes) = (of_kind(Kind::Start), of_kind(Kind::End));
        let mut faults = Vec::new();
        faults.extend((starts.len() != 1).then(|| Fault::new("nodes", "must have exactly one start")));
        faults.extend(finishes.is_empty().then(|| Fault::new("nodes", "must have an end")));
        unless(faults.clone())?;

        let reached = reach(starts, joints.len(), ends.iter().copied());
        let ending = reach(finishes, joints.len(), ends.iter().map(|&(from, to)| (to, from)));
        for (at, joint) in joints.iter().enumerate() {
            faults.extend(self.misfit(joint).map(|message| Fault::of_node(at, message)));
            faults.extend(
                (!reached.contains(&at)).then(|| Fault::of_node(at, "cannot be reached from the start")),
            );
        }
        // One node without a way out cuts off all before it, which would hide the cause among its effects.
        unless(faults)?;
        let endless = (0..joints.len()).filter(|at| !ending.contains(at));
        unless(endless.map(|at| Fault::of_node(at, "has no way to an end")).collect())?;
        tokens::play(&joints, &ends).map_err(|fault| vec![fault])
    }

    fn misfit(&self, Joint { kind, ways_in, ways_out }: &Joint) -> Option<&'static str> {
        let edges = ways_out.iter().filter_map(|&edge| self.edges.get(edge));
        let labels: HashSet<_> = edges.map(|edge| edge.label.trim().to_lowercase()).collect();
        match (kind, ways_in.len(), ways_out.len()) {
            (Kind::Start, 1.., _) => Some("is the start, so no edge may lead to it"),
            (Kind::End, _, 1..) => Some("is an end, so no edge may leave it"),
            (Kind::End, ..) => None,
            (_, _, 0) => Some("needs an edge that leaves it, since it is not an end"),
            (Kind::Start | Kind::Task, _, 2..) => {
                Some("has several ways out. Let it lead to a decision or a parallel node, and branch there")
            }
            (Kind::Decision | Kind::Parallel, ..2, 1) => {
                Some("neither branches nor joins. Give it a second way out")
            }
            (Kind::Decision, _, count @ 2..) if labels.len() < count || labels.contains("") => {
                Some("is a decision, so each of its ways out needs a label of its own")
            }
            _ => None,
        }
    }

    pub(crate) fn ends(&self) -> Result<Vec<(usize, usize)>, Vec<Fault>> {
        for (field, count, most) in
            [("nodes", self.nodes.len(), MOST_NODES), ("edges", self.edges.len(), MOST_EDGES)]
        {
            if count > most {
                return Err(vec![Fault::new(field, format!("may have at most {most} items"))]);
            }
        }
        let (mut positions, mut faults) = (HashMap::new(), Vec::new());
        for (at, node) in self.nodes.iter().enumerate() {
            if *positions.entry(node.id.as_str()).or_insert(at) != at {
                faults.push(Fault::new(format!("nodes.{at}.id"), "is the id of an earlier node too"));
            }
        }
        let ends = Vec::from_iter(self.edges.iter().enumerate().filter_map(|(at, edge)| {
            let [from, to] = [("from", &edge.from), ("to", &edge.to)].map(|(end, id)| {
                let found = positions.get(id.as_str()).copied();
                faults.extend(
                    found
                        .is_none()
                        .then(|| Fault::new(format!("edges.{at}.{end}"), "is not the id of a node")),
                );
                found
            });
            from.zip(to)
        }));
        unless(faults).map(|()| ends)
    }
}

/// All that the steps lead to from `open`.
pub(crate) fn reach(
    mut open: Vec<usize>,
    count: usize,
    steps: impl Iterator<Item = (usize, usize)>,
) -> HashSet<usize> {
    let mut next = vec![Vec::new(); count];
    steps.for_each(|(from, to)| next.get_mut(from).into_iter().for_each(|targets| targets.push(to)));
    let mut reached = HashSet::from_iter(open.iter().copied());
    while let Some(at) = open.pop() {
        open.extend(next.get(at).into_iter().flatten().filter(|&&to| reached.insert(to)));
    }
    reached
}
