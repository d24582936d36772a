//! XLSX, read cell by cell.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use rust_decimal::Decimal;
use ssfmt::{FormatOptions, NumberFormat};

use crate::{
    MOST_BYTES, Unreadable,
    column::{LOST_DIGITS, PERCENT},
    field::Fields,
    sheet::{Cell, MOST_TITLE_ROWS, Sheet},
};

const MOST_UNPACKED_BYTES: u64 = 256 << 20;
const MOST_SHEETS: usize = 50;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The first of the visible sheets whose headings name the most fields.
pub fn read(bytes: &[u8], fields: &Fields) -> Result<Sheet, Unreadable> {
    check_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let shown = workbook.sheets_metadata().iter();
    let shown =
        shown.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let names: Vec<_> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut best = None;
    for name in names.iter().take(MOST_SHEETS).rev() {
        let named = sheet(&mut workbook, name, MOST_TITLE_ROWS)?.headings(fields).map(|(named, _)| named);
        best = best.filter(|(most, _)| *most > named).or(Some((named, name)));
    }
    let (_, name) = best.ok_or_else(|| Unreadable("The workbook has no visible sheet.".into()))?;
    let mut sheet = sheet(&mut workbook, name, usize::MAX)?;
    if names.len() > 1 {
        sheet.notes.push(format!("Of {} sheets, only “{name:.60}” was read.", names.len()));
    }
    Ok(sheet)
}

/// Unpacks everything once, because the sizes that an archive states can be false.
fn check_size(bytes: &[u8]) -> Result<(), Unreadable> {
    let (mut archive, mut left) =
        (zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, MOST_UNPACKED_BYTES);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(damaged)?;
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

fn sheet(workbook: &mut Workbook<'_>, name: &str, most_lines: usize) -> Result<Sheet, Unreadable> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let codes =
        cells.styles().iter().map(|style| style.number_format.as_ref().map(|format| &format.format_code));
    let looks: Vec<_> = codes.map(|code| code.map_or(Look::Plain, |code| Look::of(code))).collect();
    // Many cells can share one long string.
    let (mut sheet, mut text_left) = (Sheet::default(), 2 * MOST_BYTES);
    while sheet.lines.len() <= most_lines
        && let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)?
    {
        let (row, column) = cell.get_position();
        if let Some(cell) = convert(cell.get_value(), looks.get(style).unwrap_or(&Look::Plain)) {
            text_left = text_left.checked_sub(cell.text().len()).ok_or_else(too_large)?;
            sheet.push(row as usize + 1, None, column as usize, cell)?;
        }
    }
    Ok(sheet)
}

/// What a number format says about the meaning of a number.
enum Look {
    Plain,
    Percent,
    /// Such as `00000`, for a postcode.
    Padded(NumberFormat),
}

impl Look {
    fn of(code: &str) -> Self {
        match code {
            _ if code.ends_with('%') && !code.ends_with("\\%") => Self::Percent,
            _ if code.starts_with("00") => NumberFormat::parse(code).map_or(Self::Plain, Self::Padded),
            _ => Self::Plain,
        }
    }
}

fn convert(value: &DataRef<'_>, look: &Look) -> Option<Cell> {
    match value {
        DataRef::Empty => None,
        DataRef::SharedString(text) => Cell::of(&text.replace("\r\n", "\n")),
        DataRef::String(text) | DataRef::DurationIso(text) => Cell::of(&text.replace("\r\n", "\n")),
        DataRef::DateTimeIso(text) => Cell::of(text.trim_end_matches("T00:00:00")),
        DataRef::Bool(yes) => Cell::of(if *yes { "TRUE" } else { "FALSE" }),
        DataRef::Int(whole) => Some(number(*whole as f64, look)),
        DataRef::Float(float) => Some(number(*float, look)),
        DataRef::Error(error) => Some(Cell::Broken(format!("holds the formula error {error}"))),
        DataRef::DateTime(moment) if moment.is_duration() => {
            let seconds = (moment.as_f64() * 86_400.0).round() as i64;
            Cell::of(&format!("{}:{:02}:{:02}", seconds / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60))
        }
        DataRef::DateTime(moment) if !(0.0..2_958_466.0).contains(&moment.as_f64()) => {
            Some(Cell::Broken("holds a date that does not exist".to_owned()))
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let (date, time) =
                (format!("{year}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            Cell::of(&match (hour, minute, second) {
                _ if moment.as_f64() < 1.0 => time,
                (0, 0, 0) => date,
                _ => format!("{date} {time}"),
            })
        }
    }
}

fn number(float: f64, look: &Look) -> Cell {
    // Excel keeps 15 digits, which hides the dust of binary fractions.
    let exact = Decimal::from_scientific(&format!("{float:.14e}")).ok().filter(|_| float.abs() < 1e15);
    let Some(exact) = exact.map(|exact| exact.normalize()) else {
        return Cell::Broken(LOST_DIGITS.to_owned());
    };
    match look {
        Look::Plain => Cell::Number(exact, exact.to_string()),
        Look::Percent => Cell::Text(format!("{}{PERCENT}", (exact * Decimal::ONE_HUNDRED).normalize())),
        Look::Padded(format) => {
            let shown = format.try_format(float, &FormatOptions::default());
            Cell::Number(exact, shown.unwrap_or_else(|_| exact.to_string()))
        }
    }
}

fn damaged<E>(_: E) -> Unreadable {
    Unreadable("This is not an XLSX workbook, or it is damaged. Save it again as XLSX or CSV.".into())
}

fn too_large() -> Unreadable {
    Unreadable("The workbook is too large once it is unpacked. Save only the rows to import.".into())
}
