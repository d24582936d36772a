//! The one renderer of every package's screens.

use countersign_graph::{Edge, Kind, Node, Process};
use countersign_kit::{self as kit, BoardCard, BoardLane, Grid, Summary};
use countersign_packages::{Detail, Drawing, Format, Heading, Item, Overview, Screen, Source};
use countersign_platform::Workplace;
use countersign_types::Timestamp;
use maud::{Markup, Render, html};
use serde_json::Value;

use super::{record, record_address};
use crate::{pages::new_case, parts::words, visit::User};

const MOST_CELL_CHARACTERS: usize = 300;

pub struct Painter<'a> {
    pub user: &'a User,
    pub place: &'a Workplace,
    pub screen: &'a Screen,
}

impl Painter<'_> {
    pub fn all(&self, drawing: &Drawing) -> Markup {
        let cards = drawing.cards.iter().map(|card| {
            let href = self.address(&card.id);
            let content = html! {
                @for (title, detail) in &card.details {
                    @if !title.is_empty() { h3 { (title) } }
                    (draw_detail(detail))
                }
            };
            (card.title.clone(), href, content)
        });
        html! {
            @for (title, overview) in &drawing.overviews {
                @let drawn = self.overview(if title.is_empty() { &self.screen.title } else { title }, overview);
                @if title.is_empty() || drawn.0.is_empty() { (drawn) } @else { (kit::section(title, drawn)) }
            }
            @if drawing.matching == 0 {
                (kit::empty_state("Nothing to show", "What fits this screen, and is yours to see, appears here.", None))
            } @else if !drawing.cards.is_empty() { (kit::side_by_side(cards)) }
        }
    }

    fn address(&self, id: &str) -> String {
        match &self.screen.source {
            Source::Records(kind) => record_address(&self.place.character().slug, kind, id),
            Source::Cases | Source::OpenCases => format!("/cases/{id}"),
        }
    }

    fn overview(&self, title: &str, overview: &Overview) -> Markup {
        match overview {
            Overview::Table { items, .. } if items.is_empty() => html! {},
            Overview::Table { headings, items } => {
                let row = |item: &Item| {
                    let mut cells =
                        headings.iter().zip(&item.cells).map(|(heading, value)| cell(heading.format, value));
                    let name = cells.next().filter(|_| !item.cells.first().is_none_or(is_blank));
                    let link = html! { a href=(self.address(&item.id)) { (name.unwrap_or_else(|| kit::text(&item.title))) } };
                    [link].into_iter().chain(cells).collect()
                };
                let labels =
                    headings.iter().map(|heading| (heading.label.clone(), heading.format == Format::Number));
                Grid { caption: title, headings: labels.collect(), rows: items.iter().map(row).collect() }
                    .render()
            }
            Overview::Board { lanes, .. } if lanes.iter().all(|lane| lane.count == 0) => html! {},
            Overview::Board { headings, lanes } => kit::board(lanes.iter().map(|lane| BoardLane {
                name: lane.name.clone(),
                count: lane.count,
                cards: lane.items.iter().map(|item| self.board_card(headings, item)).collect(),
            })),
            Overview::Stats(figures) => {
                kit::stats(figures.iter().map(|(label, figure)| kit::Stat::new(label, figure.to_string())))
            }
            Overview::Chart(bars) if bars.is_empty() => html! {},
            Overview::Chart(bars) => {
                let amounts = bars
                    .iter()
                    .map(|(label, amount)| (label.clone(), f64::try_from(*amount).unwrap_or_default()));
                kit::bars(title, &amounts.collect::<Vec<_>>())
            }
            Overview::Form => match &self.screen.source {
                Source::Records(kind) => record::blank_form(self.user, self.place, kind),
                Source::Cases | Source::OpenCases => new_case::blank_form(self.user, self.place),
            },
        }
    }

    fn board_card(&self, headings: &[Heading], item: &Item) -> BoardCard {
        let facts = headings.iter().zip(&item.cells).filter(|(_, value)| !is_blank(value));
        BoardCard {
            title: item.title.clone(),
            href: self.address(&item.id),
            facts: facts
                .map(|(heading, value)| {
                    let (label, value) = (kit::text(&heading.label), cell(heading.format, value));
                    // A status or a time speaks for itself, but a bare number does not.
                    html! { span.unseen[!matches!(heading.format, Format::Number)] { (label) ": " } (value) }
                })
                .collect(),
        }
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// A value in short. One that does not fit its format is shown as it is.
pub fn cell(format: Format, value: &Value) -> Markup {
    match (format, value) {
        _ if is_blank(value) => html! { span.muted.blank { "–" } },
        (Format::Time, Value::String(text)) if let Some(at) = Timestamp::parse(text) => kit::time(at),
        (Format::Status, Value::String(text)) if let Ok(status) = text.parse() => {
            words::tag(words::case(status))
        }
        (Format::Tag, Value::String(text)) => {
            html! { span.tag.neutral { (kit::text(&shortened(text, 30))) } }
        }
        (_, Value::String(text)) => kit::text(&shortened(text, MOST_CELL_CHARACTERS)),
        (_, Value::Array(items)) if items.iter().all(Value::is_string) => {
            cell(Format::Text, &items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ").into())
        }
        _ => kit::value(value, None),
    }
}

fn shortened(text: &str, most: usize) -> String {
    let mut letters = text.chars();
    letters.by_ref().take(most).collect::<String>() + letters.next().map_or("", |_| "…")
}

fn draw_detail(detail: &Detail) -> Markup {
    let nothing = || html! { p.muted { "Nothing yet." } };
    match detail {
        Detail::Summary(fields) => {
            let rows =
                fields.iter().fold(Summary::default(), |rows, (heading, value)| match heading.format {
                    Format::Text if !is_blank(value) => rows.row(&heading.label, kit::value(value, None)),
                    format => rows.row(&heading.label, cell(format, value)),
                });
            rows.render()
        }
        Detail::Timeline(events) if events.is_empty() => nothing(),
        Detail::Timeline(events) => html! {
            ol.timeline {
                @for [text, by, at] in events {
                    li {
                        (kit::prose(text))
                        ul.facts {
                            @if !by.is_empty() { li { (kit::text(by)) } }
                            @if !at.is_empty() { li { (cell(Format::Time, &at.as_str().into())) } }
                        }
                    }
                }
            }
        },
        Detail::Document { text, .. } if text.is_empty() => nothing(),
        Detail::Document { text, highlights } => kit::document(
            text,
            highlights.iter().filter_map(|quote| text.find(quote).map(|at| at..at + quote.len())),
        ),
        Detail::Diff { before, after } => {
            kit::diff(&before.as_str().into(), &after.as_str().into(), None, ["Before", "After"])
        }
        Detail::Graph { nodes, .. } if nodes.is_empty() => nothing(),
        Detail::Graph { nodes, edges } => {
            let nodes = nodes.iter().cloned().map(|[id, kind, label, lane]| Node {
                id,
                kind: Kind::named(&kind),
                label,
                lane,
            });
            let edges = edges.iter().cloned().map(|[from, to, label]| Edge { from, to, label });
            kit::process("Graph", &Process { nodes: nodes.collect(), edges: edges.collect() })
        }
    }
}
