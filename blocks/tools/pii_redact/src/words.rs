//! Splits text into words, each with its classes, its shape and what stands before it.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use crate::lexicon::{self, ACTING, COMMON, CUE_START, Class, GIVEN, Key, LINK, QUANTITY, STOP, TAKEN};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Lower,
    Title,
    Upper,
    /// Such as `PostgreSQL`.
    Mixed,
    /// Holds a digit.
    Number,
    /// Chinese, Japanese or Korean.
    Ideographs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// A hyphen or an apostrophe alone.
    Joined,
    Space,
    /// A tab or a run of spaces, as between columns.
    Wide,
    Dot,
    Comma,
    Colon,
    Line,
    Paragraph,
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    pub key: Key,
    pub class: Class,
    /// The classes of the cues that end just before this word.
    pub after: Class,
    pub shape: Shape,
    pub gap: Gap,
    pub gap_text: &'a str,
}

impl Word<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is(&self, class: Class) -> bool {
        self.class & class != 0
    }

    pub fn follows(&self, class: Class) -> bool {
        self.after & class != 0
    }

    pub fn is_capitalised(&self) -> bool {
        matches!(self.shape, Shape::Title | Shape::Upper)
    }

    pub fn is_letter(&self) -> bool {
        !matches!(self.shape, Shape::Number | Shape::Ideographs) && self.text.chars().nth(1).is_none()
    }

    pub fn is_currency(&self) -> bool {
        matches!(
            self.text,
            "EUR"
                | "USD"
                | "GBP"
                | "CHF"
                | "CAD"
                | "AUD"
                | "JPY"
                | "INR"
                | "SEK"
                | "PLN"
                | "Euro"
                | "euros"
                | "dollars"
                | "pounds"
        )
    }

    pub fn starts_line(&self) -> bool {
        matches!(self.gap, Gap::Line | Gap::Paragraph)
    }
}

pub struct Words<'a> {
    pub text: &'a str,
    pub all: Vec<Word<'a>>,
    /// Only in English does a word's absence from the dictionary say anything.
    pub english: bool,
}

impl<'a> Words<'a> {
    pub fn split(text: &'a str) -> Self {
        let mut all = Vec::with_capacity(text.len() / 5);
        let mut rest = text;
        while let Some(offset) = rest.find(char::is_alphanumeric) {
            let (gap_text, from_word) = rest.split_at(offset);
            let (shape, length) = measure(from_word);
            let (word, after) = from_word.split_at(length);
            let (key, start) = (Key::of(word), text.len() - from_word.len());
            let gap = if all.is_empty() { Gap::Paragraph } else { gap(gap_text) };
            let class = key.class() | surroundings(text.get(..start).unwrap_or_default(), shape, after);
            all.push(Word { text: word, start, key, class, after: 0, shape, gap, gap_text });
            rest = after;
        }
        mark_cues(&mut all);
        let lower = || {
            all.iter().filter(|word| {
                word.shape == Shape::Lower && !word.is_letter() && !word.is(LINK) && word.class != GIVEN
            })
        };
        let english = lower().filter(|word| word.is(COMMON)).count() * 10 >= lower().count() * 6;
        Self { text, all, english }
    }

    pub fn get(&self, index: usize) -> Option<&Word<'a>> {
        self.all.get(index)
    }

    pub fn before(&self, index: usize) -> Option<&Word<'a>> {
        self.all.get(index.checked_sub(1)?)
    }

    pub fn slice(&self, indices: Range<usize>) -> &[Word<'a>] {
        self.all.get(indices).unwrap_or_default()
    }

    pub fn bytes(&self, indices: Range<usize>) -> Range<usize> {
        let words = self.slice(indices);
        words.first().map_or(0, |word| word.start)..words.last().map_or(0, Word::end)
    }

    /// The index of the first word that ends after `byte`.
    pub fn index_at(&self, byte: usize) -> usize {
        self.all.partition_point(|word| word.end() <= byte)
    }

    /// Keeps later rules away from these bytes.
    pub fn take(&mut self, bytes: &Range<usize>) {
        let first = self.index_at(bytes.start);
        for word in self.all.iter_mut().skip(first).take_while(|word| word.start < bytes.end) {
            word.class |= TAKEN;
        }
    }
}

pub fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// The shape and byte length of the word that starts `text`.
fn measure(text: &str) -> (Shape, usize) {
    if text.starts_with(is_ideograph) {
        return (Shape::Ideographs, text.find(|c| !is_ideograph(c)).unwrap_or(text.len()));
    }
    let (mut upper, mut lower, mut digits, mut length) = (0, 0, 0, 0);
    for c in text.chars() {
        match c {
            _ if c.is_lowercase() => lower += 1,
            _ if c.is_uppercase() => upper += 1,
            _ if c.is_numeric() => digits += 1,
            _ if c.is_ascii() || is_ideograph(c) => break,
            _ if c.is_alphabetic() || is_combining_mark(c) || lexicon::is_invisible(c) => {}
            _ => break,
        }
        length += c.len_utf8();
    }
    let shape = match (upper, lower) {
        _ if digits > 0 => Shape::Number,
        (0, _) => Shape::Lower,
        (_, 0) => Shape::Upper,
        (1, _) if text.starts_with(char::is_uppercase) => Shape::Title,
        (2, 3..)
            if ["Mc", "Mac", "De", "Di", "La", "Le", "Van"].iter().any(|head| text.starts_with(head)) =>
        {
            Shape::Title
        }
        _ => Shape::Mixed,
    };
    (shape, length)
}

fn gap(text: &str) -> Gap {
    match text {
        " " => return Gap::Space,
        "-" | "'" | "’" | "‐" | "‑" => return Gap::Joined,
        _ => {}
    }
    match (text.matches('\n').count(), text.trim()) {
        (1, _) => Gap::Line,
        (2.., _) => Gap::Paragraph,
        (_, "") if text.contains('\t') || text.chars().count() > 2 => Gap::Wide,
        (_, "") => Gap::Space,
        (_, ".") => Gap::Dot,
        (_, "," | ".,") => Gap::Comma,
        (_, marks) if marks.contains([':', '：']) => Gap::Colon,
        _ => Gap::Other,
    }
}

/// What the characters that touch a word say of it.
fn surroundings(before: &str, shape: Shape, after: &str) -> Class {
    const SIGNS: [char; 5] = ['$', '€', '£', '¥', '%'];
    let digit = |c: char| c.is_ascii_digit();
    if shape == Shape::Number {
        let marks = ['.', ',', ':'];
        let quantity = before.strip_suffix(marks).is_some_and(|rest| rest.ends_with(digit))
            || after.strip_prefix(marks).is_some_and(|rest| rest.starts_with(digit))
            || before.strip_suffix(' ').unwrap_or(before).ends_with(SIGNS)
            || after.strip_prefix(' ').unwrap_or(after).starts_with(SIGNS);
        return if quantity { QUANTITY } else { 0 };
    }
    let letter = |c: char| c.is_ascii_lowercase();
    if after.strip_prefix(['\'', '’']).is_some_and(|rest| rest.starts_with("t ")) {
        STOP
    } else if after.strip_prefix('.').is_some_and(|rest| rest.starts_with(letter))
        || (shape == Shape::Lower
            && before.strip_suffix(['.', '/']).is_some_and(|rest| rest.ends_with(letter)))
    {
        LINK
    } else {
        0
    }
}

fn mark_cues(words: &mut [Word]) {
    for index in 0..words.len() {
        let Some([word, rest @ ..]) = words.get_mut(index..) else { continue };
        if let Some(next) = rest.first_mut() {
            next.after |= word.class;
        }
        if word.is(CUE_START) {
            let mut key = Key::PHRASE.and(word.text);
            for offset in 0..2 {
                let Some([last, rest @ ..]) = rest.get_mut(offset..) else { break };
                key = key.and(last.text);
                word.class |= key.class() & ACTING;
                if let Some(next) = rest.first_mut() {
                    next.after |= key.class();
                }
            }
        }
    }
}
