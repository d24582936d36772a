//! A list's long items fold to one line each, and can be removed whole.

use maud::{Markup, html};

use super::draft::Draft;
use crate::{
    checkbox,
    shape::{Kind, Shape},
    text,
};

/// Shorter items are quicker to read than to unfold.
const FIELDS_THAT_FOLD: usize = 6;
const LONGEST_SUMMARY: usize = 120;

pub(super) fn folds(item: &Shape<'_>) -> bool {
    matches!(&item.kind, Kind::Object(properties) if properties.len() >= FIELDS_THAT_FOLD)
}

/// Names the box that removes a row.
pub(super) fn removal(row: &str) -> String {
    format!("{row}:remove")
}

pub(super) fn remover(row: &str, label: &str) -> Markup {
    checkbox(&removal(row), false, html! { "Remove " (label.to_lowercase()) })
}

/// `busy` are the names of controls that must be in view.
pub(super) fn folded<'a>(
    name: &str,
    label: &str,
    row: &Draft,
    mut busy: impl Iterator<Item = &'a str>,
    fields: Markup,
) -> Markup {
    let within = |control: &str| {
        control.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let first: Vec<_> =
        row.parts().iter().map(Draft::text).filter(|words| !words.is_empty()).take(2).collect();
    let summary: String = first.join(" · ").chars().take(LONGEST_SUMMARY).collect();
    html! {
        details.form-row open[row.is_blank() || busy.any(within)] {
            summary { @if summary.trim().is_empty() { (label) } @else { (text(&summary)) } }
            div.stack { (fields) (remover(name, label)) }
        }
    }
}
