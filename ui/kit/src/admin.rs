//! Components of the admin and account pages.

use maud::{Markup, html};

use crate::{Weight, gallery::Examples, text};

/// The pages of one section, or the ready-made views of one list.
/// Each is a label, an address and whether it is the present one.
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

pub(crate) fn examples() -> Examples {
    let places =
        [("Overview", true), ("People", false)].map(|(label, current)| (label, "#".to_owned(), current));
    vec![
        ("Subnavigation", subnavigation("Example", places)),
        ("Shown once", shown_once("Maya's link", &format!("https://example.org/{}", "x".repeat(200)))),
    ]
}
