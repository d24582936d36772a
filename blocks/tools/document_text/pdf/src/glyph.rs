//! One character at its place on the page.

use hayro::kurbo::{Point, Vec2};
use unicode_bidi::{BidiClass, bidi_class};
use unicode_normalization::UnicodeNormalization;

/// Stands for a glyph whose font does not say which character it is: an icon, or unreadable text.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;
pub const SOFT_HYPHEN: char = '\u{ad}';

/// Lengths are in points, from the top left corner of the page as it is shown.
#[derive(Debug, Clone, Copy)]
pub struct Glyph {
    pub char: char,
    /// Where it starts on the baseline.
    pub origin: Point,
    /// The unit vector along its line.
    pub along: Vec2,
    pub width: f64,
    pub size: f64,
    /// The run that drew it, as an index into the page's runs.
    pub run: usize,
    /// It was filled in, as a form's value or a note, and belongs with the text beside it.
    pub filled: bool,
}

impl Glyph {
    /// The point at a share of its width, and a share of its size above the baseline.
    pub fn point(&self, across: f64, up: f64) -> Point {
        self.origin + self.along * (self.width * across) - self.along.turn_90() * (self.size * up)
    }

    pub fn centre(&self) -> Point {
        self.point(0.5, 0.3)
    }

    /// One glyph that covers all of `glyphs`, which are on one line.
    pub fn spanning(glyphs: &[Self]) -> Option<Self> {
        let head = *glyphs.first()?;
        let start = |glyph: &Self| (glyph.origin - head.origin).dot(head.along);
        let from = glyphs.iter().map(start).fold(0.0, f64::min);
        let to = glyphs.iter().map(|glyph| start(glyph) + glyph.width).fold(0.0, f64::max);
        Some(Self { origin: head.origin + head.along * from, width: to - from, ..head })
    }

    /// Whether `next` goes on where this glyph ends, within `gap` times the size.
    pub fn is_followed_by(&self, next: &Self, gap: f64) -> bool {
        (next.origin - self.point(1.0, 0.0)).hypot2() < (gap * self.size.max(next.size)).powi(2)
    }

    /// Adds the characters of `text`, which share this glyph's place, from left to right.
    pub fn spell(self, text: &str, glyphs: &mut Vec<Self>) {
        let first = glyphs.len();
        for char in text.chars() {
            match char {
                // Not drawn: it only marks where the word may break.
                SOFT_HYPHEN if text.len() > char.len_utf8() || self.width < 0.05 * self.size => {}
                // Ligatures, Arabic joining forms, vertical forms and radicals are shapes of other characters.
                '\u{fb00}'..='\u{fdff}'
                | '\u{fe10}'..='\u{fe19}'
                | '\u{fe30}'..='\u{fe48}'
                | '\u{fe70}'..='\u{fefc}'
                | '\u{2f00}'..='\u{2fd5}' => glyphs.extend(char.nfkc().map(|char| Self { char, ..self })),
                _ => glyphs.extend(plain(char).map(|char| Self { char, ..self })),
            }
        }
        let Some(added @ [_, _, ..]) = glyphs.get_mut(first..) else { return };
        if added.iter().any(|glyph| is_right_to_left(glyph.char)) {
            added.reverse();
        }
        let width = self.width / added.len() as f64;
        for (index, glyph) in added.iter_mut().enumerate() {
            glyph.origin += self.along * (width * index as f64);
            glyph.width = width;
        }
    }
}

fn plain(char: char) -> Option<char> {
    match char {
        '!'..='~' => Some(char),
        '\u{200b}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => None,
        // Word's bullets, from the Symbol and Wingdings fonts.
        '\u{f0b7}' | '\u{f0a7}' | '\u{f0d8}' | '\u{f0fc}' => Some('•'),
        '\u{e000}'..='\u{f8ff}' | '\u{fffe}' | '\u{ffff}' | '\u{f0000}'.. => Some(UNKNOWN),
        _ if char.is_whitespace() => Some(' '),
        _ if char.is_control() => Some(UNKNOWN),
        _ => Some(char),
    }
}

pub fn is_right_to_left(char: char) -> bool {
    char >= '\u{590}' && matches!(bidi_class(char), BidiClass::R | BidiClass::AL)
}

/// Chinese and Japanese, which put no spaces between words.
pub fn is_unspaced(char: char) -> bool {
    matches!(char, '\u{2e80}'..='\u{312f}' | '\u{3190}'..='\u{9fff}' | '\u{f900}'..='\u{faff}'
        | '\u{ff00}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}
