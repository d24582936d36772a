//! Tells columns, which are read one after the other, from tables, which are read row by row.

use hayro::kurbo::Rect;

use super::gutters::{self, Band, Gutter, Rows, bands};
use super::{GUTTER, Piece, bounds, chars, line, quantile, rows};

/// Keeps the work in proportion to the page.
const MOST_DEPTH: u8 = 16;
/// Baselines this close, in font sizes, are level.
const LEVEL: f64 = 0.25;

type Column<'a> = Vec<Piece<'a>>;

/// The parts of a page in reading order. Those in its top or bottom margin are named.
pub fn of_page(mut pieces: Column<'_>, page: Rect) -> Vec<(Option<&'static str>, Column<'_>)> {
    let bands = bands(&mut pieces);
    let margin = 0.1 * page.height();
    let breaks = || {
        bands.windows(2).filter_map(|pair| pair.first().zip(pair.last())).filter(|(above, below)| {
            let size = |band: &Band| pieces.get(band.pieces.start).map_or(0.0, |piece| piece.size);
            below.top - above.bottom > 1.2 * size(above).max(size(below))
        })
    };
    let header = breaks().find(|(above, _)| above.bottom < page.y0 + margin);
    let footer = breaks().rfind(|(_, below)| below.top > page.y1 - margin);
    let body_start = header.map_or(0, |(above, _)| above.pieces.end);
    let body_end = footer.map_or(pieces.len(), |(_, below)| below.pieces.start);
    let footer = pieces.split_off(body_end);
    let body = pieces.split_off(body_start.min(body_end));
    let mut parts = Vec::new();
    for (name, pieces) in [(Some("Header"), pieces), (None, body), (Some("Footer"), footer)] {
        let mut columns = Vec::new();
        divide(pieces, 0, &mut columns);
        parts.extend(columns.into_iter().map(|column| (name, column)));
    }
    parts
}

/// Adds the columns among `pieces`, and says whether there was more than one.
fn divide<'a>(mut pieces: Column<'a>, depth: u8, columns: &mut Vec<Column<'a>>) -> bool {
    let size = quantile(pieces.iter().map(|piece| piece.size).collect(), 0.5);
    let Some(size) = size.filter(|_| depth < MOST_DEPTH && pieces.len() > 3) else {
        columns.push(pieces);
        return false;
    };
    let bands = bands(&mut pieces);
    let mut candidates = Vec::new();
    for rows in [Rows::Keep, Rows::Cut] {
        let found = gutters::longest(&pieces, &bands, GUTTER * size, rows);
        candidates
            .extend(found.into_iter().filter(|gutter| gutter.pieces.len() > 3).map(|gutter| (gutter, rows)));
    }
    candidates.sort_by_key(|(gutter, _)| std::cmp::Reverse(gutter.pieces.len()));
    if let Some(parts) = candidates.iter().find_map(|(gutter, rows)| split(&pieces, gutter, *rows)) {
        parts.into_iter().for_each(|part| _ = divide(part, depth + 1, columns));
        return true;
    }
    // Columns may share their gutter with a table above or below, so try between the widest gaps.
    let gap = |above: &Band, below: &Band| below.top - above.bottom;
    let widest =
        bands.iter().zip(bands.iter().skip(1)).map(|(above, below)| gap(above, below)).fold(0.0, f64::max);
    let (before, mut found) = (columns.len(), false);
    if widest > 0.7 * size && !candidates.is_empty() {
        for group in bands.chunk_by(|above, below| gap(above, below) < 0.8 * widest) {
            let part = group.iter().filter_map(|band| pieces.get(band.pieces.clone())).flatten();
            found |= divide(part.copied().collect(), depth + 1, columns);
        }
    }
    if !found {
        columns.truncate(before);
        columns.push(pieces);
    }
    found
}

/// What is above, the two columns and what is below, if the gutter parts columns.
fn split<'a>(pieces: &[Piece<'a>], gutter: &Gutter, rows: Rows) -> Option<[Column<'a>; 4]> {
    let beside = pieces.get(gutter.pieces.clone())?;
    let (mut first, mut second): (Column<'_>, Column<'_>) =
        beside.iter().partition(|piece| piece.bounds.x0 < gutter.left.midpoint(gutter.right));
    if line::reads_right_to_left(chars(beside)) {
        std::mem::swap(&mut first, &mut second);
    }
    // A title over the second column was written before the first, and a closing line after the second.
    let (start, end) = (first.iter().map(order).min()?, second.iter().map(order).max()?);
    let (top, bottom) = (bounds(&first).y0, bounds(&second).y1);
    let in_order = 2 * second.iter().filter(|piece| piece.order > start).count() > second.len();
    let title: Column<'_> =
        second.extract_if(.., |piece| in_order && piece.bounds.y1 < top && piece.order < start).collect();
    let closing: Column<'_> =
        first.extract_if(.., |piece| in_order && piece.bounds.y0 > bottom && piece.order > end).collect();
    are_columns(&mut first, &mut second, rows).then_some(())?;
    let mut above = [pieces.get(..gutter.pieces.start)?, &title].concat();
    take_headings(&mut above, [&mut first, &mut second]);
    Some([above, first, second, [&closing, pieces.get(gutter.pieces.end..)?].concat()])
}

/// Two headings are often written as one row, before the blocks that they head.
fn take_headings<'a>(above: &mut Column<'a>, columns: [&mut Column<'a>; 2]) {
    let Some((rest, &[one, other])) = above.split_last_chunk() else { return };
    let heads = |heading: &Piece<'_>, column: &[Piece<'_>]| {
        let block = column.first().map(|top| top.bounds).unwrap_or_default();
        (block.x0 - heading.bounds.x0).abs() < heading.size
            && block.y0 - heading.bounds.y1 < 3.0 * heading.size
            && !is_figure(&[*heading])
    };
    let is_own_row = rest.last().is_none_or(|piece| piece.bounds.y1 <= one.bounds.y0);
    let [first, second] = columns;
    let (one, other) = if one.bounds.x0 < other.bounds.x0 { (one, other) } else { (other, one) };
    if is_own_row && heads(&one, first) && heads(&other, second) {
        first.push(one);
        second.push(other);
        above.truncate(above.len() - 2);
    }
}

fn order(piece: &Piece<'_>) -> usize {
    piece.order
}

fn are_columns(first: &mut [Piece<'_>], second: &mut [Piece<'_>], crossed: Rows) -> bool {
    let sides =
        first.iter().map(|piece| (piece.order, false)).chain(second.iter().map(|piece| (piece.order, true)));
    let mut sides: Vec<_> = sides.collect();
    sides.sort_unstable();
    let turns = sides.chunk_by(|one, next| one.1 == next.1).count() - 1;
    let (first, second) = (rows(first), rows(second));
    let (few, many) = if first.len() < second.len() { (&first, &second) } else { (&second, &first) };
    if few.len() < 2 || share(few, |row| has_partner(row, many, 3.0)) < 0.5 {
        return false;
    }
    let level = share(few, |row| has_partner(row, many, LEVEL));
    let is_figures = |row: &[Piece<'_>]| row.chunks(1).filter(|cell| is_figure(cell)).count() >= 2;
    let is_filled =
        |row: &[Piece<'_>]| row.iter().any(|piece| piece.letters.iter().any(|letter| letter.filled));
    let is_item = |row: &[Piece<'_>]| is_figures(row) && has_partner(row, &first, LEVEL);
    if share(&first, is_filled).max(share(&second, is_filled)) > 0.7
        || 2.0 * share(&second, is_item) > share(&second, is_figures)
    {
        return false;
    }
    let figures = [share(&first, is_figure), share(&second, is_figure)];
    let is_label =
        |row: &[Piece<'_>]| chars(row).nth(2).is_none() || matches!(chars(row).last(), Some(':' | '：'));
    let pairs = share(&first, is_label) > 0.5
        || figures.iter().any(|&share| share > 0.5)
        || matches!(figures, [0.0, 0.3..=1.0]) && few.len() == many.len();
    // Programs write columns one after the other, and nearly always tables row by row.
    if crossed == Rows::Keep && turns <= 2.max(few.len() / 3) {
        return level < 0.75 || !pairs;
    }
    // Otherwise it takes running text on both sides, or lines that have nothing to do with each other.
    let line_by_line = 2 * turns >= 3 * few.len();
    let prose = line_by_line && few.len() >= 4 && is_prose(&first) && is_prose(&second);
    let unrelated = (line_by_line || 2 * turns <= few.len()) && few.len() >= 8 && level < 0.45;
    let tabular = share(&first, is_figures).max(share(&second, is_figures)) > 0.1;
    !pairs && !tabular && (prose || unrelated)
}

/// Whether one of the `others` is within `reach` font sizes of the row's height.
fn has_partner(row: &[Piece<'_>], others: &[&[Piece<'_>]], reach: f64) -> bool {
    row.first().is_some_and(|piece| {
        let base = |row: &[Piece<'_>]| row.first().map_or(0.0, |piece| piece.base);
        let reach = reach * piece.size;
        let next = others.get(others.partition_point(|other| base(other) < piece.base - reach));
        next.is_some_and(|other| base(other) < piece.base + reach)
    })
}

fn share(rows: &[&[Piece<'_>]], test: impl Fn(&[Piece<'_>]) -> bool) -> f64 {
    rows.iter().filter(|row| test(row)).count() as f64 / rows.len() as f64
}

/// An amount, a date or a reference.
fn is_figure(row: &[Piece<'_>]) -> bool {
    let digits = chars(row).filter(|char| char.is_numeric()).count();
    digits > 0 && 5 * digits >= 3 * chars(row).filter(|char| char.is_alphabetic()).count()
}

/// Long lines, many of which carry on a sentence.
fn is_prose(rows: &[&[Piece<'_>]]) -> bool {
    let is_long = |row: &[Piece<'_>]| {
        let filled: f64 = row.iter().map(|piece| piece.bounds.width()).sum();
        row.first().is_some_and(|piece| filled > 9.0 * piece.size) && filled > 0.85 * bounds(row).width()
    };
    let carries_on = |row: &[Piece<'_>]| {
        chars(row).next().is_some_and(|char| char.is_alphabetic() && !char.is_uppercase())
    };
    share(rows, is_long) >= 0.6 && share(rows, carries_on) >= 0.3
}
