//! Steps and their order, drawn from left to right.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use crate::{Tone, text};

const WIDTH: usize = 176;
const HEIGHT: usize = 48;
const COLUMN: usize = WIDTH + 36;
const GAP: usize = 12;
const MOST_LETTERS: usize = 23;

pub struct Node {
    pub name: String,
    pub status: (Tone, String),
    pub href: String,
    /// The positions of earlier nodes that it waits for.
    pub after: Vec<usize>,
}

/// A node, or the room that its arrow needs to pass a column: the column, and the node's position.
type Slot = (usize, usize);

struct Layout {
    columns: Vec<usize>,
    /// The height of each slot's middle.
    middles: BTreeMap<Slot, usize>,
    /// Each slot, and those in the column before it that lead to it.
    sources: BTreeMap<Slot, BTreeSet<Slot>>,
}

/// The picture scrolls within its frame. A screen reader gets the same as a list.
pub fn graph(id: &str, label: &str, nodes: &[Node]) -> Markup {
    let layout = Layout::of(nodes);
    let width = layout.columns.iter().max().map_or(0, |last| last * COLUMN + WIDTH) + 2;
    let height = layout.middles.values().max().map_or(0, |lowest| lowest + HEIGHT / 2) + 2;
    html! {
        div.graph id=(id) data-scrolls role="group" aria-label=(label) tabindex="0" {
            svg aria-hidden="true" width=(width) height=(height) viewBox={ "-1 -1 " (width) " " (height) } {
                path d=(layout.arrows()) {}
                @for (index, (node, &column)) in nodes.iter().zip(&layout.columns).enumerate() {
                    @let (x, y) = (column * COLUMN, layout.middle((column, index)) - HEIGHT / 2);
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

impl Layout {
    fn of(nodes: &[Node]) -> Self {
        let mut layout = Self { columns: Vec::new(), middles: BTreeMap::new(), sources: BTreeMap::new() };
        for (index, after) in direct_arrows(nodes).into_iter().enumerate() {
            let starts: Vec<Slot> =
                after.iter().filter_map(|&at| Some((*layout.columns.get(at)?, at))).collect();
            let column = starts.iter().map(|(column, _)| column + 1).max().unwrap_or(0);
            for &(first, earlier) in &starts {
                for passed in first + 1..column {
                    layout.sources.entry((passed, earlier)).or_default().insert((passed - 1, earlier));
                }
            }
            layout
                .sources
                .insert((column, index), starts.iter().map(|&(_, earlier)| (column - 1, earlier)).collect());
            layout.columns.push(column);
        }
        let slots: Vec<Slot> = layout.sources.keys().copied().collect();
        for column in slots.chunk_by(|one, next| one.0 == next.0) {
            // Each slot lies as near as it can to the highest of those that lead to it.
            let wish = |slot: &Slot| {
                layout.sources.get(slot).into_iter().flatten().map(|&source| layout.middle(source)).min()
            };
            let mut wishes: Vec<_> =
                column.iter().map(|slot| (wish(slot).unwrap_or(0), !layout.is_node(*slot), *slot)).collect();
            wishes.sort_unstable();
            let mut free = 0;
            for (wish, passes, slot) in wishes {
                let half = if passes { 0 } else { HEIGHT / 2 };
                let middle = wish.max(free + half);
                layout.middles.insert(slot, middle);
                free = middle + half + GAP;
            }
        }
        layout
    }

    fn is_node(&self, (column, index): Slot) -> bool {
        self.columns.get(index) == Some(&column)
    }

    fn middle(&self, slot: Slot) -> usize {
        self.middles.get(&slot).copied().unwrap_or(HEIGHT / 2)
    }

    fn arrows(&self) -> String {
        let mut path = String::new();
        for (&slot, sources) in self.sources.iter().filter(|(_, sources)| !sources.is_empty()) {
            let (x, y) = (slot.0 * COLUMN, self.middle(slot));
            let (start, bend) = (x + WIDTH - COLUMN, x - (COLUMN - WIDTH) / 2);
            for from in sources.iter().map(|&source| self.middle(source)) {
                path += &format!("M{start} {from}C{bend} {from} {bend} {y} {} {y}H{x}", x - 6);
            }
            path += &if self.is_node(slot) { "m-5-4l5 4l-5 4".to_owned() } else { format!("h{WIDTH}") };
        }
        path
    }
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
        let layout = Layout::of(&nodes([vec![], vec![0], vec![1], vec![0], vec![2, 3]]));
        assert_eq!(layout.columns, [0, 1, 2, 1, 3]);
        assert!(layout.middle((1, 1)).abs_diff(layout.middle((1, 3))) > HEIGHT);
        assert!(layout.middle((2, 2)).abs_diff(layout.middle((2, 3))) > HEIGHT / 2);
    }

    #[test]
    fn two_hundred_steps_that_each_wait_for_all_before_them_are_one_line() {
        let layout = Layout::of(&nodes((0..200).map(|index| (0..index).collect())));
        assert_eq!(layout.middles.len(), 200);
        assert!(layout.middles.values().all(|&middle| middle == HEIGHT / 2));
    }
}
