//! The text that an HTML mail shows, with quoted lines marked by `>`.

use std::collections::HashSet;

use ego_tree::iter::Edge;
use scraper::{Html, Node, node::Element};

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

/// How many more tags a mail may have. The parser's work can grow with their square.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(10_000)
    }
}

pub fn visible_text(source: &str, budget: &mut Budget) -> Option<String> {
    budget.0 =
        budget.0.checked_sub(source.matches('<').count().saturating_sub(source.matches("</").count()))?;
    let page = Html::parse_document(source);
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
