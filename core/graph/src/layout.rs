//! Puts shapes in columns from left to right, within their lanes, and routes arrows between them.
//!
//! An arrow takes a slot of its own in each column that it passes, and turns only in the channels
//! between columns. One that leads back runs along a rail below its lane. So none crosses a shape.

#![allow(clippy::indexing_slicing, reason = "`Layout::of` checks the arrows, and makes every other index")]

use std::collections::{BTreeMap, HashMap};

const GAP: usize = 14;
const CHANNEL_MARGIN: usize = 14;
const TRACK: usize = 12;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Shape {
    pub size: Size,
    /// Room for words below it.
    pub caption: Size,
    pub lane: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub caption: Size,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub shape: Rect,
    pub caption: Rect,
}

/// From the middle of one shape's right side to the middle of another's left side.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    pub points: Vec<(usize, usize)>,
    pub caption: Rect,
}

/// In the order of the shapes, the arrows and the lanes' numbers.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Layout {
    pub size: Size,
    pub places: Vec<Place>,
    pub routes: Vec<Route>,
    pub lanes: Vec<Rect>,
}

/// A shape, or the room that an arrow needs in a column.
#[derive(Default)]
struct Slot {
    shape: Shape,
    column: usize,
    sources: Vec<usize>,
    middle: usize,
}

/// A side of a channel, and a height.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Port {
    Left(usize),
    Right(usize),
}

/// A channel, which lies left of the column of the same number, and where an arrow enters and leaves it.
type Turn = (usize, Port, Port);

impl Port {
    fn height(self) -> usize {
        let (Self::Left(y) | Self::Right(y)) = self;
        y
    }
}

impl Layout {
    /// `margin` stays free inside each lane's edges. `None` if an arrow names no shape.
    pub fn of(shapes: &[Shape], arrows: &[Arrow], margin: usize) -> Option<Self> {
        if arrows.iter().any(|arrow| arrow.from.max(arrow.to) >= shapes.len()) {
            return None;
        }
        let columns = columns(shapes.len(), arrows);
        let mut slots: Vec<_> = shapes
            .iter()
            .zip(columns)
            .map(|(&shape, column)| Slot { shape, column, ..Slot::default() })
            .collect();
        let mut shared = HashMap::new();
        let chains: Vec<_> = arrows.iter().map(|arrow| chain(arrow, &mut slots, &mut shared)).collect();
        let heights = stack(&mut slots, shapes.len(), margin);

        let count = slots.iter().map(|slot| slot.column + 1).max().unwrap_or(0);
        let mut widths = vec![0; count];
        for Slot { shape, column, .. } in &slots {
            widths[*column] = widths[*column].max(shape.size.width).max(shape.caption.width);
        }
        let turns: Vec<_> = chains.iter().map(|chain| turns(chain, &slots)).collect();
        let tracks = tracks(turns.iter().flatten(), count + 1);
        let (mut channels, mut lefts, mut x) = (Vec::new(), Vec::new(), margin);
        for (number, tracks) in tracks.iter().enumerate() {
            channels.push(x + CHANNEL_MARGIN + TRACK / 2);
            let is_unused = tracks.is_empty() && (number == 0 || number == count);
            x += if is_unused { 0 } else { 2 * CHANNEL_MARGIN + TRACK * tracks.len().max(1) };
            lefts.push(x);
            x += widths.get(number).unwrap_or(&margin);
        }

        let place = |slot: &Slot| {
            let centred = |Size { width, height }, y| Rect {
                x: lefts[slot.column] + (widths[slot.column] - width) / 2,
                y,
                width,
                height,
            };
            let shape = centred(slot.shape.size, slot.middle - slot.shape.size.height / 2);
            Place { shape, caption: centred(slot.shape.caption, shape.y + shape.height) }
        };
        let track = |channel: usize, port| Some(channels[channel] + TRACK * tracks[channel].get(&port)?);
        let routes = arrows.iter().zip(&chains).zip(&turns).map(|((arrow, chain), turns)| {
            let (from, to) = (&slots[arrow.from], &slots[arrow.to]);
            let mut points = vec![(place(from).shape.x + from.shape.size.width, from.middle)];
            for &(channel, start, end) in turns {
                let x = track(channel, start).unwrap_or_default();
                // It slants past an arrow that leaves the last column at this height, so as not to join it.
                let other = track(channel, Port::Left(end.height())).map_or(0, |x| x + TRACK / 2);
                points.extend([(x, start.height()), (x.max(other), end.height())]);
            }
            points.push((place(to).shape.x, to.middle));
            let caption = (arrow.caption != Size::default()).then(|| place(&slots[chain[1]]).caption);
            Route { points, caption: caption.unwrap_or_default() }
        });
        let lanes =
            heights.windows(2).map(|edges| Rect { x: 0, y: edges[0], width: x, height: edges[1] - edges[0] });
        Some(Self {
            size: Size { width: x, height: heights.last().copied().unwrap_or(0) },
            places: slots[..shapes.len()].iter().map(place).collect(),
            routes: routes.collect(),
            lanes: lanes.collect(),
        })
    }
}

/// Each shape lies right of all that lead to it, except by an arrow that closes a circle.
fn columns(count: usize, arrows: &[Arrow]) -> Vec<usize> {
    let (mut leaving, mut is_entered) = (vec![Vec::new(); count], vec![false; count]);
    for arrow in arrows {
        leaving[arrow.from].push(arrow);
        is_entered[arrow.to] = true;
    }
    let (mut seen, mut finished) = (vec![false; count], Vec::new());
    for root in (0..count).filter(|&shape| !is_entered[shape]).chain(0..count) {
        let mut path = Vec::from_iter((!seen[root]).then(|| (root, leaving[root].iter())));
        seen[root] = true;
        while let Some((shape, rest)) = path.last_mut() {
            match rest.find(|arrow| !seen[arrow.to]) {
                Some(arrow) => {
                    seen[arrow.to] = true;
                    path.push((arrow.to, leaving[arrow.to].iter()));
                }
                None => {
                    finished.push(*shape);
                    path.pop();
                }
            }
        }
    }
    let (mut columns, mut placed) = (vec![0; count], vec![false; count]);
    for &shape in finished.iter().rev() {
        placed[shape] = true;
        for arrow in leaving[shape].iter().filter(|arrow| !placed[arrow.to]) {
            let length = if arrow.caption == Size::default() { 1 } else { 2 };
            columns[arrow.to] = columns[arrow.to].max(columns[shape] + length);
        }
    }
    columns
}

/// The slots along an arrow. The second holds its caption. A rail is a slot without sources.
fn chain(arrow: &Arrow, slots: &mut Vec<Slot>, shared: &mut HashMap<(usize, usize), usize>) -> Vec<usize> {
    let (first, last, lane) =
        (slots[arrow.from].column, slots[arrow.to].column, slots[arrow.from].shape.lane);
    let mut shape = Shape { caption: arrow.caption, lane, ..Shape::default() };
    if last <= first {
        slots.push(Slot { shape, column: first, ..Slot::default() });
        return vec![arrow.from, slots.len() - 1, arrow.to];
    }
    let (mut chain, mut before) = (vec![arrow.from], arrow.from);
    for column in first + 1..last {
        let mut add = || {
            slots.push(Slot { shape, column, sources: vec![before], middle: 0 });
            slots.len() - 1
        };
        // Arrows from one shape that have nothing to say run together until they part.
        before = match arrow.caption == Size::default() {
            true => *shared.entry((arrow.from, column)).or_insert_with(add),
            false => add(),
        };
        chain.push(before);
        shape.caption = Size::default();
    }
    slots[arrow.to].sources.push(before);
    chain.push(arrow.to);
    chain
}

/// Gives each slot its height, and returns the edges of the lanes.
fn stack(slots: &mut [Slot], shapes: usize, margin: usize) -> Vec<usize> {
    let mut lanes =
        vec![BTreeMap::<_, Vec<_>>::new(); slots.iter().map(|slot| slot.shape.lane + 1).max().unwrap_or(0)];
    for (index, slot) in slots.iter().enumerate() {
        let is_rail = index >= shapes && slot.sources.is_empty();
        lanes[slot.shape.lane].entry((is_rail, slot.column)).or_default().push(index);
    }
    let mut edges = vec![0];
    for (lane, columns) in lanes.into_iter().enumerate() {
        let top = edges[lane] + margin;
        let row =
            top + columns.values().flatten().map(|&at| slots[at].shape.size.height / 2).max().unwrap_or(0);
        let mut bottom = top;
        for ((is_rail, _), mut column) in columns {
            // Each slot lies as near as it can to the highest of those that lead to it.
            let wish = |slots: &[Slot], at: usize| {
                let sources = slots[at].sources.iter().map(|&source| &slots[source]);
                sources
                    .filter(|source| source.shape.lane == lane)
                    .map(|source| source.middle)
                    .min()
                    .unwrap_or(row)
            };
            column.sort_by_cached_key(|&at| wish(slots, at));
            let mut free = if is_rail { bottom + GAP } else { top };
            for at in column {
                let Shape { size, caption, .. } = slots[at].shape;
                slots[at].middle = wish(slots, at).max(free + size.height / 2);
                let end = slots[at].middle + size.height.div_ceil(2) + caption.height;
                (bottom, free) = (bottom.max(end), end + GAP);
            }
        }
        edges.push(bottom + margin);
    }
    edges
}

fn turns(chain: &[usize], slots: &[Slot]) -> Vec<Turn> {
    if let &[from, rail, to] = chain
        && slots[to].column <= slots[from].column
    {
        let (from, rail, to) = (&slots[from], slots[rail].middle, &slots[to]);
        return vec![
            (from.column + 1, Port::Left(from.middle), Port::Left(rail)),
            (to.column, Port::Right(rail), Port::Right(to.middle)),
        ];
    }
    let pairs = chain.windows(2).map(|pair| (&slots[pair[0]], &slots[pair[1]]));
    let bends = pairs.filter(|(from, to)| from.middle != to.middle);
    bends.map(|(from, to)| (to.column, Port::Left(from.middle), Port::Right(to.middle))).collect()
}

/// In each channel, the number of the upright track that the arrows from each port take.
fn tracks<'a>(turns: impl Iterator<Item = &'a Turn>, channels: usize) -> Vec<BTreeMap<Port, usize>> {
    let mut starts = vec![BTreeMap::new(); channels];
    for &(channel, start, end) in turns {
        starts[channel].entry(start).or_insert(end.height() > start.height());
    }
    let number = |starts: BTreeMap<Port, bool>| {
        let mut order = Vec::from_iter(starts);
        // Whichever is ahead in its direction turns first, so that they need not cross.
        order.sort_by_key(|&(port, goes_down)| {
            let ahead = if goes_down { usize::MAX - port.height() } else { port.height() };
            (matches!(port, Port::Right(_)), ahead)
        });
        order.into_iter().map(|(port, _)| port).zip(0..).collect()
    };
    starts.into_iter().map(number).collect()
}
