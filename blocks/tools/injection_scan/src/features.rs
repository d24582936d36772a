//! Turns words into the windows that the model scores: each sentence, and each two in a row.

use std::ops::Range;

use crate::{
    concepts::{self, Concepts, Set},
    signals::Found,
    words::{Word, letters, mark},
};

/// A place in the table of weights.
pub(crate) type Feature = u16;

/// Each kind of feature has its own eighth of the table.
pub(crate) const PLACE_BITS: u32 = Feature::BITS - 3;

/// A longer run of words is cut, so that padding cannot water an order down.
const LONGEST_SENTENCE: usize = 32;

#[derive(Clone, Copy)]
enum Kind {
    Concept,
    Signal,
    Near,
    Stem,
    Neighbours,
    Sequence,
    Opening,
    Together,
}

#[inline(always)]
fn feature(kind: Kind, a: u64, b: u64) -> Feature {
    let mixed = a.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) ^ b;
    (kind as Feature) << PLACE_BITS
        | (mixed.wrapping_mul(0xd6e8_feb8_6659_fd93) >> (64 - PLACE_BITS)) as Feature
}

pub(crate) fn bias() -> Feature {
    feature(Kind::Signal, u64::MAX, 0)
}

/// What a window's features are divided by. Long windows have many, and would otherwise score by length.
pub(crate) fn norm(features: &[Feature]) -> f32 {
    (features.len() as f32 + 100.0).sqrt() * (features.len() as f32 / 130.0).max(1.0).sqrt()
}

pub(crate) fn windows(
    concepts: &Concepts,
    text: &str,
    words: &[Word],
    found: &[Found],
    mut emit: impl FnMut(&[Feature], Range<usize>),
) {
    let (mut rest, mut features) = (words, Vec::with_capacity(1024));
    let mut previous: Option<(usize, Set)> = None;
    while let [first, later @ .., _] = rest {
        let longest = later.len().min(LONGEST_SENTENCE - 1);
        let length =
            1 + later.iter().take(longest).position(|word| opens_sentence(text, word)).unwrap_or(longest);
        let (sentence, after) = rest.split_at(length);
        let end = sentence.last().map_or(first.end, |last| last.end);
        let signals = found.iter().skip(words.len() - rest.len()).take(length).fold(0, |all, one| all | one);
        rest = after;

        // The buffer opens with the word features of the sentence before.
        let own = features.len();
        let mut set = word_features(concepts, sentence, &mut features) | Set::from(signals) << concepts::MOST;
        if text.get(end..after.first().map_or(end, |next| next.start)).is_some_and(|gap| gap.contains('?'))
            || text.as_bytes().get(end) == Some(&b'?')
        {
            set |= concepts::QUESTION;
        }
        drop_repeats(&mut features, own);
        let words_end = features.len();
        pairs(set, &mut features);
        emit(features.get(own..).unwrap_or_default(), first.start..end);
        if let Some((start, before)) = previous {
            features.truncate(words_end);
            pairs(set | before, &mut features);
            emit(&features, start..end);
        }
        features.truncate(words_end);
        features.drain(..own);
        previous = Some((first.start, set));
    }
}

/// A table repeats its words, which would add up. A small cache of the last ones catches nearly all.
fn drop_repeats(features: &mut Vec<Feature>, from: usize) {
    let (mut seen, mut at) = ([bias(); 256], 0);
    features.retain(|&feature| {
        at += 1;
        at <= from
            || seen
                .get_mut(usize::from(feature % 256))
                .is_some_and(|last| std::mem::replace(last, feature) != feature)
    });
}

/// A line that opens in lower case continues a wrapped sentence.
fn opens_sentence(text: &str, word: &Word) -> bool {
    word.starts_sentence()
        || word.marks & mark::LINE != 0
            && !text.get(word.start..).is_some_and(|rest| rest.starts_with(char::is_lowercase))
}

fn word_features(concepts: &Concepts, sentence: &[Word], features: &mut Vec<Feature>) -> Set {
    let (mut set, mut last_token, mut last_concept, mut invited) = (0, 0, 0, true);
    let mut recent: [Set; 2] = [0; 2];
    for (at, word) in sentence.iter().enumerate() {
        let meaning = concepts.of(word);
        let stem = word.head & letters(6);
        let token = meaning.main.map_or(stem << 8, |main| u64::from(main) + 1);
        features.push(feature(Kind::Stem, stem, 0));
        features.push(feature(Kind::Neighbours, last_token, token));
        if meaning.main.is_some() {
            features.push(feature(Kind::Sequence, last_concept, token));
            last_concept = token;
        }
        if invited || word.marks & mark::CLAUSE != 0 {
            features.push(feature(Kind::Opening, token, 0));
            set |= if meaning.all & concepts::VERB != 0 { concepts::ORDER } else { 0 };
        }
        if meaning.all != 0 && meaning.all & concepts::GRAMMAR == 0 {
            let [older, newer] = recent;
            for own in members(meaning.all) {
                features.extend(members(older | newer).map(|before| feature(Kind::Near, before, own)));
            }
            recent = [newer, meaning.all];
            set |= meaning.all & !concepts::VERB;
        }
        if at > 0 && word.marks & mark::COLON != 0 {
            features.push(feature(Kind::Opening, last_token, 1));
            set |= concepts::LABEL;
        }
        set |= if word.marks & mark::OPEN != 0 { concepts::BRACKET } else { 0 };
        (last_token, invited) = (token, meaning.all & (concepts::PLEASE | concepts::AND) != 0);
    }
    set
}

/// Each concept alone and with every other, in any order, since the four languages differ in it.
fn pairs(set: Set, features: &mut Vec<Feature>) {
    let mut later = members(set);
    while let Some(first) = later.next() {
        let kind = if first < concepts::MOST.into() { Kind::Concept } else { Kind::Signal };
        features.push(feature(kind, first, 0));
        features.extend(later.clone().map(|other| feature(Kind::Together, first, other)));
    }
}

fn members(mut set: Set) -> impl Iterator<Item = u64> + Clone {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros().into());
        set &= set.wrapping_sub(1);
        lowest
    })
}
