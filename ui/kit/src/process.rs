//! A process map, with its lanes, decisions and loops.

use countersign_graph::{Kind, Node, Picture, Place, Process, Rect};
use maud::{Markup, html};

use crate::{gallery::Examples, graph::arrows, message, text};

/// The picture scrolls within its frame. A screen reader gets the same as a list.
pub fn process(label: &str, map: &Process) -> Markup {
    let Picture { layout, lanes, ends, .. } = match map.picture() {
        Ok(picture) => picture,
        Err(faults) => {
            let why = faults.first().map(ToString::to_string).unwrap_or_default();
            return html! { p.muted { "This cannot be drawn: " (message(&why)) "." } };
        }
    };
    html! {
        div.graph.process role="group" aria-label=(label) tabindex="0" {
            svg aria-hidden="true" width=(layout.size.width) height=(layout.size.height) {
                @for (name, lane) in lanes.iter().zip(&layout.lanes) {
                    rect.swimlane y=(lane.y) width=(lane.width) height=(lane.height) {}
                    (words("owner", name, Rect { x: 8, y: lane.y + 4, width: lane.width.min(400), height: 18 }))
                }
                path d=(arrows(&layout)) {}
                @for (edge, route) in map.edges.iter().zip(&layout.routes) { (words("caption", &edge.label, route.caption)) }
                @for (node, &place) in map.nodes.iter().zip(&layout.places) { (shape(node, place)) }
            }
            ol.unseen {
                @for (at, node) in map.nodes.iter().enumerate() {
                    li {
                        (name(node))
                        @if !node.lane.is_empty() { " (" (text(&node.lane)) ")" }
                        @for (edge, (_, to)) in map.edges.iter().zip(&ends).filter(|(_, (from, _))| *from == at) {
                            ". " @if edge.label.is_empty() { "Then" } @else { (text(&edge.label)) } ": "
                            @if let Some(next) = map.nodes.get(*to) { (name(next)) }
                        }
                    }
                }
            }
        }
    }
}

fn name(node: &Node) -> Markup {
    let kind = match node.kind {
        Kind::Start => "Start",
        Kind::Task => return text(&node.label),
        Kind::Decision => "Decision",
        Kind::Parallel => "In parallel",
        Kind::End => "End",
    };
    html! { (kind) @if !node.label.is_empty() { ", " (text(&node.label)) } }
}

fn shape(node: &Node, Place { shape, caption }: Place) -> Markup {
    let (Rect { x, y, width, height }, half) = (shape, shape.height / 2);
    let (middle, centre) = (y + half, x + width / 2);
    html! {
        @match node.kind {
            Kind::Task => {
                rect.activity x=(x) y=(y) width=(width) height=(height) rx="8" {}
                (words("within", &node.label, shape))
            }
            Kind::Start | Kind::End => circle.last[node.kind == Kind::End] cx=(centre) cy=(middle) r=(half - 1) {},
            Kind::Decision | Kind::Parallel => {
                @let sign = if node.kind == Kind::Decision { "m-7-7l14 14m0-14l-14 14" } else { "m-10 0h20m-10-10v20" };
                path.gateway d=(format!("M{x} {middle}l{half}-{half}l{half} {half}l-{half} {half}zM{centre} {middle}{sign}")) {}
            }
        }
        (words("caption", &node.label, caption))
    }
}

/// HTML, so that the browser wraps them and gives them their direction.
fn words(class: &str, words: &str, Rect { x, y, width, height }: Rect) -> Markup {
    html! {
        @if height > 0 {
            foreignObject x=(x) y=(y) width=(width) height=(height) { div.(class) { (text(words)) } }
        }
    }
}

pub(crate) fn examples() -> Examples {
    let map = |words: &str| {
        let node = |id: &str, kind, label: &str, lane: &str| Node {
            id: id.into(),
            kind,
            label: label.into(),
            lane: lane.into(),
        };
        let edges = [("a", "b", ""), ("b", "c", ""), ("c", "b", words), ("c", "d", "Yes")];
        Process {
            nodes: vec![
                node("a", Kind::Start, "Claim made", "Clerk"),
                node("b", Kind::Task, words, "Clerk"),
                node("c", Kind::Decision, "هل الطلب كامل؟", words),
                node("d", Kind::End, "Paid", words),
            ],
            edges: Vec::from(edges.map(|(from, to, label)| countersign_graph::Edge {
                from: from.into(),
                to: to.into(),
                label: label.into(),
            })),
        }
    };
    vec![
        ("Process map", process("A claim", &map("Review"))),
        ("Process map with awkward words", process("An awkward claim", &map(&crate::gallery::awkward()))),
    ]
}
