//! Grows an address from its sure sign to its ends.

use std::ops::Range;

use super::{is_close, is_inward_code, is_name, is_number, is_street, is_year, run};
use crate::{
    lexicon::{COMMON, COMPANY, COUNTRY, MONTH, PARTICLE, PROPER, RESIDING, STOP, TAKEN, TITLE, UNIT},
    words::{Gap, Shape, Word, Words},
};

const MOST_WORDS_BEFORE: usize = 8;
const MOST_WORDS_IN_LINE: usize = 16;
const MOST_LINES: usize = 5;

/// Takes in the rest of the street's name and its numbers, also from the line above a flat's number.
pub fn left(words: &Words, seed: usize, floor: usize) -> usize {
    let Some(first) = words.get(seed) else { return seed };
    let (mut start, mut has_number) = (seed.max(floor), is_number(first));
    for index in (seed.saturating_sub(MOST_WORDS_BEFORE).max(floor)..seed).rev() {
        let Some([word, next]) = words.all.get(index..index + 2) else { break };
        let crosses = index + 1 == seed && first.is(UNIT) && matches!(next.gap, Gap::Line | Gap::Comma);
        if !(is_close(word, next) || crosses) || word.is(RESIDING) {
            break;
        }
        if is_number(word) {
            (start, has_number) = (index, true);
        } else if word.is(UNIT) && is_number(next) {
            start = index;
        } else if !(is_name(word) || word.is(PARTICLE) || is_street(word) || !word.is(COMMON | STOP | TAKEN))
            || word.is(TITLE | COMPANY)
        {
            break;
        } else if is_name(word)
            && ((has_number && start > index + 1 && start < seed)
                || word.is_letter()
                || (!first.is(UNIT) && !is_number(first) && seed - index <= 3))
        {
            start = index;
        }
    }
    street_line_above(words, start, floor).unwrap_or(start)
}

/// The start of "12 Foo Bar" on the line above a town that starts at `town`.
fn street_line_above(words: &Words, town: usize, floor: usize) -> Option<usize> {
    words.get(town).filter(|word| matches!(word.gap, Gap::Line | Gap::Comma) && is_name(word))?;
    let from = town.saturating_sub(5).max(floor);
    let start = from + words.slice(from..town).iter().rposition(Word::starts_line)?;
    let [house, name @ ..] = words.slice(start..town) else { return None };
    let is_house = is_number(house) && !is_year(house);
    (is_house && !name.is_empty() && name.iter().all(|word| is_name(word) && !word.is(MONTH)))
        .then_some(start)
}

/// Takes in the rest of the line, and further lines as long as they hold nothing but an address.
pub fn right(words: &Words, seed: &Range<usize>) -> usize {
    let mut read = line_end(words, seed.end, false);
    let mut end = read;
    // A number in a longer seed, or straight after the street's name, is the house's.
    let ends_in_name =
        words.before(seed.end).is_some_and(|last| last.shape == Shape::Title && !is_street(last));
    let locality = if seed.len() == 1 { seed.start } else { seed.end + usize::from(ends_in_name) };
    let mut has_postcode = holds_postcode(words.slice(locality..end));
    for count in 0..MOST_LINES {
        let is_margin = |c: char| c.is_whitespace() || matches!(c, ',' | '.' | '>' | '?' | ')');
        let Some(first) =
            words.get(read).filter(|word| word.starts_line() && word.gap_text.chars().all(is_margin))
        else {
            break;
        };
        let line = words.slice(read..line_end(words, read, true));
        let Some(last) = line.last() else { break };
        read += line.len();
        let is_country = line.iter().any(|word| word.is(COUNTRY));
        if has_postcode && !first.is(UNIT) {
            // Only a country is left to come.
            return if is_country && line.len() <= 3 { read } else { end };
        }
        let runs_on = words.get(read).is_some_and(|next| is_close(last, next) && !next.is(STOP | TAKEN));
        let is_near = first.gap == Gap::Line;
        let is_postcode =
            holds_postcode(line) && (is_near || line.len() > 1) && (line.len() > 1 || !is_year(last));
        let is_town = count < 2
            && is_near
            && !runs_on
            && line.iter().any(|word| is_name(word) && (!word.is(COMMON) || word.is(PROPER)));
        if is_country || first.is(UNIT) || is_town || (is_postcode && (!runs_on || is_number(last))) {
            end = read;
            has_postcode = is_postcode;
        }
    }
    end
}

fn holds_postcode(line: &[Word]) -> bool {
    line.iter()
        .any(|word| is_number(word) && !word.follows(UNIT) && (word.text.len() >= 4 || is_inward_code(word)))
}

/// The end of the words from `start` that may belong to an address.
fn line_end(words: &Words, start: usize, opens_line: bool) -> usize {
    let mut end = start;
    for (index, word) in words.all.iter().enumerate().skip(start).take(MOST_WORDS_IN_LINE) {
        let joins = (opens_line && index == start)
            || words.before(index).is_some_and(|last| is_close(last, word))
            || (!word.starts_line() && matches!(word.gap_text.trim(), "," | ".," | "),"))
            || (word.gap_text.trim() == "-" && (word.is(COUNTRY) || is_number(word)) && !word.starts_line());
        let next = words.get(index + 1).filter(|next| !next.starts_line());
        let is_label = next.is_some_and(|next| next.gap == Gap::Colon);
        let is_date = word.is(MONTH) || (is_number(word) && next.is_some_and(|next| next.is(MONTH)));
        let is_price = next.is_some_and(|next| next.is_currency());
        if !joins || is_label || is_date || is_price || word.is_currency() || word.is(TAKEN) {
            break;
        }
        if word.is(COMPANY) && word.text.len() > 2 {
            return if opens_line { start } else { end };
        }
        let is_part = (word.is(UNIT) || is_street(word))
            && (!word.is(COMMON) || run(words, index).next().is_some_and(is_number));
        let is_particle = word.is(PARTICLE)
            || (word.shape == Shape::Lower && word.text.len() <= 3 && !word.is(COMMON | STOP));
        if is_number(word) || is_name(word) || is_part {
            end = index + 1;
        } else if !is_particle {
            break;
        }
    }
    end
}
