//! Finds a person in text by an address, a number or a name, however it was typed.

use serde_json::Value;

use crate::{Error, Result, insight::words};

const MOST_IDENTIFIERS: usize = 20;
const MOST_CHARACTERS: usize = 200;
const FEWEST_DIGITS: usize = 5;
/// A phone number ends in the same digits with and without its country code.
const DIGITS_COMPARED: usize = 8;
const NUMBER_MARKS: &[u8] = b" +-./()";

enum Identifier {
    Address(String),
    Number(Vec<u8>),
    /// Its words, in any order and with one other among them at most.
    Name(Vec<String>),
    /// In a script without spaces.
    Letters(String),
}

/// Whom to look for. Any one identifier is a match.
pub struct Wanted(Vec<Identifier>);

impl Wanted {
    pub fn new(identifiers: &[String]) -> Result<Self> {
        let given = identifiers.iter().map(|text| text.trim_start_matches('\u{feff}').trim());
        let given: Vec<_> = given.filter(|text| !text.is_empty()).collect();
        if !(1..=MOST_IDENTIFIERS).contains(&given.len()) {
            return Err(Error::invalid(
                "identifiers",
                format!("must be 1 to {MOST_IDENTIFIERS} addresses, numbers or names"),
            ));
        }
        given.into_iter().map(Identifier::new).collect::<Result<_>>().map(Self)
    }

    /// Looks at values and not at their names. A name may be spread over neighbouring fields.
    pub fn is_in(&self, value: &Value) -> bool {
        let mut text = String::new();
        crate::insight::each_text(value, &mut |part| text.extend([part, "\n"]));
        self.is_in_text(&text)
    }

    pub fn is_in_text(&self, text: &str) -> bool {
        let lower = text.to_lowercase();
        self.0.iter().any(|identifier| match identifier {
            Identifier::Address(address) => has_address(&lower, address),
            Identifier::Number(digits) => has_number(text.as_bytes(), digits),
            Identifier::Name(name) if text.is_ascii() && !name.iter().all(|word| lower.contains(word)) => {
                false
            }
            Identifier::Name(name) => {
                let words = words::folded(text);
                let holds = |near: &[String]| name.iter().all(|word| near.contains(word));
                words.windows((name.len() + 1).min(words.len()).max(1)).any(holds)
            }
            Identifier::Letters(letters) => {
                !text.is_ascii() && words::folded(text).concat().contains(letters)
            }
        })
    }

    /// The smallest objects in `value` that hold a match, or the value itself if it is a text that does.
    pub fn excerpts<'v>(&self, value: &'v Value, found: &mut Vec<&'v Value>) {
        let before = found.len();
        match value {
            _ if !self.is_in(value) => {}
            Value::Array(items) => items.iter().for_each(|item| self.excerpts(item, found)),
            Value::Object(fields) => {
                let inner = fields.values().filter(|field| field.is_object() || field.is_array());
                inner.for_each(|field| self.excerpts(field, found));
                if found.len() == before {
                    found.push(value);
                }
            }
            _ => found.push(value),
        }
    }
}

impl Identifier {
    fn new(text: &str) -> Result<Self> {
        let refuse = |why: &str| Err(Error::invalid("identifiers", why));
        let words = words::folded(text);
        if text.chars().count() > MOST_CHARACTERS {
            refuse(&format!("must be at most {MOST_CHARACTERS} characters each"))
        } else if let Some(address) =
            text.split([' ', '<', '>', ':', ',']).find(|part| email_address::EmailAddress::is_valid(part))
        {
            Ok(Self::Address(address.to_lowercase()))
        } else if words.iter().all(|word| word.bytes().all(|byte| byte.is_ascii_digit())) {
            match words.concat().into_bytes() {
                digits if digits.len() < FEWEST_DIGITS => {
                    refuse(&format!("must each have letters, or {FEWEST_DIGITS} digits or more"))
                }
                digits => Ok(Self::Number(digits)),
            }
        } else if words.concat().chars().count() < 2 {
            refuse("must each have two letters or more")
        } else if words::is_unspaced(text) {
            Ok(Self::Letters(words.concat()))
        } else {
            Ok(Self::Name(words))
        }
    }
}

/// Not as the end or the start of a longer one.
fn has_address(text: &str, address: &str) -> bool {
    text.match_indices(address).any(|(at, _)| {
        let (before, after) = (text.split_at(at).0, text.split_at(at + address.len()).1);
        let goes_on = |c: char| c.is_ascii_alphanumeric();
        !before.trim_end_matches(['.', '_', '+', '-']).ends_with(goes_on)
            && !after.trim_start_matches(['.', '-']).starts_with(goes_on)
    })
}

/// A match ends where a group of digits does. A short number must also begin with one.
fn has_number(text: &[u8], wanted: &[u8]) -> bool {
    let ending = wanted.get(wanted.len().saturating_sub(DIGITS_COMPARED)..).unwrap_or(wanted);
    let (mut digits, mut starts) = (Vec::new(), Vec::new());
    for group in text.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()) {
        if group.iter().all(u8::is_ascii_digit) {
            starts.push(digits.len());
            digits.extend(group);
            if digits.ends_with(ending)
                && (ending.len() == DIGITS_COMPARED
                    || starts.binary_search(&(digits.len() - ending.len())).is_ok())
            {
                return true;
            }
        } else if group.len() > 3 || !group.iter().all(|byte| NUMBER_MARKS.contains(byte) || !byte.is_ascii())
        {
            digits.clear();
            starts.clear();
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_person_is_found_as_people_write_and_a_neighbour_is_not() {
        let table: [(&str, &[&str], &[&str]); 7] = [
            (
                "Kim <Kim@Example.org>",
                &["Write to KIM@example.org.", "<kim@example.org>"],
                &["joakim@example.org", "a.kim@example.org", "kim@example.org.uk"],
            ),
            (
                "+44 20 7946 0958",
                &["020 7946 0958 12 Mill Lane", "442079460958", "(020) 7946\u{a0}0958"],
                &["020 7946 0959", "0207946095812", "7946, 0958"],
            ),
            ("12345", &["chat 12345", "12 345"], &["912345", "123456", "a12345"]),
            (
                "José Müller",
                &["MULLER, Jose", "Jose\u{301} A. Müller"],
                &["José Müllerson", "José asked for Mr Müller"],
            ),
            ("Jose Muller", &["José Müller"], &["Müller"]),
            ("山田 太郎", &["私は山田太郎です"], &["山田花子"]),
            ("@kim_lee", &["Kim_Lee"], &["kimlee"]),
        ];
        for (identifier, with, without) in table {
            let wanted = Wanted::new(&[identifier.to_owned()]).unwrap();
            assert_eq!(with.iter().find(|text| !wanted.is_in_text(text)), None, "{identifier}");
            assert_eq!(without.iter().find(|text| wanted.is_in_text(text)), None, "{identifier}");
        }
        let (wanted, mut found) = (Wanted::new(&["Kim Lee".to_owned()]).unwrap(), Vec::new());
        let list = json!({ "items": [{ "first": "Kim", "last": "Lee" }, { "first": "Al", "last": "Roe" }] });
        wanted.excerpts(&list, &mut found);
        assert_eq!(found, [&list["items"][0]]);
        for useless in ["", " ", "1234", "k", "?!"] {
            assert!(Wanted::new(&[useless.to_owned()]).is_err(), "{useless}");
        }
    }
}
