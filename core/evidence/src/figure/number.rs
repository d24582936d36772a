//! Reads a number with its separators, sign and unit.

use std::ops::Range;

use rust_decimal::Decimal;

use super::{
    DecimalMark, Figure, Hint, Reader, Sign, Value,
    token::{Gap, Kind, Tokens},
    unit::{self, Currencies, Unit},
};

/// Groups of digits, each with the separator before it.
struct Run<'a> {
    first: &'a str,
    rest: Vec<(&'a str, &'a str)>,
    tokens: Range<usize>,
}

impl Run<'_> {
    /// Its value if `mark` is the decimal mark.
    fn value(&self, mark: &str) -> Option<Decimal> {
        let (groups, fraction) = match self.rest.split_last() {
            Some((&(last, fraction), groups)) if last == mark || last == "٫" => (groups, fraction),
            _ => (self.rest.as_slice(), ""),
        };
        if let Some((&(separator, last), middle)) = groups.split_last() {
            let all = |size| self.first.len() <= size && middle.iter().all(|(_, group)| group.len() == size);
            let same = separator != mark && middle.iter().all(|(other, _)| *other == separator);
            let indian = separator == "," && all(2);
            if !(same && last.len() == 3 && !self.first.starts_with('0') && (all(3) || indian)) {
                return None;
            }
        }
        let whole: String = [self.first].into_iter().chain(groups.iter().map(|(_, group)| *group)).collect();
        let digits = (whole + fraction).parse().ok()?;
        Decimal::try_from_i128_with_scale(digits, u32::try_from(fraction.len()).ok()?).ok()
    }

    fn has_marks(&self) -> bool {
        self.rest.iter().any(|(separator, _)| *separator != " ")
    }

    /// Whether it shows the decimal mark. 3.2 may be a section, 10.30 a time and 10.100.200.250 an address.
    fn tells(&self) -> bool {
        match self.rest.as_slice() {
            [(".", cents)] => {
                cents.len() == 2 && (*cents > "59" || self.first.parse().is_ok_and(|n: u64| n > 31))
            }
            [(",", cents)] => cents.len() == 2,
            [_] | [] | [(".", _), (".", _), (".", _)] => false,
            _ => true,
        }
    }
}

/// What stands around the digits.
struct Dress {
    tokens: Range<usize>,
    unit: Unit,
    power: u32,
    sign: Sign,
}

impl Reader<'_> {
    /// The number whose digits start at `at`. Tokens before `free` belong to an earlier figure.
    pub(super) fn number(&self, at: usize, free: usize) -> Figure {
        let run = self.run(at, free);
        let dress = self.dress(&run, free);
        let (point, comma) = (run.value("."), run.value(","));
        let (mark, sizes) = match (point, comma, self.conventions.decimal_mark) {
            (Some(point), Some(comma), None) if point != comma => (None, vec![point, comma]),
            (Some(_), Some(comma), Some(DecimalMark::Comma)) => (None, vec![comma]),
            (Some(point), Some(_), _) => (None, vec![point]),
            (Some(point), None, _) => (Some(DecimalMark::Point), vec![point]),
            (None, comma, _) => (comma.map(|_| DecimalMark::Comma), Vec::from_iter(comma)),
        };
        let factor = Decimal::try_from_i128_with_scale(10i128.saturating_pow(dress.power), 0).ok();
        let sizes = sizes.into_iter().filter_map(|size| match dress.power {
            0 => Some(size),
            _ => Some(size.checked_mul(factor?)?.normalize()),
        });
        let negative = |size: Decimal| if size.is_zero() { size } else { -size };
        let signed = sizes.flat_map(|size| match dress.sign {
            Sign::None => vec![size],
            Sign::Minus | Sign::Brackets => vec![negative(size)],
            Sign::MaybeBrackets | Sign::MaybeDash => vec![size, negative(size)],
        });
        let mut readings: Vec<_> = signed.map(Value::Number).collect();
        readings.dedup();
        let tells = run.tells() || dress.unit != Unit::None || dress.power > 0;
        let grouped = matches!(run.rest.as_slice(), [("," | ".", _), _, ..]);
        let hint = mark.filter(|_| tells).map(|mark| Hint::Decimal { mark, grouped });
        let digits = self.tokens.spelling(run.tokens.clone());
        Figure {
            spelling: format!("{}{digits}e{}", dress.sign as u8, dress.power),
            readings,
            unit: dress.unit,
            sign: dress.sign,
            hint,
            digits: Some(self.tokens.bytes(&run.tokens)),
            bytes: self.tokens.bytes(&dress.tokens),
            tokens: dress.tokens,
        }
    }

    fn run(&self, at: usize, free: usize) -> Run<'_> {
        let tokens = &self.tokens;
        let (first, before) = (tokens.at(at), tokens.before(at));
        let mut run = Run { first: &first.text, rest: Vec::new(), tokens: at..at + 1 };
        if at > free && before.is(".") && first.glued() {
            let opener = tokens.before(at - 1);
            if !before.glued() || opener.is_any(&["-", "(", "$", "€", "£"]) {
                run = Run { first: "0", rest: vec![(".", &first.text)], tokens: at - 1..at + 1 };
            }
        }
        // The end of "A4", "12:30" or "1/2" starts no group of thousands.
        let tail = first.glued()
            && Currencies::named_by(before).is_none()
            && (before.kind == Kind::Word || (at == free + 1 && free > 0 && before.glued()));
        let mut spaced = !tail && run.first.len() <= 3 && !run.first.starts_with('0');
        loop {
            let (next, after) = (tokens.at(run.tokens.end), tokens.at(run.tokens.end + 1));
            let groups = next.gap == Gap::Narrow || (next.gap == Gap::Space && !self.conventions.spaces_part);
            if next.is_any(&[".", ",", "'", "٫"]) && next.glued() && after.is_digits() && after.glued() {
                run.rest.push((&next.text, &after.text));
                run.tokens.end += 2;
                spaced = false;
            } else if spaced && groups && next.is_digits() && next.text.len() == 3 {
                run.rest.push((" ", &next.text));
                run.tokens.end += 1;
            } else {
                return run;
            }
        }
    }

    fn dress(&self, run: &Run, free: usize) -> Dress {
        let mut dress = Dress { tokens: run.tokens.clone(), unit: Unit::None, power: 0, sign: Sign::None };
        self.take_minus(&mut dress, run, free);
        self.take_leading_currency(&mut dress, free);
        self.take_minus(&mut dress, run, free);
        self.take_trailing_minus(&mut dress, run);
        self.take_suffixes(&mut dress);
        self.take_trailing_minus(&mut dress, run);
        if self.take_brackets(&mut dress, run, free) {
            self.take_leading_currency(&mut dress, free);
            self.take_suffixes(&mut dress);
        }
        dress
    }

    fn take_minus(&self, dress: &mut Dress, run: &Run, free: usize) {
        let (tokens, start) = (&self.tokens, dress.tokens.start);
        let dash = tokens.before(start);
        if start <= free || dress.sign != Sign::None || !dash.is("-") || !tokens.at(start).near() {
            return;
        }
        // A dash that touches the figure or word before it joins them: 10-20, COVID-19.
        let left = tokens.before(start - 1);
        let after_currency = start - 1 > free && Currencies::named_by(left).is_some();
        let joins =
            dash.glued() && !after_currency && (start - 1 == free || left.kind != Kind::Mark || left.is("-"));
        dress.sign = match () {
            () if joins => return,
            () if tokens.at(start).glued() || self.alone => Sign::Minus,
            () if dash.raw == "−" && (start - 1 > free || !dash.near()) => Sign::Minus,
            () if run.has_marks() && (dash.gap == Gap::Wide || after_currency) => Sign::MaybeDash,
            () => return,
        };
        dress.tokens.start -= 1;
    }

    fn take_trailing_minus(&self, dress: &mut Dress, run: &Run) {
        let (tokens, end) = (&self.tokens, dress.tokens.end);
        let (dash, next) = (tokens.at(end), tokens.at(end + 1));
        let goes_on = next.glued() && (next.kind != Kind::Mark || Currencies::named_by(next).is_some());
        let amount = run.has_marks() || dress.unit != Unit::None;
        if dress.sign == Sign::None && dash.is("-") && (self.alone || (dash.glued() && amount && !goes_on)) {
            dress.sign = Sign::Minus;
            dress.tokens.end += 1;
        }
    }

    fn take_leading_currency(&self, dress: &mut Dress, free: usize) {
        if dress.unit == Unit::None
            && (self.tokens.at(dress.tokens.start).near() || self.alone)
            && let Some((currency, start)) = Currencies::ending(&self.tokens, dress.tokens.start)
            && start >= free
        {
            (dress.unit, dress.tokens.start) = (Unit::Money(currency), start);
        }
    }

    fn take_suffixes(&self, dress: &mut Dress) {
        let (tokens, end) = (&self.tokens, &mut dress.tokens.end);
        let glued = |at: usize, texts: &[&str]| tokens.at(at).glued() && tokens.at(at).is_any(texts);
        let currency = |at: usize| Currencies::named_by(tokens.at(at));
        // "50,-" is fifty and no cents.
        if glued(*end, &[",", "."]) && glued(*end + 1, &["-", "—"]) && !digits_follow(tokens, *end + 1) {
            *end += if glued(*end + 2, &["-"]) { 3 } else { 2 };
        }
        while let word = tokens.at(*end)
            && word.gap != Gap::Wide
            && let Some(power) = unit::scale(word, dress.unit != Unit::None || currency(*end + 1).is_some())
        {
            dress.power = dress.power.saturating_add(power);
            *end += 1;
            let linked =
                tokens.at(*end).is_any(&["de", "of"]) || (word.text.len() == 3 && glued(*end, &["."]));
            if linked && currency(*end + 1).is_some() {
                *end += 1;
            } else if tokens.at(*end).is("d") && glued(*end + 1, &["'"]) && currency(*end + 2).is_some() {
                *end += 2;
            }
        }
        let next = tokens.at(*end);
        // In "2 €50" the sign belongs to the 50.
        if !(next.near() || self.alone) || (!next.glued() && digits_follow(tokens, *end)) {
            return;
        }
        match (dress.unit, unit::percent(tokens, *end), currency(*end)) {
            (Unit::None, Some(length), _) => (dress.unit, *end) = (Unit::Percent, *end + length),
            (Unit::None, _, Some(currency)) => (dress.unit, *end) = (Unit::Money(currency), *end + 1),
            // "$50 CAD"
            (Unit::Money(sign), _, Some(code)) if code != sign || self.alone => {
                if let Some(shared) = sign.shared(code) {
                    (dress.unit, *end) = (Unit::Money(shared), *end + 1);
                }
            }
            _ => {}
        }
    }

    /// Accounts put a loss in brackets, and prose puts an aside in them.
    fn take_brackets(&self, dress: &mut Dress, run: &Run, free: usize) -> bool {
        let (tokens, Range { start, end }) = (&self.tokens, dress.tokens.clone());
        let (open, next) = (tokens.before(start), tokens.at(end + 1));
        if start <= free || dress.sign != Sign::None || !open.is("(") || !tokens.at(end).is(")") {
            return false;
        }
        let after_currency = start - 1 > free && Currencies::named_by(tokens.before(start - 1)).is_some();
        let in_prose = open.near() && next.near() && !next.is("|");
        let is_label = run.rest.is_empty() && (run.first.len() != 3 || (next.near() && next.is_digits()));
        dress.sign = match dress.unit {
            _ if self.alone => Sign::Brackets,
            Unit::Percent => return false,
            Unit::None if after_currency && open.glued() => Sign::Brackets,
            Unit::None if run.rest.last().is_some_and(|(_, digits)| digits.len() >= 2) => Sign::Brackets,
            Unit::None if is_label => return false,
            _ if in_prose => return false,
            _ => Sign::MaybeBrackets,
        };
        dress.tokens = start - 1..end + 1;
        true
    }
}

fn digits_follow(tokens: &Tokens, at: usize) -> bool {
    tokens.at(at + 1).is_digits() && tokens.at(at + 1).glued()
}
