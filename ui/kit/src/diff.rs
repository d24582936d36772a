//! What changed between two values, field by field.

use std::time::Duration;

use countersign_types::FieldError;
use maud::{Markup, html};
use serde_json::Value;
use similar::{DiffTag, TextDiff};

use crate::{shape::Shape, text, text::unmasked, value};

/// Past this, the comparison of two texts settles for a coarser answer.
const PATIENCE: Duration = Duration::from_millis(20);
/// Shorter texts, such as addresses and amounts, are easier to compare whole.
const SHORTEST_COMPARED_BY_WORD: usize = 40;

type Change<'v> = (String, Option<&'v Value>, Option<&'v Value>);

/// Each field that differs, under the `headings` of its two sides. Nothing that differs is left out.
pub fn diff(before: &Value, after: &Value, schema: Option<&Value>, headings: [&str; 2]) -> Markup {
    let shape = schema.map_or(Shape::FREE, Shape::of);
    let mut changes = Vec::new();
    collect(String::new(), Some(before), Some(after), &mut changes);
    html! {
        @if changes.is_empty() { p.muted { "Nothing is different." } } @else {
            dl.diff {
                @for (path, before, after) in changes {
                    div {
                        dt.unseen[path.is_empty()] { @if path.is_empty() { "Everything" } @else { (text(&shape.locate(&path).1)) } }
                        (change(before, after, headings))
                    }
                }
            }
        }
    }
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

fn change(before: Option<&Value>, after: Option<&Value>, [old, new]: [&str; 2]) -> Markup {
    let whole = |heading, side: Option<&Value>| {
        html! {
            span.side { (heading) }
            @match side { Some(side) => (value(side, None)), None => span.muted { "Not there" } }
        }
    };
    match (before, after) {
        (Some(Value::String(before)), Some(Value::String(after)))
            if before.len() >= SHORTEST_COMPARED_BY_WORD =>
        {
            html! { dd.by-word { span.side { del { (old) } " " ins { (new) } } (words(before, after)) } }
        }
        _ => html! { dd.neutral { (whole(old, before)) } dd.progress { (whole(new, after)) } },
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
        let page = diff(&before, &after, None, ["Was", "Now"]).0;
        assert!(page.contains("<del>Monday,</del><ins>Friday,</ins> &lt;b&gt;"), "{page}");
        assert!(page.contains("Lines, item 2") && page.contains("22"), "{page}");
        assert!(!page.contains("untouched") && !page.contains("33"), "{page}");
    }

    #[test]
    fn a_removed_item_is_one_difference_and_a_swap_is_not_hidden() {
        let paths = |before: Value, after: Value| {
            let mut found = Vec::new();
            collect(String::new(), Some(&before), Some(&after), &mut found);
            found.into_iter().map(|(path, ..)| path).collect::<Vec<_>>()
        };
        assert_eq!(paths(json!({ "a": [1, 2, 3, 4] }), json!({ "a": [1, 3, 4] })), ["a.1"]);
        assert_eq!(paths(json!([1, 2, 3]), json!([2, 1, 3])), ["0", "1"]);
        assert_eq!(paths(json!([1, 1]), json!([1, 1, 1])), ["0"]);
        assert_eq!(paths(json!([{ "x": 1, "y": 1 }]), json!([{ "x": 1 }])), ["0.y"]);
    }
}
