//! What the case already knows of its people, and the names found so far.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use crate::{
    Kind, Span,
    lexicon::{
        self, COMMON, COMPANY, COUNTRY, GIVEN, Key, MONTH, PARTICLE, PROPER, QUANTITY, STOP, STREET,
        STREET_FIRST, TAKEN, TITLE, UNIT,
    },
    names, patterns,
    words::{Gap, Shape, Word, Words, is_ideograph},
};

/// Enough digits to tell a phone number without its country or trunk prefix.
const PHONE_TAIL: usize = 8;

#[derive(Default)]
pub struct Known {
    /// Whole details, without their spacing and punctuation. `None` marks the start of a longer one.
    wholes: HashMap<Key, Option<Kind>>,
    parts: HashMap<Key, Part>,
    phone_tails: HashSet<Key>,
    /// Details in scripts that put no space between words.
    unspaced: Vec<(String, Kind)>,
}

#[derive(Clone, Copy)]
struct Part {
    kind: Kind,
    /// A part that is also an everyday word needs a capital, or another part beside it.
    any_case: bool,
}

impl Known {
    pub fn new(details: &[String]) -> Self {
        let mut known = Self::default();
        for detail in details {
            known.add(detail.trim());
        }
        known
    }

    fn add(&mut self, detail: &str) {
        let mut words = Words::split(detail);
        let mut found = Vec::new();
        patterns::find(&mut words, &mut found);
        let digits: String = detail.chars().filter(char::is_ascii_digit).collect();
        let is_worded = words.all.iter().any(|word| word.shape != Shape::Number && !word.is(MONTH));
        let kind = match found.first() {
            Some(span) if span.bytes.len() == detail.len() => span.kind,
            _ if digits.is_empty() => Kind::Person,
            _ if is_worded && detail.contains(|c: char| c.is_whitespace() || is_ideograph(c)) => {
                Kind::Address
            }
            _ => Kind::Id,
        };
        if words.all.iter().all(Word::is_letter) {
            return;
        }
        self.add_whole(detail, kind);
        if detail.contains(is_ideograph) {
            let pieces =
                detail.split_whitespace().map(String::from).chain([detail.split_whitespace().collect()]);
            self.unspaced.extend(pieces.filter(|piece| piece.chars().count() > 1).map(|piece| (piece, kind)));
        }
        match kind {
            Kind::Person => {
                let parts = || words.all.iter().filter(|word| !word.is(TITLE) && !word.is_letter());
                // "janedoe" and "doejane", as in a profile's address.
                if let Some((first, last)) = parts().next().zip(parts().skip(1).last()) {
                    self.wholes.insert(last.key.and(first.text), Some(kind));
                    self.wholes.insert(first.key.and(last.text), Some(kind));
                }
                for word in parts().filter(|word| !(word.is(PARTICLE) && word.shape == Shape::Lower)) {
                    let any_case = !word.is(COMMON | STOP | PARTICLE);
                    let spelt_out =
                        word.text.to_lowercase().replace('ä', "ae").replace('ö', "oe").replace('ü', "ue");
                    self.parts
                        .extend([word.key, Key::of(&spelt_out)].map(|key| (key, Part { kind, any_case })));
                }
            }
            Kind::Address => {
                for line in detail
                    .split([',', '\n'])
                    .filter(|line| line.trim().len() > 4 && line.contains(|c: char| c.is_ascii_digit()))
                {
                    self.add_whole(line, kind);
                }
                let general =
                    COMMON | STOP | PARTICLE | COUNTRY | PROPER | STREET | STREET_FIRST | UNIT | MONTH;
                for word in words.all.iter().filter(|word| !word.is(general) && word.text.len() > 4) {
                    self.parts.entry(word.key).or_insert(Part { kind, any_case: true });
                }
            }
            Kind::Phone | Kind::Id if !is_worded => {
                let tail = digits.len().checked_sub(PHONE_TAIL).and_then(|start| digits.get(start..));
                self.phone_tails.extend(tail.map(Key::of));
            }
            _ => {}
        }
    }

    fn add_whole(&mut self, detail: &str, kind: Kind) {
        // A lone name is matched as a part, so that "Will" does not mask every "will".
        if kind == Kind::Person && !detail.contains(|c: char| !c.is_alphabetic()) {
            return;
        }
        let mut key = Key::EMPTY;
        lexicon::fold(detail, |c| {
            key = key.and(c.encode_utf8(&mut [0; 4]));
            self.wholes.entry(key).or_default();
        });
        self.wholes.insert(key, Some(kind));
    }

    /// Lets "Okafor" be found wherever it stands, once "Ms Okafor" has been.
    pub fn learn(&mut self, name: &[Word]) {
        for word in name
            .iter()
            .filter(|word| names::is_unusual(word) && !word.is(PARTICLE | COMPANY) && word.text.len() > 2)
        {
            self.parts.entry(word.key).or_insert(Part { kind: Kind::Person, any_case: false });
        }
        if let [first, .., last] = name
            && first.text.len() + last.text.len() > 6
        {
            self.wholes.entry(first.key).or_default();
            self.wholes.insert(first.key.and(last.text), Some(Kind::Person));
        }
    }

    /// "rose.king@example.org" says that "Rose King" is a name.
    pub fn learn_mailbox(&mut self, address: &[Word]) {
        if let [given, family, host, ..] = address
            && host.gap_text == "@"
            && given.is(GIVEN)
        {
            self.wholes.entry(given.key).or_default();
            self.wholes.insert(given.key.and(family.text), Some(Kind::Person));
        }
    }

    pub fn find(&self, words: &Words, spans: &mut Vec<Span>) {
        for (detail, kind) in &self.unspaced {
            spans.extend(
                words
                    .text
                    .match_indices(detail)
                    .map(|(start, _)| Span { bytes: start..start + detail.len(), kind: *kind }),
            );
        }
        if self.wholes.is_empty() && self.parts.is_empty() {
            return;
        }
        for index in 0..words.all.len() {
            let found = [self.whole(words, index), self.part(words, index), self.phone(words, index)];
            spans.extend(
                found.into_iter().flatten().map(|(indices, kind)| Span { bytes: words.bytes(indices), kind }),
            );
        }
    }

    fn whole(&self, words: &Words, index: usize) -> Option<(Range<usize>, Kind)> {
        let (mut key, mut longest) = (Key::EMPTY, None);
        for (last, word) in words.all.iter().enumerate().skip(index).take(64) {
            key = if last == index { word.key } else { key.and(word.text) };
            let Some(entry) = self.wholes.get(&key) else { break };
            longest = entry.map(|kind| (index..last + 1, kind)).or(longest);
        }
        longest
    }

    fn part(&self, words: &Words, index: usize) -> Option<(Range<usize>, Kind)> {
        let word = words.get(index).filter(|word| !word.is(TAKEN | QUANTITY))?;
        let part = self.parts.get(&word.key)?;
        let pairs = |other: &Word, gap| {
            matches!(gap, Gap::Space | Gap::Joined | Gap::Comma)
                && other.key != word.key
                && self.parts.contains_key(&other.key)
        };
        let paired = words.before(index).is_some_and(|last| pairs(last, word.gap))
            || words.get(index + 1).is_some_and(|next| pairs(next, next.gap));
        (part.any_case || word.is_capitalised() || paired).then_some((index..index + 1, part.kind))
    }

    fn phone(&self, words: &Words, index: usize) -> Option<(Range<usize>, Kind)> {
        if self.phone_tails.is_empty() {
            return None;
        }
        let mut digits = String::new();
        for (last, word) in words.all.iter().enumerate().skip(index).take(8) {
            digits.push_str(word.text);
            if digits.len() > 15
                || !word.text.bytes().all(|byte| byte.is_ascii_digit())
                || (last > index && word.starts_line())
            {
                break;
            }
            let tail = digits.len().checked_sub(PHONE_TAIL).and_then(|start| digits.get(start..));
            if tail.is_some_and(|tail| self.phone_tails.contains(&Key::of(tail))) {
                return Some((index..last + 1, Kind::Phone));
            }
        }
        None
    }
}
