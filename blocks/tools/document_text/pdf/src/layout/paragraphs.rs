//! Joins the lines of a column into paragraphs.

use hayro::kurbo::Rect;

use super::{BREAK, Piece, bounds, chars, line, quantile};
use crate::glyph::{SOFT_HYPHEN, is_unspaced};

/// A long table is cut after this many rows, so that a citation points at something.
const MOST_ROWS: usize = 12;

struct Line {
    text: String,
    area: Rect,
    base: f64,
    size: f64,
}

pub fn of(rows: &[&[Piece<'_>]]) -> Vec<(String, Rect)> {
    let right_to_left = line::reads_right_to_left(rows.iter().flat_map(|row| chars(row)));
    let line = |row: &&[Piece<'_>]| {
        let main = row.iter().max_by_key(|piece| piece.letters.len())?;
        Some(Line {
            text: line::text(row, right_to_left),
            area: bounds(row),
            base: main.base,
            size: main.size,
        })
    };
    let lines: Vec<Line> = rows.iter().filter_map(line).collect();
    let pitch = |above: &Line, below: &Line| (below.base - above.base) / below.size;
    let pitches = lines.iter().zip(lines.iter().skip(1)).map(|(above, below)| pitch(above, below));
    let widest_pitch = (1.2 * quantile(pitches.collect(), 0.25).unwrap_or(0.0)).clamp(1.5, 2.4);
    let edge = lines.iter().map(|line| line.area.x1).fold(f64::MIN, f64::max);

    // Text that is justified, or set by TeX with no space glyphs, hyphenates. Other text breaks at real hyphens.
    let flush = lines.iter().filter(|line| edge - line.area.x1 < 0.4 * line.size).count();
    let spaced = rows.iter().copied().flatten().flat_map(|piece| piece.letters).any(|letter| letter.spaced);
    let hyphenates = !spaced || flush >= 3.max(lines.len() / 5);

    let mut paragraphs = Vec::<(String, Rect)>::new();
    let (mut above, mut length) = (None::<&Line>, 0);
    for line in &lines {
        let is_full = |above: &Line| edge - above.area.x1 < 1.5 * above.size;
        let goes_on = |above: &&Line| {
            let indent = (line.area.x0 - above.area.x0) / line.size;
            let is_first_line =
                (0.8..3.0).contains(&indent) && is_full(line) && above.text.ends_with(['.', '!', '?', '。']);
            pitch(above, line) <= widest_pitch
                && (line.size / above.size).max(above.size / line.size) < 1.2
                && !is_first_line
                && !(length >= MOST_ROWS && line.text.contains('\t'))
        };
        match above.filter(goes_on).zip(paragraphs.last_mut()) {
            Some((above, (text, area))) => {
                join(text, above, line, is_full(above), hyphenates);
                (*area, length) = (area.union(line.area), length + 1);
            }
            None => {
                paragraphs.push((line.text.clone(), line.area));
                length = 1;
            }
        }
        above = Some(line);
    }
    paragraphs.iter_mut().for_each(|(text, _)| *text = show_soft_hyphens(text));
    paragraphs
}

fn join(text: &mut String, above: &Line, line: &Line, above_is_full: bool, hyphenates: bool) {
    let head = above.text.rsplit(' ').next().unwrap_or_default();
    let tail = line.text.split([' ', '\t']).next().unwrap_or_default();
    let is_plain = |word: &str| !word.contains(['-', '@', '/', '_']);
    let hyphenated = head.strip_suffix(['-', '‐']).filter(|stem| stem.ends_with(char::is_alphabetic));
    // The cell that goes on in the next line need not be the row's last.
    let in_table = above.text.contains('\t') || line.text.contains('\t');
    match hyphenated {
        _ if in_table => text.push('\n'),
        _ if head.ends_with(SOFT_HYPHEN) && tail.starts_with(char::is_alphabetic) => _ = text.pop(),
        Some(stem) if tail.starts_with(char::is_lowercase) => {
            if (hyphenates || head.ends_with('‐')) && is_plain(stem) && is_plain(tail) {
                text.pop();
                text.push(BREAK);
            }
        }
        _ if above_is_full && head.ends_with(is_unspaced) && tail.starts_with(is_unspaced) => {}
        _ => text.push('\n'),
    }
    text.push_str(&line.text);
}

/// Some fonts name their one hyphen glyph the soft hyphen, so one that is drawn within a line is a hyphen.
fn show_soft_hyphens(text: &str) -> String {
    text.replace(SOFT_HYPHEN, "-")
}
