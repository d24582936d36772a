//! A page as rows of cells, and the values that stand beside or under a label.

use regex::Regex;

use super::labels;

/// A longer cell is running text, and no label.
const LONGEST_CELL: usize = 300;
const MOST_CELLS: usize = 40;
const TALLEST_STACK: usize = 12;

pub struct Row<'a> {
    pub text: &'a str,
    pub cells: Vec<&'a str>,
    /// An empty line stands before it.
    pub apart: bool,
}

pub struct Sheet<'a> {
    pub text: &'a str,
    pub rows: Vec<Row<'a>>,
}

/// Where a label stands.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub row: usize,
    pub column: usize,
    pub before: &'a str,
    /// The rest of its cell.
    pub after: &'a str,
}

impl<'a> Sheet<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut rows, mut apart) = (Vec::new(), true);
        for line in text.trim_start_matches('\u{feff}').lines() {
            let cells = line.split(['\t', '|']).flat_map(|cell| cell.split("  ")).map(str::trim);
            let cells: Vec<_> =
                cells.filter(|cell| cell.contains(|c| !matches!(c, '-' | '=' | '_' | ':'))).collect();
            if cells.is_empty() {
                apart = true;
            } else {
                rows.push(Row { text: line.trim(), cells, apart: std::mem::take(&mut apart) });
            }
        }
        Self { text, rows }
    }

    pub fn places(&self, label: &Regex) -> Vec<Place<'a>> {
        let mut places = Vec::new();
        for (row, Row { cells, .. }) in self.rows.iter().enumerate() {
            let cells = cells.iter().take(MOST_CELLS).enumerate();
            for (column, &cell) in cells.filter(|(_, cell)| cell.len() <= LONGEST_CELL) {
                places.extend(label.find_iter(cell).filter_map(|found| {
                    let (before, after) = (cell.get(..found.start())?, bare(cell.get(found.end()..)?));
                    Some(Place { row, column, before, after })
                }));
            }
        }
        places
    }

    pub fn cell(&self, row: usize, column: usize) -> Option<&'a str> {
        self.rows.get(row)?.cells.get(column).copied()
    }

    /// The label's value: in its own cell, or else in the next one, or else below.
    pub fn value<T>(&self, place: Place<'a>, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        if !place.after.is_empty() {
            return read(place.after);
        }
        let beside = self.cell(place.row, place.column + 1).map(bare);
        beside.and_then(&read).or_else(|| read(self.below(place)?))
    }

    /// The different values of a label that is the invoice's own.
    pub fn values<T: Ord>(&self, label: &Regex, read: impl Fn(&'a str) -> Option<T>) -> Vec<T> {
        let own =
            self.places(label).into_iter().filter(|place| !labels::OTHER.is_match(last_words(place.before)));
        distinct(own.filter_map(|place| self.value(place, &read)))
    }

    /// Labels that are stacked have their values stacked below them, in the same order.
    fn below(&self, Place { row, column, .. }: Place<'a>) -> Option<&'a str> {
        let is_label = |row: &&Row<'_>| row.cells.len() == 1 && row.text.ends_with(':');
        let (above, from) = self.rows.split_at_checked(row)?;
        let height = match from.iter().take(TALLEST_STACK).take_while(is_label).count() {
            0 => 1,
            rest => rest + above.iter().rev().take(TALLEST_STACK).take_while(is_label).count(),
        };
        let (own, under) = (from.first()?, from.get(height)?);
        (own.cells.len() == under.cells.len()).then(|| under.cells.get(column).copied())?
    }
}

fn bare(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ':' | '#' | '.' | '：'))
}

fn last_words(text: &str) -> &str {
    let text = text.trim_end();
    text.rmatch_indices(' ').nth(1).and_then(|(at, _)| text.get(at..)).unwrap_or(text)
}

pub fn distinct<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut values = Vec::from_iter(values);
    values.sort();
    values.dedup();
    values
}

/// The one value of the first list that has any. What is said in two ways is not guessed.
pub fn only<T>(lists: impl IntoIterator<Item = Vec<T>>) -> Option<T> {
    let mut first = lists.into_iter().find(|values| !values.is_empty())?;
    first.pop().filter(|_| first.is_empty())
}
