//! HTML as a browser or a mail program shows it.

mod css;
mod ordinary;
mod style;

use css::Sheet;
use html5ever::{ParseOpts, tendril::TendrilSink};
pub use ordinary::words;
use ordinary::{Excuse, Unseen};
use scraper::{ElementRef, Html, HtmlTreeSink, Node};
use style::Style;

use crate::{
    error::{Result, Unreadable},
    limits,
    look::{Why, raise},
    numbering::{BULLET, spell},
    writer::Writer,
};

pub const COMMENT: Why = "in a comment, which is not shown";

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Page,
    /// Has a preview line.
    Mail,
    /// Comments in HTML are the generator's; here they are the author's.
    Markdown,
}

pub fn write(source: &str, setting: Setting, out: &mut Writer) -> Result<()> {
    let (page, mut sheet) = (parse(source)?, Sheet::default());
    for style in page.root_element().descendent_elements().filter(|element| element.value().name() == "style")
    {
        sheet.add(&style.text().collect::<String>(), style.attr("media").unwrap_or_default());
    }
    let start = out.position()?;
    let mut walk = Walk { out, sheet, setting, unseen: Vec::new(), has_shown: false, is_hiding: false };
    walk.element(page.root_element(), &Place::default())?;
    let Walk { unseen, .. } = walk;
    out.end_paragraph()?;
    ordinary::report(unseen, setting, start, out);
    Ok(())
}

/// Fed in pieces, because the parser's work grows with the square of the depth.
fn parse(source: &str) -> Result<Html> {
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), options);
    // With the body begun, a leading comment lies within it.
    let mut rest = source;
    if source.trim_start().starts_with("<!--") && !source.contains("<body") {
        parser.process("<body>".into());
    }
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(8192));
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        if page.tree.nodes().next_back().is_some_and(|node| node.ancestors().nth(limits::DEPTH).is_some()) {
            return Err(Unreadable::TooDeep);
        }
        rest = after;
    }
    Ok(parser.finish())
}

#[derive(Clone, Default)]
struct Place {
    style: Style,
    excuse: Option<Excuse>,
    depth: usize,
    is_raised: bool,
}

struct Walk<'a> {
    out: &'a mut Writer,
    sheet: Sheet,
    setting: Setting,
    unseen: Vec<Unseen>,
    has_shown: bool,
    is_hiding: bool,
}

fn is_block(tag: &str) -> bool {
    const BLOCKS: &str = "address article aside blockquote body caption center dd details dialog div dl dt fieldset \
        figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary \
        table td th tr ul";
    static SORTED: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| BLOCKS.split(' ').collect());
    SORTED.binary_search(&tag).is_ok()
}

impl Walk<'_> {
    fn text(&mut self, text: &str, place: &Place) {
        if let Some(why) = place.style.unseen() {
            if text.trim().is_empty() && why != style::NOT_DISPLAYED {
                self.out.space();
            }
            return self.hide(text, why, place.excuse);
        }
        if text.contains(char::is_alphanumeric) {
            (self.has_shown, self.is_hiding) = (true, false);
        }
        let text = if place.is_raised { raise(text).into() } else { std::borrow::Cow::Borrowed(text) };
        if place.style.keeps_spaces {
            return self.out.show(&text);
        }
        for (index, word) in text.split([' ', '\n', '\t', '\r', '\x0c']).enumerate() {
            if index > 0 {
                self.out.space();
            }
            self.out.show(word);
        }
    }

    fn hide(&mut self, text: &str, why: Why, excuse: Option<Excuse>) {
        match self.unseen.last_mut() {
            Some(last) if self.is_hiding && last.why == why && last.excuse == excuse => {
                last.text.push_str(text)
            }
            _ if !text.contains(|c: char| c.is_alphanumeric() || c >= '\u{e0000}') => return,
            _ => self.unseen.push(Unseen { text: text.into(), why, excuse, leads: !self.has_shown }),
        }
        self.is_hiding = true;
    }

    fn gap(&mut self, place: &Place) -> Result<()> {
        if let Some(last) = self.unseen.last_mut().filter(|_| self.is_hiding) {
            last.text.push(' ');
        }
        if place.style.unseen() == Some(style::NOT_DISPLAYED) { Ok(()) } else { self.out.end_paragraph() }
    }

    fn element(&mut self, element: ElementRef, around: &Place) -> Result<()> {
        let (tag, name) = (element.value(), element.value().name());
        if matches!(
            name,
            "head"
                | "script"
                | "style"
                | "template"
                | "title"
                | "desc"
                | "metadata"
                | "defs"
                | "rt"
                | "rp"
                | "xml"
                | "datalist"
                | "iframe"
                | "noembed"
                | "noframes"
                | "video"
                | "audio"
                | "canvas"
        ) {
            return Ok(());
        } else if around.depth > limits::DEPTH {
            return Err(Unreadable::TooDeep);
        }
        let cascade = self.sheet.cascade(element);
        let is_overlay =
            cascade.declarations.iter().any(|found| found.name == "position" && found.value == "absolute")
                && element
                    .prev_siblings()
                    .take(8)
                    .filter_map(ElementRef::wrap)
                    .any(|before| matches!(before.value().name(), "img" | "picture" | "video"));
        let under = if is_overlay { &around.style.clone().on_picture() } else { &around.style };
        let place = Place {
            style: under.of(tag, &cascade.declarations),
            excuse: Excuse::of(tag, cascade.shown_elsewhere && around.style.unseen().is_none())
                .or(around.excuse),
            depth: around.depth + 1,
            is_raised: around.is_raised || name == "sup",
        };
        let place = Place {
            // Being shown on a phone excuses only what hides the element itself.
            excuse: place
                .excuse
                .filter(|excuse| *excuse != Excuse::OtherScreen || place.style.unseen().is_some()),
            ..place
        };
        let is_block = place.style.is_block.unwrap_or_else(|| is_block(name));
        if is_block {
            self.gap(&place)?;
        }
        match name {
            "br" if place.style.unseen() == Some(style::NOT_DISPLAYED) => self.text(" ", &place),
            "br" => self.out.line_break()?,
            "input" => match tag.attr("type").unwrap_or_default().to_ascii_lowercase().as_str() {
                "hidden" | "password" => {}
                "checkbox" | "radio" => {
                    self.text(if tag.attr("checked").is_some() { "☒ " } else { "☐ " }, &place)
                }
                _ => self.text(&format!(" {} ", tag.attr("value").unwrap_or_default()), &place),
            },
            "select" => {
                let options =
                    || element.descendent_elements().filter(|option| option.value().name() == "option");
                if let Some(chosen) =
                    options().find(|option| option.attr("selected").is_some()).or(options().next())
                {
                    self.text(&format!(" {} ", chosen.text().collect::<String>()), &place);
                }
            }
            "img" if self.setting != Setting::Mail => {
                self.out.note("The page has pictures, which were not read.")
            }
            _ => self.children(element, &place)?,
        }
        if is_block {
            self.gap(&place)?;
        } else if place.style.is_block.is_some() && is_spaced(&cascade.declarations) {
            self.out.space();
        }
        Ok(())
    }

    fn children(&mut self, element: ElementRef, place: &Place) -> Result<()> {
        let name = element.value().name();
        let number =
            |element: ElementRef, name| element.attr(name).and_then(|value| value.trim().parse::<i64>().ok());
        let (mut item, mut starts) = (number(element, "start").unwrap_or(1), Vec::new());
        for node in element.children() {
            match (node.value(), ElementRef::wrap(node)) {
                (Node::Text(text), _) => self.text(text, place),
                (Node::Comment(comment), _) if self.setting == Setting::Markdown => {
                    self.hide(&format!("{} ", &**comment), COMMENT, None);
                }
                (_, Some(child)) if name == "tr" && matches!(child.value().name(), "td" | "th") => {
                    starts.push(self.out.position()?);
                    self.element(child, place)?;
                    let spanned = number(child, "colspan").unwrap_or(1).clamp(1, 64) as usize - 1;
                    starts.extend(std::iter::repeat_n(self.out.position()?, spanned));
                }
                (_, Some(child)) if child.value().name() == "li" => {
                    item = number(child, "value").unwrap_or(item);
                    let numbered = format!("{}.", spell(item, element.attr("type").unwrap_or("1")));
                    self.out.end_paragraph()?;
                    self.out.mark_item(if name == "ol" { &numbered } else { BULLET });
                    self.element(child, place)?;
                    self.out.mark_item("");
                    item = item.saturating_add(1);
                }
                (_, Some(child)) => self.element(child, place)?,
                _ => {}
            }
        }
        if starts.is_empty() { Ok(()) } else { self.out.join_row(&starts) }
    }
}

/// Boxes in a line, such as tags of skills, stand apart without a space between them.
fn is_spaced(declarations: &[css::Declaration]) -> bool {
    declarations.iter().any(|found| found.name.starts_with("margin") || found.name.starts_with("padding"))
}
