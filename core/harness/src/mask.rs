//! Replaces personal data on the way to a model, and puts it back in the answer.

use std::borrow::Cow;

use countersign_blocks::{Model, Redaction};
use countersign_packages::Skill;
use serde_json::Value;

/// Stands between paragraphs while they are masked as one text. No name or address runs across it.
const BETWEEN: &str = "\n\n¶\n\n";
const MOST_DETAIL_BYTES: usize = 300;

/// How the names of personal fields end, without their case and separators.
const DETAILS: &str = "phone phonenumber mobile address street postcode postalcode iban \
    birthdate dateofbirth surname firstname lastname fullname givenname familyname middlename";
/// Alone, or before `name`.
const PEOPLE: &str = "applicant candidate contact customer employee person requester resident sender";

pub fn masks(skill: &Skill, model: &dyn Model) -> bool {
    skill.always_masked || model.terms().mask.unwrap_or(!model.info().local)
}

/// The fields of `value` that `schema` marks with `x-personal`, or whose names say so, and its e-mail addresses.
pub fn personal_details(value: &Value, schema: &Value) -> Vec<String> {
    let mut found = Vec::new();
    gather(value, schema, "person", false, &mut found);
    found
}

/// `key` is the name of the field that holds `value`, in lower case and without separators.
fn gather(value: &Value, schema: &Value, key: &str, personal: bool, found: &mut Vec<String>) {
    let is_email =
        || value.as_str().is_some_and(|text| text.contains('@') && !text.contains(char::is_whitespace));
    let personal =
        schema.get("x-personal").and_then(Value::as_bool).unwrap_or_else(|| personal || is_email());
    match value {
        Value::String(text) if personal && text.len() <= MOST_DETAIL_BYTES => found.push(text.clone()),
        Value::Number(number) if personal && number.to_string().len() > 4 => found.push(number.to_string()),
        Value::Array(items) => {
            let of = schema.get("items").unwrap_or(&Value::Null);
            items.iter().for_each(|item| gather(item, of, key.trim_end_matches('s'), personal, found));
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let of = schema.get("properties").and_then(|properties| properties.get(name));
                let name = name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
                gather(
                    field,
                    of.unwrap_or(&Value::Null),
                    &name,
                    personal || is_personal(key, &name, field),
                    found,
                );
            }
        }
        _ => {}
    }
}

fn is_personal(owner: &str, key: &str, field: &Value) -> bool {
    let is_person = |word: &str| PEOPLE.split(' ').any(|person| person == word);
    match key.strip_suffix("name") {
        // Files and products have names too.
        Some("") => is_person(owner),
        Some(whose) if is_person(whose) => true,
        _ => {
            (is_person(key) && field.is_string()) || DETAILS.split_whitespace().any(|end| key.ends_with(end))
        }
    }
}

/// Does nothing for a model that may see everything.
pub(crate) struct Mask(pub Option<Box<dyn Redaction>>);

impl Mask {
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn text<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        self.0.as_mut().map_or(text.into(), |redaction| redaction.mask(text).into())
    }

    /// Together, so that a name which the last one gives away is masked in the first too.
    pub fn paragraphs(&mut self, paragraphs: &[&str]) -> Vec<String> {
        let together: Vec<_> =
            self.text(&paragraphs.join(BETWEEN)).split(BETWEEN).map(str::to_owned).collect();
        match together.len() == paragraphs.len() {
            true => together,
            false => paragraphs.iter().map(|paragraph| self.text(paragraph).into_owned()).collect(),
        }
    }

    /// Text by text, because JSON's escapes would hide where a word begins.
    pub fn value(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Number(number) => {
                let digits = number.to_string();
                Some(self.text(&digits))
                    .filter(|masked| *masked != digits)
                    .map_or_else(|| value.clone(), Value::from)
            }
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| (self.text(key), self.value(field))).collect()
            }
            _ => value.clone(),
        }
    }

    /// False if the model made up a placeholder, which would otherwise end up in a letter.
    pub fn restore(&self, value: &mut Value) -> bool {
        let Some(redaction) = &self.0 else { return true };
        match value {
            Value::String(text) => {
                let all_known =
                    placeholders(text).all(|placeholder| redaction.restore(placeholder) != placeholder);
                *text = redaction.restore(text);
                all_known
            }
            Value::Array(items) => items.iter_mut().all(|item| self.restore(item)),
            Value::Object(fields) => fields
                .iter_mut()
                .all(|(key, field)| placeholders(key).next().is_none() && self.restore(field)),
            _ => true,
        }
    }
}

/// Whatever looks like `[PERSON_1]` or `[PERSON_1.2]`.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(']').filter_map(|piece| {
        let found = piece.get(piece.rfind('[')?..)?;
        let (kind, number) = found.strip_prefix('[')?.strip_suffix(']')?.rsplit_once('_')?;
        let is_kind = !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        (is_kind && number.splitn(2, '.').all(|part| part.parse::<u64>().is_ok())).then_some(found)
    })
}
