//! Plays a process in every order, with a token on each edge that work has reached.

use std::collections::{BTreeSet, HashMap};

use crate::{
    Fault, Kind,
    check::{Joint, reach},
};

/// Six branches of four tasks each, side by side, stay below it.
const MOST_STATES: usize = 20_000;

/// The edges that hold a token, in order.
type State = Vec<usize>;

/// Finds work that waits for ever, or that is done twice at once.
pub(crate) fn play(joints: &[Joint], ends: &[(usize, usize)]) -> Result<(), Fault> {
    if joints.iter().all(|joint| joint.kind != Kind::Parallel) {
        return Ok(());
    }
    let target = |edge: usize| ends.get(edge).and_then(|&(_, to)| Some((to, joints.get(to)?)));
    let starts = joints.iter().filter(|joint| joint.kind == Kind::Start);
    let first: State = starts.flat_map(|start| start.ways_out.iter().copied()).collect();
    let (mut numbers, mut open, mut moves) =
        (HashMap::from([(first.clone(), 0)]), vec![(first, 0)], Vec::new());
    while let Some((state, number)) = open.pop() {
        let earlier_moves = moves.len();
        for (edge, (at, joint)) in state.iter().filter_map(|edge| Some((edge, target(*edge)?))) {
            let taken =
                if joint.kind == Kind::Parallel { &joint.ways_in[..] } else { std::slice::from_ref(edge) };
            if taken.first() != Some(edge) || taken.iter().any(|edge| state.binary_search(edge).is_err()) {
                continue;
            }
            let choices = match joint.kind {
                Kind::Decision => joint.ways_out.chunks(1).collect(),
                _ => vec![&joint.ways_out[..]],
            };
            for given in choices {
                let mut next =
                    BTreeSet::from_iter(state.iter().copied().filter(|edge| !taken.contains(edge)));
                if !given.iter().all(|&edge| next.insert(edge)) {
                    let advice = "would run twice at once. Join parallel branches in a parallel node";
                    return Err(Fault::of_node(at, advice));
                }
                let count = numbers.len();
                let reached = *numbers.entry(State::from_iter(next)).or_insert_with_key(|next| {
                    open.push((next.clone(), count));
                    count
                });
                moves.push((reached, number));
            }
            if numbers.len() > MOST_STATES {
                return Err(Fault::new(
                    "nodes",
                    "has too much going on at once to be checked. Use fewer parallel branches",
                ));
            }
        }
        if moves.len() == earlier_moves
            && let Some((at, _)) = state.first().and_then(|&edge| target(edge))
        {
            let advice = "waits for all of its ways in, and one may never come. After a decision, join in a task or a decision";
            return Err(Fault::of_node(at, advice));
        }
    }
    let finished = Vec::from_iter(numbers.get(&State::new()).copied());
    match reach(finished, numbers.len(), moves.into_iter()).len() == numbers.len() {
        true => Ok(()),
        false => Err(Fault::new("edges", "make a circle through a parallel node that never ends")),
    }
}
