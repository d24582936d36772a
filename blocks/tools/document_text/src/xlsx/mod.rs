//! Excel workbooks, row by row, with values as they are displayed.

mod styles;

use std::{borrow::Cow, collections::HashSet};

use countersign_blocks::Document;
use ssfmt::{DateSystem, FormatOptions, NumberFormat};
use styles::{CellStyle, Palette, cell_styles};

use crate::{
    drawing,
    error::{Result, Unreadable},
    look::{Look, MARKED_HIDDEN, Paint},
    package::Package,
    writer::Writer,
    xml::Node,
};

const COLUMNS: usize = 16_384;

/// A cell's text, in stretches of one look.
type Runs = Vec<(String, Look)>;

struct Workbook<'a> {
    package: &'a Package<'a>,
    palette: Palette,
    styles: Vec<CellStyle>,
    strings: Vec<Runs>,
    options: FormatOptions,
}

pub fn read(package: &Package) -> Result<Document> {
    let path = package.main_part()?.unwrap_or_default();
    let (xml, links) = (package.required(&path)?, package.links(&path)?);
    let root = Node::parse(&xml)?;
    let palette = Palette::new(&Node::parse(&package.linked(&links, "theme")?)?);
    let styles = cell_styles(&Node::parse(&package.linked(&links, "styles")?)?, &palette);
    let mut strings = Vec::new();
    Node::stream(&package.linked(&links, "sharedStrings")?, &["si"], |string| {
        strings.push(runs(string, &palette));
        Ok(())
    })?;
    let from_1904 = root.child("workbookPr").is_some_and(|properties| properties.is_on("date1904"));
    let date_system = if from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
    let workbook = Workbook {
        package,
        palette,
        styles,
        strings,
        options: FormatOptions { date_system, ..FormatOptions::default() },
    };

    Writer::fill("xlsx", |out| {
        for sheet in root.all("sheets").flat_map(|sheets| sheets.all("sheet")) {
            let title = format!("Sheet {}", sheet.attribute("name").unwrap_or_default());
            let Some(path) = sheet.attribute("id").and_then(|id| links.path(&id)) else { continue };
            let content = Writer::fill("xlsx", |out| workbook.write_sheet(path, out))?;
            if sheet.is("state", "hidden") || sheet.is("state", "veryHidden") {
                let texts = [title, content.text]
                    .into_iter()
                    .chain(content.hidden.into_iter().map(|hidden| hidden.text));
                out.report(texts.collect::<Vec<_>>().join("\n"), "in a hidden sheet".into());
            } else {
                out.part = Some(title);
                out.embed(content)?;
            }
        }
        Ok(())
    })
}

fn runs(string: &Node, palette: &Palette) -> Runs {
    let run = |part: &Node| match part.name {
        "t" => Some((unescape(&part.text()), Look::default())),
        "r" => Some((
            unescape(&part.child("t")?.text()),
            part.child("rPr").map(|font| palette.font(font)).unwrap_or_default(),
        )),
        _ => None,
    };
    let mut runs: Runs = string.children.iter().filter_map(run).collect();
    runs.shrink_to_fit();
    runs
}

/// Excel writes the characters that XML forbids as `_x000D_`.
fn unescape(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, rest)) = text.split_once("_x") {
        plain.push_str(before);
        let escaped = rest.split_at_checked(4).and_then(|(code, after)| {
            Some((char::from_u32(u32::from_str_radix(code, 16).ok()?)?, after.strip_prefix('_')?))
        });
        match escaped {
            Some((c, _)) => plain.push(c),
            None => plain.push_str("_x"),
        }
        text = escaped.map_or(rest, |(_, after)| after);
    }
    plain + text
}

/// A text box or a comment.
fn write_note(note: &Node, out: &mut Writer) {
    let hidden = note.find("cNvPr").map(|about| about.is_on("hidden"));
    let shape = Look { hidden, ground: drawing::ground(note), ..Look::default() };
    let mut look = shape;
    for piece in note.descendants() {
        match piece.name {
            "r" | "fld" => {
                let font = piece.child("rPr");
                let points =
                    font.and_then(|font| font.number("sz")).map(|hundredths: f32| hundredths / 100.0);
                look = Look { ink: font.and_then(drawing::fill), points, ..shape };
            }
            "t" => out.write(&piece.text(), look.unseen_on(Paint::WHITE)),
            "p" | "br" => out.show("\n"),
            _ => {}
        }
    }
}

/// The column of `C7`, from 0.
fn column(reference: &str) -> Option<usize> {
    let letters = reference.bytes().take_while(u8::is_ascii_uppercase).take(3);
    letters.fold(0, |column, letter| column * 26 + usize::from(letter - b'A') + 1).checked_sub(1)
}

impl Workbook<'_> {
    fn write_sheet(&self, path: &str, out: &mut Writer) -> Result<()> {
        let (xml, links) = (self.package.required(path)?, self.package.links(path)?);
        // A table's own style paints its heading row.
        let mut headings = HashSet::new();
        for table in links.of_kind("table") {
            let xml = self.package.required(table)?;
            let table = Node::parse(&xml)?;
            let corner = table.attribute("ref").and_then(|range| Some(range.split(':').next()?.to_owned()));
            headings.extend(corner.map(|corner| corner.trim_start_matches(char::is_alphabetic).to_owned()));
        }
        let mut hidden_columns = vec![false; COLUMNS];
        Node::stream(&xml, &["col", "row"], |node| {
            let is_below = |name, least| node.number::<f32>(name).is_some_and(|size| size < least);
            let is_hidden = node.is_on("hidden")
                || is_below("width", 0.3)
                || is_below("ht", 2.0) && node.is_on("customHeight");
            if node.name == "row" {
                let is_heading =
                    !headings.is_empty() && node.attribute("r").is_some_and(|row| headings.contains(&*row));
                return self.write_row(
                    node,
                    is_hidden,
                    &hidden_columns,
                    if is_heading { Paint::Varied } else { Paint::WHITE },
                    out,
                );
            }
            let [first, last] = ["min", "max"].map(|name| node.number(name).unwrap_or(1).clamp(1, COLUMNS));
            hidden_columns.get_mut(first - 1..last).unwrap_or_default().fill(is_hidden);
            Ok(())
        })?;
        for (kind, part, name) in [("drawing", "Text box", "sp"), ("comments", "Comment", "comment")] {
            out.part = Some(part.into());
            for path in links.of_kind(kind) {
                let Some(xml) = self.package.text(path)? else { continue };
                let rest = Node::stream(&xml, &[name], |note| {
                    write_note(note, out);
                    out.end_paragraph()
                })?;
                if rest.descendants().any(|node| matches!(node.name, "pic" | "chart")) {
                    out.note("Charts and pictures were not read.");
                }
            }
        }
        Ok(())
    }

    fn write_row(
        &self,
        row: &Node,
        is_hidden: bool,
        hidden_columns: &[bool],
        page: Paint,
        out: &mut Writer,
    ) -> Result<()> {
        let (mut cells, mut next, plain) = (Vec::<String>::new(), 0, CellStyle::default());
        for cell in row.all("c") {
            let at = cell.attribute("r").and_then(|reference| column(&reference)).unwrap_or(next).max(next);
            next = at + 1;
            if cell.children.is_empty() {
                continue;
            }
            let style = self.styles.get(cell.number("s").unwrap_or(0_usize)).unwrap_or(&plain);
            let unseen = match hidden_columns.get(at) {
                _ if is_hidden => Some("in a hidden row"),
                Some(true) => Some("in a hidden column"),
                _ => style.is_blank.then_some(MARKED_HIDDEN),
            };
            let mut shown = String::new();
            for (text, look) in self.content(cell, style, out)?.iter() {
                match unseen.or(look.over(style.look).unseen_on(page)) {
                    Some(why) => out.hide(&format!("{text} "), why),
                    None => shown.push_str(text),
                }
            }
            if !shown.is_empty() {
                cells.resize(at, String::new());
                cells.push(shown);
            }
        }
        let is_shown = |(at, _): &(usize, _)| hidden_columns.get(*at) != Some(&true);
        out.cells(cells.iter().map(String::as_str).enumerate().filter(is_shown).map(|(_, cell)| cell))
    }

    fn content(&self, cell: &Node, style: &CellStyle, out: &mut Writer) -> Result<Cow<'_, Runs>> {
        let (value, kind) =
            (cell.child("v").map(Node::text).unwrap_or_default(), cell.attribute("t").unwrap_or_default());
        let text = match (&*kind, cell.child("is"), cell.child("f")) {
            (_, Some(inline), _) => return Ok(Cow::Owned(runs(inline, &self.palette))),
            ("str", ..) => unescape(&value),
            (.., Some(formula)) if value.is_empty() => {
                out.note("Some formulas were saved without their results, and are given as formulas.");
                format!("={}", formula.text())
            }
            _ if value.is_empty() => String::new(),
            ("s", ..) => {
                let string = value.trim().parse().ok().and_then(|index: usize| self.strings.get(index));
                return string
                    .map(Cow::Borrowed)
                    .ok_or_else(|| Unreadable::damaged("the text of a cell is missing"));
            }
            ("b", ..) => if value == "0" { "FALSE" } else { "TRUE" }.into(),
            ("d", ..) => value.trim_end_matches('Z').trim_end_matches("T00:00:00").into(),
            _ => match value.trim().parse::<f64>() {
                Ok(number) if number.is_finite() => self.display(number, style),
                _ => value.into_owned(),
            },
        };
        Ok(Cow::Owned(vec![(text, Look::default())]))
    }

    fn display(&self, number: f64, style: &CellStyle) -> String {
        let format = style.format.as_ref().filter(|_| !style.is_blank && number.abs() < 1e18);
        // Excel rounds in decimals, so 1.005 goes up though its double lies just below, and the last
        // half second of a day belongs to the next.
        let rounded = |format: &NumberFormat| match format.is_date_format() {
            true if (number.round() - number).abs() < 0.5 / 86_400.0 => number.round(),
            false if number.abs() < 1e12 && number != 0.0 && !format.has_condition() => {
                number * (1.0 + 2.0 * f64::EPSILON)
            }
            _ => number,
        };
        match format.and_then(|format| format.try_format(rounded(format), &self.options).ok()) {
            // Formats pad with spaces to line up columns.
            Some(text) if !text.trim().is_empty() || number == 0.0 => {
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            }
            // Excel keeps 15 digits, which hides the dust of binary fractions.
            _ => format!("{number:.14e}").parse().unwrap_or(number).to_string(),
        }
    }
}
