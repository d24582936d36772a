//! Tells a file's kind from its content. The name only decides among the kinds of plain text.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    error::{Result, Unreadable},
    package::Package,
    plain, tesseract,
};

const SUPPORTED: &str = "Ask for a PDF, DOCX, ODT, XLSX, CSV, HTML, EML, text file or photo";

/// What the sender called the file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub media_type: String,
}

impl Label {
    fn extension(&self) -> String {
        self.name
            .rsplit_once('.')
            .map(|(_, extension)| extension.trim().to_ascii_lowercase())
            .unwrap_or_default()
    }

    fn says(&self, extensions: &[&str], media_type: &str) -> bool {
        extensions.contains(&self.extension().as_str()) || self.media_type.starts_with(media_type)
    }
}

pub enum Kind<'a> {
    Pdf,
    Picture,
    Docx(Package<'a>),
    Xlsx(Package<'a>),
    Odt(Package<'a>),
    Mail(Cow<'a, [u8]>),
    Html(String),
    Markdown(String),
    Csv(String),
    Text(String),
}

impl<'a> Kind<'a> {
    pub fn of(label: &Label, bytes: &'a [u8]) -> Result<Self> {
        let unmarked = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii_start();
        if unmarked.is_empty() {
            Err(Unreadable::Empty)
        } else if tesseract::is_picture(bytes) {
            Ok(Self::Picture)
        } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
            Self::of_package(Package::open(bytes)?)
        } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            Err(old_office(bytes))
        } else if unmarked.contains(&b'\n') && is_mail(label, unmarked) {
            Ok(Self::Mail(unmarked.into()))
        } else if is_pdf(unmarked) {
            Ok(Self::Pdf)
        } else {
            Self::of_text(label, plain::decode(bytes).ok_or_else(|| binary(label, bytes))?)
        }
    }

    fn of_package(package: Package<'a>) -> Result<Self> {
        let open_document = package.text("mimetype")?.unwrap_or_default();
        let open_document = open_document.trim().strip_prefix("application/vnd.oasis.opendocument.");
        let main = package.main_part()?.unwrap_or_default();
        let (what, advice) = match open_document {
            Some(kind) if kind.starts_with("text") => return Ok(Self::Odt(package)),
            Some("spreadsheet") => ("an OpenDocument spreadsheet", "Save it as XLSX"),
            Some(_) => ("an OpenDocument presentation or drawing", "Save it as a PDF"),
            None if main.ends_with(".bin") => ("a binary Excel workbook (.xlsb)", "Save it as XLSX"),
            None if main.contains("workbook") => return Ok(Self::Xlsx(package)),
            None if main.contains("document") => return Ok(Self::Docx(package)),
            None if main.contains("presentation") => ("a PowerPoint presentation", "Save it as a PDF"),
            None if package.has("Index/Document.iwa") => ("an Apple iWork file", "Export it as a PDF"),
            None => ("a ZIP archive", "Unpack it and send the files"),
        };
        Err(Unreadable::unsupported(what, advice))
    }

    fn of_text(label: &Label, text: String) -> Result<Self> {
        let head: String = text.trim_start().chars().take(2048).map(|c| c.to_ascii_lowercase()).collect();
        let is_markdown = label.says(&["md", "markdown"], "text/markdown");
        let has_tag = |tags: &[&str]| head.starts_with('<') && tags.iter().any(|tag| head.contains(tag));
        let is_plain = label.extension() == "txt";
        Ok(if head.is_empty() {
            return Err(Unreadable::Empty);
        } else if head.starts_with("{\\rtf") {
            return Err(Unreadable::unsupported("in Rich Text Format (.rtf)", "Save it as DOCX or PDF"));
        } else if is_mail(label, text.trim_start().as_bytes()) {
            Self::Mail(text.trim_start().as_bytes().to_vec().into())
        } else if has_tag(&["<!doctype html", "<html", "<body"])
            || !is_markdown
                && has_tag(&["</p>", "<div", "<table", "</h1>", "<br", "<style", "<meta ", "</span>"])
            || label.says(&["html", "htm", "xhtml"], "text/html") && text.contains('<')
        {
            Self::Html(text)
        } else if is_markdown {
            Self::Markdown(text)
        } else if label.says(&["csv", "tsv"], "text/csv") || plain::is_table(&text) {
            Self::Csv(text)
        } else if !is_plain && (head.starts_with("# ") || head.contains("\n## ")) {
            Self::Markdown(text)
        } else if promises_binary(label) && text.split_whitespace().nth(4).is_none() {
            return Err(not_as_named(label));
        } else {
            Self::Text(text)
        })
    }
}

fn contains(bytes: &[u8], wanted: &[u8]) -> bool {
    bytes.windows(wanted.len()).any(|window| window == wanted)
}

/// Viewers accept a little rubbish before the header.
fn is_pdf(bytes: &[u8]) -> bool {
    let head = bytes.get(..1024).unwrap_or(bytes);
    bytes.starts_with(b"%PDF-") || contains(head, b"%PDF-") && contains(bytes, b"endobj")
}

/// A note that starts with "From:" and "Subject:" is no mail, unless it is named as one.
fn is_mail(label: &Label, bytes: &[u8]) -> bool {
    let (mut addressed, mut sent) = (false, label.says(&["eml"], "message/rfc822"));
    for (index, line) in bytes.split(|&byte| byte == b'\n').take(2000).enumerate() {
        if index == 0 && line.starts_with(b"From ") || line.starts_with(b" ") || line.starts_with(b"\t") {
            continue;
        }
        let name = line.iter().position(|&byte| byte == b':').and_then(|colon| line.get(..colon));
        let Some(name) = name.filter(|name| name.iter().all(u8::is_ascii_graphic)) else { break };
        match name.to_ascii_lowercase().as_slice() {
            b"from" | b"to" | b"subject" => addressed = true,
            b"message-id" | b"received" | b"return-path" | b"content-type" => sent = true,
            b"mime-version" => return true,
            _ => {}
        }
    }
    addressed && sent
}

/// Compound files are told apart by the names of their streams, which are in UTF-16.
fn old_office(bytes: &[u8]) -> Unreadable {
    let has =
        |name: &str| contains(bytes, &name.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let (what, advice) = if has("__substg1.0_") {
        ("an Outlook message (.msg)", "Save it as EML")
    } else if has("EncryptedPackage") {
        return Unreadable::Password;
    } else if has("WordDocument") {
        ("an old Word document (.doc)", "Save it as DOCX or PDF")
    } else if has("Workbook") {
        ("an old Excel workbook (.xls)", "Save it as XLSX")
    } else {
        ("in an old Microsoft Office format (.doc, .xls or .ppt)", "Save it as DOCX, XLSX or PDF")
    };
    Unreadable::unsupported(what, advice)
}

fn promises_binary(label: &Label) -> bool {
    label.says(&["pdf", "docx", "xlsx", "odt", "png", "jpg", "jpeg"], "application/pdf")
}

fn not_as_named(label: &Label) -> Unreadable {
    let kind = if label.media_type == "application/pdf" { "pdf".into() } else { label.extension() };
    Unreadable::damaged(format!("it was sent as a {} file but is none", kind.to_uppercase()))
}

fn binary(label: &Label, bytes: &[u8]) -> Unreadable {
    match infer::get(bytes) {
        Some(kind) => {
            let is_image = kind.matcher_type() == infer::MatcherType::Image;
            let what = format!("of the kind {} ({})", kind.extension().to_uppercase(), kind.mime_type());
            Unreadable::unsupported(what, if is_image { "Save it as JPEG or PNG" } else { SUPPORTED })
        }
        None if promises_binary(label) => not_as_named(label),
        None => Unreadable::unsupported("binary data of an unknown kind", SUPPORTED),
    }
}
