//! Collects what a reader finds, as paragraphs, rows and hidden passages.

use countersign_blocks::{Document, Hidden, Paragraph};

use crate::{
    error::{Result, Unreadable},
    limits,
    look::Why,
};

/// A row with more text than this, in cells of several paragraphs, lays out a page and holds no record.
const LONGEST_ROW: usize = 400;
const CELL_GAP: &str = " | ";

#[derive(Default)]
pub struct Writer {
    /// Where the next paragraphs are, if not in the body.
    pub part: Option<String>,
    pub hidden: Vec<Hidden>,
    notes: Vec<String>,
    done: Vec<(String, Paragraph)>,
    bytes: usize,
    open: String,
    /// A list's number, which waits for the item's first words.
    marker: String,
    /// Whether nothing has been shown since the last hidden passage.
    hiding: bool,
}

impl Writer {
    pub fn fill(format: &str, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Document> {
        let mut out = Self::default();
        write(&mut out)?;
        out.end_paragraph()?;
        // Templates hide rules, dots and spaces, which say nothing.
        out.hidden.retain(|hidden| hidden.text.chars().any(|c| c.is_alphanumeric() || c >= '\u{e0000}'));
        let mut document =
            Document { format: format.into(), hidden: out.hidden, notes: out.notes, ..Document::default() };
        out.done.into_iter().for_each(|(text, place)| document.push(&text, place));
        Ok(document)
    }

    pub fn write(&mut self, text: &str, unseen: Option<Why>) {
        match unseen {
            None => self.show(text),
            Some(why) => {
                // A white space still parts two words.
                if text.trim().is_empty() && !text.is_empty() {
                    self.space();
                }
                self.hide(text, why);
            }
        }
    }

    pub fn show(&mut self, text: &str) {
        let text = if self.marker.is_empty() { text } else { text.trim_start() };
        if !text.trim_start().is_empty() {
            self.open.push_str(&std::mem::take(&mut self.marker));
            self.hiding = false;
        }
        self.open.push_str(text);
    }

    /// A space, unless the line is empty or ends in one.
    pub fn space(&mut self) {
        if !self.open.is_empty() && !self.open.ends_with([' ', '\n']) {
            self.open.push(' ');
        }
    }

    /// A new line, or a new paragraph after an empty line.
    pub fn line_break(&mut self) -> Result<()> {
        self.open.truncate(self.open.trim_end_matches([' ', '\u{a0}']).len());
        if self.open.ends_with('\n') {
            return self.end_paragraph();
        }
        self.open.push('\n');
        Ok(())
    }

    pub fn hide(&mut self, text: &str, why: &str) {
        match self.hidden.last_mut() {
            Some(last) if self.hiding && last.why == why => last.text.push_str(text),
            _ if text.trim().is_empty() => return,
            _ => self.hidden.push(Hidden { text: text.into(), why: why.into() }),
        }
        (self.hiding, self.bytes) = (true, self.bytes + text.len());
    }

    /// A finding that stands by itself.
    pub fn report(&mut self, text: String, why: String) {
        self.hidden.push(Hidden { text, why });
        self.hiding = false;
    }

    pub fn note(&mut self, note: &str) {
        if !self.notes.iter().rev().take(16).any(|known| known == note) {
            self.notes.push(note.into());
        }
    }

    pub fn mark_item(&mut self, marker: &str) {
        self.marker = if marker.is_empty() { String::new() } else { format!("{marker} ") };
    }

    pub fn end_paragraph(&mut self) -> Result<()> {
        if let Some(last) = self.hidden.last_mut().filter(|last| self.hiding && !last.text.ends_with('\n')) {
            last.text.push('\n');
        }
        let text = self.open.trim().to_owned();
        self.open.clear();
        self.push(text, Paragraph::default())
    }

    fn push(&mut self, text: String, place: Paragraph) -> Result<()> {
        self.bytes += text.len();
        if self.bytes > limits::TEXT_BYTES || self.done.len() > limits::PARAGRAPHS {
            return Err(Unreadable::TooMuchText);
        }
        if !text.is_empty() {
            let part = match (&self.part, place.part) {
                (Some(outer), Some(inner)) => Some(format!("{outer}, {inner}")),
                (outer, inner) => inner.or_else(|| outer.clone()),
            };
            self.done.push((text, Paragraph { part, ..place }));
        }
        Ok(())
    }

    /// Ends the paragraph, and gives the position of the next.
    pub fn position(&mut self) -> Result<usize> {
        self.end_paragraph()?;
        Ok(self.done.len())
    }

    pub fn shown_since(&self, position: usize) -> impl Iterator<Item = &str> {
        self.done.iter().skip(position).map(|(text, _)| text.as_str())
    }

    /// A row of a sheet. Empty cells keep their place, so that values stay under their headings.
    pub fn cells<'a>(&mut self, cells: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut gaps = 0;
        for cell in cells {
            for (index, line) in cell.lines().map(str::trim).filter(|line| !line.is_empty()).enumerate() {
                self.open.extend(std::iter::repeat_n(CELL_GAP, std::mem::take(&mut gaps)));
                self.show(if index == 0 { "" } else { " " });
                self.show(line);
            }
            gaps += 1;
        }
        self.end_paragraph()
    }

    /// Joins what was written since the first of `starts` into one row, with a cell from each on.
    pub fn join_row(&mut self, starts: &[usize]) -> Result<()> {
        let end = self.position()?;
        let ends = starts.iter().skip(1).chain([&end]);
        let cells: Vec<_> =
            starts.iter().zip(ends).filter_map(|(&from, &to)| self.done.get(from..to)).collect();
        if cells.iter().filter(|cell| !cell.is_empty()).count() < 2 {
            return Ok(());
        }
        let mut length = 0;
        let is_layout = cells.iter().any(|cell| cell.len() > 1)
            && cells.iter().copied().flatten().any(|(text, _)| {
                length += text.len();
                length > LONGEST_ROW || text.contains(CELL_GAP)
            });
        if is_layout {
            return Ok(());
        }
        let join =
            |cell: &&[(String, _)]| cell.iter().map(|(text, _)| text.as_str()).collect::<Vec<_>>().join(" ");
        let cells: Vec<String> = cells.iter().map(join).collect();
        let replaced = self.done.drain(starts.first().map_or(end, |&first| first)..);
        self.bytes -= replaced.map(|(text, _)| text.len()).sum::<usize>();
        self.cells(cells.iter().map(String::as_str))
    }

    /// Adds a file that lies within this one.
    pub fn embed(&mut self, document: Document) -> Result<()> {
        self.end_paragraph()?;
        for place in document.paragraphs {
            self.push(document.text.get(place.start..place.end).unwrap_or_default().into(), place)?;
        }
        let within = self.part.as_ref().map(|part| format!("{part}: ")).unwrap_or_default();
        self.notes.extend(document.notes.iter().map(|note| format!("{within}{note}")));
        for Hidden { text, why } in document.hidden {
            self.report(text, format!("{within}{why}"));
        }
        Ok(())
    }
}
