//! Reads a long document in parts, and merges the answers as the skill says.

use std::collections::HashSet;

use countersign_packages::{Merge, Split};
use serde_json::{Map, Value};

use crate::{
    prompt::{Inputs, Shown, user_turn},
    tokens::{estimate, estimate_tokens},
};

const MOST_PARTS: usize = 50;
/// For a paragraph's number, and the line breaks around it.
const TOKENS_PER_PARAGRAPH: usize = 10;
/// Kept free for the note about parts, a longer wrapper and a repair.
const SPARE_TOKENS: usize = 300;

pub(crate) const NOTE: &str = "\n\nThis is one part of a longer document. Answer for these paragraphs only.";

/// Each part has the other inputs whole, and takes at most `room` tokens. The error ends a sentence.
pub(crate) fn parts<'a>(
    split: &Split,
    shown: &'a Inputs<'a>,
    room: usize,
) -> Result<Vec<Inputs<'a>>, String> {
    let Some((_, Shown::Paragraphs { texts, .. })) = shown.iter().find(|(name, _)| *name == split.input)
    else {
        return Err(format!("`{}` has no paragraphs", split.input));
    };
    let with = |first: usize, texts: &'a [String]| -> Inputs<'a> {
        let part = || Shown::Paragraphs { first, texts: texts.into() };
        shown
            .iter()
            .map(|(name, whole)| (*name, if *name == split.input { part() } else { whole.clone() }))
            .collect()
    };
    let room = room.checked_sub(estimate_tokens(&[user_turn(&with(1, &[]), "")]) + SPARE_TOKENS);
    let room =
        room.filter(|_| !texts.is_empty()).ok_or("the instructions and the other inputs leave no room")?;
    let (mut parts, mut rest, mut first) = (Vec::new(), &**texts, 1);
    while !rest.is_empty() {
        let mut used = 0;
        let fitting = rest.iter().take_while(|text| {
            used += estimate(text) + TOKENS_PER_PARAGRAPH;
            used <= room
        });
        let part;
        (part, rest) = rest.split_at(fitting.count());
        if part.is_empty() {
            return Err(format!("paragraph {first} is too long by itself"));
        }
        if parts.len() == MOST_PARTS {
            return Err(format!("there would be more than {MOST_PARTS}"));
        }
        parts.push(with(first, part));
        first += part.len();
    }
    Ok(parts)
}

/// The error names a field on which the parts disagree.
pub(crate) fn merge<'a>(split: &'a Split, answers: &[Value]) -> Result<Value, &'a str> {
    let mut merged = Map::new();
    for (field, way) in &split.merge {
        let given = || answers.iter().filter_map(|answer| answer.get(field));
        let values = || given().filter(|value| !value.is_null());
        let Some(first) = values().next().or_else(|| given().next()) else { continue };
        let (items, mut seen) = (values().filter_map(Value::as_array).flatten(), HashSet::new());
        let value = match way {
            Merge::Concat if first.is_string() => {
                let texts = values().filter_map(Value::as_str).filter(|text| !text.trim().is_empty());
                texts.collect::<Vec<_>>().join("\n\n").into()
            }
            Merge::Concat => items.cloned().collect(),
            Merge::Union => items.filter(|item| seen.insert(*item)).cloned().collect(),
            Merge::Any => values().any(|value| *value == true).into(),
            Merge::All => values().all(|value| *value == true).into(),
            Merge::Same if values().all(|value| value == first) => first.clone(),
            Merge::Same => return Err(field),
        };
        merged.insert(field.clone(), value);
    }
    Ok(merged.into())
}
