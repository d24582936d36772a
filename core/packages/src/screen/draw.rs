//! Works out what a screen shows. A value that a case does not have yet is null here, and no error.

use std::{cell::Cell, collections::BTreeSet};

use indexmap::IndexMap;
use rust_decimal::Decimal;
use serde_json::Value;

use super::{Field, Heading, Part, Screen};
use crate::{Expr, Scope, Template};

const ROWS_PER_PAGE: usize = 50;
const CARDS_PER_PAGE: usize = 12;
const MOST_PER_LANE: usize = 25;
const MOST_GROUPS: usize = 30;

/// A case or a record that the reader may see.
#[derive(Debug, Clone)]
pub struct Subject {
    /// A case's id, or a record's key.
    pub id: String,
    pub title: String,
    pub variables: Vec<(&'static str, Value)>,
}

#[derive(Debug, Clone, Default)]
pub struct Drawing {
    /// The filter's label, and the values that occur.
    pub filter: Option<(String, Vec<String>)>,
    pub matching: usize,
    /// How often a condition or a sum could not be worked out, which left an item out.
    pub undecided: usize,
    pub more_pages: bool,
    pub overviews: Vec<(String, Overview)>,
    pub cards: Vec<Card>,
}

/// A part that covers all items.
#[derive(Debug, Clone, PartialEq)]
pub enum Overview {
    Table { headings: Vec<Heading>, items: Vec<Item> },
    Board { headings: Vec<Heading>, lanes: Vec<Lane> },
    Stats(Vec<(String, Decimal)>),
    Chart(Vec<(String, Decimal)>),
    Form,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub id: String,
    pub title: String,
    pub cells: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Lane {
    pub name: String,
    pub count: usize,
    /// The first of them.
    pub items: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Card {
    pub id: String,
    pub title: String,
    pub details: Vec<(String, Detail)>,
}

/// A part that shows one item.
#[derive(Debug, Clone, PartialEq)]
pub enum Detail {
    Summary(Vec<(Heading, Value)>),
    /// Each event's `text`, `by` and `at`.
    Timeline(Vec<[String; 3]>),
    Document {
        text: String,
        highlights: Vec<String>,
    },
    Diff {
        before: String,
        after: String,
    },
    /// Each node's `id`, `kind`, `label` and `lane`, and each edge's `from`, `to` and `label`.
    Graph {
        nodes: Vec<[String; 4]>,
        edges: Vec<[String; 3]>,
    },
}

struct Seen<'a> {
    subject: &'a Subject,
    scope: Scope<'a>,
    undecided: &'a Cell<usize>,
}

impl Screen {
    /// `chosen` is a value of the filter, and `page` counts from 0.
    pub fn draw(&self, subjects: &[Subject], settings: &Value, chosen: Option<&str>, page: usize) -> Drawing {
        let (shared, undecided) = (Scope::new().with("settings", settings), Cell::new(0));
        let all = subjects.iter().map(|subject| {
            let scope =
                subject.variables.iter().fold(shared.clone(), |scope, (name, value)| scope.with(name, value));
            Seen { subject, scope, undecided: &undecided }
        });
        let mut all: Vec<_> = all.filter(|seen| seen.passes(self.only.as_ref())).collect();
        let filter = self.filter.as_ref().map(|filter| {
            let mut choices = BTreeSet::from_iter(chosen.map(str::to_owned));
            all.retain(|seen| {
                let value = seen.label(&filter.value);
                let wanted = chosen.is_none_or(|chosen| chosen == value);
                choices.extend(Some(value).filter(|value| !value.is_empty()));
                wanted
            });
            (filter.heading.label.clone(), choices.into_iter().collect())
        });
        if let Some((by, descending)) = &self.sort {
            let mut keyed: Vec<_> = all.into_iter().map(|seen| (sort_key(&seen.value(by)), seen)).collect();
            keyed.sort_by(|(a, _), (b, _)| match (a, b) {
                (Some(a), Some(b)) => {
                    if *descending {
                        b.cmp(a)
                    } else {
                        a.cmp(b)
                    }
                }
                // What has no value comes last either way.
                _ => a.is_none().cmp(&b.is_none()),
            });
            all = keyed.into_iter().map(|(_, seen)| seen).collect();
        }

        let parts = || self.parts.iter().map(|(_, part)| part);
        let has_cards = parts().any(Part::is_detail);
        let size = if has_cards { CARDS_PER_PAGE } else { ROWS_PER_PAGE };
        let paged = has_cards || parts().any(|part| matches!(part, Part::Table(_)));
        let shown = all.chunks(size).nth(page).unwrap_or_default();
        let overviews = self
            .parts
            .iter()
            .filter_map(|(title, part)| Some((title.clone(), part.overview(&all, shown, &shared)?)));
        let cards = shown.iter().filter(|_| has_cards).map(|seen| Card {
            id: seen.subject.id.clone(),
            title: seen.subject.title.clone(),
            details: self
                .parts
                .iter()
                .filter_map(|(title, part)| Some((title.clone(), part.detail(seen)?)))
                .collect(),
        });
        Drawing {
            filter,
            matching: all.len(),
            more_pages: paged && all.len().div_ceil(size) > page.saturating_add(1),
            overviews: overviews.collect(),
            cards: cards.collect(),
            undecided: undecided.get(),
        }
    }
}

impl Part {
    fn is_detail(&self) -> bool {
        !matches!(
            self,
            Self::Table(_) | Self::Board { .. } | Self::Stats(_) | Self::Chart { .. } | Self::Form
        )
    }

    fn overview(&self, all: &[Seen<'_>], shown: &[Seen<'_>], shared: &Scope<'_>) -> Option<Overview> {
        let headings = |fields: &[Field]| fields.iter().map(|field| field.heading.clone()).collect();
        Some(match self {
            Self::Table(fields) => Overview::Table {
                headings: headings(fields),
                items: shown.iter().map(|seen| seen.item(fields)).collect(),
            },
            Self::Board { group, lanes, fields } => {
                let fixed = lanes.iter().flat_map(|lanes| lanes.evaluate_list(shared).unwrap_or_default());
                let lanes = groups(all, group, fixed).into_iter().map(|(name, members)| Lane {
                    name,
                    count: members.len(),
                    items: members.iter().take(MOST_PER_LANE).map(|seen| seen.item(fields)).collect(),
                });
                Overview::Board { headings: headings(fields), lanes: lanes.collect() }
            }
            Self::Stats(stats) => {
                let figures = stats.iter().map(|stat| {
                    let counted = all.iter().filter(|seen| seen.passes(stat.only.as_ref()));
                    (stat.label.clone(), total(counted, stat.sum.as_ref()))
                });
                Overview::Stats(figures.collect())
            }
            Self::Chart { group, sum } => {
                let groups = groups(all, group, std::iter::empty()).into_iter();
                Overview::Chart(groups.map(|(name, members)| (name, total(members, sum.as_ref()))).collect())
            }
            Self::Form => Overview::Form,
            _ => return None,
        })
    }

    fn detail(&self, seen: &Seen<'_>) -> Option<Detail> {
        let words = |template| text(&seen.value(template));
        Some(match self {
            Self::Summary(fields) => Detail::Summary(
                fields.iter().map(|field| (field.heading.clone(), seen.value(&field.value))).collect(),
            ),
            Self::Timeline(events) => Detail::Timeline(seen.entries(events, ["text", "by", "at"])),
            Self::Document { text: source, highlights } => {
                let quotes = highlights
                    .iter()
                    .flat_map(|quotes| quotes.evaluate_list(&seen.scope).unwrap_or_default());
                Detail::Document {
                    text: words(source),
                    highlights: quotes.map(|quote| text(&quote)).collect(),
                }
            }
            Self::Diff { before, after } => Detail::Diff { before: words(before), after: words(after) },
            Self::Graph { nodes, edges } => Detail::Graph {
                nodes: seen.entries(nodes, ["id", "kind", "label", "lane"]),
                edges: seen.entries(edges, ["from", "to", "label"]),
            },
            _ => return None,
        })
    }
}

impl Seen<'_> {
    fn value(&self, template: &Template) -> Value {
        template.evaluate(&self.scope).unwrap_or_default()
    }

    fn label(&self, template: &Template) -> String {
        text(&self.value(template)).chars().take(120).collect()
    }

    fn entries<const N: usize>(&self, list: &Template, keys: [&str; N]) -> Vec<[String; N]> {
        let entries = list.evaluate_list(&self.scope).unwrap_or_default();
        entries.iter().map(|entry| keys.map(|key| entry.get(key).map(text).unwrap_or_default())).collect()
    }

    fn leave_out<T: Default>(&self) -> T {
        self.undecided.set(self.undecided.get() + 1);
        T::default()
    }

    fn passes(&self, condition: Option<&Expr>) -> bool {
        condition.is_none_or(|condition| condition.test(&self.scope).unwrap_or_else(|_| self.leave_out()))
    }

    fn item(&self, fields: &[Field]) -> Item {
        let cells = fields.iter().map(|field| self.value(&field.value)).collect();
        Item { id: self.subject.id.clone(), title: self.subject.title.clone(), cells }
    }
}

/// The `fixed` groups, then the others by name, then the items without one.
fn groups<'s, 'a>(
    all: &'s [Seen<'a>],
    by: &Template,
    fixed: impl Iterator<Item = Value>,
) -> Vec<(String, Vec<&'s Seen<'a>>)> {
    let mut groups: IndexMap<_, Vec<_>> = fixed.map(|name| (text(&name), Vec::new())).collect();
    let fixed = groups.len();
    for seen in all {
        groups.entry(seen.label(by)).or_default().push(seen);
    }
    let without = groups.shift_remove("").map(|members| ("Not set".to_owned(), members));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups
        .get_mut(fixed..)
        .unwrap_or_default()
        .sort_by_cached_key(|(name, _)| sort_key(&name.as_str().into()));
    let rest: Vec<_> =
        groups.drain(groups.len().min(MOST_GROUPS)..).flat_map(|(_, members)| members).collect();
    groups.extend((!rest.is_empty()).then(|| ("All others".to_owned(), rest)));
    groups.extend(without);
    groups
}

fn total<'s, 'a: 's>(items: impl IntoIterator<Item = &'s Seen<'a>>, sum: Option<&Template>) -> Decimal {
    items.into_iter().fold(Decimal::ZERO, |total, seen| {
        let amount = sum.map_or(Some(Decimal::ONE), |sum| text(&seen.value(sum)).parse().ok());
        amount
            .and_then(|amount| total.checked_add(amount))
            .unwrap_or_else(|| total + seen.leave_out::<Decimal>())
    })
}

/// Numbers and amounts by size, and other text without regard to case.
fn sort_key(value: &Value) -> Option<(Option<Decimal>, String)> {
    Some(text(value)).filter(|text| !text.is_empty()).map(|text| (text.parse().ok(), text.to_lowercase()))
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Bool(yes) => if *yes { "Yes" } else { "No" }.to_owned(),
        other => format!("{other:#}"),
    }
}
