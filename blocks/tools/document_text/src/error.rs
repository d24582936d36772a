use crate::limits::{
    ATTACHMENTS, CPU_SECONDS, DEPTH, FILE_BYTES, MEMORY_BYTES, MIB, NESTING, PAGES, PARAGRAPHS, PIXELS,
    TEXT_BYTES, UNPACKED_BYTES, WALL_SECONDS,
};

pub type Result<T, E = Unreadable> = std::result::Result<T, E>;

/// Why a file cannot be read, and what a person can do about it.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("The file is empty. Ask for it again.")]
    Empty,
    #[error("No text was found in the file. Open it, and read it yourself if it has any.")]
    NoText,
    #[error("The file is protected by a password. Ask for a copy without one.")]
    Password,
    #[error("The mail is encrypted. Open it in a mail program that has the key.")]
    Encrypted,
    #[error("The file is damaged: {0}. Ask for it again.")]
    Damaged(String),
    #[error("The file is {what}, which is not supported. {advice}.")]
    Unsupported { what: String, advice: &'static str },
    #[error("The file is a picture. {0}")]
    Ocr(String),
    #[error(transparent)]
    Pdf(#[from] countersign_pdf_text::PdfError),
    #[error("The file is larger than the limit of {} MiB. Split it.", FILE_BYTES / MIB)]
    TooLarge,
    #[error("The file unpacks to more than the limit of {} MiB. Split it.", UNPACKED_BYTES / MIB)]
    UnpacksTooLarge,
    #[error("The text is past the limit of {} MiB or {PARAGRAPHS} paragraphs and rows. Split the file.", TEXT_BYTES / MIB)]
    TooMuchText,
    #[error("The file has more than the limit of {PAGES} pages. Split it.")]
    TooManyPages,
    #[error("The picture is larger than the limit of {} megapixels. Scale it down.", PIXELS / 1_000_000)]
    TooManyPixels,
    #[error("The file's markup is nested deeper than the limit of {DEPTH} levels. Save it as a PDF.")]
    TooDeep,
    #[error("The file is nested in more than the limit of {NESTING} others. Send it by itself.")]
    TooNested,
    #[error("The mail has more than the limit of {ATTACHMENTS} attachments. Send this one by itself.")]
    TooManyAttachments,
    #[error(
        "Reading took longer than the limit of {CPU_SECONDS} seconds, or {} minutes with OCR. Split the file.",
        WALL_SECONDS / 60
    )]
    TooSlow,
    #[error(
        "The file needs more than the limit of {} MiB of memory, or is damaged. Split it or save it again.",
        MEMORY_BYTES / MIB
    )]
    TooHungry,
    #[error("The reader did not run: {0}. Tell an administrator.")]
    Worker(String),
}

impl Unreadable {
    pub fn damaged(how: impl ToString) -> Self {
        Self::Damaged(how.to_string())
    }

    pub fn unsupported(what: impl ToString, advice: &'static str) -> Self {
        Self::Unsupported { what: what.to_string(), advice }
    }
}
