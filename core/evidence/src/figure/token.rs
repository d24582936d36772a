//! Splits text into digits, words and marks, each in one spelling.

use std::{borrow::Cow, ops::Range};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Digits,
    Word,
    Mark,
}

/// What stands before a token.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    None,
    /// One no-break or thin space.
    Narrow,
    Space,
    /// A tab or several spaces, as between the cells of a table.
    Wide,
    Line,
}

pub(super) struct Token<'a> {
    pub kind: Kind,
    pub gap: Gap,
    /// ASCII digits, a word in lower case without accents, or a mark's plain form.
    pub text: Cow<'a, str>,
    pub raw: &'a str,
    pub start: usize,
}

pub(super) struct Tokens<'a>(Vec<Token<'a>>);

/// Stands before and after the text, so that a reader can look around freely.
static EDGE: Token = Token { kind: Kind::Mark, gap: Gap::Line, text: Cow::Borrowed(""), raw: "", start: 0 };

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut tokens, mut gap) = (Vec::new(), Gap::Line);
        let mut chars = text.char_indices().peekable();
        while let Some((start, c)) = chars.next() {
            if is_invisible(c) {
                continue;
            }
            if c.is_whitespace() {
                gap = match c {
                    '\n' | '\r' => Gap::Line,
                    _ if gap != Gap::None || c == '\t' => gap.max(Gap::Wide),
                    '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => Gap::Narrow,
                    _ => Gap::Space,
                };
                continue;
            }
            let (kind, mut end) = (kind_of(c), start + c.len_utf8());
            while let Some((at, next)) =
                chars.next_if(|&(_, next)| kind != Kind::Mark && kind_of(next) == kind)
            {
                end = at + next.len_utf8();
            }
            let raw = text.get(start..end).unwrap_or_default();
            tokens.push(Token { kind, gap, text: plain(kind, raw), raw, start });
            gap = Gap::None;
        }
        Self(tokens)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn at(&self, index: usize) -> &Token<'a> {
        self.0.get(index).unwrap_or(&EDGE)
    }

    pub fn before(&self, index: usize) -> &Token<'a> {
        self.at(index.wrapping_sub(1))
    }

    pub fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        let last = self.before(tokens.end);
        self.at(tokens.start).start..last.start + last.raw.len()
    }

    pub fn spelling(&self, tokens: Range<usize>) -> String {
        tokens.map(|index| &*self.at(index).text).collect()
    }
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    pub fn is_digits(&self) -> bool {
        self.kind == Kind::Digits
    }

    pub fn glued(&self) -> bool {
        self.gap == Gap::None
    }

    pub fn near(&self) -> bool {
        self.gap <= Gap::Space
    }
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Western, Arabic-Indic, Persian, Devanagari, Bengali, Thai and full-width digits.
pub(crate) fn digit(c: char) -> Option<char> {
    if c.is_ascii() {
        return c.is_ascii_digit().then_some(c);
    }
    let zeros = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];
    zeros.into_iter().find_map(|zero| char::from_digit(u32::from(c).checked_sub(zero)?, 10))
}

fn kind_of(c: char) -> Kind {
    match c {
        'a'..='z' | 'A'..='Z' => Kind::Word,
        _ if digit(c).is_some() => Kind::Digits,
        _ if c.is_ascii() => Kind::Mark,
        // In scripts without spaces, each character stands alone.
        '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{d7ff}' => Kind::Mark,
        _ if c.is_alphabetic() || is_combining_mark(c) => Kind::Word,
        _ => Kind::Mark,
    }
}

fn plain(kind: Kind, raw: &str) -> Cow<'_, str> {
    match (kind, raw) {
        _ if raw.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) => raw.into(),
        _ if raw.is_ascii() => raw.to_ascii_lowercase().into(),
        (Kind::Digits, _) => raw.chars().filter_map(digit).collect(),
        (Kind::Word, _) => {
            raw.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).collect()
        }
        (_, "‐" | "‑" | "‒" | "–" | "−") => "-".into(),
        (_, "’" | "‘" | "´" | "٬") => "'".into(),
        (_, "٪") => "%".into(),
        // The full-width comma parts clauses, and 10² is not 102.
        _ if raw != "，" && raw.starts_with(|c| matches!(c, '\u{ff01}'..='\u{ffe6}')) => {
            raw.nfkc().collect()
        }
        _ => raw.into(),
    }
}
