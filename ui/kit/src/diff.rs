//! What changed between two values, field by field.

use std::time::Duration;

use countersign_types::FieldError;
use maud::{Markup, html};
use serde_json::Value;
use similar::{DiffTag, TextDiff};

use crate::{Summary, shape::Shape, text::unmasked, value};

/// Past this, the comparison of two texts settles for a coarser answer.
const PATIENCE: Duration = Duration::from_millis(20);
/// Shorter texts, such as addresses and amounts, are easier to compare whole.
const SHORTEST_COMPARED_BY_WORD: usize = 40;

type Change<'v> = (String, Option<&'v Value>, Option<&'v Value>);

pub fn diff(before: &Value, after: &Value, schema: Option<&Value>) -> Markup {
    let shape = schema.map_or(Shape::FREE, Shape::of);
    let mut changes = Vec::new();
    collect(String::new(), Some(before), Some(after), &mut changes);
    let rows = changes.iter().fold(Summary::default(), |rows, (path, before, after)| {
        let label = if path.is_empty() { "Everything".to_owned() } else { shape.locate(path).1 };
        rows.row(&label, change(*before, *after))
    });
    html! { div.diff { @if changes.is_empty() { p.muted { "Nothing is different." } } @else { (rows) } } }
}

fn collect<'v>(
    path: String,
    before: Option<&'v Value>,
    after: Option<&'v Value>,
    changes: &mut Vec<Change<'v>>,
) {
    let below = |step: &str| FieldError::new(step, "").under(&path).field;
    match (before, after) {
        _ if before == after => {}
        (Some(Value::Object(before)), Some(Value::Object(after))) => {
            for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
                collect(below(name), before.get(name), after.get(name), changes);
            }
        }
        (Some(Value::Array(before)), Some(Value::Array(after))) => {
            // Taking out one line must not show every later line as changed.
            let same_end =
                before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
            let (old, new) = (before.len() - same_end, after.len() - same_end);
            for index in 0..old.max(new) {
                let (before, after) =
                    (before.get(index).filter(|_| index < old), after.get(index).filter(|_| index < new));
                collect(below(&index.to_string()), before, after, changes);
            }
        }
        _ => changes.push((path, before, after)),
    }
}

fn change(before: Option<&Value>, after: Option<&Value>) -> Markup {
    match (before, after) {
        (Some(Value::String(before)), Some(Value::String(after)))
            if before.len() >= SHORTEST_COMPARED_BY_WORD =>
        {
            words(before, after)
        }
        _ => html! {
            @if let Some(before) = before { del.whole { span.unseen { "Was: " } (value(before, None)) } }
            @if let Some(after) = after { ins.whole { span.unseen { "Now: " } (value(after, None)) } }
        },
    }
}

fn words(before: &str, after: &str) -> Markup {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_words(before, after);
    html! {
        div.prose.long dir="auto" {
            @for operation in diff.ops() {
                @let old: String = operation.old_range().filter_map(|index| diff.old_slice(index)).collect();
                @let new: String = operation.new_range().filter_map(|index| diff.new_slice(index)).collect();
                @if operation.tag() == DiffTag::Equal { (unmasked(&old)) } @else {
                    @if !old.is_empty() { del { (unmasked(&old)) } }
                    @if !new.is_empty() { ins { (unmasked(&new)) } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_changed_is_shown() {
        let letter = |day| format!("We will come on {day}, <b>unless</b> the road is closed.");
        let before = json!({ "same": "untouched", "text": letter("Monday"), "lines": [{ "n": 11 }, { "n": 22 }, { "n": 33 }] });
        let after =
            json!({ "same": "untouched", "text": letter("Friday"), "lines": [{ "n": 11 }, { "n": 33 }] });
        let page = diff(&before, &after, None).0;
        assert!(page.contains("<del>Monday,</del><ins>Friday,</ins> &lt;b&gt;"), "{page}");
        assert!(page.contains("Lines, item 2") && page.contains("22"), "{page}");
        assert!(!page.contains("untouched") && !page.contains("33"), "{page}");
    }
}
