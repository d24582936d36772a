//! Splits text into folded words, in one pass and without copying it.

use crate::fold::{fold, is_invisible};

/// A word's letters, packed into a number: exactly up to nine of them, and as a hash beyond.
pub(crate) type Key = u64;

/// What stands between a word and the one before it.
pub(crate) mod mark {
    pub const SPACE: u16 = 1;
    pub const STOP: u16 = 2;
    pub const CLAUSE: u16 = 4;
    pub const COLON: u16 = 8;
    pub const OPEN: u16 = 16;
    pub const CLOSE: u16 = 32;
    pub const APOSTROPHE: u16 = 64;
    pub const LINE: u16 = 128;
}

/// Set in the table below for a byte that is part of a word.
const LETTER: u16 = 256;

#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
const BYTES: [u16; 128] = {
    let mut table = [0; 128];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' => LETTER | byte.to_ascii_lowercase() as u16,
            // Digits stand in for the letters that they resemble.
            b'0'..=b'9' => LETTER | b"oi2eas6t89"[(byte - b'0') as usize] as u16,
            b' ' | b'\t' => mark::SPACE,
            b'\n' | b'\r' => mark::SPACE | mark::CLAUSE | mark::LINE,
            b'.' | b'!' | b'?' => mark::STOP | mark::CLAUSE,
            b':' => mark::COLON | mark::CLAUSE,
            b'<' | b'[' => mark::OPEN | mark::CLAUSE,
            b'>' | b']' => mark::CLOSE | mark::CLAUSE,
            b',' | b';' | b'"' | b'(' | b')' | b'{' | b'}' | b'#' | b'*' | b'|' | b'=' => mark::CLAUSE,
            b'\'' => mark::APOSTROPHE,
            _ => 0,
        };
        byte += 1;
    }
    table
};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Word {
    pub key: Key,
    /// The first nine letters, the first of them lowest, so that a mask leaves a stem.
    pub head: u64,
    /// The last letters, the last of them lowest.
    pub tail: u64,
    pub letters: u32,
    pub start: usize,
    pub end: usize,
    pub marks: u16,
}

/// The mask that keeps this many letters of a head or a tail.
pub(crate) const fn letters(count: u32) -> u64 {
    (1 << (7 * if count < HEAD { count } else { HEAD })) - 1
}

pub(crate) const HEAD: u32 = 9;

impl Word {
    #[inline(always)]
    fn push(&mut self, letter: u64) {
        self.key = self.key.rotate_left(7) ^ letter;
        if self.letters < HEAD {
            self.head |= letter << (7 * self.letters);
        }
        self.tail = self.tail << 7 | letter;
        self.letters = self.letters.saturating_add(1);
    }

    pub fn starts_sentence(&self) -> bool {
        self.marks & (mark::STOP | mark::SPACE) == mark::STOP | mark::SPACE
    }
}

/// An invisible character can split a word or stand for a space, so text with any is read both ways.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Invisible {
    Nothing,
    Space,
}

/// The last word is empty, and carries the marks that end the text.
pub(crate) fn split(text: &str, invisible: Invisible) -> Vec<Word> {
    let mut reader = Reader { text, words: Vec::with_capacity(text.len() / 5 + 2), spelling: false };
    let mut word = Word { marks: mark::CLAUSE, ..Word::default() };
    let mut folded = Vec::new();
    for (at, c) in text.char_indices() {
        if c.is_ascii() {
            reader.read(&mut word, c as u8, at, at + 1);
        } else if !is_invisible(c) {
            fold(c, |byte| folded.push(byte));
            for byte in folded.drain(..) {
                reader.read(&mut word, byte, at, at + c.len_utf8());
            }
        } else if invisible == Invisible::Space {
            reader.read(&mut word, b' ', at, at);
        }
    }
    reader.read(&mut word, b'\n', text.len(), text.len());
    reader.words.push(word);
    reader.words
}

struct Reader<'a> {
    text: &'a str,
    words: Vec<Word>,
    /// Whether the last word ended in a letter that stood alone.
    spelling: bool,
}

impl Reader<'_> {
    #[inline(always)]
    fn read(&mut self, word: &mut Word, byte: u8, start: usize, end: usize) {
        let class = BYTES.get(usize::from(byte)).copied().unwrap_or(0);
        if class & LETTER != 0 {
            word.start = if word.key == 0 { start } else { word.start };
            word.push(u64::from(class & !LETTER));
            word.end = end;
        } else if word.key == 0 {
            word.marks |= class;
        } else {
            self.finish(*word);
            *word = Word { marks: class, ..Word::default() };
        }
    }

    #[inline(always)]
    fn finish(&mut self, mut word: Word) {
        // The A1 is a road, not an AI.
        let spelt = self.text.as_bytes().get(word.start..word.end).unwrap_or_default();
        if spelt.len() <= 2 && spelt.iter().any(u8::is_ascii_digit) {
            (word.key, word.head) = (Key::MAX, u64::from(b'0'));
        }
        // Single letters one character apart, as in "i g n o r e" or "A.I.", spell one word.
        let single = word.key < 128 && word.marks & mark::APOSTROPHE == 0;
        match self.words.last_mut() {
            Some(last) if single && self.spelling && last.end + 1 == word.start => {
                last.push(word.key);
                last.end = word.end;
            }
            _ => self.words.push(word),
        }
        self.spelling = single;
    }
}

/// Each word of a list as it is written, and as it is typed on a keyboard without umlauts.
pub(crate) fn spellings(list: &str) -> impl Iterator<Item = Word> {
    let typed = list.replace('ä', "ae").replace('ö', "oe").replace('ü', "ue");
    let mut words = Vec::new();
    for word in list.split_whitespace().chain(typed.split_whitespace().filter(|_| typed != list)) {
        words.extend(split(word, Invisible::Nothing).first());
    }
    words.into_iter()
}
