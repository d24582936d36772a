//! Hands a file to the reader of its kind.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
};

use countersign_blocks::Document;
use countersign_pdf_text::Ocr;

use crate::{
    clean, docx,
    error::{Result, Unreadable},
    html,
    kind::{Kind, Label},
    limits, mail, markdown, odt, plain,
    tesseract::Tesseract,
    writer::Writer,
    xlsx,
};

/// Reads one file, and the files within it.
pub struct Reader<'a> {
    pub tesseract: &'a Tesseract,
    nesting: Cell<usize>,
    attachments: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(tesseract: &'a Tesseract) -> Self {
        Self { tesseract, nesting: Cell::new(0), attachments: Cell::new(0) }
    }

    pub fn read(&self, label: &Label, bytes: &[u8]) -> Result<Document> {
        self.within(|| {
            let document = clean::document(self.by_kind(label, bytes)?);
            if document.text.len() > limits::TEXT_BYTES || document.paragraphs.len() > limits::PARAGRAPHS {
                Err(Unreadable::TooMuchText)
            } else if document.text.is_empty() && document.hidden.is_empty() {
                Err(Unreadable::NoText)
            } else {
                Ok(document)
            }
        })
    }

    /// Reads one level further in. A parser that gives up costs only the file that it was reading.
    pub fn within(&self, read: impl FnOnce() -> Result<Document>) -> Result<Document> {
        let nesting = self.nesting.get();
        if nesting > limits::NESTING {
            return Err(Unreadable::TooNested);
        }
        self.nesting.set(nesting + 1);
        let document = catch_unwind(AssertUnwindSafe(read));
        self.nesting.set(nesting);
        document.map_err(|_| Unreadable::damaged("its structure makes no sense"))?
    }

    pub fn count_attachment(&self) -> Result<()> {
        let before = self.attachments.replace(self.attachments.get() + 1);
        if before < limits::ATTACHMENTS { Ok(()) } else { Err(Unreadable::TooManyAttachments) }
    }

    fn by_kind(&self, label: &Label, bytes: &[u8]) -> Result<Document> {
        match Kind::of(label, bytes)? {
            Kind::Pdf => Ok(countersign_pdf_text::read(bytes, limits::PAGES, self.tesseract as &dyn Ocr)?),
            Kind::Picture => self.tesseract.document(bytes),
            Kind::Docx(package) => docx::read(&package, self),
            Kind::Xlsx(package) => xlsx::read(&package),
            Kind::Odt(package) => odt::read(&package, self),
            Kind::Mail(bytes) => mail::read(&bytes, self),
            Kind::Html(text) => Writer::fill("html", |out| html::write(&text, html::Setting::Page, out)),
            Kind::Markdown(text) => Writer::fill("markdown", |out| markdown::write(&text, out)),
            Kind::Csv(text) => Writer::fill("csv", |out| plain::write_csv(&text, out)),
            Kind::Text(text) => Writer::fill("text", |out| plain::write_text(&text, out)),
        }
    }
}
