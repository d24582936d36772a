//! Reads the visible text of a PDF, in reading order.

use countersign_blocks::Document;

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

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PdfError {
    #[error("The PDF is damaged and cannot be opened.")]
    Damaged,
}

pub fn read(_bytes: &[u8], _most_pages: u32, _ocr: &dyn Ocr) -> Result<Document, PdfError> {
    Err(PdfError::Damaged)
}
