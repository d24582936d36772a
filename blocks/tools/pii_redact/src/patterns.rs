//! Data with a fixed form: e-mail addresses, accounts, ids, phones, IP addresses and birth dates.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    sync::LazyLock,
};

use regex::Regex;

use crate::{
    Kind, Span,
    checksums::{self, digits},
    lexicon::{ACCOUNT, BIRTH, CARD, Class, IDENTITY, MONTH, PHONE, QUANTITY, REFERENCE, TAKEN},
    words::{Shape, Word, Words},
};

struct Candidate<'a> {
    text: &'a str,
    /// The words that the match touches, and those before and after them.
    words: &'a [Word<'a>],
    before: &'a [Word<'a>],
    after: &'a [Word<'a>],
    start: usize,
}

/// Says how many bytes of the candidate to mask.
type Check = fn(&Candidate) -> Option<usize>;

/// In order of precedence. `~` is a space or a hyphen, `_` a space, and `\b` and `\d` are ASCII.
const RULES: &[(Kind, &str, Check)] = &[
    (Kind::Iban, r"\b[A-Za-z]{2}\d{2}(?:~?[A-Za-z0-9]){11,30}\b", iban),
    (Kind::Ip, r"(?:\b[0-9A-Fa-f]{1,4}|:)(?::[0-9A-Fa-f]{0,4}){1,8}(?:(?:\.\d{1,3}){3})?\b", |c| {
        c.whole(c.text.parse::<Ipv6Addr>().is_ok() && digits(c.text).count() > 1 && c.words.len() > 1)
    }),
    (Kind::Ip, r"\b\d{1,3}(?:\.\d{1,3}){3,5}\b", |c| {
        c.whole(c.text.parse::<Ipv4Addr>().is_ok() && c.cue(1) & (REFERENCE | PHONE) == 0 && !c.continues())
    }),
    (Kind::Id, r"\b[12]_?\d\d_?\d\d_?(?:\d\d|2[AB])_?\d{3}_?\d{3}_?\d\d\b", |c| c.id(checksums::nir(c.text))),
    (Kind::Card, r"\b(?:\d{12,19}|\d{4}(?:~\d{4}){2,3}(?:~\d{1,3})?|\d{4}~\d{6}~\d{4,5})\b", card),
    (Kind::Id, r"\b(?:[XYZxyz]~?\d{7}|\d\d\.?\d{3}\.?\d{3})~?[A-Za-z]\b", |c| c.id(checksums::dni(c.text))),
    (Kind::Id, r"\b[1-9]\d_?\d{3}_?\d{3}_?\d{3}\b", |c| c.id(checksums::steuer_id(c.text))),
    // US SSN, UK NINO, Italian codice fiscale, Brazilian CPF and Swiss AHV number.
    (
        Kind::Id,
        r"\b(?:\d{3}~\d\d~\d{4}|[A-Z]{2}_?\d\d_?\d\d_?\d\d_?[A-D]|[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]|\d{3}\.\d{3}\.\d{3}-\d\d|756\.\d{4}\.\d{4}\.\d\d)\b",
        |c| c.id(c.cue(3) & PHONE == 0),
    ),
    (
        Kind::Phone,
        r"(?:\(?\+_?|\(|\b)\d(?:(?:~|[./]|_?[-–/]_|_-|_?\(|\)~?)?\d){6,16}(?:_?(?:x|ext\.?)_?\d{1,5})?\b",
        phone,
    ),
];

const EMAIL: &str = r"[0-9A-Za-zÀ-ɏЀ-ӿ][-0-9A-Za-zÀ-ɏЀ-ӿ._%+']*(?:@| ?[\[(]at[\])] ?)(?:[-0-9A-Za-zÀ-ɏЀ-ӿ]+\.)+[A-Za-zЀ-ӿ]{2,}";
const PROFILE: &str = r"(?:linkedin\.com/in|xing\.com/profile)/[-0-9A-Za-zÀ-ɏ_%]+";

#[expect(clippy::expect_used, reason = "the patterns are constants, and every test compiles them")]
pub fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

static COMPILED: LazyLock<Vec<(Kind, Regex, Check)>> = LazyLock::new(|| {
    let expand = |pattern: &str| {
        let pattern = pattern.replace('_', r"[ \u{a0}\u{202f}]").replace('~', r"[- \u{a0}\u{202f}‐‑–]");
        compile(&pattern.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]"))
    };
    let always: Check = |c| c.whole(true);
    let plain = [(Kind::Email, compile(EMAIL), always), (Kind::Person, compile(PROFILE), always)];
    plain
        .into_iter()
        .chain(RULES.iter().map(|&(kind, pattern, check)| (kind, expand(pattern), check)))
        .collect()
});

pub fn find(words: &mut Words, spans: &mut Vec<Span>) {
    for (kind, regex, check) in COMPILED.iter() {
        let mut from = 0;
        while let Some(found) = regex.find_at(words.text, from) {
            let (start, first) = (found.start(), words.index_at(found.start()));
            let (before, rest) = words.all.split_at(first);
            let (inside, after) =
                rest.split_at(rest.iter().take_while(|word| word.start < found.end()).count());
            let candidate = Candidate { text: found.as_str(), words: inside, before, after, start };
            // Another match may start inside one that fails.
            from = inside.first().map_or(found.end(), |word| word.end().min(found.end()));
            if !inside.first().is_some_and(|word| word.is(TAKEN))
                && let Some(length) = check(&candidate)
            {
                from = start + length;
                words.take(&(start..from));
                spans.push(Span { bytes: start..from, kind: *kind });
            }
        }
    }
    for index in 0..words.all.len() {
        if let Some((kind, indices)) = announced(words, index) {
            let bytes = words.bytes(indices);
            words.take(&bytes);
            spans.push(Span { bytes, kind });
        }
    }
}

/// The class of the nearest cue among the last `reach` words, if no long number stands between.
fn cue(before: &[Word], reach: usize) -> Class {
    let near =
        before.iter().rev().take(reach).take_while(|word| word.shape != Shape::Number || word.text.len() < 3);
    let mut cues = near.map(|word| word.class & (PHONE | CARD | ACCOUNT | IDENTITY | BIRTH | REFERENCE));
    cues.find(|&class| class != 0).unwrap_or_default()
}

impl Candidate<'_> {
    fn whole(&self, valid: bool) -> Option<usize> {
        valid.then_some(self.text.len())
    }

    fn cue(&self, reach: usize) -> Class {
        cue(self.before, reach)
    }

    fn id(&self, valid: bool) -> Option<usize> {
        self.whole(valid && self.cue(3) != REFERENCE && !self.continues())
    }

    /// Whether this is the tail of a longer code or number.
    fn continues(&self) -> bool {
        let Some((last, first)) = self.before.last().zip(self.words.first()) else { return false };
        match first.gap_text {
            "+" | " +" => first.start == self.start,
            "-" | "/" | "." | "," => last.shape == Shape::Number && !last.is(TAKEN),
            _ => false,
        }
    }

    /// The match, and then each shorter one that ends with a word.
    fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.words.iter().rev().filter_map(|word| self.text.get(..word.end() - self.start))
    }
}

fn iban(c: &Candidate) -> Option<usize> {
    let valid = c.prefixes().find(|text| checksums::iban(text) && digits(text).count() >= 8);
    // With its label, a mistyped IBAN gives as much away as a valid one.
    let mistyped =
        || c.prefixes().find(|text| c.cue(3) == ACCOUNT && text.ends_with(|c: char| c.is_ascii_digit()));
    valid.or_else(mistyped).map(str::len)
}

fn card(c: &Candidate) -> Option<usize> {
    if c.cue(3) == REFERENCE || c.continues() {
        return None;
    }
    let cued = c.cue(8) == CARD;
    let is_card = |text: &&str| {
        let issued = match digits(text).count() {
            ..12 => false,
            _ if cued => true,
            12..=14 => text.starts_with(['3', '4', '5', '6']) && (text.len() != 13 || !checksums::gtin(text)),
            _ => text.starts_with(['2', '3', '4', '5', '6']) || text.starts_with("1800"),
        };
        issued && checksums::luhn(text)
    };
    let mistyped = || c.prefixes().find(|text| cued && matches!(digits(text).count(), 15 | 16));
    let is_long = |text: &&str| digits(text).count() > 12;
    let valid = || c.prefixes().filter(is_card);
    valid().find(is_long).or_else(mistyped).or_else(|| valid().next()).map(str::len)
}

static DATE_OR_AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let (year, part) = ("(?:19|20)[0-9]{2}", "[0-3]?[0-9]");
    compile(&format!(
        r"^\(?(?:{part}[-./]{part}[-./](?:{year}|[0-9]{{2}}(?: |$))|{year}[-./]{part}[-./]{part}|(?:{part}[-./])?{year}(?:[-./]{part})? ?[-–/] ?(?:{part}[-./])?{year}|[0-9 ]+\.[0-9]{{2}}(?: |$))(?:[^0-9]|$|(?-u:\b))"
    ))
});

fn phone(c: &Candidate) -> Option<usize> {
    let text =
        c.prefixes().find(|text| text.split(['x', 'e']).next().is_some_and(|n| digits(n).count() <= 15))?;
    let count = digits(text.split(['x', 'e']).next()?).count();
    let last = c.words.last()?;
    let priced =
        (last.is(QUANTITY) && last.gap_text != ".") || c.after.first().is_some_and(Word::is_currency);
    let cued = c.cue(6) == PHONE
        || c.after.first().is_some_and(|word| {
            (word.is(PHONE) || matches!(word.text, "office" | "home" | "work")) && !word.starts_line()
        });
    if text.trim_start_matches('(').starts_with('+') {
        return (count >= 8 && !priced).then_some(text.len());
    }
    if count < 7
        || priced
        || c.continues()
        || c.cue(3) & !(PHONE | CARD) != 0
        || DATE_OR_AMOUNT.is_match(text)
    {
        return None;
    }
    let groups: Vec<_> =
        c.words.iter().map(|word| word.text.bytes().take_while(u8::is_ascii_digit).count()).collect();
    let first = c.words.first()?;
    let starts_alone = first.gap_text != "-"
        && (first.gap_text != " " || c.before.last().is_none_or(|last| last.shape != Shape::Number));
    let shaped = match groups.as_slice() {
        [3, 3, 4] | [1..=3, 3, 3, 4] => true,
        [11] => text.starts_with("07"),
        [_] => false,
        _ if text.starts_with('(') => text.contains(')') && count >= 8,
        _ => {
            text.starts_with('0')
                && (9..=13).contains(&count)
                && !text.starts_with("000")
                && groups.first() > Some(&1)
        }
    };
    // "You can get me on 91 234 56 78", but not "it comes to 1 250 000".
    let is_round = groups.iter().skip(1).all(|&length| length == 3) && (count < 9 || text.ends_with("000"));
    let is_house = c.after.first().is_some_and(|next| next.gap_text == " " && next.is_capitalised());
    let in_prose =
        c.before.last().is_some_and(|last| matches!(last.text, "at" | "on" | "to")) && c.cue(6) != REFERENCE;
    (cued || (shaped && starts_alone) || (in_prose && !is_round && !is_house)).then_some(text.len())
}

/// A birth date or an id that only the words before it give away.
fn announced(words: &Words, index: usize) -> Option<(Kind, std::ops::Range<usize>)> {
    let (before, rest) = words.all.split_at_checked(index)?;
    let first =
        rest.first().filter(|word| !word.is(TAKEN) && (word.shape == Shape::Number || word.is(MONTH)))?;
    let close = |word: &Word| !word.starts_line() && word.gap_text.len() <= 3 && !word.is(TAKEN);
    let run = |most| rest.iter().take(most).enumerate().take_while(|(i, word)| *i == 0 || close(word));
    if cue(before, 6) == BIRTH {
        let (mut parts, mut length) = (0, 0);
        for (offset, word) in run(7) {
            if parts < 3 && (word.shape == Shape::Number || word.is(MONTH)) && word.gap_text != ":"
                || offset == 0
            {
                (parts, length) = (parts + 1, offset + 1);
            } else if !matches!(word.text, "of" | "de" | "del" | "年" | "月") {
                break;
            }
        }
        let date = rest.get(..length)?;
        let is_year = matches!(first.text.parse(), Ok(1900..=2099)) && !first.is(QUANTITY);
        let is_date = parts == 3 || (parts == 2 && date.iter().any(|word| word.is(MONTH)));
        return (is_date || (is_year && cue(before, 3) == BIRTH))
            .then_some((Kind::BirthDate, index..index + length));
    }
    let is_vat = before.iter().rev().take(3).any(|word| word.is(REFERENCE));
    if cue(before, 4) != IDENTITY || is_vat || first.shape != Shape::Number {
        return None;
    }
    let length = run(6).take_while(|(_, word)| word.shape == Shape::Number).count();
    let text = words.text.get(words.bytes(index..index + length))?;
    let priced = rest.get(length.checked_sub(1)?)?.is(QUANTITY) || first.is(QUANTITY);
    (digits(text).count() >= 6 && !priced && !DATE_OR_AMOUNT.is_match(text))
        .then_some((Kind::Id, index..index + length))
}
