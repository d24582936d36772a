//! The text of one line: spaces, accents, and right-to-left scripts in the order of reading.

use std::borrow::Cow;

use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::{GUTTER, Letter, Piece, chars, quantile};
use crate::glyph::{is_right_to_left, is_unspaced};

/// Gaps, in font sizes, that part words, Chinese or Japanese phrases, and the cells of a table.
const SPACE: f64 = 0.12;
const WIDE_SPACE: f64 = 0.7;
const CELL: f64 = 1.5;

/// A row's text, with tabs between its cells.
pub fn text(row: &[Piece<'_>], right_to_left: bool) -> String {
    let is_near =
        |one: &Piece<'_>, next: &Piece<'_>| next.bounds.x0 - one.bounds.x1 < CELL * one.size.max(next.size);
    let right_to_left = right_to_left || reads_right_to_left(chars(row));
    let mut cells: Vec<String> = row.chunk_by(is_near).map(cell).collect();
    if cells.iter().any(|cell| cell.chars().any(is_right_to_left)) {
        cells.iter_mut().for_each(|cell| *cell = logical(cell, right_to_left));
    }
    if right_to_left {
        cells.reverse();
    }
    let text = cells.join("\t");
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        text
    } else {
        text.nfc().collect()
    }
}

fn cell(pieces: &[Piece<'_>]) -> String {
    let mut letters = Vec::with_capacity(pieces.iter().map(|piece| piece.letters.len()).sum());
    let whole = match pieces {
        [only] => tracking(only.letters),
        _ => tracking(&pieces.iter().flat_map(|piece| piece.letters).copied().collect::<Vec<_>>()),
    };
    for piece in pieces {
        let placed = place_accents(piece.letters);
        let tracking = match (&placed, pieces) {
            (Cow::Borrowed(_), [_]) => whole,
            _ => tracking(&placed).max(whole),
        };
        letters.extend(placed.iter().map(|&letter| (letter, tracking)));
    }
    if pieces
        .iter()
        .zip(pieces.iter().skip(1))
        .any(|(one, next)| one.bounds.x1 - next.bounds.x0 > 0.3 * one.size)
        && !chars(pieces).any(is_right_to_left)
    {
        // A piece within another was set into a gap, unless the two are printed over each other.
        let mut merged = letters.clone();
        merged.sort_by(|one, other| one.0.left.total_cmp(&other.0.left));
        if merged.is_sorted_by(|(one, _), (next, _)| {
            is_combining_mark(next.char) || one.right - next.left < 0.2 * one.size
        }) {
            letters = merged;
        }
    }
    let (mut text, mut last) = (String::with_capacity(2 * letters.len()), None::<Letter>);
    for (letter, tracking) in letters {
        match &mut last {
            Some(last)
                if !letter.char.is_ascii()
                    && is_combining_mark(letter.char)
                    && letter.left - last.right < SPACE * last.size =>
            {
                last.right = last.right.max(letter.right);
            }
            _ => text.extend(last.replace(letter).and_then(|last| separator(&last, &letter, tracking))),
        }
        text.push(letter.char);
    }
    text
}

fn separator(last: &Letter, letter: &Letter, tracking: f64) -> Option<char> {
    let gap = (letter.left - last.right) / letter.size.max(last.size);
    let digits = last.char.is_numeric() && letter.char.is_numeric();
    let least = match letter {
        // A quantity of 1 beside a price of 200 must not read as 1 200.
        _ if gap > GUTTER + tracking && (digits || !letter.spaced && letter.char.is_numeric()) => {
            return Some('\t');
        }
        // Nor is a footnote's raised mark part of a number.
        _ if digits && last.base - letter.base > 0.25 * last.size => return Some(' '),
        Letter { spaced: true, .. } => 0.03,
        _ if is_unspaced(last.char) && is_unspaced(letter.char) => WIDE_SPACE,
        _ => SPACE + tracking,
    };
    // A long step back starts another text, which is printed over this one.
    (gap > least || gap < -1.2).then_some(' ')
}

/// The gap between all letters of a heading that is spaced out.
fn tracking(letters: &[Letter]) -> f64 {
    // The dots that lead to a page number are spaced out too, unlike the words before them.
    let pairs = || letters.iter().zip(letters.iter().skip(1)).filter(|(one, _)| one.char != '.');
    let gaps = || pairs().map(|(one, next)| (next.left - one.right) / one.size);
    let has_spaces = letters.iter().skip(1).any(|letter| letter.spaced);
    let is_word = letters.len() > 3 && letters.iter().any(|letter| letter.char.is_alphabetic());
    if !(is_word || has_spaces) || 3 * gaps().filter(|&gap| gap > 0.04).count() < 2 * pairs().count() {
        return 0.0;
    }
    quantile(gaps().collect(), 0.5).filter(|gap| (0.0..GUTTER).contains(gap)).unwrap_or(0.0)
}

/// The combining form of an accent that is a glyph of its own, as in files from TeX.
fn combining(accent: char) -> Option<char> {
    match accent {
        '`' | 'ˋ' => Some('\u{300}'),
        'ˆ' => Some('\u{302}'),
        'ˇ' => Some('\u{30c}'),
        '´' | '¨' | '¯' | '¸' | '˘'..='˝' => accent.nfkd().last(),
        _ => None,
    }
}

#[inline]
pub fn is_accent(char: char) -> bool {
    if char.is_ascii() { char == '`' } else { combining(char).is_some() || is_combining_mark(char) }
}

/// Puts each accent after the letter that it stands on.
fn place_accents(letters: &[Letter]) -> Cow<'_, [Letter]> {
    if !letters.iter().any(|letter| is_accent(letter.char)) {
        return letters.into();
    }
    let mut placed = Vec::<Letter>::with_capacity(letters.len());
    let mut rest = letters.iter().copied().peekable();
    while let Some(letter) = rest.next() {
        let middle = letter.left.midpoint(letter.right);
        let bears = |base: &Letter| base.char.is_alphabetic() && (base.left..base.right).contains(&middle);
        let mark = combining(letter.char).or(Some(letter.char)
            .filter(|char| ('\u{300}'..='\u{36f}').contains(char) && letter.right > letter.left));
        let base = mark.and_then(|_| {
            let next = rest.next_if(bears).map(|next| Letter { spaced: letter.spaced, ..next });
            next.or_else(|| placed.pop_if(|last| bears(last)))
        });
        match base.zip(mark) {
            Some((base, mark)) => {
                let char = if base.char == 'ı' { 'i' } else { base.char };
                placed.extend([Letter { char, ..base }, Letter { char: mark, ..base }]);
            }
            None => placed.push(letter),
        }
    }
    placed.into()
}

pub fn reads_right_to_left(chars: impl Iterator<Item = char>) -> bool {
    let votes =
        chars.filter(|char| char.is_alphabetic()).map(|char| if is_right_to_left(char) { 1 } else { -1 });
    votes.sum::<i64>() > 0
}

/// Reordering text that is in the order of the page gives the order of reading back.
fn logical(visual: &str, right_to_left: bool) -> String {
    let own = reads_right_to_left(visual.chars()) || right_to_left && visual.chars().any(is_right_to_left);
    let level = if own { Level::rtl() } else { Level::ltr() };
    let text = ParagraphBidiInfo::new(visual, Some(level)).reorder_line(0..visual.len()).into_owned();
    // Some programs name a bracket by its shape, and others by its meaning.
    [('(', ')'), ('[', ']'), ('«', '»')].into_iter().fold(text, |text, (open, close)| {
        let mut brackets = text.chars().filter(|char| [open, close].contains(char));
        if (brackets.next(), brackets.next_back()) != (Some(close), Some(open)) {
            return text;
        }
        let mirror = |char| [(open, close), (close, open)].into_iter().find(|pair| pair.0 == char);
        text.chars().map(|char| mirror(char).map_or(char, |pair| pair.1)).collect()
    })
}
