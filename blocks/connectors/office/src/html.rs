//! The text that an HTML mail shows, with quoted lines marked by `>`.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use ego_tree::iter::Edge;
use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink, Node, node::Element};

const UNSHOWN: [&str; 5] = ["head", "script", "style", "template", "title"];
const BLOCKS: [&str; 16] = [
    "blockquote",
    "div",
    "dd",
    "dt",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "li",
    "p",
    "pre",
    "table",
    "tr",
];

const DEEPEST: usize = 200;
const MOST_NODES: usize = 100_000;

/// For all the HTML of one mail. An honest one takes milliseconds.
pub fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(2)
}

/// Fed in pieces, because the parser's work and its tree can grow with the square of the input.
fn parse(mut source: &str, deadline: Instant) -> Option<Html> {
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    while !source.is_empty() {
        let (piece, rest) = source.split_at(source.ceil_char_boundary(512));
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        let is_deep = page.tree.nodes().next_back()?.ancestors().nth(DEEPEST).is_some();
        if is_deep || page.tree.nodes().len() > MOST_NODES || Instant::now() > deadline {
            return None;
        }
        source = rest;
    }
    Some(parser.finish())
}

pub fn visible_text(source: &str, deadline: Instant) -> Option<String> {
    let page = parse(source, deadline)?;
    let sheets =
        page.root_element().descendent_elements().filter(|element| element.value().name() == "style");
    let sheet: String = sheets.flat_map(|sheet| sheet.text()).collect();
    let hiding = hiding_selectors(&sheet);

    let (mut out, mut skipped) = (Lines::default(), None);
    for edge in page.tree.root().traverse() {
        match (edge, skipped) {
            (Edge::Close(node), Some(id)) if node.id() == id => skipped = None,
            (_, Some(_)) => {}
            (Edge::Open(node), None) => match node.value() {
                Node::Element(element) if is_hidden(element, &hiding) => skipped = Some(node.id()),
                Node::Element(element) => out.tag(element.name(), true),
                Node::Text(text) => out.write(text),
                _ => {}
            },
            (Edge::Close(node), None) => {
                node.value().as_element().iter().for_each(|e| out.tag(e.name(), false))
            }
        }
    }
    Some(out.text)
}

fn is_hidden(element: &Element, selectors: &HashSet<&str>) -> bool {
    let names = element.classes().map(|class| format!(".{class}"));
    UNSHOWN.contains(&element.name())
        || element.attr("hidden").is_some()
        || element.attr("style").is_some_and(hides)
        || names.chain(element.id().map(|id| format!("#{id}"))).any(|name| selectors.contains(name.as_str()))
}

fn hides(style: &str) -> bool {
    let style = style.to_ascii_lowercase().replace("!important", "").replace(char::is_whitespace, "");
    style.split(';').any(|rule| ["display:none", "visibility:hidden", "opacity:0"].contains(&rule))
}

/// Rules within `@media` hold for some screens only, so they hide nothing.
fn hiding_selectors(sheet: &str) -> HashSet<&str> {
    let (mut found, mut depth) = (HashSet::new(), 0usize);
    for rule in sheet.split('}') {
        depth += rule.matches('{').count();
        if let Some((selectors, _)) = rule.split_once('{').filter(|(_, style)| depth == 1 && hides(style)) {
            found.extend(selectors.split(',').map(str::trim));
        }
        depth = depth.saturating_sub(1);
    }
    found
}

#[derive(Default)]
struct Lines {
    text: String,
    quotes: usize,
    preformatted: usize,
    space: bool,
}

impl Lines {
    fn tag(&mut self, name: &str, opens: bool) {
        let step = |depth: usize| if opens { depth + 1 } else { depth.saturating_sub(1) };
        match name {
            "blockquote" => self.quotes = step(self.quotes),
            "pre" => self.preformatted = step(self.preformatted),
            "td" | "th" => self.space = true,
            _ => {}
        }
        if name == "br" && opens || BLOCKS.contains(&name) && !self.at_start() {
            self.end_line();
        }
        if name == "p" && !opens {
            self.end_line();
        }
    }

    fn write(&mut self, text: &str) {
        for c in text.chars() {
            if c == '\n' && self.preformatted > 0 {
                self.end_line();
            } else if c.is_whitespace() {
                self.space = true;
            } else {
                match self.at_start() {
                    true if self.quotes > 0 => self.text.push_str("> "),
                    false if self.space => self.text.push(' '),
                    _ => {}
                }
                self.space = false;
                self.text.push(c);
            }
        }
    }

    fn at_start(&self) -> bool {
        self.text.is_empty() || self.text.ends_with('\n')
    }

    fn end_line(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }
}
