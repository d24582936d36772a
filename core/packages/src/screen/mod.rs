//! A package's `ui/manifest.json`: its screens, as data.

mod draw;

use std::collections::BTreeSet;

pub use draw::{Card, Detail, Drawing, Item, Lane, Overview, Subject};

use crate::{Expr, Template};

#[derive(Debug, Clone)]
pub struct Screen {
    pub id: String,
    pub title: String,
    pub description: Option<String>,
    pub source: Source,
    /// The steps whose status or output it shows.
    pub steps: BTreeSet<String>,
    pub reads_messages: bool,
    pub reads_sent: bool,
    pub(crate) only: Option<Expr>,
    /// Lets the reader pick one of this field's values.
    pub(crate) filter: Option<Field>,
    /// With whether the highest comes first.
    pub(crate) sort: Option<(Template, bool)>,
    /// Each with its title.
    pub(crate) parts: Vec<(String, Part)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Cases,
    OpenCases,
    Records(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub heading: Heading,
    pub value: Template,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heading {
    pub label: String,
    pub format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Number,
    Time,
    Tag,
    /// A case's status, in the platform's words.
    Status,
}

/// Counts the items, or adds up `sum`.
#[derive(Debug, Clone)]
pub(crate) struct Stat {
    pub label: String,
    pub only: Option<Expr>,
    pub sum: Option<Template>,
}

#[derive(Debug, Clone)]
pub(crate) enum Part {
    Table(Vec<Field>),
    Board { group: Template, lanes: Option<Template>, fields: Vec<Field> },
    Stats(Vec<Stat>),
    Chart { group: Template, sum: Option<Template> },
    Form,
    // The rest are drawn once for each item.
    Summary(Vec<Field>),
    Timeline(Template),
    Document { text: Template, highlights: Option<Template> },
    Diff { before: Template, after: Template },
    Graph { nodes: Template, edges: Template },
}

impl Format {
    pub(crate) const ALL: [Self; 5] = [Self::Text, Self::Number, Self::Time, Self::Tag, Self::Status];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Number => "number",
            Self::Time => "time",
            Self::Tag => "tag",
            Self::Status => "status",
        }
    }
}
