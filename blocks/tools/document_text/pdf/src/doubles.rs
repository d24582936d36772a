//! Glyphs that are drawn twice, for a bold look, an outline or a shadow.

use foldhash::HashMap;
use hayro::kurbo::Rect;

use crate::sight::Judged;

/// Keeps one of each pair, the visible one if there is one.
pub fn drop_doubles(judged: &mut Vec<Judged>) {
    if are_apart(judged) {
        return;
    }
    let mut places = HashMap::<_, usize>::with_capacity_and_hasher(judged.len(), Default::default());
    let mut kept: Vec<Judged> = Vec::with_capacity(judged.len());
    for &(glyph, unseen) in judged.iter() {
        let size = glyph.size.round().max(1.0);
        let reach = reach(size, glyph.width);
        let cell = |at: f64| (at / (0.6 * size)) as i32;
        let around = |at: f64| cell(at - reach)..=cell(at + reach);
        let key = |x, y| (glyph.char, size as u16, x, y);
        let mut near = around(glyph.origin.x)
            .flat_map(|x| around(glyph.origin.y).map(move |y| (x, y)))
            .filter_map(|(x, y)| places.get(&key(x, y)).copied());
        let is_twin = |(other, _): &Judged| {
            let offset = other.origin - glyph.origin;
            offset.x.abs().max(offset.y.abs()) <= reach
        };
        match near.find(|&index| kept.get(index).is_some_and(is_twin)).and_then(|index| kept.get_mut(index)) {
            Some(twin) if twin.1.is_some() && unseen.is_none() => *twin = (glyph, None),
            Some(_) => {}
            None => {
                places.insert(key(cell(glyph.origin.x), cell(glyph.origin.y)), kept.len());
                kept.push((glyph, unseen));
            }
        }
    }
    *judged = kept;
}

/// How far a glyph's twin can be from it, across and down.
fn reach(size: f64, width: f64) -> f64 {
    (0.15 * size).min(0.45 * width).max(0.001)
}

/// Proves for most pages, without a look-up for each glyph, that there are no twins: the glyphs
/// move on along level lines, and no two lines touch.
fn are_apart(judged: &[Judged]) -> bool {
    let farthest = |(glyph, _): &Judged| reach(glyph.size + 1.0, glyph.width);
    let moves_on = |one: &Judged, next: &Judged| {
        one.0.origin.y == next.0.origin.y && next.0.origin.x - one.0.origin.x > farthest(next)
    };
    let line = |line: &[Judged]| Some(Rect::from_points(line.first()?.0.origin, line.last()?.0.origin));
    let mut lines: Vec<Rect> = judged.chunk_by(moves_on).filter_map(line).collect();
    let most = judged.iter().map(farthest).fold(0.0, f64::max);
    lines.sort_unstable_by(|one, other| one.y0.total_cmp(&other.y0));
    lines.chunk_by_mut(|above, below| below.y0 - above.y0 <= most).all(|row| {
        row.sort_unstable_by(|one, other| one.x0.total_cmp(&other.x0));
        row.is_sorted_by(|one, next| next.x0 - one.x1 > most)
    })
}

#[cfg(test)]
mod tests {
    use hayro::kurbo::{Point, Vec2};

    use super::*;
    use crate::glyph::Glyph;

    #[test]
    fn a_line_is_dropped_only_if_it_lies_on_another() {
        let line = |x: f64, y: f64| {
            (0..).zip("all".chars()).map(move |(at, char)| {
                let (origin, along) = (Point::new(x + 5.0 * f64::from(at), y), Vec2::new(1.0, 0.0));
                (Glyph { char, origin, along, width: 5.0, size: 10.0, run: 0, filled: false }, None)
            })
        };
        for (x, y, kept) in [
            (0.0, 0.0, 6),
            (1.4, -1.4, 6),
            (-1.4, 1.4, 6),
            (5.0, 0.0, 8),
            (1.6, 0.0, 9),
            (0.0, 1.6, 9),
            (15.0, 0.0, 9),
        ] {
            let mut judged = Vec::from_iter(line(0.0, 0.0).chain(line(0.0, 12.0)).chain(line(x, y)));
            drop_doubles(&mut judged);
            assert_eq!(judged.len(), kept, "{x} {y}");
        }
    }
}
