//! Human languages: their codes and names, and which one a text is in.

use whatlang::{Detector, Lang, Lang::*};

/// With their ISO 639-1 codes.
#[rustfmt::skip]
const KNOWN: [(Lang, &str); 70] = [
    (Afr, "af"), (Aka, "ak"), (Amh, "am"), (Ara, "ar"), (Aze, "az"), (Bel, "be"), (Ben, "bn"), (Bul, "bg"),
    (Cat, "ca"), (Ces, "cs"), (Cmn, "zh"), (Cym, "cy"), (Dan, "da"), (Deu, "de"), (Ell, "el"), (Eng, "en"),
    (Epo, "eo"), (Est, "et"), (Fin, "fi"), (Fra, "fr"), (Guj, "gu"), (Heb, "he"), (Hin, "hi"), (Hrv, "hr"),
    (Hun, "hu"), (Hye, "hy"), (Ind, "id"), (Ita, "it"), (Jav, "jv"), (Jpn, "ja"), (Kan, "kn"), (Kat, "ka"),
    (Khm, "km"), (Kor, "ko"), (Lat, "la"), (Lav, "lv"), (Lit, "lt"), (Mal, "ml"), (Mar, "mr"), (Mkd, "mk"),
    (Mya, "my"), (Nep, "ne"), (Nld, "nl"), (Nob, "nb"), (Ori, "or"), (Pan, "pa"), (Pes, "fa"), (Pol, "pl"),
    (Por, "pt"), (Ron, "ro"), (Rus, "ru"), (Sin, "si"), (Slk, "sk"), (Slv, "sl"), (Sna, "sn"), (Spa, "es"),
    (Srp, "sr"), (Swe, "sv"), (Tam, "ta"), (Tel, "te"), (Tgl, "tl"), (Tha, "th"), (Tuk, "tk"), (Tur, "tr"),
    (Ukr, "uk"), (Urd, "ur"), (Uzb, "uz"), (Vie, "vi"), (Yid, "yi"), (Zul, "zu"),
];
/// More changes no answer, and costs time.
const MOST_WORDS: usize = 200;
/// Longer than any word, and than a sentence of a script without spaces needs.
const LONGEST_WORD: usize = 60;
/// Names and labels tell nothing. In bytes, so that scripts which say more with a letter need fewer.
const FEWEST_BYTES: usize = 20;
/// How clearly a text must be in another language than the usual one.
const SURE: f64 = 0.99;
/// An expected language wins over one that leads it by less.
const SMALL_LEAD: f64 = 0.5;
/// The usual language does less harm than the wrong one of two others.
const CLOSE_CALL: f64 = 0.3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tongue(Lang, &'static str);

impl Tongue {
    pub const ENGLISH: Self = Self(Eng, "en");

    pub fn all() -> impl Iterator<Item = Self> {
        KNOWN.into_iter().map(|(language, code)| Self(language, code))
    }

    /// Takes `de`, and `de-CH` for it.
    pub fn parse(tag: &str) -> Option<Self> {
        let code = tag.split(['-', '_']).next()?;
        Self::all().find(|known| known.1.eq_ignore_ascii_case(code))
    }

    pub fn code(self) -> &'static str {
        self.1
    }

    /// In English.
    pub fn name(self) -> &'static str {
        self.0.eng_name()
    }

    /// The language of `text`, or `self` unless it clearly is another. A short text fits many languages
    /// about as well, and then an `expected` one wins.
    pub fn unless_other(self, text: &str, expected: &[Self]) -> Self {
        let words = text.split_whitespace().filter(|word| !word.contains(['@', '/']));
        let words = words.filter(|word| word.contains(char::is_alphabetic)).take(MOST_WORDS);
        let text: String = words.flat_map(|word| word.chars().take(LONGEST_WORD).chain([' '])).collect();
        let Some(best) = whatlang::detect(&text).filter(|_| text.len() >= FEWEST_BYTES) else { return self };
        let among = |languages: Vec<Lang>| Detector::with_allowlist(languages).detect(&text);
        let lead = |winner, other| {
            among(vec![winner, other]).filter(|won| won.lang() == winner).map_or(0.0, |won| won.confidence())
        };
        let favourite = among(expected.iter().chain([&self]).map(|known| known.0).collect());
        let found = match favourite {
            Some(near) if near.lang() == best.lang() || lead(best.lang(), near.lang()) < SMALL_LEAD => {
                if near.confidence() < CLOSE_CALL { self.0 } else { near.lang() }
            }
            _ => best.lang(),
        };
        let is_clear = found != self.0 && lead(found, self.0) >= SURE;
        Self::all().find(|known| is_clear && known.0 == found).unwrap_or(self)
    }
}
