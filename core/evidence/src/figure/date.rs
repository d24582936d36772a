//! Reads a date in digits, or with a month's name in English, German, Spanish, French, Dutch, Italian
//! or Portuguese.

use std::fmt;

use chrono::NaiveDate;

use super::{
    DateOrder, Figure, Hint, Reader, Sign, Value,
    token::{Kind, Token},
    unit::{self, Currencies, Unit},
};

/// A day, or as much of one as was written: "March 2026", "3 March".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Date {
    pub year: Option<u32>,
    pub month: u32,
    pub day: Option<u32>,
}

impl Date {
    fn new(year: Option<u32>, month: u32, day: Option<u32>) -> Option<Self> {
        NaiveDate::from_ymd_opt(year.unwrap_or(2000).try_into().ok()?, month, day.unwrap_or(1))?;
        Some(Self { year, month, day })
    }

    pub fn whole(self) -> Option<NaiveDate> {
        NaiveDate::from_ymd_opt(self.year?.try_into().ok()?, self.month, self.day?)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.year {
            Some(year) => write!(f, "{year}-{:02}", self.month)?,
            None => write!(f, "--{:02}", self.month)?,
        }
        self.day.map_or(Ok(()), |day| write!(f, "-{day:02}"))
    }
}

/// The readings, the token after the date, and the order that it proves.
type Found = (Vec<Date>, usize, Option<DateOrder>);

impl Reader<'_> {
    pub(super) fn date(&self, at: usize) -> Option<Figure> {
        let (dates, end, order) = match self.tokens.at(at).kind {
            Kind::Digits => self.in_digits(at).or_else(|| self.with_signs(at)).or_else(|| self.day_first(at)),
            Kind::Word => self.month_first(at),
            Kind::Mark => None,
        }?;
        Some(Figure {
            readings: dates.into_iter().map(Value::Date).collect(),
            spelling: self.tokens.spelling(at..end),
            unit: Unit::None,
            sign: Sign::None,
            hint: order.map(Hint::Date),
            digits: None,
            bytes: self.tokens.bytes(&(at..end)),
            tokens: at..end,
        })
    }

    fn in_digits(&self, at: usize) -> Option<Found> {
        let [first, mark, second, again, third] = [0, 1, 2, 3, 4].map(|step| self.tokens.at(at + step));
        let dotted = mark.is(".");
        let tight = [mark, second, again, third].iter().all(|token| token.glued());
        let loose = third.text.len() == 4 && [mark, second, again, third].iter().all(|token| token.near());
        if !mark.is_any(&[".", "/", "-"]) || mark.text != again.text || !(tight || loose) {
            return None;
        }
        // A sort code or a version goes on, and a range of dates goes on with another mark.
        let (before, after) = (self.tokens.before(at), self.tokens.at(at + 5));
        let longer = (after.text == mark.text && self.continues(at + 4))
            || (before.text == mark.text && first.glued() && self.tokens.before(at - 1).is_digits());
        if let Some(year) = full_year(first) {
            return Some((vec![Date::new(Some(year), small(second)?, Some(small(third)?))?], at + 5, None));
        }
        let year = full_year(third).or_else(|| {
            let padded = first.text.len() == 2 && second.text.len() == 2;
            short_year(third).filter(|_| !longer && (padded || mark.is("/") || self.alone))
        })?;
        let (first, second) = (small(first)?, small(second)?);
        let (day_first, month_first) =
            (Date::new(Some(year), second, Some(first)), Date::new(Some(year), first, Some(second)));
        let tells = mark.is("/") || third.text.len() == 4;
        let (dates, order) = match (day_first, month_first, self.conventions.date_order) {
            (Some(_), Some(date), Some(DateOrder::MonthFirst)) => (vec![date], None),
            (Some(one), Some(other), None) if one != other && !dotted => (vec![one, other], None),
            (Some(date), Some(_), _) => (vec![date], None),
            (Some(date), None, _) => (vec![date], Some(DateOrder::DayFirst).filter(|_| !dotted)),
            (None, date, _) => (vec![date?], Some(DateOrder::MonthFirst)),
        };
        Some((dates, at + 5, order.filter(|_| tells)))
    }

    /// 2026年3月3日, and the same in Korean.
    fn with_signs(&self, at: usize) -> Option<Found> {
        let mut end = at;
        let mut part = |signs: &[&str], read: fn(&Token) -> Option<u32>| {
            let value = self.tokens.at(end + 1).is_any(signs).then(|| read(self.tokens.at(end)))??;
            end += 2;
            Some(value)
        };
        let (year, month) = (part(&["年", "년"], full_year), part(&["月", "월"], small)?);
        let day = part(&["日", "号", "일"], small);
        year.or(day)?;
        Some((vec![Date::new(year, month, day)?], end, None))
    }

    fn day_first(&self, at: usize) -> Option<Found> {
        let day = small(self.tokens.at(at))?;
        let name = self.skip(self.skip(self.after_day(at), &["."]), &["of", "de", "-", "/"]);
        let month = month(self.tokens.at(name))?;
        let (year, end) =
            self.year_after(name, true).map_or((None, name + 1), |(year, end)| (Some(year), end));
        // "3 may apply" is no date, and neither is the end of one line with the start of the next.
        if year.is_none() && (is_also_a_word(self.tokens.at(name)) || !self.tokens.at(name).near()) {
            return None;
        }
        Some((vec![Date::new(year, month, Some(day))?], end, None))
    }

    fn month_first(&self, at: usize) -> Option<Found> {
        let month = month(self.tokens.at(at))?;
        let next = self.skip(self.after_name(at), &["the", "-", "/"]);
        let Some(day) = small(self.tokens.at(next)) else {
            let (year, end) = self.year_after(at, false)?;
            return Some((vec![Date::new(Some(year), month, None)?], end, None));
        };
        let after = self.after_day(next);
        let (year, end) =
            self.year_after(after - 1, false).map_or((None, after), |(year, end)| (Some(year), end));
        let other_figure = self.is_quantity(next) || self.day_first(next).is_some();
        if year.is_none()
            && (is_also_a_word(self.tokens.at(at)) || !self.tokens.at(next).near() || other_figure)
        {
            return None;
        }
        Some((vec![Date::new(year, month, Some(day))?], end, None))
    }

    fn year_after(&self, last: usize, may_be_short: bool) -> Option<(u32, usize)> {
        let at = self.skip(self.after_name(last), &[",", "de", "del", "of", "-", "/"]);
        let token = self.tokens.at(at);
        let short = may_be_short && (token.glued() || self.alone);
        let year = full_year(token).or_else(|| short_year(token).filter(|_| short))?;
        (!self.is_quantity(at)).then_some((year, at + 1))
    }

    fn after_name(&self, at: usize) -> usize {
        let short = self.tokens.at(at).kind == Kind::Word && self.tokens.at(at).text.len() <= 5;
        if short { self.skip(at + 1, &["."]) } else { at + 1 }
    }

    fn after_day(&self, at: usize) -> usize {
        let endings = ["st", "nd", "rd", "th", "er", "e", "ste", "de", "o", "°"];
        if self.tokens.at(at + 1).glued() { self.skip(at + 1, &endings) } else { at + 1 }
    }

    fn skip(&self, at: usize, texts: &[&str]) -> usize {
        at + usize::from(self.tokens.at(at).is_any(texts))
    }

    /// Whether more digits follow a mark.
    fn continues(&self, at: usize) -> bool {
        let (mark, digits) = (self.tokens.at(at + 1), self.tokens.at(at + 2));
        mark.glued() && digits.glued() && digits.is_digits()
    }

    fn is_quantity(&self, at: usize) -> bool {
        let (next, after) = (self.tokens.at(at + 1), self.tokens.at(at + 2));
        let money = Currencies::named_by(next).is_some() && !after.is_digits();
        let unit =
            money || unit::percent(&self.tokens, at + 1).is_some() || unit::scale(next, false).is_some();
        (next.is_any(&[".", ",", ":"]) && self.continues(at)) || (unit && next.near())
    }
}

fn digits(token: &Token, lengths: [usize; 2]) -> Option<u32> {
    (token.is_digits() && lengths.contains(&token.text.len())).then(|| token.text.parse().ok())?
}

fn small(token: &Token) -> Option<u32> {
    digits(token, [1, 2])
}

fn full_year(token: &Token) -> Option<u32> {
    digits(token, [4, 4]).filter(|year| (1000..2200).contains(year))
}

/// From 1969 to 2068, as POSIX has it.
fn short_year(token: &Token) -> Option<u32> {
    digits(token, [2, 2]).map(|year| year + if year < 69 { 2000 } else { 1900 })
}

fn is_also_a_word(token: &Token) -> bool {
    matches!(token.raw, "may" | "march" | "mar" | "ago" | "sept")
}

fn month(token: &Token) -> Option<u32> {
    Some(match &*token.text {
        "january" | "januar" | "janner" | "enero" | "janvier" | "januari" | "jan" | "janv" | "ene" => 1,
        "february" | "februar" | "febrero" | "fevrier" | "februari" | "feb" | "febr" | "fev" | "fevr" => 2,
        "march" | "marz" | "maerz" | "marzo" | "mars" | "maart" | "mar" | "mrz" | "mrt" => 3,
        "april" | "abril" | "avril" | "apr" | "abr" | "avr" => 4,
        "may" | "mai" | "mayo" | "mei" => 5,
        "june" | "juni" | "junio" | "juin" | "jun" => 6,
        "july" | "juli" | "julio" | "juillet" | "jul" | "juil" => 7,
        "august" | "agosto" | "aout" | "augustus" | "aug" | "ago" => 8,
        "september" | "septiembre" | "setiembre" | "septembre" | "sep" | "sept" => 9,
        "october" | "oktober" | "octubre" | "octobre" | "oct" | "okt" => 10,
        "november" | "noviembre" | "novembre" | "nov" => 11,
        "december" | "dezember" | "diciembre" | "decembre" | "dec" | "dez" | "dic" => 12,
        "gennaio" | "janeiro" => 1,
        "febbraio" | "fevereiro" => 2,
        "marco" if token.raw.contains(['ç', 'Ç']) => 3,
        "aprile" => 4,
        "maggio" | "maio" => 5,
        "giugno" | "junho" => 6,
        "luglio" | "julho" => 7,
        "settembre" | "setembro" => 9,
        "ottobre" | "outubro" => 10,
        "novembro" => 11,
        "dicembre" | "dezembro" => 12,
        _ => return None,
    })
}
