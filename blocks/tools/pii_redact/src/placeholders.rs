//! The table between placeholders and the text that they stand for.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use crate::{Kind, lexicon::Key, patterns};

/// Holds no inner bracket, so a match never straddles a placeholder and the text beside it.
pub static FORM: LazyLock<Regex> = LazyLock::new(|| patterns::compile(r"\[[A-Z_]+_[0-9]+(?:\.[0-9]+)?\]"));

#[derive(Default)]
pub struct Placeholders {
    by_original: HashMap<String, String>,
    originals: HashMap<String, String>,
    /// Each value's number, and how many spellings of it there have been.
    values: HashMap<(Kind, Key), (usize, usize)>,
    counts: HashMap<Kind, usize>,
}

impl Placeholders {
    /// A second spelling of `[PERSON_1]` is `[PERSON_1.2]`: plainly the same person, yet restored exactly.
    pub fn write(&mut self, kind: Kind, original: &str, output: &mut String) {
        if let Some(placeholder) = self.by_original.get(original) {
            return output.push_str(placeholder);
        }
        let (number, spellings) = self.values.entry((kind, Key::of(original))).or_insert_with(|| {
            let count = self.counts.entry(kind).or_default();
            *count += 1;
            (*count, 0)
        });
        *spellings += 1;
        let placeholder = match spellings {
            1 => format!("[{}_{number}]", kind.name()),
            _ => format!("[{}_{number}.{spellings}]", kind.name()),
        };
        output.push_str(&placeholder);
        self.originals.insert(placeholder.clone(), original.into());
        self.by_original.insert(original.into(), placeholder);
    }

    pub fn restore(&self, text: &str) -> String {
        let original = |found: &Captures| {
            let placeholder = found.get_match().as_str();
            self.originals.get(placeholder).map_or(placeholder, String::as_str).to_owned()
        };
        FORM.replace_all(text, original).into_owned()
    }
}
