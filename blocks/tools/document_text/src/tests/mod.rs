mod files;
mod invoices;
mod mail;
mod office;
mod properties;
mod web;

use std::io::{Cursor, Write};

use countersign_blocks::Document;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{kind::Label, reader::Reader, tesseract::Tesseract};

/// As on a machine without tesseract.
fn try_read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Document, String> {
    let label = Label { name: name.into(), ..Label::default() };
    Reader::new(&Tesseract::at("no-such-program")).read(&label, bytes.as_ref()).map_err(|why| why.to_string())
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Document {
    try_read(name, bytes).unwrap()
}

fn lines(document: &Document) -> Vec<String> {
    let line = |place: &countersign_blocks::Paragraph| {
        let part = place.part.as_ref().map(|part| format!("<{part}> ")).unwrap_or_default();
        part + document.paragraph(place.number).unwrap()
    };
    document.paragraphs.iter().map(line).collect()
}

fn hidden(document: &Document) -> Vec<&str> {
    document.hidden.iter().map(|hidden| hidden.text.as_str()).collect()
}

fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A main part, and others beside it whose id and file are named after their kind.
fn office(folder: &str, main: (&str, &str), others: &[(&str, &str)]) -> Vec<u8> {
    let link = |(id, _): &(&str, _)| {
        format!(
            r#"<Relationship Id="{id}" Type="x/{}" Target="{id}.xml"/>"#,
            id.trim_end_matches(char::is_numeric)
        )
    };
    let links = format!("<Relationships>{}</Relationships>", others.iter().map(link).collect::<String>());
    let mut parts = vec![(format!("{folder}/_rels/{}.xml.rels", main.0), links.as_str())];
    parts.extend(others.iter().chain([&main]).map(|(name, xml)| (format!("{folder}/{name}.xml"), *xml)));
    zip(&parts.iter().map(|(name, xml)| (name.as_str(), *xml)).collect::<Vec<_>>())
}

fn docx(body: &str, others: &[(&str, &str)]) -> Vec<u8> {
    office("word", ("document", &format!("<w:document><w:body>{body}</w:body></w:document>")), others)
}

fn odt(styles: &str, body: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><office:automatic-styles>{styles}</office:automatic-styles>\
         <office:body><office:text>{body}</office:text></office:body></office:document-content>"
    );
    zip(&[("mimetype", "application/vnd.oasis.opendocument.text"), ("content.xml", &content)])
}

/// Only the header, which is all that is looked at before OCR.
fn png(width: u32, height: u32) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice(), &width.to_be_bytes(), &height.to_be_bytes(), &[8; 16]]
        .concat()
}

fn tags(text: &str) -> String {
    text.chars().map(|c| char::from_u32(0xe0000 + c as u32).unwrap()).collect()
}
