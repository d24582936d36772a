//! People's names: runs of capitalised words, judged by the name lists and by the words around them.

use std::ops::Range;

use crate::{
    lexicon::{
        ACTING, COMMON, COMPANY, COUNTRY, FAMILY, GIVEN, INTRODUCING, LABEL, LINK, MONTH, NAMING, PARTICLE,
        PROPER, STOP, TAKEN, TITLE,
    },
    words::{Gap, Shape, Word, Words},
};

const MOST_WORDS: usize = 7;
const FAMILY_ENDINGS: &[&str] = &[
    "sson", "sen", "dóttir", "ová", "ova", "eva", "ić", "ič", "ski", "ska", "sky", "ský", "cki", "cka",
    "wicz", "czyk", "enko", "chuk", "escu", "poulos", "akis", "oğlu", "shvili", "nen", "ström", "qvist",
    "ov", "ev", "ez",
];

/// The names, as ranges of words. `opens_document` says that the text starts where a CV has its name.
pub fn find(words: &Words, opens_document: bool) -> Vec<Range<usize>> {
    let (mut found, mut index) = (Vec::<Range<usize>>::new(), 0);
    while let Some(word) = words.get(index) {
        let listed = found.last().is_some_and(|last| match index - last.end {
            0 => word.gap == Gap::Comma,
            1 => words.before(index).is_some_and(|word| word.text == "and"),
            _ => false,
        });
        match name_at(words, index, listed, opens_document) {
            Some(end) => {
                found.push(index..end);
                index = end;
            }
            None => index += 1,
        }
    }
    found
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

fn name_at(words: &Words, index: usize, listed: bool, opens_document: bool) -> Option<usize> {
    let word = words.get(index)?;
    if word.is(TAKEN | LINK | TITLE) || (word.is(STOP) && !word.is_letter() && !word.is(PARTICLE)) {
        return None;
    }
    let labelled = word.follows(LABEL) && word.gap == Gap::Colon;
    let on_top = opens_document && word.starts_line() && index < 4;
    let end = match word.shape {
        Shape::Lower => in_lower_case(words, index)?,
        Shape::Title | Shape::Upper => capitalised(words, index, labelled, listed, on_top)?,
        Shape::Ideographs => {
            let alone = words.get(index + 1).is_some_and(Word::starts_line);
            let short = (2..=4).contains(&word.text.chars().count());
            let is_heading = word.text.ends_with(['历', '歷', '書', '书', '票']);
            let length = 1 + usize::from(words.get(index + 1).is_some_and(|next| {
                next.gap == Gap::Space && next.shape == word.shape && next.text.len() <= 9 && !next.is(LABEL)
            }));
            (short && (labelled || on_top && index == 0 && alone && !is_heading)).then_some(index + length)?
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
}

fn in_lower_case(words: &Words, index: usize) -> Option<usize> {
    let word = words.get(index)?;
    if word.is(PARTICLE) && is_announced(words, index) {
        return Some(extent(words, index, |word| word.is_capitalised()));
    }
    if is_announced(words, index) && !word.is_letter() && (is_unusual(word) || word.is(GIVEN)) {
        return Some(extent(words, index, |word| {
            may_be_name(word)
                && (words.english
                    || is_listed(word)
                    || word.start == words.get(index).map_or(0, |first| first.start))
        }));
    }
    if !words.english || !word.is(GIVEN) || word.gap == Gap::Joined {
        return None;
    }
    let end = extent(words, index, |word| {
        is_unusual(word) || word.is(FAMILY) || word.start == words.get(index).map_or(0, |first| first.start)
    });
    let rest = words.slice(index + 1..end);
    let sure = match rest.last() {
        Some(last) if is_unusual(word) => word.text.len() > 3 && is_unusual(last) || last.is(FAMILY),
        Some(last) => last.is(FAMILY) && is_unusual(last) && rest.len() == 1 && word.text.len() > 3,
        None => {
            is_unusual(word)
                && (word.follows(INTRODUCING) || words.get(end).is_some_and(|next| next.is(ACTING)))
        }
    };
    sure.then_some(end)
}

fn capitalised(words: &Words, index: usize, labelled: bool, listed: bool, on_top: bool) -> Option<usize> {
    let word = words.get(index)?;
    let whole = extent(words, index, |word| word.is_capitalised());
    if is_announced(words, index) && (word.shape == Shape::Title || may_be_name(word) || word.is_letter()) {
        return Some(whole);
    }
    let run = words.slice(index..whole);
    let next = words.get(whole);
    if run
        .iter()
        .skip(1)
        .chain(next.filter(|next| {
            next.shape != Shape::Lower && matches!(next.gap, Gap::Space | Gap::Comma) && !next.is(COMMON)
        }))
        .any(|word| word.is(COMPANY))
    {
        return None;
    }
    // An everyday word is taken as a family name only straight after a given name or an initial.
    let mut end = extent(words, index, |other| other.is_capitalised() && may_be_name(other));
    let parts =
        |end| words.slice(index..end).iter().filter(|word| !word.is_letter() && word.shape != Shape::Lower);
    let is_given = word.is(GIVEN) && is_unusual(word) && (word.shape == Shape::Title || word.text.len() > 3);
    let has_initial = run.array_windows().any(|[_, initial, last]| {
        initial.is_letter()
            && initial.shape == Shape::Upper
            && last.shape == word.shape
            && last.gap != Gap::Joined
    });
    if parts(whole).count() == 2 && (is_given && words.english || has_initial && may_be_name(word)) {
        end = whole;
    }
    let count = parts(end).count();
    let unusual = parts(end).filter(|word| is_unusual(word)).count();
    let known = parts(end).filter(|word| is_listed(word)).count();
    let last = parts(end).next_back()?;
    let in_prose = words.english && last.shape == Shape::Title;
    let is_place = word.gap == Gap::Space
        && words.before(index).is_some_and(|last| {
            matches!(last.text, "in" | "at" | "near" | "San" | "Santa" | "St" | "New" | "Los")
        });
    let introduced = word.follows(INTRODUCING) && word.gap != Gap::Dot || labelled;
    let acts = words.get(end).is_some_and(|next| next.is(ACTING) && next.gap == Gap::Space);
    let fills_line = word.starts_line()
        && next.is_none_or(|next| !matches!(next.gap, Gap::Space | Gap::Colon | Gap::Joined));
    let sure = if word.is_letter() {
        // "J. Smith" and "O'Brien".
        let second = words.get(index + 1)?;
        let is_initial = second.gap == Gap::Dot
            && !matches!(word.gap, Gap::Dot | Gap::Joined)
            && !words.before(index).is_some_and(|last| last.shape == Shape::Number && word.gap == Gap::Space);
        last.shape == Shape::Title
            && (is_initial && (last.is(FAMILY) || is_unusual(last) && words.english)
                || word.text == "O" && second.gap_text != "-" && second.gap == Gap::Joined)
    } else if !may_be_name(word) {
        false
    } else if count >= 2 {
        let opens_with_given = word.is(GIVEN) && !word.is(PROPER | MONTH | COUNTRY);
        let is_title_case = parts(end).all(|word| word.shape == Shape::Title);
        opens_with_given
            && (is_given || last.is(FAMILY) || is_unusual(last) && in_prose)
            && (words.english || known >= 2 || word.text.len() > 3)
            || word.is(GIVEN) && last.is(FAMILY) && is_unusual(last) && !is_place
            || has_initial
            || (introduced || acts)
                && unusual + known > 0
                && (words.english || known > 0 || word.follows(INTRODUCING) || labelled)
            || on_top && fills_line && end == whole && (known > 0 || unusual >= 2 && words.english)
            || is_title_case
                && !is_place
                && unusual >= 1
                && (unusual >= 2 && words.english
                    || known >= 2
                    || known >= 1 && unusual >= 2 && is_listed(last))
    } else if is_unusual(word) {
        let stands_alone = end == whole
            && !(word.gap == Gap::Space
                && words.before(index).is_some_and(|last| {
                    last.shape == Shape::Title && !last.is(STOP) && last.gap == Gap::Space
                }));
        introduced && (known > 0 || in_prose || word.starts_line() && word.shape == Shape::Title)
            || in_prose
                && stands_alone
                && word.text.len() > 2
                && (acts
                    || listed && !fills_line && next.is_none_or(|next| next.gap != Gap::Colon)
                    || known > 0 && !is_place)
    } else {
        // "Mark" and "Rose" need a reason; in the middle of a sentence, the capital is one.
        let in_sentence = word.gap == Gap::Space
            && words.before(index).is_some_and(|last| last.shape == Shape::Lower)
            && !is_place
            && !word.follows(PARTICLE);
        word.is(GIVEN)
            && end == whole
            && in_prose
            && !word.is(PROPER | COUNTRY | MONTH)
            && (introduced || listed || acts || in_sentence && word.text.len() > 3)
    };
    sure.then_some(end)
}
