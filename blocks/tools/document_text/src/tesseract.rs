//! Reads pictures with the `tesseract` program.

use std::{
    io::{self, Write},
    process::{Command, Stdio},
    sync::OnceLock,
    thread,
};

use countersign_blocks::{Document, Paragraph};
use countersign_pdf_text::{Ocr, OcrParagraph};

use crate::{
    error::{Result, Unreadable},
    limits,
};

const MISSING: &str = "Scans and photos need the tesseract program, which is not installed. Read it yourself, or install tesseract.";
const FAILED: &str = "OCR could not open the picture, which may be damaged. Ask for it again.";
const UNCLEAR: &str = "The scan is too unclear for OCR, or in a language for which tesseract has no data. \
                       Read it yourself, or ask for a better copy.";
/// Tesseract's confidence, of 100, below which a page is refused and a paragraph is not quoted.
const CLEAR_PAGE: f32 = 60.0;
const CLEAR_PARAGRAPH: f32 = 30.0;
/// Fewer letters than this, and unclear, are a logo or the grain of a photo.
const FEW_LETTERS: f32 = 30.0;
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
        let pages = parse(&self.run(&arguments, picture).map_err(|_| FAILED)?)?;
        if pages.is_empty() { Err(FAILED.into()) } else { Ok(pages) }
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> io::Result<String> {
        let mut child = Command::new(self.program)
            .args(arguments)
            // Its threads spin, and make it slower on a busy machine.
            .env("OMP_THREAD_LIMIT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let stdin = child.stdin.take();
        let output = thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })?;
        if !output.status.success() {
            return Err(io::Error::other(output.status.to_string()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl Ocr for Tesseract {
    fn read(&self, image: &[u8]) -> Result<Vec<OcrParagraph>, String> {
        Ok(self.pages(image)?.into_iter().flatten().collect())
    }
}

#[derive(Default)]
struct Found {
    text: String,
    area: [f32; 4],
    letters: f32,
    /// Summed over the letters.
    confidence: f32,
}

/// Tesseract's table has a row for each page (level 1), paragraph (3), line (4) and word (5).
pub fn parse(table: &str) -> Result<Vec<Vec<OcrParagraph>>, String> {
    let (mut pages, mut size) = (Vec::<Vec<Found>>::new(), (1.0, 1.0));
    for row in table.lines() {
        let fields: Vec<_> = row.split('\t').collect();
        let &[level, _, _, _, _, _, left, top, width, height, confidence, word] = fields.as_slice() else {
            continue;
        };
        let [left, top, width, height, confidence] =
            [left, top, width, height, confidence].map(|number| number.parse::<f32>().unwrap_or(0.0));
        if level == "1" {
            size = (width.max(1.0), height.max(1.0));
            pages.push(Vec::new());
        }
        let Some(page) = pages.last_mut() else { continue };
        match (level, page.last_mut()) {
            ("3", _) => {
                let area = [left / size.0, top / size.1, (left + width) / size.0, (top + height) / size.1];
                page.push(Found { area: area.map(|edge| edge.clamp(0.0, 1.0)), ..Found::default() });
            }
            ("4", Some(found)) if !found.text.is_empty() => found.text.push('\n'),
            ("5", Some(found)) if !word.trim().is_empty() => {
                let is_han = |c| matches!(c, '\u{3000}'..='\u{9fff}');
                let joins = found.text.ends_with(is_han) && word.starts_with(is_han);
                if !found.text.is_empty() && !found.text.ends_with('\n') && !joins {
                    found.text.push(' ');
                }
                found.text.push_str(word);
                let letters = word.chars().count() as f32;
                (found.letters, found.confidence) =
                    (found.letters + letters, found.confidence + confidence * letters);
            }
            _ => {}
        }
    }
    pages.into_iter().map(judge).collect()
}

fn judge(page: Vec<Found>) -> Result<Vec<OcrParagraph>, String> {
    let letters: f32 = page.iter().map(|found| found.letters).sum();
    if page.iter().map(|found| found.confidence).sum::<f32>() < CLEAR_PAGE * letters {
        return if letters < FEW_LETTERS { Ok(Vec::new()) } else { Err(UNCLEAR.into()) };
    }
    let paragraph = |Found { text, area, letters, confidence }| OcrParagraph {
        text: if confidence < CLEAR_PARAGRAPH * letters { "[illegible]".into() } else { text },
        area,
    };
    Ok(page.into_iter().filter(|found| found.letters > 0.0).map(paragraph).collect())
}
