//! From glyphs to paragraphs in reading order.
//!
//! The glyphs of each direction are turned so that their lines run from left to right, and one set
//! of rules then serves rotated pages and vertical Japanese as well.

mod columns;
mod gutters;
mod line;
mod paragraphs;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use hayro::kurbo::{Affine, Rect, Vec2};

use crate::glyph::{Glyph, is_unspaced};

/// Stands for a hyphen at the end of a line, which may or may not belong to the word.
pub const BREAK: char = '\u{1}';
/// A gap of this many times the font size is more than a space.
const GUTTER: f64 = 0.8;
/// Directions are rounded to this many degrees, since each line of a text layer has its own slope.
const DIRECTION_STEP: i16 = 15;

#[derive(Debug)]
pub struct Block {
    pub text: String,
    pub area: Rect,
    /// "Header" or "Footer", if it stands where one would.
    pub margin: Option<&'static str>,
}

/// A glyph on a level line.
#[derive(Clone, Copy)]
struct Letter {
    char: char,
    left: f64,
    right: f64,
    base: f64,
    size: f64,
    /// The file has a space before it.
    spaced: bool,
    filled: bool,
}

/// Letters that were written one after another and stand side by side.
#[derive(Clone, Copy)]
struct Piece<'a> {
    letters: &'a [Letter],
    bounds: Rect,
    base: f64,
    size: f64,
    /// Its place in the order of writing.
    order: usize,
}

/// The paragraphs of a page, with their areas as fractions of it.
pub fn blocks(glyphs: &[Glyph], page: Rect) -> Vec<Block> {
    let skew = skew(glyphs);
    let mut directions: Vec<_> = by_direction(glyphs, skew).into_iter().collect();
    directions.sort_by_key(|(_, letters)| std::cmp::Reverse(letters.len()));
    let mut blocks = Vec::new();
    for (degrees, letters) in directions {
        let to_page = Affine::rotate(f64::from(degrees).to_radians() + skew);
        let to_shares = Affine::scale_non_uniform(page.width().recip(), page.height().recip()) * to_page;
        let level_page = to_page.inverse().transform_rect_bbox(page);
        for (margin, mut column) in columns::of_page(pieces(&letters), level_page) {
            let found = paragraphs::of(&rows(&mut column)).into_iter();
            blocks.extend(found.map(|(text, area)| Block {
                text,
                area: to_shares.transform_rect_bbox(area),
                margin,
            }));
        }
    }
    blocks
}

/// The text in the order of writing, for glyphs whose places mean nothing to a reader.
pub fn as_written(glyphs: &[Glyph]) -> String {
    let words = glyphs.chunk_by(|one, next| one.size < 0.01 || one.is_followed_by(next, 0.15));
    let text: String = words.flat_map(|word| word.iter().map(|glyph| glyph.char).chain([' '])).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The small angle by which a scanned page, and so its text layer, is crooked.
fn skew(glyphs: &[Glyph]) -> f64 {
    let step = f64::from(DIRECTION_STEP).to_radians();
    let angles = glyphs.iter().step_by(16).map(|glyph| glyph.along.angle());
    quantile(angles.map(|angle| angle - (angle / step).round() * step).collect(), 0.5).unwrap_or(0.0)
}

fn by_direction(glyphs: &[Glyph], skew: f64) -> BTreeMap<i16, Vec<Letter>> {
    // Browsers set vertical text as upright glyphs, one below the other.
    let is_below = |one: &Glyph, next: &Glyph| {
        let step = (next.origin - one.origin) / one.size;
        is_unspaced(one.char)
            && is_unspaced(next.char)
            && step.dot(one.along).abs() < 0.2
            && (0.8..1.15).contains(&one.along.cross(step))
    };
    let (mut directions, mut spaced) = (BTreeMap::<_, Vec<Letter>>::new(), false);
    let mut last = (Vec2::ZERO, 0, Vec2::ZERO);
    for stack in glyphs.chunk_by(is_below) {
        for &(mut glyph) in stack {
            if glyph.char == ' ' {
                spaced = true;
                continue;
            }
            if stack.len() > 2 {
                glyph = Glyph { origin: glyph.point(0.0, 0.88), along: glyph.along.turn_90(), ..glyph };
            }
            if glyph.along != last.0 {
                let steps = ((glyph.along.angle() - skew).to_degrees() / f64::from(DIRECTION_STEP)).round();
                let degrees = (steps as i16 * DIRECTION_STEP).rem_euclid(360);
                last = (glyph.along, degrees, Vec2::from_angle(f64::from(degrees).to_radians() + skew));
            }
            let (origin, (_, degrees, along)) = (glyph.origin.to_vec2(), last);
            let (left, base) = (along.dot(origin), along.cross(origin));
            let letter = Letter {
                char: glyph.char,
                left,
                right: left + glyph.width,
                base,
                size: glyph.size,
                filled: glyph.filled,
                spaced,
            };
            directions.entry(degrees).or_default().push(letter);
            spaced = false;
        }
    }
    directions
}

fn pieces(letters: &[Letter]) -> Vec<Piece<'_>> {
    let goes_on = |one: &Letter, next: &Letter| {
        let size = one.size.max(next.size);
        // An accent is set by stepping back.
        let back = if line::is_accent(one.char) || line::is_accent(next.char) { size } else { 0.0 };
        (next.base - one.base).abs() < 0.5 * size
            && next.left >= one.left - back - 0.01
            && next.left - one.right < GUTTER * one.size.min(next.size) + back
    };
    let pieces = letters.chunk_by(goes_on).enumerate().filter_map(|(order, letters)| {
        let main = letters
            .iter()
            .reduce(|main, letter| if letter.size > 1.1 * main.size { letter } else { main })?;
        let left = letters.iter().map(|letter| letter.left).fold(f64::MAX, f64::min);
        let right = letters.iter().map(|letter| letter.right).fold(left, f64::max);
        let bounds = Rect::new(left, main.base - 0.75 * main.size, right, main.base + 0.2 * main.size);
        Some(Piece { letters, bounds, base: main.base, size: main.size, order })
    });
    pieces.collect()
}

/// Sorts pieces into the lines that they share, from the top down and from left to right.
fn rows<'p, 'a>(pieces: &'p mut [Piece<'a>]) -> Vec<&'p [Piece<'a>]> {
    pieces.sort_by(|one, other| one.base.total_cmp(&other.base));
    let (mut rows, mut rest) = (Vec::new(), pieces);
    while let Some(&first) = rest.first() {
        let is_level = |piece: &&Piece<'_>| {
            let (small, large) = (piece.size.min(first.size), piece.size.max(first.size));
            piece.base - first.base <= 0.45 * large.min(1.6 * small)
        };
        let (row, later) = rest.split_at_mut(rest.iter().take_while(is_level).count().max(1));
        row.sort_by(|one, other| one.bounds.x0.total_cmp(&other.bounds.x0));
        rows.push(&*row);
        rest = later;
    }
    rows
}

fn bounds(pieces: &[Piece<'_>]) -> Rect {
    pieces.iter().map(|piece| piece.bounds).reduce(|all, piece| all.union(piece)).unwrap_or_default()
}

fn chars<'a>(pieces: &'a [Piece<'_>]) -> impl Iterator<Item = char> + 'a {
    pieces.iter().flat_map(|piece| piece.letters).map(|letter| letter.char)
}

/// The value that this share of the values lies below.
fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let index = (values.len().checked_sub(1)? as f64 * share) as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}
