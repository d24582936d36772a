//! Cells as a file holds them. Only filled ones are kept, so a far-off cell costs nothing.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use crate::{MOST_ROWS, Unreadable, field::Fields};

/// How many filled rows are searched for the headings.
pub const MOST_TITLE_ROWS: usize = 50;
const MOST_CELLS: usize = 2_500_000;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Text(String),
    /// With the text that it stands for, which keeps leading zeros.
    Number(Decimal, String),
    /// Reads on from the column's name.
    Broken(String),
}

#[derive(Default)]
pub struct Line {
    /// As a spreadsheet program shows it.
    pub number: usize,
    /// In a CSV file, the number of cells, empty ones too.
    pub width: Option<usize>,
    /// By column, from 0.
    pub cells: Vec<(usize, Cell)>,
}

#[derive(Default)]
pub struct Sheet {
    pub lines: Vec<Line>,
    /// How the file was read.
    pub notes: Vec<String>,
    cells: usize,
}

impl Cell {
    pub fn of(text: &str) -> Option<Self> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
        (!text.is_empty()).then(|| Self::Text(text.to_owned()))
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Number(_, text) => text,
            Self::Broken(_) => "",
        }
    }
}

impl Sheet {
    pub fn push(
        &mut self,
        number: usize,
        width: Option<usize>,
        column: usize,
        cell: Cell,
    ) -> Result<(), Unreadable> {
        match self.lines.last_mut().filter(|line| line.number == number) {
            Some(line) => line.cells.push((column, cell)),
            None => self.lines.push(Line { number, width, cells: vec![(column, cell)] }),
        }
        self.cells += 1;
        if self.lines.len() > MOST_ROWS + MOST_TITLE_ROWS || self.cells > MOST_CELLS {
            return Err(too_many());
        }
        Ok(())
    }

    /// The first of the lines that name the most fields: how many, and its index.
    pub fn headings(&self, fields: &Fields) -> Option<(usize, usize)> {
        let named = self.lines.iter().take(MOST_TITLE_ROWS).map(|line| {
            line.cells
                .iter()
                .filter_map(|(_, cell)| fields.headed(cell.text()))
                .collect::<BTreeSet<_>>()
                .len()
        });
        named.zip(0..).filter(|(count, _)| *count > 0).min_by_key(|&(count, _)| std::cmp::Reverse(count))
    }
}

pub fn too_many() -> Unreadable {
    Unreadable(format!(
        "One import takes up to {MOST_ROWS} rows and {MOST_CELLS} filled cells. Split the file into several."
    ))
}

/// 0 is A, and 26 is AA.
pub fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.to_string() } else { format!("{}{last}", letters(column / 26 - 1)) }
}
