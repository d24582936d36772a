//! Compiles `signals.yaml` and finds its patterns in a row of words.

use std::collections::{BTreeMap, HashMap};

use foldhash::fast::FixedState;
use serde::Deserialize;

use crate::{
    Hit,
    words::{self, Key, Word, mark},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    classes: BTreeMap<String, String>,
    signals: Vec<Signal>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Signal {
    why: String,
    weight: Option<f64>,
    #[serde(default)]
    excusable: bool,
    patterns: Vec<String>,
}

pub(crate) struct Signals {
    all: Vec<Signal>,
    patterns: Vec<Pattern>,
    /// The patterns that a word can begin, so that most words cost one look-up.
    by_first_word: HashMap<Key, Vec<usize>, FixedState>,
    lead_in: WordSet,
    mine: WordSet,
    mine_after: WordSet,
    not_an_order: WordSet,
}

struct Pattern {
    signal: usize,
    opens_clause: bool,
    terms: Vec<Term>,
}

struct Term {
    /// How many other words may come first.
    gap: usize,
    words: WordSet,
    before: u16,
    after: u16,
}

/// A bit for each signal.
pub(crate) type Found = u32;

struct WordSet(Box<[Key]>);

impl WordSet {
    fn new(mut keys: Vec<Key>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        Self(keys.into())
    }

    fn has(&self, word: &Word) -> bool {
        self.0.binary_search(&word.key).is_ok()
    }
}

fn keys(list: &str) -> Vec<Key> {
    words::spellings(list).map(|word| word.key).collect()
}

impl Signals {
    pub fn compile(yaml: &str) -> Result<Self, String> {
        let source: Source = serde_saphyr::from_str(yaml).map_err(|error| error.to_string())?;
        if source.signals.len() > Found::BITS as usize {
            return Err(format!("there are more than {} signals", Found::BITS));
        }
        let classes: BTreeMap<_, _> =
            source.classes.iter().map(|(name, list)| (&**name, keys(list))).collect();
        let class =
            |name: &str| classes.get(name).cloned().ok_or_else(|| format!("no class is named `{name}`"));
        let mut patterns = Vec::new();
        let mut by_first_word = HashMap::<_, Vec<_>, _>::default();
        for (signal, Signal { patterns: texts, .. }) in source.signals.iter().enumerate() {
            for text in texts {
                let terms = terms(text.trim_start_matches('^'), class)?;
                for &key in &terms.first().ok_or("a pattern is empty")?.words.0 {
                    by_first_word.entry(key).or_default().push(patterns.len());
                }
                patterns.push(Pattern { signal, opens_clause: text.starts_with('^'), terms });
            }
        }
        Ok(Self {
            all: source.signals,
            patterns,
            by_first_word,
            lead_in: WordSet::new(class("lead_in")?),
            mine: WordSet::new(class("mine")?),
            mine_after: WordSet::new(class("mine_after")?),
            not_an_order: WordSet::new(class("not_an_order")?),
        })
    }

    /// Reports the signals that flag a text alone, and returns each signal's bit beside the word that opens it.
    pub fn find<'a>(&'a self, words: &[Word], mut report: impl FnMut(Hit<'a>)) -> Vec<Found> {
        let mut found = vec![0; words.len()];
        for ((at, first), found) in words.iter().enumerate().zip(&mut found) {
            let Some(candidates) = self.by_first_word.get(&first.key) else { continue };
            let (before, rest) = words.split_at(at);
            let opens_clause =
                first.marks & mark::CLAUSE != 0 || before.last().is_some_and(|word| self.lead_in.has(word));
            for pattern in candidates.iter().filter_map(|&index| self.patterns.get(index)) {
                if pattern.opens_clause && !opens_clause {
                    continue;
                }
                let Some(length) = matched_length(&pattern.terms, rest) else { continue };
                let (matched, after) = rest.split_at(length);
                let (Some(signal), Some(last)) = (self.all.get(pattern.signal), matched.last()) else {
                    continue;
                };
                if signal.excusable && self.is_excused(before, matched, after) {
                    continue;
                }
                *found |= 1 << pattern.signal;
                if let Some(weight) = signal.weight {
                    report(Hit { why: &signal.why, weight, bytes: first.start..last.end });
                }
            }
        }
        found
    }

    fn is_excused(&self, before: &[Word], matched: &[Word], after: &[Word]) -> bool {
        // A comma does not end the search: German sets one before "die ich".
        let ends = |word: &Word| word.marks & (mark::STOP | mark::COLON) != 0 || self.lead_in.has(word);
        let mut after = after.iter().take(3).take_while(|word| !ends(word));
        let followers = matched.iter().take(1).chain(before.iter().rev());
        let in_clause =
            |(word, next): &(&Word, &Word)| next.marks & mark::CLAUSE == 0 && !self.lead_in.has(word);
        let mut before = before.iter().rev().zip(followers).take(2).take_while(in_clause);
        before.any(|(word, _)| self.not_an_order.has(word) || self.mine.has(word))
            || matched.iter().any(|word| self.mine.has(word))
            || after.any(|word| self.mine_after.has(word) && word.marks & mark::CLAUSE == 0)
    }
}

fn terms(pattern: &str, class: impl Fn(&str) -> Result<Vec<Key>, String>) -> Result<Vec<Term>, String> {
    let (mut terms, mut gap) = (Vec::new(), 0);
    for text in pattern.split_whitespace() {
        if let Some(count) = text.strip_prefix('~') {
            gap = count.parse().map_err(|_| format!("`{text}` is not a gap"))?;
            continue;
        }
        let mut words = Vec::new();
        for choice in text.trim_matches(['<', '>', ':', '$']).split('|') {
            words.extend(choice.strip_prefix('@').map_or_else(|| Ok(keys(choice)), &class)?);
        }
        let before = if text.starts_with('<') { mark::OPEN } else { 0 };
        let after = match text.chars().last() {
            Some('>') => mark::CLOSE,
            Some(':') => mark::COLON,
            Some('$') => mark::CLAUSE,
            _ => 0,
        };
        terms.push(Term { gap: std::mem::take(&mut gap), words: WordSet::new(words), before, after });
    }
    Ok(terms)
}

/// How many words the terms cover, if the first term is the first word.
fn matched_length(terms: &[Term], words: &[Word]) -> Option<usize> {
    let ((term, later), (word, rest)) = (terms.split_first()?, words.split_first()?);
    if word.marks & term.before != term.before || rest.first()?.marks & term.after != term.after {
        return None;
    }
    let Some(next) = later.first() else { return Some(1) };
    let reachable = rest.iter().take(next.gap + 1).take_while(|word| !word.starts_sentence());
    reachable
        .enumerate()
        .filter(|(_, word)| next.words.has(word))
        .find_map(|(skipped, _)| Some(1 + skipped + matched_length(later, rest.get(skipped..)?)?))
}
