//! Judges a run of capitalised words.

use super::{Place, extent, is_announced, is_listed, is_unusual, may_be_name};
use crate::{
    lexicon::{
        ACTING, COMMON, COMPANY, COUNTRY, FAMILY, GIVEN, INTRODUCING, MONTH, PARTICLE, PROPER, STOP, TAKEN,
    },
    words::{Gap, Shape, Word, Words},
};

/// The end of the name that starts at `index`, if one does.
pub fn name_end(words: &Words, index: usize, place: Place) -> Option<usize> {
    let word = words.get(index)?;
    let whole = extent(words, index, |word| word.is_capitalised());
    if is_announced(words, index) && (word.shape == Shape::Title || may_be_name(word) || word.is_letter()) {
        return Some(whole);
    }
    let (run, next) = (words.slice(index..whole), words.get(whole));
    let legal_form = next.filter(|next| matches!(next.gap, Gap::Space | Gap::Comma) && !next.is(COMMON));
    if run.iter().skip(1).chain(legal_form).any(|word| word.is(COMPANY) && word.shape != Shape::Lower) {
        return None;
    }
    let fills_line = word.starts_line()
        && next.is_none_or(|next| !matches!(next.gap, Gap::Space | Gap::Colon | Gap::Joined));
    let has_initial = run.array_windows().any(|[_, initial, last]| {
        let is_initial = initial.is_letter() && initial.shape == Shape::Upper && last.gap != Gap::Joined;
        is_initial
            && last.shape == word.shape
            && (last.gap == Gap::Dot || last.shape == Shape::Title || is_listed(last))
    });
    let heads_block = fills_line && (place.on_top || next.is_some_and(|next| next.is(TAKEN)));
    let is_rare =
        |last: &Word| is_unusual(last) && (words.english && word.shape == Shape::Upper || is_listed(last));
    let may_open = !word.is(PROPER) && (word.shape == Shape::Upper || !word.is(COMMON));
    if place.on_top
        && fills_line
        && may_open
        && (2..=4).contains(&parts(run).count())
        && run.last().is_some_and(is_rare)
    {
        return Some(whole);
    }
    // An everyday word is taken as a family name only straight after a given name or an initial.
    let has_particle = words.english
        && is_unusual(word)
        && run.iter().any(|word| word.shape == Shape::Lower && word.is(PARTICLE) && !word.is(STOP));
    let opens_name = has_initial
        || has_particle
        || word.is(GIVEN)
            && (heads_block || place.labelled || is_unusual(word) && (words.english || fills_line));
    let end = if opens_name && parts(run).count() == 2 {
        whole
    } else {
        extent(words, index, |other| other.is_capitalised() && may_be_name(other))
    };
    let name = words.slice(index..end);
    let candidate = Candidate {
        words,
        name,
        first: word,
        last: parts(name).next_back()?,
        before: words.before(index).filter(|_| word.gap == Gap::Space),
        after: words.all.get(end..)?,
        is_whole: end == whole,
        place,
    };
    let sure = match parts(name).count() {
        _ if word.is_letter() => candidate.opens_with_initial(),
        _ if !may_be_name(word) => false,
        1 => candidate.is_lone_name(),
        _ => has_initial || (has_particle && !candidate.is_town()) || candidate.is_full_name(heads_block),
    };
    sure.then_some(end)
}

/// The words of a name, without initials and particles.
fn parts<'a>(name: &'a [Word<'a>]) -> impl DoubleEndedIterator<Item = &'a Word<'a>> {
    name.iter().filter(|word| !word.is_letter() && word.shape != Shape::Lower)
}

struct Candidate<'a> {
    words: &'a Words<'a>,
    name: &'a [Word<'a>],
    first: &'a Word<'a>,
    last: &'a Word<'a>,
    /// The word before, if only a space stands between.
    before: Option<&'a Word<'a>>,
    after: &'a [Word<'a>],
    /// No other capitalised word follows.
    is_whole: bool,
    place: Place,
}

impl Candidate<'_> {
    fn in_prose(&self) -> bool {
        self.words.english && self.last.shape == Shape::Title
    }

    fn is_introduced(&self) -> bool {
        self.place.labelled || (self.first.follows(INTRODUCING) && self.first.gap != Gap::Dot)
    }

    fn acts(&self) -> bool {
        self.after.first().is_some_and(|next| next.is(ACTING) && next.gap == Gap::Space)
    }

    /// "In Florence", "Santa Clara" and "Redmond, WA".
    fn is_town(&self) -> bool {
        let is_state =
            |next: &Word| next.gap == Gap::Comma && next.shape == Shape::Upper && next.text.len() == 2;
        let opens_town =
            |word: &Word| matches!(word.text, "in" | "near" | "San" | "Santa" | "St" | "New" | "Los");
        let is_venue = self.before.is_some_and(|last| last.text == "at") && !self.first.is(GIVEN);
        is_venue
            || opens_town(self.first)
            || self.before.is_some_and(opens_town)
            || self.after.first().is_some_and(is_state)
    }

    /// "J. Smith" and "O'Brien", but not "B.Sc".
    fn opens_with_initial(&self) -> bool {
        let Some(second) = self.name.get(1).filter(|_| self.last.shape == Shape::Title) else { return false };
        let starts_alone = !matches!(self.first.gap, Gap::Dot | Gap::Joined)
            && self.before.is_none_or(|last| last.shape != Shape::Number);
        let is_family =
            self.last.is(FAMILY) || (is_unusual(self.last) && self.words.english && self.last.text.len() > 3);
        match second.gap_text {
            "'" | "’" => self.first.text == "O",
            _ => second.gap == Gap::Dot && starts_alone && is_family,
        }
    }

    fn is_full_name(&self, heads_block: bool) -> bool {
        let Self { first, last, words, .. } = *self;
        let unusual = parts(self.name).filter(|word| is_unusual(word)).count();
        let listed = parts(self.name).filter(|word| is_listed(word)).count();
        if self.is_introduced() || (self.acts() && words.english) {
            return true;
        }
        if heads_block
            && self.is_whole
            && (first.is(GIVEN) || (self.place.on_top && (listed > 0 || unusual >= 2 && words.english)))
        {
            return true;
        }
        if first.is(GIVEN) && !first.is(PROPER | MONTH | COUNTRY) {
            let is_sure = is_unusual(first) && (first.text.len() > 3 || self.in_prose());
            if is_sure || (last.is(FAMILY) && words.english) || (is_unusual(last) && self.in_prose()) {
                return true;
            }
        }
        let is_title_case = parts(self.name).all(|word| word.shape == Shape::Title);
        let by_lists =
            (listed >= 2 && unusual >= 1) || (first.is(GIVEN) && is_listed(last) && is_unusual(last));
        let by_rarity = unusual >= 2 && is_title_case && (words.english || last.is(FAMILY));
        (by_lists || by_rarity) && !self.is_town()
    }

    fn is_lone_name(&self) -> bool {
        let word = self.first;
        if is_unusual(word) && self.is_introduced() {
            return is_listed(word) || self.in_prose() || word.shape == Shape::Title && !self.place.labelled;
        }
        // Part of a longer title, such as "Autodesk Maya".
        let continues = self
            .before
            .is_some_and(|last| last.shape == Shape::Title && !last.is(STOP) && last.gap == Gap::Space);
        // One of several products, as in "Python, Julia, MATLAB".
        let is_product = |word: &Word| word.is(PROPER) || word.shape == Shape::Mixed;
        let index = self.words.index_at(word.start);
        let among_products = (word.gap == Gap::Comma && self.words.before(index).is_some_and(is_product))
            || self.after.first().is_some_and(|next| next.gap == Gap::Comma && is_product(next));
        if !self.in_prose() || among_products || !self.is_whole || continues || word.text.len() < 3 {
            return false;
        }
        let next = self.after.first();
        let in_list =
            self.place.in_list && (is_listed(word) || next.is_none_or(|next| next.gap != Gap::Colon));
        if !is_unusual(word) {
            // "Mark" and "Rose" need a reason; in the middle of a sentence, the capital is one.
            let in_sentence = self.before.is_some_and(|last| {
                last.shape == Shape::Lower && !last.is(PARTICLE) && !matches!(last.text, "a" | "the")
            }) && !self.is_town();
            let has_reason =
                in_list || word.is(GIVEN) && (self.is_introduced() || self.acts() || in_sentence);
            return has_reason && !word.is(PROPER | COUNTRY | MONTH);
        }
        let is_pronoun =
            |word: &Word| matches!(word.text, "he" | "He" | "she" | "She" | "him" | "her" | "his");
        let referred_to =
            next.is_some_and(|next| next.shape == Shape::Lower) && self.after.iter().take(12).any(is_pronoun);
        let speaks = word.starts_line()
            && next.is_some_and(|next| next.gap == Gap::Colon && next.gap_text.ends_with(['"', '“']));
        let opens_sentence = self.before.is_none() && !matches!(word.gap, Gap::Comma | Gap::Joined);
        let is_subject = opens_sentence
            && next.is_some_and(|next| match next.gap {
                Gap::Comma => matches!(next.text, "can" | "could" | "would" | "please" | "you" | "I"),
                Gap::Space => next.shape == Shape::Lower && next.text.ends_with("ed") && next.text != "based",
                _ => false,
            });
        let owns = next.is_some_and(|next| next.gap == Gap::Joined && next.text == "s");
        in_list
            || speaks
            || is_subject
            || owns
            || self.acts()
            || ((is_listed(word) || referred_to) && !self.is_town())
    }
}
