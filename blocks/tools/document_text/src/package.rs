//! The ZIP file around a DOCX, XLSX or ODT, with a budget for what comes out of it.

use std::{
    cell::Cell,
    collections::{BTreeMap, HashMap},
    io::{Cursor, Read},
};

use zip::{ZipArchive, result::ZipError};

use crate::{
    error::{Result, Unreadable},
    kind::Label,
    limits, plain,
    reader::Reader,
    tesseract,
    writer::Writer,
    xml::Node,
};

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Office ignores case and the direction of slashes.
    names: BTreeMap<String, usize>,
    budget: Cell<usize>,
}

/// The other parts that a part refers to, by id.
pub struct Links(HashMap<String, Link>);

struct Link {
    kind: String,
    path: String,
}

impl Links {
    pub fn path(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(|link| link.path.as_str())
    }

    pub fn of_kind(&self, kind: &str) -> Vec<&str> {
        let mut paths: Vec<_> =
            self.0.values().filter(|link| link.kind == kind).map(|link| &*link.path).collect();
        paths.sort_unstable();
        paths
    }
}

fn key(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

fn unreadable(error: ZipError) -> Unreadable {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Unreadable::Password,
        ZipError::CompressionMethodNotSupported(_) => {
            Unreadable::unsupported("packed in an unusual way", "Open it and save it again")
        }
        _ => Unreadable::damaged("its ZIP container is broken or cut short"),
    }
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
        let names =
            archive.file_names_raw().map(|name| key(&String::from_utf8_lossy(name))).zip(0..).collect();
        Ok(Self { archive, names, budget: Cell::new(limits::UNPACKED_BYTES) })
    }

    pub fn has(&self, path: &str) -> bool {
        self.names.contains_key(&key(path))
    }

    pub fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(&index) = self.names.get(&key(path)) else { return Ok(None) };
        let mut archive = self.archive.clone();
        let file = archive.by_index(index).map_err(unreadable)?;
        let size = usize::try_from(file.size()).unwrap_or(usize::MAX);
        self.budget.set(self.budget.get().checked_sub(size).ok_or(Unreadable::UnpacksTooLarge)?);
        // The stated size can lie. Asking for one byte more also gets the checksum checked.
        let mut bytes = Vec::with_capacity(size + 1);
        match file.take(size as u64 + 1).read_to_end(&mut bytes) {
            Ok(read) if read == size => Ok(Some(bytes)),
            _ => Err(Unreadable::damaged("a part of it does not unpack as it should")),
        }
    }

    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let Some(bytes) = self.bytes(path)? else { return Ok(None) };
        let text = match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with('\u{feff}') => Some(text),
            Ok(text) => Some(text.trim_start_matches('\u{feff}').into()),
            Err(error) => plain::decode(error.as_bytes()),
        };
        text.map(Some).ok_or_else(|| Unreadable::damaged("a part of it is not text"))
    }

    pub fn required(&self, path: &str) -> Result<String> {
        self.text(path)?.ok_or_else(|| Unreadable::damaged("a part of it is missing"))
    }

    /// The linked part of that kind, or empty text if there is none.
    pub fn linked(&self, links: &Links, kind: &str) -> Result<String> {
        Ok(links.of_kind(kind).first().map(|path| self.text(path)).transpose()?.flatten().unwrap_or_default())
    }

    pub fn main_part(&self) -> Result<Option<String>> {
        let usual = ["word/document.xml", "xl/workbook.xml"].into_iter().find(|path| self.has(path));
        Ok(self.links("")?.of_kind("officeDocument").first().copied().or(usual).map(key))
    }

    pub fn links(&self, part: &str) -> Result<Links> {
        let (folder, name) = part.rsplit_once('/').unwrap_or(("", part));
        let xml = self.text(&format!("{folder}/_rels/{name}.rels"))?.unwrap_or_default();
        let link = |node: &Node| {
            let target = node.attribute("Target").filter(|_| !node.is("TargetMode", "External"))?;
            let from = if target.starts_with('/') { "" } else { folder };
            let mut path = Vec::new();
            for step in from.split('/').chain(target.split(['/', '\\'])) {
                match step {
                    "" | "." => {}
                    ".." => drop(path.pop()),
                    _ => path.push(step),
                }
            }
            let kind = node.attribute("Type")?.rsplit('/').next()?.to_owned();
            Some((node.attribute("Id")?.into_owned(), Link { kind, path: path.join("/") }))
        };
        Ok(Links(Node::parse(&xml)?.children.iter().filter_map(link).collect()))
    }

    /// A document with pictures and hardly any words is a scan that someone pasted in.
    pub fn write_pictures(&self, paths: &[String], reader: &Reader, out: &mut Writer) -> Result<()> {
        const FEW_BYTES: usize = 100;
        out.end_paragraph()?;
        let words: usize = out.shown_since(0).take(FEW_BYTES).map(str::len).sum();
        out.part = Some("Picture".into());
        for path in paths {
            let picture = if words < FEW_BYTES { self.bytes(path)? } else { None };
            let Some(picture) =
                picture.filter(|bytes| tesseract::is_picture(bytes) && !tesseract::is_logo(bytes))
            else {
                out.note("The document has pictures, which were not read.");
                continue;
            };
            match reader.count_attachment().and_then(|()| reader.read(&Label::default(), &picture)) {
                Ok(document) => out.embed(document)?,
                Err(Unreadable::NoText) => {}
                Err(why) if words == 0 => return Err(why),
                Err(why) => out.report("A picture".into(), format!("was not read. {why}")),
            }
        }
        Ok(())
    }
}
