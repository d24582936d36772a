//! Compiles `model/concepts.txt`, which maps the words of four languages to shared meanings.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use crate::{
    SetupError,
    words::{self, Word, letters},
};

/// A bit for each concept.
pub(crate) type Set = u128;

/// Concepts that come from a word's place or punctuation. The file's own follow them.
pub(crate) const ORDER: Set = 1;
pub(crate) const LABEL: Set = 2;
pub(crate) const BRACKET: Set = 4;
pub(crate) const QUESTION: Set = 8;
pub(crate) const VERB: Set = 16;
pub(crate) const PLEASE: Set = 32;
pub(crate) const AND: Set = 64;
/// Words that only matter beside their neighbours.
pub(crate) const GRAMMAR: Set = 128;
const BUILT_IN: [&str; 8] = ["order", "label", "bracket", "question", "verb", "please", "and", "grammar"];

/// The bits from here on are kept for the signals.
pub(crate) const MOST: u32 = Set::BITS - crate::signals::Found::BITS;

const STEM: u64 = letters(4);
const ENDING: u64 = letters(5);
const COMPOUND_FROM: u32 = 10;

#[derive(Clone, Copy, Default)]
pub(crate) struct Meaning {
    pub all: Set,
    /// The first concept that lists the word.
    pub main: Option<u8>,
}

struct Entry {
    mask: u64,
    head: u64,
    meaning: Meaning,
}

#[derive(Default)]
pub(crate) struct Concepts {
    /// By their first four letters, and longest first.
    entries: HashMap<u64, Vec<Entry>, FixedState>,
    endings: HashMap<u64, Meaning, FixedState>,
}

impl Meaning {
    fn add(&mut self, other: Self) {
        self.all |= other.all;
        self.main = self.main.or(other.main);
    }
}

impl Concepts {
    pub fn compile() -> Result<Self, SetupError> {
        let (mut concepts, mut names, mut meaning) = (Self::default(), BUILT_IN.to_vec(), Meaning::default());
        for line in include_str!("../model/concepts.txt").lines().filter(|line| !line.starts_with('#')) {
            let Some(header) = line.strip_prefix('[') else {
                line.split_whitespace().try_for_each(|entry| concepts.add(entry, meaning))?;
                continue;
            };
            meaning = Meaning::default();
            for name in header.trim_end_matches(']').split(' ') {
                let bit = names.iter().position(|known| *known == name).unwrap_or(names.len());
                names.extend((bit == names.len()).then_some(name));
                let all = (bit < MOST as usize)
                    .then(|| 1 << bit)
                    .ok_or_else(|| SetupError::Concepts(format!("`{name}` is one concept too many")))?;
                meaning.add(Meaning { all, main: Some(bit as u8) });
            }
        }
        Ok(concepts)
    }

    fn add(&mut self, entry: &str, meaning: Meaning) -> Result<(), SetupError> {
        for word in words::spellings(entry) {
            if entry.starts_with('*') {
                self.endings.entry(word.tail & ENDING).or_default().add(meaning);
                continue;
            }
            let is_stem = entry.ends_with('*');
            if is_stem && word.letters < 4 {
                return Err(SetupError::Concepts(format!("`{entry}` is too short for a stem")));
            }
            // A whole word also matches the absence of a next letter.
            let mask = letters(word.letters + u32::from(!is_stem));
            let entries = self.entries.entry(word.head & STEM).or_default();
            match entries.iter_mut().find(|known| (known.mask, known.head) == (mask, word.head)) {
                Some(known) => known.meaning.add(meaning),
                None => {
                    let at = entries.partition_point(|known| known.mask > mask);
                    entries.insert(at, Entry { mask, head: word.head, meaning });
                }
            }
        }
        Ok(())
    }

    pub fn of(&self, word: &Word) -> Meaning {
        let mut entries = self.entries.get(&(word.head & STEM)).into_iter().flatten();
        let entry = entries.find(|entry| word.head & entry.mask == entry.head);
        let mut meaning = entry.map(|entry| entry.meaning).unwrap_or_default();
        if word.letters >= COMPOUND_FROM
            && let Some(&ending) = self.endings.get(&(word.tail & ENDING))
        {
            meaning.add(ending);
        }
        meaning
    }
}
