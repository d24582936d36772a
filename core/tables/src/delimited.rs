//! CSV and its relatives.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use crate::{
    Unreadable,
    field::Fields,
    sheet::{Cell, MOST_TITLE_ROWS, Sheet},
};

/// Separates nothing, for a file of one column whose values hold commas.
const NO_SEPARATOR: u8 = 0x1f;
/// Added as a last line. A quote that is never closed swallows it.
const END: &str = "\0";

pub fn read(bytes: &[u8], fields: &Fields) -> Result<Sheet, Unreadable> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let encoding = if str::from_utf8(bytes).is_ok() {
        encoding_rs::UTF_8
    } else {
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Deny)
    };
    let (text, encoding, damaged) = encoding.decode(bytes);
    if damaged || text.contains(END) || text.starts_with("%PDF") {
        return Err(Unreadable(
            "The file holds bytes that are not text. Save it as XLSX, or as CSV in UTF-8.".into(),
        ));
    }
    let text =
        text.trim_end_matches('\x1a').replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    let text = format!("{}\n{END}", text.trim_start_matches('\u{feff}'));
    let (first, rest) = text.split_once('\n').unwrap_or_default();
    let (separator, text) = match first.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] => (*separator, rest),
        _ => (separator(&text, fields), text.as_str()),
    };
    let mut sheet = parse(text, separator, usize::MAX)?;
    if !bytes.is_ascii() && !encoding.name().starts_with("UTF") {
        sheet.notes.push(format!("The text was read as {}. Check that accents look right.", encoding.name()));
    }
    Ok(sheet)
}

/// The one under which the headings name the most fields.
fn separator(text: &str, fields: &Fields) -> u8 {
    let fit = |separator: &u8| {
        let sheet = parse(text, *separator, MOST_TITLE_ROWS).unwrap_or_default();
        sheet.headings(fields).and_then(|(named, at)| Some((named, sheet.lines.get(at)?.width)))
    };
    // Of equals, the last wins.
    [b'|', b'\t', b';', b',', NO_SEPARATOR].into_iter().max_by_key(fit).unwrap_or(b',')
}

fn parse(text: &str, separator: u8, most_lines: usize) -> Result<Sheet, Unreadable> {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader =
        builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut sheet, mut record, mut number) = (Sheet::default(), csv::StringRecord::new(), 0);
    while sheet.lines.len() < most_lines {
        // The reader skips empty lines, which a spreadsheet program counts.
        let ahead = text.bytes().skip(reader.position().byte() as usize);
        number += 1 + ahead.take_while(|&byte| byte == b'\n').count();
        let more =
            reader.read_record(&mut record).map_err(|_| Unreadable(format!("Row {number} is damaged.")))?;
        match record.iter().next_back() {
            Some(last) if more && !last.ends_with(END) => {}
            Some(last) if last != END && most_lines == usize::MAX => {
                return Err(Unreadable(format!("Row {number} opens a quotation mark that is never closed.")));
            }
            _ => break,
        }
        for (column, text) in record.iter().enumerate() {
            if let Some(cell) = Cell::of(unwrapped(text)) {
                sheet.push(number, Some(record.len()), column, cell)?;
            }
        }
    }
    Ok(sheet)
}

/// Exports write `="007"` to keep Excel from dropping the zeros.
fn unwrapped(text: &str) -> &str {
    let inner = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(text)
}
