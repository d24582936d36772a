//! A process map: who does what, and in which order.

use std::collections::HashMap;

use serde::Deserialize;

use crate::{Arrow, Layout, Shape, Size};

pub const MOST_NODES: usize = 200;
pub const MOST_EDGES: usize = 400;

const MARGIN: usize = 26;
const LINE: usize = 15;
/// Wide enough for the small type of a screen and of a BPMN editor.
const LETTER: usize = 7;
const MOST_LINES: usize = 10;

/// Fields of other names are ignored, so a map may carry its evidence.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Process {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Node {
    pub id: String,
    #[serde(default)]
    pub kind: Kind,
    #[serde(default)]
    pub label: String,
    /// Who does it.
    #[serde(default)]
    pub lane: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Start,
    #[default]
    Task,
    /// Takes one of its ways out.
    Decision,
    /// Waits for all of its ways in, then takes all of its ways out.
    Parallel,
    End,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    #[serde(default)]
    pub label: String,
}

pub struct Picture<'a> {
    pub layout: Layout,
    /// The names of the layout's lanes, or none if no node names one.
    pub lanes: Vec<&'a str>,
    /// Each node's lane.
    pub lane_of: Vec<usize>,
    /// The positions of each edge's two nodes.
    pub ends: Vec<(usize, usize)>,
}

impl Kind {
    /// A task, unless the name is that of another kind.
    pub fn named(name: &str) -> Self {
        Self::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name))
            .unwrap_or_default()
    }
}

impl Process {
    /// Fails only if it is too large, or its ids do not tell which nodes an edge joins.
    pub fn picture(&self) -> Result<Picture<'_>, Vec<crate::Fault>> {
        let ends = self.ends()?;
        let (mut lanes, mut numbers) = (Vec::new(), HashMap::new());
        let lane_of = Vec::from_iter(self.nodes.iter().map(|node| {
            *numbers.entry(node.lane.trim().to_lowercase()).or_insert_with(|| {
                lanes.push(node.lane.trim());
                lanes.len() - 1
            })
        }));
        let shapes = self.nodes.iter().zip(&lane_of).map(|(node, &lane)| {
            let round = |side| Shape {
                size: Size { width: side, height: side },
                caption: room(&node.label, 90),
                lane,
            };
            match node.kind {
                Kind::Task => {
                    let height = Ord::max(64, room(&node.label, 118).height + 16).next_multiple_of(2);
                    Shape { size: Size { width: 132, height }, caption: Size::default(), lane }
                }
                Kind::Start | Kind::End => round(36),
                Kind::Decision | Kind::Parallel => round(50),
            }
        });
        let arrows = self.edges.iter().zip(&ends);
        let arrows = arrows.map(|(edge, &(from, to))| Arrow { from, to, caption: room(&edge.label, 90) });
        let layout = Layout::of(&Vec::from_iter(shapes), &Vec::from_iter(arrows), MARGIN).unwrap_or_default();
        if lanes == [""] {
            lanes.clear();
        }
        Ok(Picture { layout, lanes, lane_of, ends })
    }
}

/// What the words take when they wrap at `width`. It is an estimate, since the font is the reader's.
fn room(words: &str, width: usize) -> Size {
    let (mut lines, mut used, mut widest) = (0, width, 0);
    for word in words.split_whitespace() {
        let length: usize =
            word.chars().map(|letter| if letter < '\u{2E80}' { LETTER } else { 2 * LETTER }).sum();
        if used + LETTER + length <= width {
            used += LETTER + length;
        } else {
            (lines, used) = (lines + length.div_ceil(width), (length - 1) % width + 1);
        }
        widest = widest.max(used).max(length);
    }
    match lines {
        0 => Size::default(),
        _ => Size { width: width.min(widest + 2 * LETTER), height: lines.min(MOST_LINES) * LINE + 4 },
    }
}
