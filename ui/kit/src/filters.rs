//! The controls above a list. They make a plain GET form, so the address holds all that was chosen.

use maud::{Markup, html};

use crate::{
    Field, Weight, button,
    gallery::{Examples, awkward},
    text,
};

/// A search box, with further controls that unfold below it.
pub fn search_form(action: &str, label: &str, words: &str, unfolded: bool, controls: Markup) -> Markup {
    html! {
        form.finder method="get" action=(action) role="search" aria-label=(label) {
            div.search {
                input type="search" name="q" value=(words) dir="auto" aria-label=(label) placeholder=(label) autocomplete="off";
                (button(Weight::Plain, "Search"))
            }
            details open[unfolded] {
                summary { "Filter and sort" }
                div.controls { (controls) }
                (button(Weight::Primary, "Apply"))
            }
        }
    }
}

/// Controls in a row, with a button that sends them.
pub fn inline_controls(controls: Markup, submit: &str) -> Markup {
    html! { div.inline-controls { (controls) (button(Weight::Plain, submit)) } }
}

/// The filters in force: each its words, and the address of the list without it.
pub fn chips(filters: &[(String, String)], without_any: &str) -> Markup {
    html! {
        @if !filters.is_empty() {
            ul.chips aria-label="Filters in force" {
                @for (words, without) in filters {
                    li { a.chip href=(without) { span.unseen { "Remove " } (text(words)) } }
                }
                @if filters.len() > 1 { li { a href=(without_any) { "Clear all" } } }
            }
        }
    }
}

pub(crate) fn examples() -> Examples {
    let state = |name| Field::new(name, "State", &[]).menu(&[("", "Any"), ("done", "Done")], "done");
    let link = || "/cases".to_owned();
    vec![
        ("Search", search_form("/cases", "Search the examples", &awkward(), true, state("example-state"))),
        ("Inline controls", inline_controls(state("example-inline"), "Show")),
        ("Chips", chips(&[("State: Done".to_owned(), link()), (awkward(), link())], "/cases")),
    ]
}
