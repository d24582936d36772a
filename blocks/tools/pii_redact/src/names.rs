//! People's names: judged by the name lists and by the words around them.

mod capitalised;

use std::ops::Range;

use crate::{
    lexicon::{
        ACTING, COMMON, COMPANY, COUNTRY, FAMILY, GIVEN, INTRODUCING, LABEL, LINK, MONTH, NAMING, PARTICLE,
        PROPER, STOP, TAKEN, TITLE,
    },
    words::{Gap, Shape, Word, Words},
};

const MOST_WORDS: usize = 7;
const WORDS_ON_TOP: usize = 8;
const FAMILY_ENDINGS: &[&str] = &[
    "sson", "sen", "dóttir", "ová", "ova", "eva", "ić", "ič", "ski", "ska", "sky", "ský", "cki", "cka",
    "wicz", "czyk", "enko", "chuk", "escu", "poulos", "akis", "oğlu", "shvili", "inen", "anen", "änen",
    "onen", "ström", "qvist", "ov", "ev", "ez",
];

/// Where a word stands.
#[derive(Clone, Copy, Default)]
struct Place {
    /// After "Name:" or the like.
    labelled: bool,
    /// Where a CV has its name.
    on_top: bool,
    /// Listed together with another name.
    in_list: bool,
}

/// The names, as ranges of words. `opens_document` says that the text starts where a CV has its name.
pub fn find(words: &Words, opens_document: bool) -> Vec<Range<usize>> {
    let (mut found, mut index) = (Vec::<Range<usize>>::new(), 0);
    while let Some(word) = words.get(index) {
        let follows_name = found.last().is_some_and(|last| are_listed_together(words, last.end, index));
        let place = Place {
            labelled: word.follows(LABEL) && word.gap == Gap::Colon,
            on_top: opens_document && word.starts_line() && index < WORDS_ON_TOP,
            in_list: follows_name,
        };
        match name_at(words, index, place) {
            Some(end) if !follows_name => {
                // The first of "Anouk, Emma and Noah" shows itself only by the others.
                let floor = found.last().map_or(0, |last| last.end);
                let mut earlier = (index.saturating_sub(2).max(floor)..index)
                    .filter(|&i| are_listed_together(words, i + 1, index));
                let place = Place { in_list: true, ..Place::default() };
                let is_prose = words.before(index).is_some_and(|word| word.text == "and")
                    || words.get(end).is_some_and(|next| next.gap == Gap::Comma || next.text == "and");
                found.extend(
                    earlier.find(|&i| is_prose && name_at(words, i, place) == Some(i + 1)).map(|i| i..i + 1),
                );
                found.push(index..end);
                index = end;
            }
            Some(end) => {
                found.push(index..end);
                index = end;
            }
            None => index += 1,
        }
    }
    found
}

fn are_listed_together(words: &Words, end: usize, start: usize) -> bool {
    match words.all.get(end..=start) {
        Some([word]) => word.gap == Gap::Comma,
        Some([and, word]) => and.text == "and" && !and.starts_line() && word.gap == Gap::Space,
        _ => false,
    }
}

/// Neither an everyday word nor a well-known place or product.
pub fn is_unusual(word: &Word) -> bool {
    !word.is(COMMON | STOP | MONTH | COUNTRY | PROPER | COMPANY | TITLE) && !word.is_letter()
}

fn is_listed(word: &Word) -> bool {
    word.is(GIVEN | FAMILY)
        || (is_unusual(word)
            && FAMILY_ENDINGS.iter().any(|end| word.text.len() > end.len() + 2 && word.text.ends_with(end)))
}

fn may_be_name(word: &Word) -> bool {
    is_unusual(word) || (word.is(GIVEN | FAMILY) && !word.is(STOP))
}

/// The end of the words from `start` that pass `fits`, with initials and particles between them.
fn extent(words: &Words, start: usize, fits: impl Fn(&Word) -> bool) -> usize {
    let mut end = start;
    for (index, word) in words.all.iter().enumerate().skip(start).take(MOST_WORDS) {
        let last = words.before(index).filter(|_| index > start);
        let joins = last.is_none_or(|last| {
            matches!(word.gap, Gap::Space | Gap::Joined)
                || (word.gap == Gap::Dot && last.is_letter() && !word.is(STOP))
        });
        let is_suffix = word.gap == Gap::Joined
            && word.shape == Shape::Lower
            && word.text.len() <= 2
            && !word.is(GIVEN | PARTICLE);
        let is_label = words.get(index + 1).is_some_and(|next| next.gap == Gap::Colon) && word.is(COMMON);
        if !joins || is_suffix || is_label || word.is(TAKEN | LINK) || word.shape == Shape::Number {
            break;
        }
        let hyphenated = index == end
            && last.is_some()
            && word.gap == Gap::Joined
            && (word.is_capitalised() || !word.is(COMMON));
        let is_generation = last.is_some() && matches!(word.text, "Jr" | "Sr" | "II" | "III" | "IV");
        if word.is_letter() {
            end += usize::from(index == end && end > start && word.shape == Shape::Upper && !word.is(STOP));
        } else if hyphenated || is_generation || (fits(word) && !word.is(STOP | TITLE)) {
            end = index + 1;
        } else if !word.is(PARTICLE) {
            break;
        }
    }
    end
}

fn name_at(words: &Words, index: usize, place: Place) -> Option<usize> {
    let word = words.get(index)?;
    if word.is(TAKEN | LINK | TITLE) || (word.is(STOP) && !word.is_letter() && !word.is(PARTICLE)) {
        return None;
    }
    let end = match word.shape {
        Shape::Lower => in_lower_case(words, index)?,
        Shape::Title | Shape::Upper => capitalised::name_end(words, index, place)?,
        Shape::Ideographs => {
            let short = (2..=4).contains(&word.text.chars().count());
            let is_heading = word.text.ends_with(['历', '歷', '書', '书', '票']);
            let length = 1 + usize::from(words.get(index + 1).is_some_and(|next| {
                next.gap == Gap::Space && next.shape == word.shape && next.text.len() <= 9 && !next.is(LABEL)
            }));
            let alone = words.get(index + length).is_some_and(Word::starts_line);
            (short && (place.labelled || place.on_top && index == 0 && alone && !is_heading))
                .then_some(index + length)?
        }
        Shape::Mixed | Shape::Number => return None,
    };
    (end > index).then_some(end)
}

fn is_announced(words: &Words, index: usize) -> bool {
    let Some((last, word)) = words.before(index).zip(words.get(index)) else { return false };
    // "MS Office" and "20 ms" hold no title.
    let is_title = last.is(TITLE) && !matches!(last.text, "MS" | "ms" | "miss" | "Sr" | "rev")
        || last.text == "Sr" && !word.is(COMMON);
    (is_title && matches!(word.gap, Gap::Space | Gap::Dot))
        || (word.follows(NAMING) && matches!(word.gap, Gap::Space | Gap::Colon | Gap::Wide))
        || (last.text == "name" && word.gap_text.trim() == "?" && is_unusual(word))
}

fn in_lower_case(words: &Words, index: usize) -> Option<usize> {
    let word = words.get(index)?;
    let is_first = |other: &Word| other.start == word.start;
    if is_announced(words, index) && !word.is_letter() {
        let fits =
            |other: &Word| is_first(other) || may_be_name(other) && (words.english || is_listed(other));
        return match word.is(PARTICLE) {
            true => Some(extent(words, index, |other| other.is_capitalised() || is_unusual(other))),
            false => (is_unusual(word) || word.is(GIVEN)).then(|| extent(words, index, fits)),
        };
    }
    // "ottla k brandt"
    if let [_, initial, last] = words.slice(index..index + 3)
        && words.english
        && initial.is_letter()
        && !initial.is(STOP)
        && initial.gap == Gap::Space
        && matches!(last.gap, Gap::Space | Gap::Dot)
        && may_be_name(word)
        && is_unusual(last)
        && (is_listed(word) || is_listed(last))
    {
        return Some(index + 3);
    }
    if !words.english || !word.is(GIVEN) || word.gap == Gap::Joined {
        return None;
    }
    let end = extent(words, index, |other| is_first(other) || is_unusual(other) || other.is(FAMILY));
    let acts = words.get(end).is_some_and(|next| next.is(ACTING));
    let is_long = word.text.len() > 3;
    let sure = match words.slice(index + 1..end) {
        [] => is_unusual(word) && (word.follows(INTRODUCING) || acts || is_long && !word.follows(PARTICLE)),
        [.., last] if is_unusual(word) => is_long || acts || last.is(FAMILY),
        [last] => is_long && last.is(FAMILY) && is_unusual(last),
        _ => false,
    };
    sure.then_some(end)
}
