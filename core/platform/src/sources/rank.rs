//! Picks the passages that best fit some queries, by BM25.

use std::collections::{BTreeSet, HashMap};

use countersign_blocks::Document;
use unicode_segmentation::UnicodeSegmentation;

use crate::insight::words::{self, Wanted};

const MOST_PASSAGE_BYTES: usize = 1200;
/// From here on a word also finds those that it begins, which stands in for stemming.
const FEWEST_PREFIX_LETTERS: usize = 4;
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;

pub struct Passage {
    /// The position of its document.
    pub source: usize,
    pub paragraph: u32,
    pub page: Option<u32>,
    /// One paragraph, without an empty line.
    pub text: String,
}

struct Candidate {
    passage: Passage,
    length: f64,
    /// How often it has each of the queries' words, by the word's number.
    counts: HashMap<usize, f64>,
}

/// Every form of the queries' words by its first letter, with the word's number and whether it is a prefix.
struct Forms<'a>(HashMap<char, Vec<(&'a str, usize, bool)>>);

impl<'a> Forms<'a> {
    fn of(queries: &'a [Vec<Wanted>]) -> Self {
        let mut forms = HashMap::<_, Vec<_>>::new();
        for (number, word) in queries.iter().flatten().enumerate() {
            for form in &word.forms {
                let is_prefix =
                    form.chars().count() >= FEWEST_PREFIX_LETTERS && !form.starts_with(char::is_numeric);
                forms.entry(form.chars().next().unwrap_or_default()).or_default().push((
                    form.as_str(),
                    number,
                    is_prefix,
                ));
            }
        }
        Self(forms)
    }

    /// Also returns the number of words.
    fn count(&self, text: &str) -> (HashMap<usize, f64>, f64) {
        let (mut counts, mut length) = (HashMap::new(), 0.0);
        words::index(text, |word| {
            length += 1.0;
            for &(form, number, is_prefix) in
                word.chars().next().and_then(|first| self.0.get(&first)).into_iter().flatten()
            {
                if word == form || (is_prefix && word.starts_with(form)) {
                    *counts.entry(number).or_default() += 1.0;
                }
            }
        });
        (counts, length)
    }
}

/// The queries take turns, so that each gets its best passages in. They come in the documents' order.
pub fn best<'a>(
    queries: &[String],
    documents: impl Iterator<Item = (&'a str, &'a Document)>,
    limit: usize,
) -> Vec<Passage> {
    let queries = Vec::from_iter(queries.iter().map(|query| words::wanted(query)));
    let forms = Forms::of(&queries);
    let (mut candidates, mut having, mut passages, mut all_words) = (Vec::new(), HashMap::new(), 0.0, 0.0);
    for (source, (title, document)) in documents.enumerate() {
        let (in_title, _) = forms.count(title);
        for place in &document.paragraphs {
            for text in pieces(document.paragraph(place.number).unwrap_or_default()) {
                let (mut counts, length) = forms.count(&text);
                (passages, all_words) = (passages + 1.0, all_words + length);
                if counts.is_empty() {
                    continue;
                }
                counts.keys().for_each(|&word| *having.entry(word).or_insert(0.0) += 1.0);
                // A passage need not repeat what its document is about.
                in_title.keys().for_each(|&word| _ = counts.entry(word).or_insert(0.5));
                let passage = Passage { source, paragraph: place.number, page: place.page, text };
                candidates.push(Candidate { passage, length, counts });
            }
        }
    }

    let (mut first, mut ranked) = (0, Vec::new());
    for query in &queries {
        let score = |(at, Candidate { length, counts, .. }): (usize, &Candidate)| {
            let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length * passages / all_words);
            let weights = Vec::from_iter((first..first + query.len()).filter_map(|word| {
                let (count, having): (f64, f64) =
                    (*counts.get(&word)?, having.get(&word).copied().unwrap_or(0.0));
                Some(((passages - having + 0.5) / (having + 0.5)).ln_1p() * count / (count + damping))
            }));
            // The title's words count for less than one, and are not enough by themselves.
            let has_one =
                (first..first + query.len()).any(|word| counts.get(&word).is_some_and(|&n| n >= 1.0));
            (has_one && 2 * weights.len() > query.len()).then(|| (weights.iter().sum::<f64>(), at))
        };
        let mut scores = Vec::from_iter(candidates.iter().enumerate().filter_map(score));
        scores.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        ranked.extend(scores.into_iter().take(limit).map(|(_, at)| at).enumerate());
        first += query.len();
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    let mut seen = BTreeSet::new();
    let chosen =
        BTreeSet::from_iter(ranked.into_iter().map(|(_, at)| at).filter(|&at| seen.insert(at)).take(limit));
    let kept = candidates.into_iter().enumerate().filter(|(at, _)| chosen.contains(at));
    kept.map(|(_, candidate)| candidate.passage).collect()
}

/// A long paragraph is cut between sentences, or else between words, and never inside a number.
fn pieces(paragraph: &str) -> Vec<String> {
    let whole = Vec::from_iter(paragraph.lines().map(str::trim).filter(|line| !line.is_empty())).join("\n");
    if whole.len() <= MOST_PASSAGE_BYTES {
        return vec![whole];
    }
    // A line break would count as the end of a sentence.
    let (flowing, mut pieces) = (whole.replace('\n', " "), Vec::<String>::new());
    for sentence in flowing.split_sentence_bounds() {
        let is_long = sentence.len() > MOST_PASSAGE_BYTES;
        for unit in if is_long { sentence.split_word_bounds().collect() } else { vec![sentence] } {
            match pieces.last_mut() {
                Some(last) if last.len() + unit.len() <= MOST_PASSAGE_BYTES || is_in_figure(last, unit) => {
                    *last += unit
                }
                _ => pieces.push(unit.to_owned()),
            }
        }
    }
    pieces.iter().map(|piece| piece.trim().to_owned()).collect()
}

/// `1 500 euros` is several words.
fn is_in_figure(before: &str, next: &str) -> bool {
    let is_near_digit =
        before.chars().rev().take(2).any(char::is_numeric) || next.starts_with(char::is_numeric);
    is_near_digit && before.len() < 2 * MOST_PASSAGE_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(queries: &[&str], text: &str, limit: usize) -> Vec<String> {
        let (queries, document) =
            (Vec::from_iter(queries.iter().map(|&query| query.to_owned())), Document::of_text(text));
        best(&queries, [("Pool report", &document)].into_iter(), limit)
            .into_iter()
            .map(|passage| passage.text)
            .collect()
    }

    #[test]
    fn each_query_gets_its_best_passage_and_needs_most_of_its_words() {
        let text = "Heating is old, as is much else here.\n\nHeating costs rose.\n\nVisitors came.\n\nThe café is shut.";
        assert_eq!(found(&["heating", "CAFE"], text, 2), ["Heating costs rose.", "The café is shut."]);
        assert_eq!(found(&["pool visitor"], text, 9), ["Visitors came."]);
        assert_eq!(found(&["heating oil", "pool", "!"], text, 9), [""; 0]);
        assert_eq!(found(&["図書館"], "市の図書館は九時に開く。\n\n公園は広い。", 9).len(), 1);
    }

    #[test]
    fn a_long_paragraph_is_cut_without_loss_and_outside_its_figures() {
        for sentence in ["It cost 1 500.25 euros. ", "it cost 1 500.25 euros and "] {
            let pieces = pieces(&sentence.repeat(400));
            assert!(pieces.len() > 5 && pieces.iter().all(|piece| piece.len() < MOST_PASSAGE_BYTES + 30));
            assert_eq!(
                pieces.iter().map(|piece| piece.matches("1 500.25 euros").count()).sum::<usize>(),
                400
            );
        }
    }
}
