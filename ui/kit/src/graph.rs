//! Steps and their order, drawn from left to right.

use std::collections::BTreeSet;

use countersign_graph::{Arrow, Layout, Place, Rect, Shape, Size};
use maud::{Markup, html};

use crate::{Tone, text};

const WIDTH: usize = 176;
const HEIGHT: usize = 48;
const MOST_LETTERS: usize = 20;

pub struct Node {
    pub name: String,
    pub status: (Tone, String),
    pub href: String,
    /// The positions of earlier nodes that it waits for.
    pub after: Vec<usize>,
}

/// The picture scrolls within its frame. A screen reader gets the same as a list.
pub fn graph(id: &str, label: &str, nodes: &[Node]) -> Markup {
    let layout = lay_out(nodes);
    let (width, height) = (layout.size.width + 2, layout.size.height + 2);
    html! {
        div.graph id=(id) data-scrolls role="group" aria-label=(label) tabindex="0" {
            svg aria-hidden="true" width=(width) height=(height) viewBox={ "-1 -1 " (width) " " (height) } {
                path d=(arrows(&layout)) {}
                @for (node, Place { shape: Rect { x, y, .. }, .. }) in nodes.iter().zip(&layout.places) {
                    a.(node.status.0.class()) href=(node.href) tabindex="-1" {
                        rect x=(x) y=(y) width=(WIDTH) height=(HEIGHT) rx="7" {}
                        svg x=(x + 10) y=(y) width=(WIDTH - 16) height=(HEIGHT) {
                            text y="20" { (shortened(&node.name)) }
                            text.state y="37" { (node.status.1) }
                        }
                    }
                }
            }
            ol.unseen {
                @for node in nodes {
                    li {
                        (text(&node.name)) ": " (node.status.1)
                        @for (index, earlier) in node.after.iter().filter_map(|&at| nodes.get(at)).enumerate() {
                            @if index == 0 { ". After " } @else { ", " } (text(&earlier.name))
                        }
                    }
                }
            }
        }
    }
}

fn shortened(name: &str) -> String {
    let mut letters = name.chars().filter(|letter| !matches!(letter, '\u{202D}' | '\u{202E}'));
    let start: String = letters.by_ref().take(MOST_LETTERS).collect();
    if letters.next().is_some() { format!("{}…", start.trim_end()) } else { start }
}

fn lay_out(nodes: &[Node]) -> Layout {
    let shape = Shape { size: Size { width: WIDTH, height: HEIGHT }, ..Shape::default() };
    let arrows = direct_arrows(nodes).into_iter().enumerate();
    let arrows = arrows
        .flat_map(|(to, after)| after.into_iter().map(move |from| Arrow { from, to, ..Arrow::default() }));
    Layout::of(&vec![shape; nodes.len()], &Vec::from_iter(arrows), 0).unwrap_or_default()
}

/// All of them, as one SVG path.
pub(crate) fn arrows(layout: &Layout) -> String {
    let mut path = String::new();
    for route in &layout.routes {
        let points = Vec::from_iter(route.points.iter().map(|(x, y)| format!("{x} {y}")));
        path.extend(["M", &points.join("L"), "m-6-4l6 4l-6 4"]);
    }
    path
}

/// Leaves out each arrow that a longer way round already implies.
fn direct_arrows(nodes: &[Node]) -> Vec<Vec<usize>> {
    let mut ancestors: Vec<BTreeSet<usize>> = Vec::new();
    let direct = nodes.iter().map(|node| {
        let (mut reached, mut kept) = (BTreeSet::new(), Vec::new());
        for &earlier in BTreeSet::from_iter(&node.after).into_iter().rev() {
            if let Some(theirs) = ancestors.get(earlier).filter(|_| reached.insert(earlier)) {
                reached.extend(theirs);
                kept.push(earlier);
            }
        }
        ancestors.push(reached);
        kept
    });
    direct.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nodes(after: impl IntoIterator<Item = Vec<usize>>) -> Vec<Node> {
        let node = |after| Node {
            name: "Step".into(),
            status: (Tone::Good, "Done".into()),
            href: "#".into(),
            after,
        };
        after.into_iter().map(node).collect()
    }

    #[test]
    fn an_arrow_goes_round_the_nodes_in_its_way() {
        let layout = lay_out(&nodes([vec![], vec![0], vec![1], vec![0], vec![2, 3]]));
        let shapes = Vec::from_iter(layout.places.iter().map(|place| place.shape));
        let [first, second, third, beside, last] = shapes.try_into().unwrap();
        assert!(first.x < second.x && second.x == beside.x && second.x < third.x && third.x < last.x);
        let round = layout
            .routes
            .iter()
            .find(|route| route.points.first() == Some(&(beside.x + WIDTH, beside.y + HEIGHT / 2)));
        assert!(round.unwrap().points.iter().all(|&(x, y)| y > third.y + HEIGHT || x > third.x + WIDTH));
    }

    #[test]
    fn two_hundred_steps_that_each_wait_for_all_before_them_are_one_line() {
        let layout = lay_out(&nodes((0..200).map(|index| (0..index).collect())));
        assert_eq!((layout.routes.len(), layout.size.height), (199, HEIGHT));
    }
}
