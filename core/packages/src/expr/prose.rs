//! Functions for what people write.

use cel::Value;

use crate::Tongue;

pub(super) const LANGUAGE_OF: &str = "language_of";
const MENTIONS: &str = "mentions";
const WORDS: &str = "words";
pub(super) const FUNCTIONS: [(&str, &[&str]); 3] =
    [(LANGUAGE_OF, &["text", "languages"]), (MENTIONS, &["text", "phrases"]), (WORDS, &["text"])];

pub(super) fn call(name: &str, arguments: &[Value]) -> Result<Value, &'static str> {
    match (name, arguments) {
        (WORDS, [Value::String(text)]) => Ok(words(text).into()),
        (MENTIONS, [Value::String(text), Value::List(phrases)]) => {
            let spaced = |text: &str| format!(" {} ", words(text).join(" "));
            let (text, phrases) = (spaced(text), texts(phrases)?.into_iter().map(spaced));
            Ok(phrases.filter(|phrase| !phrase.trim().is_empty()).any(|phrase| text.contains(&phrase)).into())
        }
        (LANGUAGE_OF, [Value::String(text), Value::List(codes)]) => {
            let languages: Option<Vec<_>> = texts(codes)?.into_iter().map(Tongue::parse).collect();
            let languages = languages.ok_or("does not know one of these languages")?;
            let usual = languages.first().ok_or("needs at least one language")?;
            Ok(usual.unless_other(text, &languages).code().to_owned().into())
        }
        (WORDS, _) => Err("needs a text"),
        _ => Err("needs a text and a list of texts"),
    }
}

fn texts(list: &[Value]) -> Result<Vec<&str>, &'static str> {
    let texts =
        list.iter().map(|item| if let Value::String(text) = item { Some(text.as_str()) } else { None });
    texts.collect::<Option<_>>().ok_or("needs a list of texts")
}

/// In lower case, without punctuation.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
