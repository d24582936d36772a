//! Currencies, per cent, and words such as "million".

use super::token::{Kind, Token, Tokens};

const CODES: [&str; 48] = [
    "EUR", "USD", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "ARS", "CLP",
    "COP", "TWD", "BRL", "SEK", "NOK", "DKK", "ISK", "PLN", "CZK", "HUF", "RON", "BGN", "TRY", "RUB", "UAH",
    "KRW", "ZAR", "AED", "SAR", "QAR", "KWD", "EGP", "MAD", "ILS", "THB", "IDR", "MYR", "PHP", "VND", "NGN",
    "KES", "PKR", "BDT",
];

/// A set of currencies, since `$` can be any of several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Currencies(u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    None,
    Percent,
    Money(Currencies),
}

impl Currencies {
    fn of(codes: &str) -> Self {
        let places = codes.split(' ').filter_map(|code| CODES.iter().position(|known| *known == code));
        Self(places.fold(0, |set, place| set | 1 << place))
    }

    pub fn codes(self) -> Vec<&'static str> {
        (0..).zip(CODES).filter(|(place, _)| self.0 >> place & 1 == 1).map(|(_, code)| code).collect()
    }

    pub fn named_by(token: &Token) -> Option<Self> {
        let codes = match &*token.text {
            "€" | "eur" | "euro" | "euros" => "EUR",
            "$" | "dollar" | "dollars" | "dolares" => "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD",
            "usd" => "USD",
            "£" | "gbp" => "GBP",
            "chf" | "franken" => "CHF",
            "¥" => "JPY CNY",
            "円" | "yen" => "JPY",
            "元" => "CNY TWD",
            "yuan" | "rmb" => "CNY",
            "₹" => "INR",
            "rs" | "rupees" => "INR PKR",
            "kr" => "SEK NOK DKK ISK",
            "zł" => "PLN",
            "kc" => "CZK",
            "₺" => "TRY",
            "₽" => "RUB",
            "₩" | "원" => "KRW",
            "₪" => "ILS",
            _ if token.raw.len() == 3 && token.raw.bytes().all(|byte| byte.is_ascii_uppercase()) => token.raw,
            _ => return None,
        };
        Some(Self::of(codes)).filter(|set| set.0 != 0)
    }

    /// The currency that ends just before `end`, and where it starts.
    pub fn ending(tokens: &Tokens, end: usize) -> Option<(Self, usize)> {
        let last = end.checked_sub(if tokens.before(end).is(".") { 2 } else { 1 })?;
        let (sign, country) = (tokens.at(last), tokens.before(last));
        if last + 2 == end && !sign.is("rs") {
            return None;
        }
        let dollar = match country.raw {
            _ if !(sign.is("$") && sign.glued()) => "",
            "US" | "USD" => "USD",
            "C" | "CA" | "CAD" => "CAD",
            "A" | "AU" | "AUD" => "AUD",
            "NZ" => "NZD",
            "S" => "SGD",
            "HK" => "HKD",
            "MX" => "MXN",
            "NT" => "TWD",
            "R" => "BRL",
            _ => "",
        };
        if dollar.is_empty() {
            Some((Self::named_by(sign)?, last))
        } else {
            Some((Self::of(dollar), last - 1))
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn shared(self, other: Self) -> Option<Self> {
        Some(Self(self.0 & other.0)).filter(|set| set.0 != 0)
    }

    pub fn code(self) -> Option<&'static str> {
        CODES.get(self.0.trailing_zeros() as usize).copied().filter(|_| self.0.is_power_of_two())
    }
}

/// How many tokens say "per cent" here.
pub(super) fn percent(tokens: &Tokens, at: usize) -> Option<usize> {
    match (&*tokens.at(at).text, &*tokens.at(at + 1).text) {
        ("%" | "percent" | "prozent" | "procent" | "pourcent", _) => Some(1),
        ("per" | "pour", "cent") | ("por", "ciento") => Some(2),
        _ => None,
    }
}

/// The power of ten that a word stands for. `5m` is a length and `€5m` is money.
pub(super) fn scale(token: &Token, money: bool) -> Option<u32> {
    Some(match &*token.text {
        "thousand" | "tausend" | "tsd" | "mil" | "mille" | "duizend" | "千" => 3,
        "k" if token.kind == Kind::Word && token.glued() && (money || token.raw == "k") => 3,
        "万" | "萬" | "만" => 4,
        "lakh" | "lakhs" => 5,
        "million" | "millions" | "millionen" | "millon" | "millones" | "miljoen" | "mio" | "mln" => 6,
        "m" | "mn" if money => 6,
        "crore" | "crores" => 7,
        "億" | "亿" | "억" => 8,
        "billion" | "bn" | "milliarde" | "milliarden" | "milliard" | "milliards" | "miljard" | "mrd"
        | "mld" => 9,
        "b" if money && token.glued() => 9,
        "trillion" | "billionen" | "billon" | "billones" | "biljoen" | "兆" => 12,
        _ => return None,
    })
}
