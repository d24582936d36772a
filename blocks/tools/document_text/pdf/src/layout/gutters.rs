//! Finds the blank strips that run down a page.

use std::ops::Range;

use super::Piece;

/// Keeps the work in proportion to the page.
const MOST_GUTTERS: usize = 12;

/// Pieces with blank paper above and below them all.
pub struct Band {
    pub pieces: Range<usize>,
    pub top: f64,
    pub bottom: f64,
}

/// Sorts the pieces from the top down, into bands.
pub fn bands(pieces: &mut [Piece<'_>]) -> Vec<Band> {
    pieces.sort_by(|one, other| one.bounds.y0.total_cmp(&other.bounds.y0));
    let mut bands = Vec::<Band>::new();
    for (index, Piece { bounds, .. }) in pieces.iter().enumerate() {
        match bands.last_mut() {
            Some(band) if bounds.y0 < band.bottom => {
                (band.pieces.end, band.bottom) = (index + 1, band.bottom.max(bounds.y1));
            }
            _ => bands.push(Band { pieces: index..index + 1, top: bounds.y0, bottom: bounds.y1 }),
        }
    }
    bands
}

/// A blank strip beside a range of the pieces.
#[derive(Clone)]
pub struct Gutter {
    pub left: f64,
    pub right: f64,
    pub pieces: Range<usize>,
}

impl Gutter {
    fn width(&self) -> f64 {
        self.right - self.left
    }

    /// Its parts that run on through a band with these blanks.
    fn through<'a>(&'a self, blanks: &'a [Self], least: f64) -> impl Iterator<Item = (usize, Self)> + 'a {
        let first = blanks.partition_point(|blank| blank.right <= self.left);
        let met = blanks.iter().enumerate().skip(first).take_while(|(_, blank)| blank.left < self.right);
        let parts = met.map(|(index, blank)| {
            let pieces = self.pieces.start.min(blank.pieces.start)..self.pieces.end.max(blank.pieces.end);
            (index, Self { left: self.left.max(blank.left), right: self.right.min(blank.right), pieces })
        });
        parts.filter(move |(_, part)| part.width() >= least)
    }
}

/// Whether a gutter may pass between two pieces of a line that were written one after the other.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    Keep,
    Cut,
}

/// The longest gutters that are `least` wide, the longest first.
pub fn longest(pieces: &[Piece<'_>], bands: &[Band], least: f64, rows: Rows) -> Vec<Gutter> {
    let blanks: Vec<_> = bands.iter().map(|band| blanks(pieces, band, least, rows)).collect();
    let (mut open, mut closed) = (Vec::<Gutter>::new(), Vec::new());
    for blanks in &blanks {
        let mut fresh: Vec<_> = blanks.iter().map(Some).collect();
        let mut next = Vec::new();
        for gutter in open {
            let count = next.len();
            for (index, part) in gutter.through(blanks, least) {
                fresh.get_mut(index).and_then(Option::take);
                next.push(part);
            }
            if next.len() == count {
                closed.push(gutter);
            }
        }
        next.extend(fresh.into_iter().flatten().cloned());
        open = next;
    }
    closed.append(&mut open);
    closed.retain(|gutter| gutter.left > f64::MIN && gutter.right < f64::MAX);
    keep_longest(&mut closed, 2 * MOST_GUTTERS);
    // The sweep starts no gutter beside one that is open, so a gutter may begin higher than it was found.
    for gutter in &mut closed {
        let above = bands.partition_point(|band| band.pieces.start < gutter.pieces.start);
        for blanks in blanks.iter().take(above).rev() {
            let parts = gutter.through(blanks, least).map(|(_, part)| part);
            let Some(longer) = parts.max_by(|one, other| one.width().total_cmp(&other.width())) else {
                break;
            };
            *gutter = longer;
        }
    }
    keep_longest(&mut closed, MOST_GUTTERS);
    closed
}

fn keep_longest(gutters: &mut Vec<Gutter>, most: usize) {
    gutters.sort_by(|one, other| {
        other.pieces.len().cmp(&one.pieces.len()).then(other.width().total_cmp(&one.width()))
    });
    gutters.truncate(most);
}

/// The blank stretches of a band from left to right, with both margins.
fn blanks(pieces: &[Piece<'_>], band: &Band, least: f64, rows: Rows) -> Vec<Gutter> {
    let mut inside: Vec<_> = pieces.get(band.pieces.clone()).into_iter().flatten().collect();
    inside.sort_unstable_by_key(|piece| piece.order);
    let same_row = |one: &&Piece<'_>, next: &&Piece<'_>| {
        rows == Rows::Keep
            && one.order + 1 == next.order
            && (one.base - next.base).abs() < 0.7 * one.size.min(next.size)
    };
    let spans = inside
        .chunk_by(same_row)
        .filter_map(|row| row.iter().map(|piece| piece.bounds).reduce(|all, one| all.union(one)));
    let mut spans: Vec<_> = spans.map(|span| (span.x0, span.x1)).collect();
    spans.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    let (mut blanks, mut edge) = (Vec::new(), f64::MIN);
    for (left, right) in spans.into_iter().chain([(f64::MAX, f64::MAX)]) {
        if left - edge >= least {
            blanks.push(Gutter { left: edge, right: left, pieces: band.pieces.clone() });
        }
        edge = edge.max(right);
    }
    blanks
}
