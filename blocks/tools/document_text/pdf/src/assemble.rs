//! Joins the pages, and settles what takes the whole document to know.

use std::{cell::LazyCell, collections::BTreeMap};

use countersign_blocks::{Document, Hidden, Paragraph};
use foldhash::{HashMap, HashSet};

use crate::layout::{BREAK, Block};
use crate::page::{Note, PageText};

pub fn document(pages: Vec<PageText>) -> Document {
    let mut document =
        Document { format: "pdf".to_owned(), pages: pages.len() as u32, ..Document::default() };
    let blocks = || pages.iter().flat_map(|page| &page.blocks);
    let vocabulary = LazyCell::new(|| HashSet::from_iter(blocks().flat_map(|block| words(&block.text))));
    let mut margins = HashMap::<String, u32>::default();
    for block in blocks().filter(|block| block.margin.is_some()) {
        *margins.entry(without_digits(block)).or_default() += 1;
    }
    let mut notes = BTreeMap::<Note, Vec<u32>>::new();
    for (number, page) in (1..).zip(&pages) {
        for block in &page.blocks {
            let repeats = |_: &&str| margins.get(&without_digits(block)).is_some_and(|&count| count > 1);
            let area = [block.area.x0, block.area.y0, block.area.x1, block.area.y1];
            let place = Paragraph {
                page: Some(number),
                area: Some(area.map(|share| (share.clamp(0.0, 1.0) * 1e4).round() as f32 / 1e4)),
                part: block.margin.filter(repeats).map(str::to_owned),
                ..Paragraph::default()
            };
            document.push(&mend(&block.text, |word| vocabulary.contains(word)), place);
        }
        for (why, text) in &page.unseen {
            // A lone white dot or letter is a spacer, and a browser draws the lines at a page break on both pages.
            let is_spacer = text.chars().filter(|char| char.is_alphanumeric()).count() < 2;
            let is_repeat = why.is_cut_off() && words(text).all(|word| vocabulary.contains(word));
            if !is_spacer && !is_repeat {
                let why = format!("Text on page {number} {}.", why.why());
                document.hidden.push(Hidden { text: text.clone(), why });
            }
        }
        page.notes.iter().for_each(|note| notes.entry(*note).or_default().push(number));
    }
    document.notes = notes.into_iter().map(|(note, pages)| sentence(note, &pages)).collect();
    document
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|char: char| !char.is_alphanumeric() && char != BREAK).filter(|word| !word.is_empty())
}

fn without_digits(block: &Block) -> String {
    block.text.chars().filter(|char| !char.is_numeric()).collect()
}

/// Joins the words that a hyphen broke across lines. The hyphen stays in what looks like a compound:
/// the document uses a half as a word, and never the two as one.
fn mend(text: &str, is_used: impl Fn(&str) -> bool) -> String {
    let (mut mended, mut head) = (String::with_capacity(text.len()), None);
    let is_edge = |char: char| !char.is_alphanumeric();
    for part in text.split(BREAK) {
        if let (Some(head), Some(tail)) = (head, part.split(is_edge).next()) {
            let is_word = |half: &str| half.chars().count() > 3 && is_used(half);
            if (is_word(head) || is_word(tail)) && !is_used(&format!("{head}{tail}")) {
                mended.push('-');
            }
        }
        mended.push_str(part);
        head = part.rsplit(is_edge).next();
    }
    mended
}

fn sentence(note: Note, pages: &[u32]) -> String {
    let ranges = pages.chunk_by(|one, next| one + 1 == *next).map(|range| match range {
        [first, .., last] => format!("{first} to {last}"),
        _ => range.iter().map(u32::to_string).collect(),
    });
    let list = ranges.collect::<Vec<_>>().join(", ");
    let (pages, has, is) = match pages {
        [_] => (format!("Page {list}"), "has", "is a scan"),
        _ => (format!("Pages {list}"), "have", "are scans"),
    };
    match note {
        Note::Scan => format!("{pages} {is}, read by OCR."),
        Note::NoCharacterMap => format!("{pages} {has} text without a usable character map, read by OCR."),
        Note::NothingInPicture => format!("{pages} {has} a picture in which OCR found no text."),
        Note::TextLayer => format!("{pages} {is}, read from the file's own text layer."),
        Note::UnknownCharacters => {
            format!("{pages} {has} characters that the font does not name, shown as \u{fffd}.")
        }
        Note::BrokenFont => format!("{pages} {has} a damaged font, so some text may be missing."),
        Note::Overflow => {
            format!("{pages} {has} a line that is cut off at an edge. The rest of it is left out.")
        }
        Note::Picture => format!("{pages} {has} a picture. Any text in it was not read."),
    }
}
