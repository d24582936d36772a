//! Reads `ui/manifest.json`.

use std::{cell::RefCell, collections::BTreeSet, sync::LazyLock};

use serde_json::{Value, json};

use super::{
    document::{Document, Report},
    flow::{Flow, Viewpoint},
    node::{Node, Reader, all, optional},
    workflow::Surroundings,
};
use crate::{
    Files, Format, Heading, Screen, Source,
    diagnostic::suggest,
    expr::{Language, Path},
    screen::{Field, Part, Stat},
};

const FILE: &str = "ui/manifest.json";
const KEYS: [&str; 9] =
    ["id", "title", "description", "cases", "records", "where", "filter", "sort", "parts"];
/// Each kind of part, with its own keys.
const KINDS: [(&str, &[&str]); 10] = [
    ("table", &["columns"]),
    ("board", &["group", "lanes", "fields"]),
    ("stats", &["stats"]),
    ("chart", &["group", "sum"]),
    ("form", &[]),
    ("summary", &["fields"]),
    ("timeline", &["events"]),
    ("document", &["text", "highlights"]),
    ("diff", &["before", "after"]),
    ("graph", &["nodes", "edges"]),
];
const MOST_ENTRIES: usize = 12;

static CASE: LazyLock<Value> = LazyLock::new(|| {
    let of = |names: &str| names.split(' ').map(|name| (name, json!({}))).collect::<Value>();
    let list = |names| json!({"type": "array", "items": {"properties": of(names)}});
    let mut fields = of("id title status outcome opened_at opened_by due_at");
    if let Some(fields) = fields.as_object_mut() {
        fields.insert("files".into(), list("file_id name media_type size sha256"));
        fields.insert("messages".into(), list("text by at"));
        fields.insert("sent".into(), list("step at payload"));
    }
    json!({"properties": fields})
});

/// Without `flow`, the workflow has errors of its own, and what is read of it goes unchecked.
pub(super) fn read(
    files: &Files,
    around: &Surroundings<'_>,
    flow: Option<&Flow<'_>>,
    report: &Report,
) -> Vec<Screen> {
    for file in files.keys().filter(|file| file.starts_with("ui/") && *file != FILE && !file.ends_with(".md"))
    {
        let advice = format!("A package ships no HTML, styles or script. Describe its screens in {FILE}.");
        report.error(file, (1, 1), "this file would not be read", advice);
    }
    let Some(document) = files.get(FILE).and_then(|text| Document::json(FILE, text, report)) else {
        return Vec::new();
    };
    let mut ids = BTreeSet::new();
    let list =
        document.root().with_keys(&["screens", "$comment", "$schema"]).and_then(|root| root.need("screens"));
    let screens = list.and_then(|list| {
        entries(&list, |node| {
            if let Some(id) = node.get("id").filter(|id| !ids.insert(id.value.to_string())) {
                id.error(format!("another screen has the id {}", id.value), "Give each its own.");
            }
            screen(node, around, flow)
        })
    });
    screens.unwrap_or_default()
}

fn entries<'a, T>(list: &Node<'a>, read: impl FnMut(Node<'a>) -> Option<T>) -> Option<Vec<T>> {
    let items = list.items()?;
    if !(1..=MOST_ENTRIES).contains(&items.len()) {
        return list.refuse(
            format!("this list has {} entries", items.len()),
            format!("Give it 1 to {MOST_ENTRIES}."),
        );
    }
    all(items.into_iter().map(read))
}

fn words(node: Node<'_>) -> Option<String> {
    let computed = node.value.as_str().is_some_and(|text| text.contains(crate::template::OPEN));
    if computed {
        node.refuse("this cannot hold an expression", "Write the words themselves.")
    } else {
        node.text().map(str::to_owned)
    }
}

fn source(node: &Node<'_>, around: &Surroundings<'_>) -> Option<Source> {
    match (node.get("cases"), node.get("records")) {
        (Some(cases), None) => match cases.choice("choice of cases", &["all", "open"], |name| name)? {
            "open" => Some(Source::OpenCases),
            _ => Some(Source::Cases),
        },
        (None, Some(name)) => {
            Some(Source::Records(super::records::named_type(&name, around.records?)?.0.to_owned()))
        }
        _ => node.refuse(
            "a screen shows either cases or records",
            r#"Give it `"cases": "open"`, `"cases": "all"` or `"records": "TYPE"`."#,
        ),
    }
}

fn screen(node: Node<'_>, around: &Surroundings<'_>, flow: Option<&Flow<'_>>) -> Option<Screen> {
    let node = node.with_keys(&KEYS)?;
    let id = node.need("id").and_then(|id| id.name("-_"));
    let (title, description) = (node.need("title").and_then(words), optional(node.get("description"), words));
    let source = source(&node, around)?;
    let outermost = flow.into_iter().flat_map(|flow| &flow.homes).filter(|(_, home)| home.is_none());
    let visible = Some(outermost.map(|(id, _)| id.clone()).collect());
    let view = Viewpoint { id: id.unwrap_or_default().to_owned(), visible, ..Viewpoint::default() };
    let reads = RefCell::new(BTreeSet::new());
    let reader = |node: &Node<'_>, path: &Path| {
        let Some((name, fields)) = path.split_first() else { return };
        reads.borrow_mut().insert((name.clone(), fields.first().cloned()));
        let unknown = |known: &[&str]| {
            node.error(format!("this screen has no variable `{name}`"), suggest(name, known))
        };
        match (&source, name.as_str()) {
            (Source::Records(kind), "record") => {
                let kind = around.records.and_then(|records| records.types.get(kind));
                let values = kind.map(|kind| kind.schema.json());
                node.check_fields(
                    name,
                    &json!({"properties": {"key": {}, "version": {}, "values": values}}),
                    fields,
                );
            }
            (Source::Records(_), name) if name != "settings" => unknown(&["record", "settings"]),
            (_, "case") => node.check_fields(name, &CASE, fields),
            (_, "input" | "settings" | "steps") => {
                flow.into_iter().for_each(|flow| flow.check(&view, node, path))
            }
            _ => unknown(&["input", "case", "steps", "settings"]),
        }
    };
    let parser = Parser { language: around.language, reader: &reader };
    let only = optional(node.get("where"), |node| node.condition(around.language, &reader));
    let filter = optional(node.get("filter"), |node| parser.field(node));
    let sort = optional(node.get("sort"), |node| {
        let node = node.with_keys(&["by", "order"])?;
        let order = optional(node.get("order"), |order| {
            order.choice("order", &["ascending", "descending"], |name| name)
        });
        Some((node.need("by")?.template(around.language, &reader)?, order? == Some("descending")))
    });
    let parts = node.need("parts").and_then(|parts| entries(&parts, |part| parser.part(part)));
    let reads = reads.take();
    let read_of = |variable| reads.iter().filter(move |(name, _)| name == variable).map(|(_, field)| field);
    Some(Screen {
        id: id?.to_owned(),
        title: title?,
        description: description?,
        steps: read_of("steps").flatten().cloned().collect(),
        reads_messages: read_of("case").any(|field| field.as_ref().is_none_or(|field| field == "messages")),
        reads_sent: read_of("case").any(|field| field.as_ref().is_some_and(|field| field == "sent")),
        only: only?,
        filter: filter?,
        sort: sort?,
        parts: parts?,
        source,
    })
}

struct Parser<'a> {
    language: &'a Language,
    reader: Reader<'a>,
}

impl Parser<'_> {
    fn part(&self, node: Node<'_>) -> Option<(String, Part)> {
        node.fields()?;
        let (kind, keys) = node.need("kind")?.choice("kind of part", &KINDS, |(kind, _)| kind)?;
        let node = node.with_keys(&[&["kind", "title"], keys].concat())?;
        let title = optional(node.get("title"), words);
        let value = |key| node.need(key)?.template(self.language, self.reader);
        let list = |key| node.need(key)?.list(self.language, self.reader);
        let fields = |list: Node<'_>| entries(&list, |field| self.field(field));
        let part = match kind {
            "table" => Part::Table(fields(node.need("columns")?)?),
            "board" => {
                let settings_only = |node: &Node<'_>, path: &Path| match path.first() {
                    Some(name) if name != "settings" => {
                        node.error(format!("`lanes` cannot use `{name}`"), "Use `settings`, or list them.")
                    }
                    _ => (self.reader)(node, path),
                };
                let lanes = optional(node.get("lanes"), |lanes| lanes.list(self.language, &settings_only));
                let (group, fields) = (value("group"), optional(node.get("fields"), fields));
                Part::Board { group: group?, lanes: lanes?, fields: fields?.unwrap_or_default() }
            }
            "stats" => Part::Stats(entries(&node.need("stats")?, |stat| self.stat(stat))?),
            "chart" => value("group").zip(self.sum(&node)).map(|(group, sum)| Part::Chart { group, sum })?,
            "summary" => Part::Summary(fields(node.need("fields")?)?),
            "timeline" => Part::Timeline(list("events")?),
            "document" => {
                let highlights = optional(node.get("highlights"), |_| list("highlights"));
                Part::Document { text: value("text")?, highlights: highlights? }
            }
            "diff" => {
                value("before").zip(value("after")).map(|(before, after)| Part::Diff { before, after })?
            }
            "graph" => list("nodes").zip(list("edges")).map(|(nodes, edges)| Part::Graph { nodes, edges })?,
            _ => Part::Form,
        };
        Some((title?.unwrap_or_default(), part))
    }

    fn field(&self, node: Node<'_>) -> Option<Field> {
        let node = node.with_keys(&["label", "value", "as"])?;
        let label = node.need("label").and_then(words);
        let format = optional(node.get("as"), |format| format.choice("format", &Format::ALL, Format::as_str));
        let value = node.need("value")?.template(self.language, self.reader)?;
        Some(Field { heading: Heading { label: label?, format: format?.unwrap_or(Format::Text) }, value })
    }

    fn stat(&self, node: Node<'_>) -> Option<Stat> {
        let node = node.with_keys(&["label", "where", "sum"])?;
        let only = optional(node.get("where"), |only| only.condition(self.language, self.reader));
        let (label, sum) = (node.need("label").and_then(words), self.sum(&node));
        Some(Stat { label: label?, only: only?, sum: sum? })
    }

    fn sum(&self, node: &Node<'_>) -> Option<Option<crate::Template>> {
        optional(node.get("sum"), |sum| sum.template(self.language, self.reader))
    }
}
