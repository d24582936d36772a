//! Working through a queue: narrowing it, ticking its rows, and doing both by keyboard.

use maud::{Markup, html};

use crate::text;

/// One of a few views of a list. Each option is its label, its address, and whether it is the present one.
pub fn view_switch(label: &str, options: impl IntoIterator<Item = (String, String, bool)>) -> Markup {
    html! {
        div.view-switch role="group" aria-label=(label) {
            @for (name, href, current) in options { a href=(href) aria-current=[current.then_some("true")] { (text(&name)) } }
        }
    }
}

/// A row that is read, and then ticked.
pub struct TickRow<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub ticked: bool,
    pub title: &'a str,
    pub facts: Vec<Markup>,
    pub content: Markup,
}

impl maud::Render for TickRow<'_> {
    fn render(&self) -> Markup {
        html! {
            div.card.tick-row {
                div {
                    // A browser that restored a tick after a reload could put it on a row that has changed.
                    label.option {
                        input type="checkbox" name=(self.name) value=(self.value) checked[self.ticked] autocomplete="off" data-row;
                        strong { (text(self.title)) }
                    }
                    ul.facts { @for fact in &self.facts { li { (fact) } } }
                }
                div.stack { (self.content) }
            }
        }
    }
}

/// Gives the first control in `content` a key. The key follows a link and opens a disclosure, but
/// only moves to a button, so that no single key has an effect.
pub fn shortcut(key: char, does: &str, content: Markup) -> Markup {
    html! { div.shortcut data-key=(key) data-does=(does) { (content) } }
}

/// Many short links, such as the numbers of a loop's items.
pub fn link_grid(links: impl IntoIterator<Item = (String, String)>) -> Markup {
    html! { ul.link-grid { @for (label, href) in links { li { a href=(href) { (label) } } } } }
}
