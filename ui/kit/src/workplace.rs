//! Components of the characters' own screens.

use maud::{Markup, Render, html};

use crate::{
    Tone,
    gallery::{Examples, awkward},
    tag, text,
};

/// A table whose columns are not known in advance. It scrolls within its frame, and on a phone each row
/// becomes a block of labelled values.
pub struct Grid<'a> {
    pub caption: &'a str,
    /// Each with whether it holds numbers. The first names the row.
    pub headings: Vec<(String, bool)>,
    pub rows: Vec<Vec<Markup>>,
}

impl Render for Grid<'_> {
    fn render(&self) -> Markup {
        html! {
            div.grid-frame role="group" aria-label=(self.caption) tabindex="0" {
                table.data-grid {
                    thead { tr { @for (heading, numeric) in &self.headings { th.number[*numeric] scope="col" { (text(heading)) } } } }
                    tbody {
                        @for row in &self.rows {
                            tr {
                                @for (column, (cell, (heading, numeric))) in row.iter().zip(&self.headings).enumerate() {
                                    @if column == 0 { th scope="row" { div { (cell) } } }
                                    @else { td.number[*numeric] data-label=(heading) { div { (cell) } } }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub struct BoardLane {
    pub name: String,
    /// Can be more than there are cards.
    pub count: usize,
    pub cards: Vec<BoardCard>,
}

pub struct BoardCard {
    pub title: String,
    pub href: String,
    pub facts: Vec<Markup>,
}

/// Lanes wrap, so that none is out of sight.
pub fn board(lanes: impl IntoIterator<Item = BoardLane>) -> Markup {
    html! {
        div.board {
            @for BoardLane { name, count, cards } in lanes {
                section {
                    h2 { (text(&name)) " " span.muted { (count) } }
                    @if cards.is_empty() { p.muted { "Nothing here" } } @else {
                        ul {
                            @for card in &cards {
                                li.card {
                                    a href=(card.href) { (text(&card.title)) }
                                    ul.facts { @for fact in &card.facts { li { (fact) } } }
                                }
                            }
                        }
                        @if count > cards.len() { p.muted { "And " (count - cards.len()) " more" } }
                    }
                }
            }
        }
    }
}

/// Cards to compare, side by side where there is room. Each is a title, its address and the content.
pub fn side_by_side(cards: impl IntoIterator<Item = (String, String, Markup)>) -> Markup {
    html! {
        div.side-by-side {
            @for (title, href, content) in cards {
                section.card { div.card-head { h2 { a href=(href) { (text(&title)) } } } div.card-body { (content) } }
            }
        }
    }
}

pub fn progress(label: &str, done: usize, all: usize) -> Markup {
    html! { progress.meter aria-label=(label) value=(done) max=(all) {} }
}

pub(crate) fn examples() -> Examples {
    let card =
        |title: String| BoardCard { title, href: "#".to_owned(), facts: vec![tag(Tone::Neutral, "Waiting")] };
    let lanes = [
        BoardLane {
            name: "Highways".to_owned(),
            count: 40,
            cards: vec![card("A dark street".to_owned()), card(awkward())],
        },
        BoardLane { name: awkward(), count: 0, cards: Vec::new() },
    ];
    let grid = Grid {
        caption: "Suppliers",
        headings: [("Name", false), ("Note", false), ("Owed", true)]
            .map(|(name, numeric)| (name.to_owned(), numeric))
            .into(),
        rows: vec![
            vec![text("Acme"), text(&awkward()), text("1200.00")],
            vec![text(&awkward()), text("مرحبا"), text("3.50")],
        ],
    };
    let compared =
        ["Ada".to_owned(), awkward()].map(|name| (name, "#".to_owned(), text("Six years of welding")));
    vec![
        ("Board, with hostile text and an empty lane", board(lanes)),
        ("Grid, with hostile text", grid.render()),
        ("Side by side", side_by_side(compared)),
        ("Progress", progress("Rows imported", 3, 10)),
    ]
}
