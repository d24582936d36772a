//! Reads the visible text of a PDF, in reading order.
//!
//! `record` notes what a page paints, `sight` decides which glyphs a reader can see, `layout` turns
//! those into paragraphs, and `assemble` joins the pages. `page` sends a scan to OCR instead.

mod assemble;
mod attached;
mod doubles;
mod fields;
mod glyph;
mod grid;
mod layout;
mod page;
mod record;
mod scene;
mod sight;

pub use attached::attached_xml;
use countersign_blocks::Document;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

/// Reads the text in a picture.
pub trait Ocr {
    /// `image` is a PNG, JPEG or PNM file. The error says why not, for a person.
    fn read(&self, image: &[u8]) -> Result<Vec<OcrParagraph>, String>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct OcrParagraph {
    pub text: String,
    /// Left, top, right and bottom, as fractions of the picture.
    pub area: [f32; 4],
}

/// Why a PDF gave no text, in words for a member of staff.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PdfError {
    #[error("The PDF needs a password. Ask for a copy without one.")]
    Password,
    #[error("The PDF is encrypted in a way that cannot be opened. Ask for a copy without protection.")]
    Encrypted,
    #[error("The PDF is damaged and cannot be opened. Ask for a new copy.")]
    Damaged,
    #[error("Page {page} of the PDF is damaged. Ask for a new copy.")]
    DamagedPage { page: u32 },
    #[error("The PDF has {pages} pages, and the limit is {most}.")]
    TooManyPages { pages: usize, most: u32 },
    #[error("The PDF is an XFA form, which only Adobe's programs show. Ask for a copy printed to PDF.")]
    XfaForm,
    #[error("Page {page} is a scan that OCR could not read: {why}")]
    Scan { page: u32, why: String },
    #[error("The text on page {page} has no usable character map, and OCR could not read it: {why}")]
    NoCharacterMap { page: u32, why: String },
    #[error("The PDF has no text: its pages are blank, or pictures in which OCR found none.")]
    NoText,
}

pub fn read(bytes: &[u8], most_pages: u32, ocr: &dyn Ocr) -> Result<Document, PdfError> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => PdfError::Password,
        LoadPdfError::Decryption(_) => PdfError::Encrypted,
        LoadPdfError::Invalid => PdfError::Damaged,
    })?;
    match pdf.pages().len() {
        0 => return Err(PdfError::Damaged),
        pages if pages > most_pages as usize => {
            return Err(PdfError::TooManyPages { pages, most: most_pages });
        }
        _ => {}
    }
    let without_layers = page::without_layers(&pdf);
    let reader = page::Reader::new(&pdf, without_layers.as_ref(), ocr)?;
    let pages = (1..).zip(pdf.pages().iter()).map(|(number, page)| reader.read(page, number));
    let document = assemble::document(pages.collect::<Result<_, _>>()?);
    if document.text.is_empty() && document.hidden.is_empty() {
        return Err(PdfError::NoText);
    }
    Ok(document)
}
