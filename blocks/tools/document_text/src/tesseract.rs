//! Reads pictures with the `tesseract` program.

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::OnceLock,
    thread,
};

use countersign_blocks::{Document, Paragraph};
use countersign_pdf_text::{Ocr, OcrParagraph};

use crate::{
    error::{Result, Unreadable},
    limits, ocr_table,
};

const MISSING: &str = "Scans and photos need the tesseract program, which is not installed. Read it yourself, or install tesseract.";
const FAILED: &str = "OCR could not open the picture, which may be damaged. Ask for it again.";
const STOPPED: &str = "OCR ran out of time or memory. Scale the picture down, or split its pages.";
/// Each language costs time on every page.
const MOST_LANGUAGES: usize = 6;

pub struct Tesseract {
    program: &'static str,
    languages: OnceLock<Option<String>>,
}

impl Default for Tesseract {
    fn default() -> Self {
        Self::at("tesseract")
    }
}

/// Tesseract takes anything else for a list of files to open, so nothing else may reach it.
pub fn is_picture(bytes: &[u8]) -> bool {
    const MARKS: [&[u8]; 6] =
        [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF87a", b"GIF89a"];
    MARKS.iter().any(|mark| bytes.starts_with(mark))
        || bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP")
        || bytes.starts_with(b"BM") && bytes.get(6..10) == Some(&[0; 4])
}

/// Too small to hold a document's text.
pub fn is_logo(picture: &[u8]) -> bool {
    imagesize::blob_size(picture).is_ok_and(|size| size.width * size.height <= 80_000 && size.width <= 640)
}

/// The pages of a TIFF are a chain of directories.
fn tiff_pages(bytes: &[u8]) -> usize {
    let number = |at: usize, length: usize| {
        let digits = bytes.get(at..at.checked_add(length)?)?.iter();
        let add = |sum: usize, &byte: &u8| sum << 8 | usize::from(byte);
        match bytes.get(..2)? {
            b"II" => Some(digits.rev().fold(0, add)),
            b"MM" => Some(digits.fold(0, add)),
            _ => None,
        }
    };
    let next = |&at: &usize| number(at + 2 + number(at, 2)? * 12, 4).filter(|&next| next != 0);
    std::iter::successors(number(4, 4), next).take(limits::PAGES as usize + 1).count()
}

impl Tesseract {
    pub fn at(program: &'static str) -> Self {
        Self { program, languages: OnceLock::new() }
    }

    pub fn document(&self, picture: &[u8]) -> Result<Document> {
        let size =
            imagesize::blob_size(picture).map_err(|_| Unreadable::damaged("the picture is cut short"))?;
        if size.width.saturating_mul(size.height) > limits::PIXELS {
            return Err(Unreadable::TooManyPixels);
        } else if tiff_pages(picture) > limits::PAGES as usize {
            return Err(Unreadable::TooManyPages);
        }
        let pages = self.pages(picture).map_err(Unreadable::Ocr)?;
        let notes = vec!["The picture was read by OCR, which can mistake letters and digits.".into()];
        let mut document = Document { format: "image".into(), notes, ..Document::default() };
        for page in pages {
            document.pages += 1;
            for OcrParagraph { text, area } in page {
                document.push(
                    &text,
                    Paragraph { page: Some(document.pages), area: Some(area), ..Paragraph::default() },
                );
            }
        }
        Ok(document)
    }

    fn pages(&self, picture: &[u8]) -> Result<Vec<Vec<OcrParagraph>>, String> {
        if !is_picture(picture) && !matches!(picture, [b'P', b'1'..=b'6', b'\n' | b' ', ..]) {
            return Err(FAILED.into());
        }
        let languages = self.languages.get_or_init(|| {
            let list = self.run(&["--list-langs"], &[]).ok()?;
            let mut names: Vec<_> =
                list.lines().skip(1).filter(|name| !["osd", "equ"].contains(name)).collect();
            names.sort_by_key(|name| *name != "eng");
            names.truncate(if names.len() > MOST_LANGUAGES { 1 } else { MOST_LANGUAGES });
            Some(names.join("+")).filter(|names| !names.is_empty())
        });
        let languages = languages.as_deref().ok_or(MISSING)?;
        // Mode 1 turns a page upright first.
        let arguments = ["stdin", "stdout", "-l", languages, "--psm", "1", "-c", "tessedit_create_tsv=1"];
        let pages = ocr_table::parse(&self.run(&arguments, picture)?)?;
        if pages.is_empty() { Err(FAILED.into()) } else { Ok(pages) }
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<String, &'static str> {
        let mut child = Command::new(self.program)
            .args(arguments)
            // Its threads spin, and make it slower on a busy machine.
            .env("OMP_THREAD_LIMIT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|_| MISSING)?;
        let stdin = child.stdin.take();
        let output = thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })
        .map_err(|_| FAILED)?;
        match output.status.code() {
            Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Some(_) => Err(FAILED),
            None => Err(STOPPED),
        }
    }
}

impl Ocr for Tesseract {
    fn read(&self, image: &[u8]) -> Result<Vec<OcrParagraph>, String> {
        Ok(self.pages(image)?.into_iter().flatten().collect())
    }
}
