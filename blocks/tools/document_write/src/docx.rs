//! WordprocessingML. Text goes only into `w:t`, so none of it can become a field, a link or markup.

use std::io::{Cursor, Write};

use serde::Deserialize;
use unicode_bidi::ParagraphBidiInfo;
use zip::{DateTime, ZipWriter, write::SimpleFileOptions};

use crate::text::{escaped, printable};

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const NAMESPACES: &str = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships""#;
/// In twentieths of a point, as every length here.
const MARGIN: usize = 1247;
const FIXED_PARTS: [(&str, &str); 6] = [
    ("[Content_Types].xml", include_str!("../parts/content_types.xml")),
    ("_rels/.rels", include_str!("../parts/package.rels")),
    ("word/_rels/document.xml.rels", include_str!("../parts/document.rels")),
    ("word/styles.xml", include_str!("../parts/styles.xml")),
    ("word/numbering.xml", include_str!("../parts/numbering.xml")),
    ("word/footer.xml", include_str!("../parts/footer.xml")),
];

#[derive(Deserialize)]
pub struct Input {
    title: String,
    subtitle: Option<String>,
    #[serde(default)]
    paper: Paper,
    parts: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Paper {
    #[default]
    A4,
    Letter,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Heading(String),
    Subheading(String),
    Text(String),
    Quote(String),
    Bullets(Vec<String>),
    Table(Table),
}

#[derive(Deserialize)]
struct Table {
    columns: Vec<String>,
    widths: Option<Vec<u8>>,
    rows: Vec<Vec<String>>,
}

pub fn write(Input { title, subtitle, paper, parts }: &Input) -> Result<Vec<u8>, String> {
    let (width, height) = match paper {
        Paper::A4 => (11906, 16838),
        Paper::Letter => (12240, 15840),
    };
    let mut body = paragraphs("Title", title);
    body.extend(subtitle.iter().map(|subtitle| paragraphs("Subtitle", subtitle)));
    for part in parts {
        body += &match part {
            Part::Heading(text) => paragraphs("Heading1", text),
            Part::Subheading(text) => paragraphs("Heading2", text),
            Part::Text(text) => paragraphs("Normal", text),
            Part::Quote(text) => paragraphs("Quote", text),
            Part::Bullets(items) => items
                .iter()
                .map(|item| paragraph("ListBullet", &printable(item).replace('\n', " ")))
                .collect(),
            Part::Table(table) => table.xml(width - 2 * MARGIN)?,
        };
    }
    let document = format!(
        r#"{DECLARATION}<w:document {NAMESPACES}><w:body>{body}<w:sectPr><w:footerReference w:type="default" r:id="footer"/><w:pgSz w:w="{width}" w:h="{height}"/><w:pgMar w:top="{MARGIN}" w:right="{MARGIN}" w:bottom="{MARGIN}" w:left="{MARGIN}" w:header="624" w:footer="624" w:gutter="0"/></w:sectPr></w:body></w:document>"#
    );
    let properties = format!(
        r#"{DECLARATION}<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{}</dc:title></cp:coreProperties>"#,
        escaped(title)
    );
    let pack = || {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let own = [("word/document.xml", document.as_str()), ("docProps/core.xml", &properties)];
        for (name, xml) in FIXED_PARTS.into_iter().chain(own) {
            zip.start_file(name, SimpleFileOptions::default().last_modified_time(DateTime::default()))?;
            zip.write_all(xml.as_bytes())?;
        }
        zip.finish().map(Cursor::into_inner)
    };
    pack().map_err(|error| format!("The document cannot be packed: {error}."))
}

/// One for each line that has words.
fn paragraphs(style: &str, text: &str) -> String {
    printable(text)
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| paragraph(style, line))
        .collect()
}

/// Word takes a paragraph's direction, and each run's, from the file and not from the letters.
fn paragraph(style: &str, line: &str) -> String {
    let bidi = ParagraphBidiInfo::new(line, None);
    let direction = if bidi.paragraph_level.is_rtl() { "<w:bidi/>" } else { "" };
    let (mut xml, mut start) = (format!(r#"<w:p><w:pPr><w:pStyle w:val="{style}"/>{direction}</w:pPr>"#), 0);
    for levels in bidi.levels.chunk_by(|one, next| one.is_rtl() == next.is_rtl()) {
        let words = line.get(start..start + levels.len()).unwrap_or_default();
        let pieces =
            words.split('\t').map(|piece| format!(r#"<w:t xml:space="preserve">{}</w:t>"#, escaped(piece)));
        let is_rtl = levels.first().is_some_and(|level| level.is_rtl());
        let direction = if is_rtl { "<w:rPr><w:rtl/></w:rPr>" } else { "" };
        xml.extend(["<w:r>", direction, &Vec::from_iter(pieces).join("<w:tab/>"), "</w:r>"]);
        start += levels.len();
    }
    xml + "</w:p>"
}

impl Table {
    fn xml(&self, width: usize) -> Result<String, String> {
        let count = self.columns.len();
        let shares = self.widths.clone().unwrap_or_else(|| vec![1; count]);
        if shares.len() != count || self.rows.iter().any(|row| row.len() != count) {
            return Err(format!(
                "A table has {count} columns, so its widths and each of its rows need {count} items."
            ));
        }
        let all = shares.iter().copied().map(usize::from).sum::<usize>().max(1);
        let widths = Vec::from_iter(shares.iter().map(|&share| width * usize::from(share) / all));
        let mut xml = format!(
            r#"<w:tbl><w:tblPr><w:tblStyle w:val="Table"/><w:tblW w:w="{width}" w:type="dxa"/><w:tblLayout w:type="fixed"/></w:tblPr><w:tblGrid>"#
        );
        xml.extend(widths.iter().map(|width| format!(r#"<w:gridCol w:w="{width}"/>"#)));
        xml += "</w:tblGrid>";
        let head = (
            &self.columns,
            "TableHeading",
            "<w:tblHeader/>",
            r#"<w:shd w:val="clear" w:color="auto" w:fill="EEF0F4"/>"#,
        );
        for (cells, style, repeats, shade) in
            [head].into_iter().chain(self.rows.iter().map(|row| (row, "TableText", "", "")))
        {
            xml += &format!("<w:tr><w:trPr><w:cantSplit/>{repeats}</w:trPr>");
            for (cell, width) in cells.iter().zip(&widths) {
                // A cell must hold a paragraph.
                let content = Some(paragraphs(style, cell)).filter(|content| !content.is_empty());
                let content = content.unwrap_or_else(|| paragraph(style, ""));
                xml += &format!(
                    r#"<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{shade}</w:tcPr>{content}</w:tc>"#
                );
            }
            xml += "</w:tr>";
        }
        // Otherwise a table that follows would join this one.
        Ok(xml + "</w:tbl>" + &paragraph("TableText", ""))
    }
}
