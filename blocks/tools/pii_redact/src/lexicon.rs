//! What each word may be. Only hashes of folded words are kept, in about 2 MiB.

use std::{collections::HashMap, sync::LazyLock};

use foldhash::fast::FixedState;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A set of the classes below.
pub type Class = u32;

macro_rules! classes {
    ($($name:ident = $bit:literal),*) => {
        $(pub const $name: Class = 1 << $bit;)*
        const NAMED: &[(&str, Class)] = &[$((stringify!($name), $name)),*];
    };
}

// From lists/, where cues.txt explains them. The last three depend on the word's place in the text.
classes! {
    COMMON = 0, GIVEN = 1, FAMILY = 2, STOP = 3, MONTH = 4, TITLE = 5, NAMING = 6, LABEL = 7, INTRODUCING = 8,
    ACTING = 9, PARTICLE = 10, COMPANY = 11, STREET = 12, STREET_FIRST = 13, UNIT = 14, MILITARY = 15,
    RESIDING = 16, POSTCODE = 17, PHONE = 18, CARD = 19, ACCOUNT = 20, IDENTITY = 21, BIRTH = 22,
    REFERENCE = 23, COUNTRY = 24, PROPER = 25, CUE_START = 26, MOSTLY_NAME = 27, QUANTITY = 28, LINK = 29, TAKEN = 30
}

/// The same for spellings that differ only in case, accents or invisible characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64);

impl Key {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);
    /// Starts the key of several words, so that "i m" is not "im".
    pub const PHRASE: Self = Self(0x9e37_79b9_7f4a_7c15);

    pub fn of(text: &str) -> Self {
        Self::EMPTY.and(text)
    }

    /// The key of this text and `text` written together.
    pub fn and(mut self, text: &str) -> Self {
        fold(text, |c| self.0 = (self.0 ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3));
        self
    }

    pub fn class(self) -> Class {
        LEXICON.get(&self).copied().unwrap_or_default()
    }
}

pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}')
}

/// Emits the letters and digits of `text`, in lower case and without accents.
pub fn fold(text: &str, mut emit: impl FnMut(char)) {
    for c in text.chars() {
        if c.is_ascii_alphanumeric() {
            emit(c.to_ascii_lowercase());
        } else if !c.is_ascii() {
            decompose_compatible(c, |part| {
                for lower in part.to_lowercase().filter(|&c| c.is_alphanumeric() && !is_combining_mark(c)) {
                    match lower {
                        'ß' => "ss".chars().for_each(&mut emit),
                        'æ' => "ae".chars().for_each(&mut emit),
                        'þ' => "th".chars().for_each(&mut emit),
                        'ø' => emit('o'),
                        'ł' => emit('l'),
                        'đ' | 'ð' => emit('d'),
                        'ı' => emit('i'),
                        'ς' => emit('σ'),
                        other => emit(other),
                    }
                }
            });
        }
    }
}

static LEXICON: LazyLock<HashMap<Key, Class, FixedState>> = LazyLock::new(|| {
    let mut lexicon = HashMap::default();
    let mut add = |key, class| *lexicon.entry(key).or_default() |= class;
    for (list, class) in [
        (include_str!("../lists/words.txt"), COMMON),
        (include_str!("../lists/given.txt"), GIVEN),
        (include_str!("../lists/family.txt"), FAMILY),
    ] {
        // Each word starts with a digit: how many letters it shares with the word before.
        let mut word = String::new();
        let shared = list.chars().filter_map(|c| c.to_digit(10));
        for (shared, rest) in shared.zip(list.split(|c: char| c.is_ascii_digit()).skip(1)) {
            word.truncate(shared as usize);
            word.push_str(rest.trim_end());
            add(Key::of(&word), class);
        }
    }
    let mut class = 0;
    for line in include_str!("../lists/cues.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            class =
                NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(heading)).map_or(0, |named| named.1);
            continue;
        }
        for cue in line.split_whitespace() {
            match cue.split_once('_') {
                Some((first, _)) => {
                    add(Key::of(first), CUE_START);
                    add(Key::PHRASE.and(cue), class);
                }
                None => add(Key::of(cue), class),
            }
        }
    }
    for class in lexicon.values_mut().filter(|class| **class & MOSTLY_NAME != 0) {
        *class &= !COMMON;
    }
    lexicon
});
