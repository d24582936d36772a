//! Reads a spreadsheet, as people save it, into values that fit a schema. It never guesses a value.

mod column;
mod delimited;
mod field;
mod sheet;
mod table;
#[cfg(test)]
mod tests;
mod workbook;

pub use countersign_evidence::{DateOrder, DecimalMark};
use countersign_types::Schema;
use serde::{Deserialize, Serialize};
pub use table::{Column, Problem, Row, Table};

use crate::field::Fields;

pub const MOST_ROWS: usize = 50_000;
pub const MOST_BYTES: usize = 32 << 20;

/// What each row is to become.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub schema: &'a Schema,
    pub key: Key<'a>,
}

/// What tells rows apart, where each must be named once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key<'a> {
    None,
    /// A column of its own, headed "Key".
    Column,
    Field(&'a str),
}

/// What the person says of the file. It only settles values that can be read in two ways.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stated {
    pub decimal_mark: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
}

/// Why no row could be read, in whole sentences.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(String);

impl Layout<'_> {
    /// Takes CSV in any usual dialect, or XLSX. The content decides which.
    pub fn read(self, bytes: &[u8], stated: Stated) -> Result<Table, Unreadable> {
        let fields = Fields::of(self);
        Table::of(Self::sheet(bytes, &fields)?, &fields, self, stated)
    }

    /// Each row's cells with a tab between them, whether or not they fit the schema.
    pub fn texts(self, bytes: &[u8]) -> Result<Vec<String>, Unreadable> {
        let lines = Self::sheet(bytes, &Fields::of(self))?.lines;
        Ok(lines
            .iter()
            .map(|line| Vec::from_iter(line.cells.iter().map(|(_, cell)| cell.text())).join("\t"))
            .collect())
    }

    fn sheet(bytes: &[u8], fields: &Fields) -> Result<sheet::Sheet, Unreadable> {
        match bytes {
            _ if bytes.len() > MOST_BYTES => Err(Unreadable(format!(
                "The file is larger than {} MiB. Split it into several.",
                MOST_BYTES >> 20
            ))),
            [b'P', b'K', 3, 4, ..] => workbook::read(bytes, fields),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Err(Unreadable(
                "This is an old Excel file, or has a password. Save it as XLSX or CSV, without one.".into(),
            )),
            _ => delimited::read(bytes, fields),
        }
    }

    /// A CSV file with only the headings. Its byte order mark tells Excel that it is UTF-8.
    pub fn template(self) -> Vec<u8> {
        let fields = Fields::of(self);
        let mut writer = csv::WriterBuilder::new()
            .terminator(csv::Terminator::CRLF)
            .from_writer("\u{feff}".as_bytes().to_vec());
        // A heading must not start a formula. Writing to memory cannot fail.
        let headings = fields.headings().map(|heading| heading.trim_start_matches(['=', '+', '-', '@']));
        writer.write_record(headings).ok();
        writer.into_inner().unwrap_or_default()
    }
}
