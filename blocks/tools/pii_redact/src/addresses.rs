//! Postal addresses. Each starts from a sure sign, such as a numbered street, and grows both ways.

mod grow;

use std::ops::Range;

use crate::{
    Kind, Span,
    lexicon::{
        COMMON, LINK, MILITARY, MONTH, PARTICLE, PHONE, POSTCODE, PROPER, QUANTITY, REFERENCE, RESIDING,
        STOP, STREET, STREET_FIRST, TAKEN, TITLE, UNIT,
    },
    words::{Gap, Shape, Word, Words},
};

const STREET_ENDINGS: &[&str] = &[
    "street", "straße", "strasse", "str", "weg", "platz", "allee", "gasse", "damm", "ufer", "chaussee",
    "brücke", "straat", "laan", "plein", "gracht", "kade", "dijk", "singel", "dreef", "vej", "gade",
    "stræde", "veien", "vegen", "gata", "gatan", "vägen", "gränd", "katu", "kuja", "ntie", "polku", "braut",
    "vegur", "stræti",
];

pub fn find(words: &mut Words, spans: &mut Vec<Span>) {
    let (mut index, mut floor) = (0, 0);
    while index < words.all.len() {
        let Some(seed) = seed(words, index) else {
            index += 1;
            continue;
        };
        let found = grow::left(words, seed.start, floor)..grow::right(words, &seed);
        (index, floor) = (found.end.max(index + 1), found.end);
        let mut bytes = words.bytes(found);
        let open = words.text.get(bytes.clone()).is_some_and(|text| text.rfind('(') > text.rfind(')'));
        bytes.end += usize::from(open && words.text.as_bytes().get(bytes.end) == Some(&b')'));
        words.take(&bytes);
        spans.push(Span { bytes, kind: Kind::Address });
    }
}

fn is_number(word: &Word) -> bool {
    word.shape == Shape::Number && word.text.len() <= 7 && !word.is(QUANTITY | TAKEN)
}

/// The second half of a British or Canadian postcode.
fn is_inward_code(word: &Word) -> bool {
    let is_size = word.text.ends_with("GB") || word.text.ends_with("TB");
    !is_size && matches!(word.text.as_bytes(), [b'0'..=b'9', b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9'])
}

fn is_year(word: &Word) -> bool {
    matches!(word.text.parse(), Ok(1950..=2050))
}

/// May be part of the name of a street or a town.
fn is_name(word: &Word) -> bool {
    let is_state = word.shape == Shape::Upper && word.text.len() <= 2;
    (word.is_capitalised() || word.shape == Shape::Mixed)
        && !word.is(TAKEN | LINK | PHONE)
        && (!word.is(STOP | REFERENCE) || word.is(PARTICLE) || (is_state && word.text != "I"))
}

fn is_street(word: &Word) -> bool {
    word.is(STREET | STREET_FIRST) && !word.is(TAKEN)
}

fn has_street_ending(word: &Word) -> bool {
    let ends =
        |text: &str| STREET_ENDINGS.iter().any(|end| text.len() > end.len() + 1 && text.ends_with(end));
    word.text.len() > 5
        && !word.is(COMMON | TAKEN)
        && if word.shape == Shape::Upper { ends(&word.text.to_lowercase()) } else { ends(word.text) }
}

/// Whether `word` goes on from `last` within one part of an address.
fn is_close(last: &Word, word: &Word) -> bool {
    match word.gap {
        Gap::Space | Gap::Joined => true,
        Gap::Dot if last.text.ends_with("str") || last.text.ends_with("STR") => is_number(word),
        Gap::Dot if last.shape == Shape::Number => word.is(UNIT) || is_number(word),
        Gap::Dot => {
            last.is_letter()
                || (last.text.len() <= 4 && (is_number(word) || !word.is(STOP | COMMON)))
                || (is_street(last) && word.is(UNIT))
        }
        Gap::Other => matches!(word.gap_text.trim(), "#" | ". #" | "/" | "(" | ")" | "∆" | "°"),
        _ => false,
    }
}

/// The words from `index` on that stand close together.
fn run<'a>(words: &'a Words, index: usize) -> impl Iterator<Item = &'a Word<'a>> {
    let pairs = words.all.get(index..).unwrap_or_default().array_windows();
    let joined =
        pairs.take_while(|[last, word]| is_close(last, word) || (word.gap == Gap::Comma && is_number(word)));
    joined.map(|[_, word]| word)
}

/// The end of a street's name and number that follow `index`.
fn name_then_number(words: &Words, index: usize) -> Option<usize> {
    let length = run(words, index).take(6).take_while(|word| is_name(word) || word.is(PARTICLE)).count();
    run(words, index).nth(length).filter(|word| is_number(word)).map(|_| index + length + 2)
}

/// Whether a postcode and a town, or a flat's number, start at `index`.
fn starts_locality(words: &Words, index: usize) -> bool {
    let Some([first, second]) = words.all.get(index..index + 2) else { return false };
    let is_postcode = is_number(first) && matches!(first.text.len(), 4 | 5) && !is_year(first);
    (first.gap == Gap::Comma || (first.starts_line() && first.gap_text.trim().len() <= 1))
        && is_postcode
        && second.gap == Gap::Space
        && is_name(second)
        && !second.is(COMMON)
        && !second.is_currency()
}

fn seed(words: &Words, index: usize) -> Option<Range<usize>> {
    let word = words.get(index).filter(|word| !word.is(TAKEN))?;
    let next = run(words, index).next();
    let numbered = next.is_some_and(is_number);
    let alone = index..index + 1;
    if word.follows(POSTCODE) && is_number(word) {
        return Some(alone);
    }
    if word.follows(RESIDING)
        && let Some(found) = announced(words, index)
    {
        return Some(found);
    }
    if word.shape == Shape::Title
        && let Some(found) = in_prose(words, index)
    {
        return Some(found);
    }
    if word.text == "corner" && next.is_some_and(|next| next.text == "of") {
        return corner(words, index);
    }
    if word.is(MILITARY) && next.is_some_and(|next| matches!(&*next.text.to_lowercase(), "aa" | "ae" | "ap"))
    {
        let ship =
            (index.saturating_sub(3)..index).find(|&i| words.get(i).is_some_and(|word| word.is(MILITARY)));
        return Some(ship.unwrap_or(index)..index + 2);
    }
    if word.is(UNIT) && numbered {
        let is_po = words.before(index).is_some_and(|last| last.text == "PO");
        let is_chained = run(words, index).nth(1).is_some_and(|other| other.is(UNIT))
            && run(words, index).nth(2).is_some_and(is_number);
        if is_chained {
            return Some(index..index + 4);
        }
        let is_postal = !word.is(COMMON) || word.gap_text.contains('.') || is_po;
        let is_suite = word.text.eq_ignore_ascii_case("suite") || next?.gap == Gap::Dot;
        let in_prose = word.shape == Shape::Lower && next?.gap != Gap::Dot && word.is(COMMON);
        return ((is_postal || is_suite || word.text.eq_ignore_ascii_case("apt")) && !in_prose)
            .then_some(index - usize::from(is_po)..index + 2);
    }
    if is_street(word) {
        return street(words, index);
    }
    if numbered && has_street_ending(word) {
        return Some(index..index + 2);
    }
    if is_number(word) {
        // The Dutch "1015 CJ Amsterdam".
        if let [letters, town] = words.slice(index + 1..index + 3)
            && word.starts_line()
            && word.text.len() == 4
            && !is_year(word)
            && letters.shape == Shape::Upper
            && letters.text.len() == 2
            && town.gap == Gap::Space
            && town.shape == Shape::Title
            && !town.is(COMMON)
            && !words.english
        {
            return Some(alone);
        }
        // "Am Markt 3, 12345 Town", "Town, CA 94043" and "SW1A 1AA".
        let last = words.before(index)?;
        if is_name(last) && word.gap == Gap::Space && !last.is(MONTH) && starts_locality(words, index + 1) {
            return Some(index - 1..index + 1);
        }
        let is_state = last.shape == Shape::Upper && last.text.len() == 2 && last.gap == Gap::Comma;
        if is_state && word.gap == Gap::Space && word.text.len() == 5 && is_name(words.before(index - 1)?) {
            return Some(index - 2..index);
        }
        let is_outward = is_number(last) && last.text.len() <= 4 && last.text.starts_with(char::is_uppercase);
        let town = words
            .before(index - 1)
            .filter(|town| is_name(town) && matches!(last.gap, Gap::Space | Gap::Comma));
        let start = index - 1 - usize::from(town.is_some());
        return (is_inward_code(word) && is_outward && word.gap == Gap::Space).then_some(start..index);
    }
    None
}

/// A street word counts only with a name and a house number.
fn street(words: &Words, index: usize) -> Option<Range<usize>> {
    let word = words.get(index)?;
    let everyday =
        word.is(COMMON) && !matches!(&*word.text.to_lowercase(), "street" | "road" | "avenue" | "rue");
    if everyday && word.shape == Shape::Lower {
        return None;
    }
    let fits = |other: &Word| {
        is_name(other) || (word.shape == Shape::Lower && other.shape == Shape::Lower && !other.is(STOP))
    };
    let pairs = words.slice(index.saturating_sub(5)..index + 1).array_windows().rev();
    let behind = || {
        pairs
            .clone()
            .take_while(|[last, word]| is_close(last, word) || (is_number(last) && word.gap == Gap::Comma))
            .map(|[last, _]| last)
    };
    let names = behind()
        .take(4)
        .take_while(|other| fits(other) || other.text.ends_with("th") && is_number(other))
        .count();
    let house = behind().nth(names).filter(|other| is_number(other) && !(everyday && is_year(other)));
    let next = run(words, index).next();
    let is_doctor =
        word.is(TITLE) && next.is_some_and(|next| next.gap == Gap::Dot && is_name(next) && !next.is(UNIT));
    if house.is_some() && names > 0 && !is_doctor {
        return Some(index - names - 1..index + 1);
    }
    if word.is(STREET_FIRST) {
        let named = || run(words, index).take(6).take_while(|word| is_name(word) || word.is(PARTICLE));
        if let Some(end) = name_then_number(words, index)
            .filter(|&end| end > index + 2 && !(everyday && words.before(end).is_some_and(is_year)))
        {
            return Some(index..end);
        }
        if house.is_some() && (named().count() > 0 || !words.english) {
            // In "3 rue de la paix", the word after the particles is the name, whatever its case.
            let open = named().last().is_none_or(|last| last.is(PARTICLE))
                && run(words, index).nth(named().count()).is_some();
            return Some(index - 1..index + 1 + named().count() + usize::from(open));
        }
    }
    let numbered = next.is_some_and(|next| is_number(next) && next.text.len() <= 4 && !is_year(next));
    let named = behind()
        .take(if everyday { 1 } else { 2 })
        .any(|last| is_name(last) && !(everyday && last.is(COMMON | PROPER)));
    let is_plain = matches!(word.text, "Street" | "Road" | "Avenue")
        && behind().next().is_some_and(|last| is_name(last) && last.text != "Wall");
    (numbered && named || is_plain).then(|| index - 1..index + 1 + usize::from(numbered))
}

/// After "I live at" or "Address:", a name and a number in either order are enough.
fn announced(words: &Words, index: usize) -> Option<Range<usize>> {
    let word = words.get(index)?;
    if is_number(word) {
        let numbers = run(words, index).take(2).take_while(|word| is_number(word)).count();
        return run(words, index)
            .nth(numbers)
            .filter(|word| is_name(word) && !word.is(MONTH))
            .map(|_| index..index + numbers + 2);
    }
    if word.shape == Shape::Ideographs && word.gap == Gap::Colon {
        return Some(
            index..index + 1 + run(words, index).take(24).take_while(|word| !word.is(TAKEN)).count(),
        );
    }
    name_then_number(words, index)
        .filter(|_| is_name(word) && !word.is(MONTH) && !word.text.eq_ignore_ascii_case("line"))
        .map(|end| index..end)
}

/// "She lives on Dlouhá 12": a foreign street shows by its letters, or by talk of living there.
fn in_prose(words: &Words, index: usize) -> Option<Range<usize>> {
    words
        .before(index)
        .filter(|last| words.english && matches!(last.text, "on" | "at" | "to" | "of" | "in"))?;
    let end = name_then_number(words, index)?;
    let [name @ .., house] = words.slice(index..end) else { return None };
    let is_rare = name.iter().any(|word| !word.is(COMMON | PROPER | MONTH));
    let resides =
        |word: &Word| matches!(word.text, "live" | "lives" | "lived" | "living" | "located" | "address");
    let has_reason = name.iter().any(|word| !word.text.is_ascii())
        || words.slice(index.saturating_sub(8)..index).iter().any(resides);
    (is_rare && has_reason && !is_year(house) && !name.iter().any(|word| word.is(MONTH)))
        .then_some(index..end)
}

/// "The corner of A and B".
fn corner(words: &Words, index: usize) -> Option<Range<usize>> {
    let is_part =
        |word: &&Word| is_name(word) || is_number(word) || is_street(word) || !word.is(COMMON | STOP | TAKEN);
    let parts = |from| words.all.iter().skip(from).take(7).take_while(is_part).count();
    let and = index + 2 + parts(index + 2);
    let start = index - usize::from(words.before(index).is_some_and(|word| word.text == "the"));
    let second = words.get(and + 1).filter(|word| !word.is(STOP | TAKEN));
    (and > index + 2 && words.get(and)?.text == "and" && second.is_some()).then_some(start..and + 2)
}
