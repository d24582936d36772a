//! Components of the admin and account pages.

use maud::{Markup, html};
use serde_json::{Value, json};

use crate::{
    Weight, field_title,
    gallery::{Examples, awkward},
    text, value,
};

/// The pages of one section. Each is a label, an address and whether it is the present one.
pub fn subnavigation<'a>(label: &str, places: impl IntoIterator<Item = (&'a str, String, bool)>) -> Markup {
    html! {
        nav.subnavigation aria-label=(label) {
            @for (label, href, current) in places { a href=(href) aria-current=[current.then_some("page")] { (label) } }
        }
    }
}

pub fn checkbox(name: &str, checked: bool, label: Markup) -> Markup {
    html! { label.option { input type="checkbox" name=(name) value="on" checked[checked]; span { (label) } } }
}

/// One of a form's several buttons. `about` tells like buttons apart for those who cannot see their row.
pub fn named_button(weight: Weight, label: &str, about: &str, (name, value): (&str, &str)) -> Markup {
    html! {
        button class=(weight.class()) name=(name) value=(value) {
            (label) @if !about.is_empty() { span.unseen { " " (about) } }
        }
    }
}

/// A link or a token to copy. One click selects all of it.
pub fn shown_once(label: &str, secret: &str) -> Markup {
    html! { div.shown-once { p { (text(label)) } code { (secret) } } }
}

/// Each field that differs, as it was and as it becomes. Nothing that differs is left out.
pub fn before_and_after(
    before: &Value,
    after: &Value,
    schema: Option<&Value>,
    headings: [&str; 2],
) -> Markup {
    let mut differences = Vec::new();
    differ(String::new(), Some(before), Some(after), &mut differences);
    html! {
        dl.before-and-after {
            @for (path, sides) in differences {
                div {
                    dt { (text(&field_title(&path, schema))) }
                    @for ((side, heading), tone) in sides.into_iter().zip(headings).zip(["neutral", "progress"]) {
                        dd.(tone) {
                            span.side { (heading) }
                            @match side { Some(side) => (value(side, None)), None => span.muted { "Not there" } }
                        }
                    }
                }
            }
        }
    }
}

type Difference<'v> = (String, [Option<&'v Value>; 2]);

fn differ<'v>(
    path: String,
    before: Option<&'v Value>,
    after: Option<&'v Value>,
    found: &mut Vec<Difference<'v>>,
) {
    let below = |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
    match (before, after) {
        _ if before == after => {}
        (Some(Value::Object(before)), Some(Value::Object(after))) => {
            for name in after.keys().chain(before.keys().filter(|name| !after.contains_key(*name))) {
                differ(below(name), before.get(name), after.get(name), found);
            }
        }
        (Some(Value::Array(before)), Some(Value::Array(after))) => {
            // Items that only moved up or down behind a removed or added one have not changed.
            let same_end = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
            let kept =
                |items: &'v [Value], index| items.get(index).filter(|_| index < items.len() - same_end);
            for index in 0..before.len().max(after.len()) {
                differ(below(&index.to_string()), kept(before, index), kept(after, index), found);
            }
        }
        _ => found.push((path, [before, after])),
    }
}

pub(crate) fn examples() -> Examples {
    let places =
        [("Overview", true), ("People", false)].map(|(label, current)| (label, "#".to_owned(), current));
    let before = json!({ "cut_off": 1000, "teams": [{ "name": "Roads" }, { "name": "Bins" }] });
    let after = json!({ "cut_off": 5000, "teams": [{ "name": "Bins" }], "note": awkward() });
    vec![
        ("Subnavigation", subnavigation("Example", places)),
        ("Shown once", shown_once("Maya's link", &format!("https://example.org/{}", "x".repeat(200)))),
        ("Before and after, with hostile text", before_and_after(&before, &after, None, ["Before", "After"])),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_item_is_one_difference_and_a_swap_is_not_hidden() {
        let paths = |before: Value, after: Value| {
            let mut found = Vec::new();
            differ(String::new(), Some(&before), Some(&after), &mut found);
            found.into_iter().map(|(path, _)| path).collect::<Vec<_>>()
        };
        assert_eq!(paths(json!({ "a": [1, 2, 3, 4] }), json!({ "a": [1, 3, 4] })), ["a.1"]);
        assert_eq!(paths(json!([1, 2, 3]), json!([2, 1, 3])), ["0", "1"]);
        assert_eq!(paths(json!([1, 1]), json!([1, 1, 1])), ["0"]);
        assert_eq!(paths(json!([{ "x": 1, "y": 1 }]), json!([{ "x": 1 }])), ["0.y"]);
    }
}
