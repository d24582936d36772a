//! Walks paragraphs, runs and tables in the order in which they are read.

use std::collections::HashMap;

use super::{
    lists::Lists,
    styles::{Styles, run_look, shading, switch},
};
use crate::{
    drawing,
    error::Result,
    kind::Label,
    look::{Look, MARKED_HIDDEN, OFF_PAGE, Paper, TINY, Why},
    numbering::spell,
    package::{Links, Package},
    reader::Reader,
    writer::Writer,
    xml::Node,
};

/// What the surroundings give to the text within.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub look: Look,
    pub unseen: Option<Why>,
}

/// A mention of a footnote, an endnote or a comment.
pub struct Reference {
    pub kind: &'static str,
    pub id: String,
    pub mark: String,
    pub unseen: Option<Why>,
}

pub struct Walk<'a, 'n> {
    pub out: &'a mut Writer,
    pub package: &'a Package<'a>,
    pub reader: &'a Reader<'a>,
    pub links: &'a Links,
    pub styles: &'a Styles<'a>,
    pub lists: Lists<'a>,
    pub paper: Paper,
    /// For each open field, whether its code has ended and its result has begun.
    pub fields: Vec<bool>,
    pub references: Vec<Reference>,
    pub counts: HashMap<&'static str, i64>,
    /// Text boxes and diagrams, which wait for the end of the paragraph that holds them.
    pub boxes: Vec<(&'n Node<'n>, Place)>,
    pub pictures: Vec<String>,
}

impl<'n> Walk<'_, 'n> {
    /// A body, header, note or text box.
    pub fn story(&mut self, root: &'n Node<'n>, place: Place) -> Result<()> {
        let outer = std::mem::take(&mut self.fields);
        self.children(root, place)?;
        self.fields = outer;
        self.out.end_paragraph()
    }

    fn children(&mut self, node: &'n Node<'n>, place: Place) -> Result<()> {
        node.children.iter().try_for_each(|child| self.node(child, place))
    }

    fn text(&mut self, text: &str, place: Place) {
        // Past a few levels, fields are not nested but never closed.
        let is_code = self.fields.iter().rev().take(16).any(|has_result| !has_result);
        let look = place.look.over(self.styles.defaults);
        self.paper.write(text, &look, place.unseen.or(is_code.then_some(MARKED_HIDDEN)), self.out);
    }

    fn node(&mut self, node: &'n Node<'n>, mut place: Place) -> Result<()> {
        match node.name {
            "p" => return self.paragraph(node, place),
            "tbl" => return self.table(node, place),
            "r" => {
                let properties = node.child("rPr");
                let style = properties.and_then(|properties| self.styles.look(&properties.value("rStyle")?));
                place.look = run_look(properties).over(style.unwrap_or_default()).over(place.look);
                return self.children(node, place);
            }
            // The results of fields within a field's code are not shown.
            "t" if self.fields.len() > 1 && self.fields.first() == Some(&false) => {}
            "t" => self.text(&node.text(), place),
            "tab" | "ptab" => self.text("\t", place),
            "br" | "cr" => self.text("\n", place),
            "noBreakHyphen" => self.text("-", place),
            "sym" => self.text(symbol(node).encode_utf8(&mut [0; 4]), place),
            "fldChar" => self.field(node, place),
            "footnoteReference" => self.reference("footnote", node, place),
            "endnoteReference" => self.reference("endnote", node, place),
            "commentReference" => self.reference("comment", node, place),
            "den" | "sup" if node.find("t").is_some() => {
                self.text(if node.name == "den" { "/" } else { "^" }, place);
                return self.children(node, place);
            }
            "AlternateContent" => {
                let is_known = |choice: &&Node| {
                    choice.attribute("Requires").is_some_and(|needs| needs.starts_with("wp"))
                };
                let chosen =
                    node.all("Choice").find(is_known).or(node.child("Fallback")).or(node.child("Choice"));
                return chosen.map_or(Ok(()), |chosen| self.children(chosen, place));
            }
            "txbxContent" | "relIds" => self.boxes.push((node, place)),
            "textpath" => self
                .text(&node.attribute("string").map(|text| format!(" {text} ")).unwrap_or_default(), place),
            "blip" | "imagedata" => {
                let id = node.attribute("embed").or(node.attribute("id")).filter(|_| place.unseen.is_none());
                let is_body = self.out.part.is_none();
                self.pictures
                    .extend(id.and_then(|id| self.links.path(&id)).filter(|_| is_body).map(str::to_owned));
            }
            "chart" | "OLEObject" => {
                self.out.note("The document has charts or embedded objects, which were not read.")
            }
            "altChunk" => {
                let path = node.attribute("id").and_then(|id| self.links.path(&id)).unwrap_or_default();
                let (label, bytes) =
                    (Label { name: path.into(), ..Label::default() }, self.package.bytes(path)?);
                match self.reader.read(&label, &bytes.unwrap_or_default()) {
                    Ok(document) => self.out.embed(document)?,
                    Err(why) => self.out.report("An inserted file".into(), format!("was not read. {why}")),
                }
            }
            "del" | "moveFrom" => self.out.note("Tracked changes were read as accepted."),
            "ins" | "moveTo" => {
                self.out.note("Tracked changes were read as accepted.");
                return self.children(node, place);
            }
            "" | "rt" | "instrText" | "background" => {}
            name if name.ends_with("Pr") => {}
            name => {
                if ["anchor", "inline", "wsp"].contains(&name) || drawing::VML_SHAPES.contains(&name) {
                    place.unseen = place.unseen.or(drawing::unseen(node)).or(place
                        .look
                        .hidden
                        .filter(|&on| on)
                        .map(|_| MARKED_HIDDEN));
                    place.look =
                        Look { ground: drawing::ground(node).or(place.look.ground), ..Look::default() };
                }
                return self.children(node, place);
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, node: &'n Node<'n>, mut place: Place) -> Result<()> {
        let (properties, styles) = (node.child("pPr"), self.styles);
        let named = properties
            .and_then(|properties| properties.value("pStyle"))
            .filter(|id| styles.look(id).is_some());
        let style = named.as_deref().unwrap_or(&styles.usual_paragraph);
        let own = Look { ground: shading(properties), ..Look::default() };
        place.look = own.over(styles.look(style).unwrap_or_default()).over(place.look);
        place.unseen = place.unseen.or(properties.is_some_and(is_off_page).then_some(OFF_PAGE));
        // Without its end mark, a paragraph runs on into the next.
        let mark = node.at(&["pPr", "rPr"]);
        let runs_on = mark.is_some_and(|mark| mark.child("del").or(mark.child("moveFrom")).is_some());
        let marker = if runs_on { None } else { self.lists.marker(properties, style) };
        if let Some(marker) = &marker {
            let look = run_look(mark).over(place.look);
            match look.unseen_on(self.paper.colour).filter(|_| marker.len() > 12) {
                Some(why) => self.out.hide(marker, why),
                None => self.out.mark_item(marker),
            }
        }
        self.children(node, place)?;
        if marker.is_some() {
            self.out.mark_item("");
        }
        if !runs_on {
            self.out.end_paragraph()?;
        }
        for (content, place) in std::mem::take(&mut self.boxes) {
            match content.attribute("dm").and_then(|id| self.links.path(&id)) {
                Some(diagram) => {
                    let xml = self.package.required(diagram)?;
                    Node::stream(&xml, &["p"], |line| {
                        self.out.write(&line.text(), place.unseen);
                        self.out.end_paragraph()
                    })?;
                }
                None => self.story(content, place)?,
            }
        }
        Ok(())
    }

    fn table(&mut self, table: &'n Node<'n>, place: Place) -> Result<()> {
        let properties = table.child("tblPr");
        let style = properties.and_then(|properties| properties.value("tblStyle")).unwrap_or_default();
        let whole = Look { ground: shading(properties), ..Look::default() };
        let whole = whole.over(self.styles.look(&style).unwrap_or_default()).over(place.look);
        let options = properties.and_then(|properties| properties.child("tblLook"));
        let mask = options.and_then(|options| u16::from_str_radix(&options.attribute("val")?, 16).ok());
        let region = |name, option, bit: u16, when: bool| {
            let is_set = options.is_some_and(|all| all.is_on(option)) || mask.unwrap_or(0x4a0) & bit != 0;
            if is_set == when { self.styles.region(&style, name) } else { Look::default() }
        };
        let regions = [
            region("nwCell", "firstRow", 0x20, true),
            region("neCell", "firstRow", 0x20, true),
            region("swCell", "lastRow", 0x40, true),
            region("seCell", "lastRow", 0x40, true),
            region("firstRow", "firstRow", 0x20, true),
            region("lastRow", "lastRow", 0x40, true),
            region("firstCol", "firstColumn", 0x80, true),
            region("lastCol", "lastColumn", 0x100, true),
            region("band1Horz", "noHBand", 0x200, false),
        ];
        let rows = parts(table, "tr");
        for (y, row) in rows.iter().enumerate().filter(|(_, row)| row.at(&["trPr", "del"]).is_none()) {
            let count =
                |node: &Node, path: &[&str]| node.at(path).and_then(|node| node.number::<usize>("val"));
            let mut starts =
                vec![self.out.position()?; count(row, &["trPr", "gridBefore"]).unwrap_or(0).min(63)];
            let height = count(row, &["trPr", "trHeight"])
                .filter(|_| row.at(&["trPr", "trHeight"]).is_some_and(|h| h.is("hRule", "exact")));
            let unseen = place.unseen.or(height.filter(|twips| (1..60).contains(twips)).map(|_| TINY));
            let cells = parts(row, "tc");
            for (x, cell) in cells.iter().enumerate() {
                let (top, bottom, left, right) = (y == 0, y + 1 == rows.len(), x == 0, x + 1 == cells.len());
                let corners = [top && left, top && right, bottom && left, bottom && right];
                let applies = corners.into_iter().chain([top, bottom, left, right, y % 2 == 1]);
                let own = Look {
                    ground: shading(cell.child("tcPr")).or(shading(row.child("tblPrEx"))),
                    ..Look::default()
                };
                let look = regions
                    .iter()
                    .zip(applies)
                    .filter(|(_, on)| *on)
                    .fold(own, |look, (region, _)| look.over(*region));
                starts.push(self.out.position()?);
                self.children(cell, Place { look: look.over(whole), unseen })?;
                let spanned = count(cell, &["tcPr", "gridSpan"]).unwrap_or(1).clamp(1, 63) - 1;
                starts.extend(std::iter::repeat_n(self.out.position()?, spanned));
            }
            self.out.join_row(&starts)?;
        }
        Ok(())
    }

    fn field(&mut self, node: &Node, place: Place) {
        match node.attribute("fldCharType").as_deref() {
            Some("begin") => {
                if let Some(tick) = node.at(&["ffData", "checkBox"]) {
                    let is_ticked = switch(tick, "checked").or(switch(tick, "default")) == Some(true);
                    self.text(if is_ticked { "☒" } else { "☐" }, place);
                } else if let Some(list) = node.at(&["ffData", "ddList"]) {
                    let chosen =
                        list.child("result").or(list.child("default")).and_then(|at| at.number("val"));
                    let entry = list.all("listEntry").nth(chosen.unwrap_or(0));
                    self.text(&entry.and_then(|entry| entry.attribute("val")).unwrap_or_default(), place);
                }
                self.fields.push(false);
            }
            Some("separate") => self.fields.last_mut().into_iter().for_each(|has_result| *has_result = true),
            _ => drop(self.fields.pop()),
        }
    }

    fn reference(&mut self, kind: &'static str, node: &Node, place: Place) {
        let mut mark = String::new();
        if kind != "comment" && !node.is_on("customMarkFollows") {
            let count = self.counts.entry(kind).or_default();
            *count += 1;
            mark = format!("[{}]", spell(*count, if kind == "endnote" { "i" } else { "1" }));
        }
        let is_hidden = place.look.hidden == Some(true) && kind != "comment";
        let unseen = place.unseen.or(is_hidden.then_some(MARKED_HIDDEN));
        self.out.write(&mark, unseen);
        self.references.push(Reference {
            kind,
            id: node.attribute("id").unwrap_or_default().into(),
            mark,
            unseen,
        });
    }
}

/// By its indent or its frame, in twentieths of a point.
fn is_off_page(properties: &Node) -> bool {
    let shifts = [("ind", "left"), ("ind", "start"), ("framePr", "x"), ("framePr", "y")];
    let mut shifts =
        shifts.into_iter().filter_map(|(child, name)| properties.child(child)?.number::<f32>(name));
    shifts.any(|shift| !(drawing::BEFORE_PAGE / 2.0..drawing::AFTER_PAGE).contains(&(shift / 20.0)))
}

/// Rows or cells, also where content controls wrap them.
fn parts<'n>(node: &'n Node<'n>, name: &str) -> Vec<&'n Node<'n>> {
    let within = |child: &'n Node<'n>| match child.name {
        "sdt" | "sdtContent" | "customXml" => parts(child, name),
        found if found == name => vec![child],
        _ => Vec::new(),
    };
    node.children.iter().flat_map(within).collect()
}

/// The signs of the Symbol and Wingdings fonts that change what a sentence means.
fn symbol(node: &Node) -> char {
    let code = node.attribute("char").and_then(|code| u32::from_str_radix(&code, 16).ok()).unwrap_or(0);
    match (node.attribute("font").as_deref().unwrap_or_default(), code & !0xf000) {
        ("Wingdings", 0xfe | 0xfd | 0x78) | ("Wingdings 2", 0x51..=0x54) => '☒',
        ("Wingdings", 0xa8 | 0x6f..=0x72) | ("Wingdings 2", 0xa3) => '☐',
        ("Wingdings", 0xfc) | ("Wingdings 2", 0x50) => '✓',
        ("Wingdings", 0xfb) | ("Wingdings 2", 0x4f) => '✗',
        ("Wingdings", 0xe0 | 0xe8) | ("Symbol", 0xae) => '→',
        ("Symbol", 0x2d) => '-',
        ("Symbol", 0x6d) => 'µ',
        ("Symbol", 0xa3) => '≤',
        ("Symbol", 0xb3) => '≥',
        ("Symbol", 0xb4) => '×',
        ("Symbol", code @ (0x20..=0x21 | 0x25 | 0x28..=0x3f | 0xb0 | 0xb1)) => char::from(code as u8),
        _ => char::from_u32(code).filter(|_| (0x100..0xe000).contains(&code)).unwrap_or('•'),
    }
}
