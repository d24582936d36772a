use countersign_types::Timestamp;
use maud::{Markup, Render, html};

use crate::{Tone, Weight, link_button, tag, text, time};

/// The first column names the row and takes the spare width. On a phone each row becomes a block.
pub struct Table<'a, const COLUMNS: usize> {
    pub caption: &'a str,
    pub headings: [&'a str; COLUMNS],
    pub rows: Vec<[Markup; COLUMNS]>,
}

impl<const COLUMNS: usize> Render for Table<'_, COLUMNS> {
    fn render(&self) -> Markup {
        html! {
            table.table {
                caption.unseen { (self.caption) }
                thead { tr { @for heading in self.headings { th scope="col" { (heading) } } } }
                tbody {
                    @for row in &self.rows {
                        tr {
                            @for (column, cell) in row.iter().enumerate() {
                                @if column == 0 { th scope="row" { (cell) } } @else { td { (cell) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Links to the first and the next page of a list, where there are such.
pub fn pager(first: Option<&str>, next: Option<&str>) -> Markup {
    html! {
        @if first.or(next).is_some() {
            div.actions {
                @if let Some(href) = first { (link_button(Weight::Plain, "First page", href)) }
                @if let Some(href) = next { (link_button(Weight::Plain, "Next page", href)) }
            }
        }
    }
}

/// Labelled values.
#[derive(Default)]
pub struct Summary(Vec<(String, Markup)>);

impl Summary {
    pub fn row(mut self, label: &str, value: impl Render) -> Self {
        self.0.push((label.to_owned(), value.render()));
        self
    }

    pub fn row_if(self, label: &str, value: Option<impl Render>) -> Self {
        match value {
            Some(value) => self.row(label, value),
            None => self,
        }
    }
}

impl Render for Summary {
    fn render(&self) -> Markup {
        html! { dl.summary { @for (label, value) in &self.0 { div { dt { (text(label)) } dd { (value) } } } } }
    }
}

pub struct Event {
    pub what: String,
    pub who: String,
    pub at: Timestamp,
    pub detail: Option<Markup>,
}

pub fn timeline(events: impl IntoIterator<Item = Event>) -> Markup {
    html! {
        ol.timeline {
            @for event in events {
                li {
                    p { (text(&event.what)) }
                    ul.facts {
                        li { (text(&event.who)) }
                        li { (time(event.at)) }
                        @if let Some(detail) = event.detail { li { (detail) } }
                    }
                }
            }
        }
    }
}

pub struct Step {
    pub id: String,
    pub name: String,
    /// What sort of step it is.
    pub note: String,
    pub status: (Tone, &'static str),
    pub detail: Markup,
}

pub fn steps(steps: impl IntoIterator<Item = Step>) -> Markup {
    html! {
        ol.steps {
            @for Step { id, name, note, status: (tone, status), detail } in steps {
                li.(tone.class()) id=(id) {
                    div.step-head { div { h3 { (text(&name)) } span.muted { (note) } } (tag(tone, status)) }
                    div.stack { (detail) }
                }
            }
        }
    }
}
