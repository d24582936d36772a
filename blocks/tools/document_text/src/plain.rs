//! Bytes to text, and text to paragraphs or rows.

use std::{borrow::Cow, collections::BTreeMap};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{
    error::{Result, Unreadable},
    writer::Writer,
};

/// Enough of a file to tell its encoding or its delimiter.
const SAMPLE_BYTES: usize = 1 << 16;

/// The text with `\n` for every line end, or `None` if the bytes are not text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, ..) = encoding(bytes).decode(bytes);
    let text = text.trim_end_matches(['\0', '\x1a']);
    let is_noise = |c: &char| c.is_control() && !c.is_whitespace() && *c != '\x1b' || *c == '\u{fffd}';
    let noise = text.chars().filter(is_noise).count();
    (noise <= 1 + text.len() / 50).then(|| without_colour_codes(&unify_line_ends(text)))
}

/// Logs that were saved from a terminal hold `ESC [ 32 m` and the like.
fn without_colour_codes(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let rest = pieces.map(|piece| {
        let code = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        code.strip_prefix(['m', 'K']).unwrap_or(piece)
    });
    first.into_iter().chain(rest).collect()
}

fn unify_line_ends(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text.into();
    }
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into()
}

/// A byte order mark overrides this.
fn encoding(bytes: &[u8]) -> &'static Encoding {
    let head = bytes.get(..2048).unwrap_or(bytes);
    let zeros = |from| head.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (even, odd) if odd > head.len() / 8 && even <= odd / 8 => return UTF_16LE,
        (even, odd) if even > head.len() / 8 && odd <= even / 8 => return UTF_16BE,
        _ => {}
    }
    // One stray byte must not garble a whole file of UTF-8.
    let (mut wide, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        wide += chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        stray += chunk.invalid().len();
    }
    if stray * 4 <= wide {
        return UTF_8;
    }
    declared(head).unwrap_or_else(|| {
        let from = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0).saturating_sub(64);
        let rest = bytes.get(from..).unwrap_or(bytes);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(rest.get(..SAMPLE_BYTES).unwrap_or(rest), rest.len() <= SAMPLE_BYTES);
        detector.guess(None, Utf8Detection::Deny)
    })
}

/// What HTML or XML says of itself. A claim of UTF-8 has proved false by now.
fn declared(head: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(head).to_ascii_lowercase();
    let markup = head.trim_start().strip_prefix('<')?;
    let (_, rest) = markup.split_once("charset=").or_else(|| markup.split_once("encoding="))?;
    let label = rest.trim_start_matches(['"', '\'']).split(['"', '\'', '>', ';', ' ', '/']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes()).filter(|found| found.output_encoding() != UTF_8)
}

pub fn write_text(text: &str, out: &mut Writer) -> Result<()> {
    for line in text.split(['\n', '\x0c']).map(str::trim_end) {
        if line.is_empty() {
            out.end_paragraph()?;
        } else {
            out.show(line);
            out.show("\n");
        }
    }
    out.end_paragraph()
}

pub fn write_csv(text: &str, out: &mut Writer) -> Result<()> {
    let (first, rest) = text.split_once('\n').unwrap_or_default();
    let (delimiter, text) = match first.trim_matches('"').as_bytes() {
        [b's', b'e', b'p', b'=', delimiter] => (*delimiter, rest),
        _ => (shape(text).map_or(b'\t', |shape| shape.delimiter), text),
    };
    for record in records(text, delimiter) {
        out.cells(record.map_err(Unreadable::damaged)?.iter())?;
    }
    Ok(())
}

/// Whether text that is not named as a table is one all the same.
pub fn is_table(text: &str) -> bool {
    shape(text).is_some_and(|shape| {
        let is_prose = matches!(shape.delimiter, b',' | b';') && {
            let spaced = format!("{} ", shape.delimiter as char);
            text.lines().next().is_some_and(|line| line.contains(&spaced))
        };
        shape.delimiter != b'|'
            && shape.regular_rows == shape.rows
            && shape.rows >= 3
            && shape.width >= 3
            && !is_prose
    })
}

struct Shape {
    delimiter: u8,
    rows: usize,
    /// The rows of the most common width.
    regular_rows: usize,
    width: usize,
}

/// The delimiter that gives the most rows of one width. Of equals, the rarer in prose wins.
fn shape(text: &str) -> Option<Shape> {
    let sample = text.get(..text.floor_char_boundary(SAMPLE_BYTES))?;
    let is_decimal = |(at, _): (usize, _)| {
        let digit = |at: usize| sample.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        digit(at.wrapping_sub(1)) && digit(at + 1)
    };
    let one_column = !sample.lines().next()?.contains(',') && sample.match_indices(',').all(is_decimal);
    let shapes =
        b"|,;\t".iter().filter(|&&delimiter| delimiter != b',' || !one_column).filter_map(|&delimiter| {
            let mut widths = BTreeMap::<usize, usize>::new();
            for record in records(sample, delimiter).take(100).flatten() {
                *widths.entry(record.len()).or_default() += 1;
            }
            let rows = widths.values().sum();
            let (width, regular_rows) =
                widths.into_iter().filter(|(width, _)| *width > 1).max_by_key(|(_, n)| *n)?;
            Some(Shape { delimiter, rows, regular_rows, width })
        });
    shapes.max_by_key(|shape| shape.regular_rows)
}

fn records(text: &str, delimiter: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records()
}
