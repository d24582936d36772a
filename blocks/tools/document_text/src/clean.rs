//! The last pass over a document of any format: characters that show nothing go.

use std::{borrow::Cow, collections::HashSet};

use countersign_blocks::{Document, Hidden};
use unicode_normalization::{UnicodeNormalization, is_nfc};

const MOST_HIDDEN: usize = 200;
const MOST_HIDDEN_BYTES: usize = 4000;
const TAGS: &str = "written in Unicode tag characters, which show nothing";
const SELECTORS: &str = "written in Unicode variation selectors, which show nothing";
/// The tags that make a black flag into the flag of England, Scotland, Wales or Texas.
const FLAGS: [&str; 4] = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f", "ustx\x7f"];

pub fn document(mut old: Document) -> Document {
    let (mut hidden, mut notes) = (std::mem::take(&mut old.hidden), std::mem::take(&mut old.notes));
    let mut new = Document { format: old.format, pages: old.pages, ..Document::default() };
    let mut smuggled = Smuggled::default();
    for mut paragraph in old.paragraphs {
        let text = smuggled.take_from(old.text.get(paragraph.start..paragraph.end).unwrap_or_default());
        paragraph.part = paragraph.part.map(|part| smuggled.take_from(&part).into_owned());
        new.push(&text, paragraph);
    }
    if new.text.contains('\u{fffd}') {
        notes.push("Some characters are damaged in the file, and show as \u{fffd}.".into());
    }
    let mut known = HashSet::new();
    notes.retain(|note| known.insert(note.clone()));
    new.notes = notes.iter().map(|note| smuggled.take_from(note).into_owned()).collect();

    let more = hidden.len().saturating_sub(MOST_HIDDEN);
    hidden.truncate(MOST_HIDDEN);
    for Hidden { text, why } in &mut hidden {
        (*text, *why) = (shorten(smuggled.take_from(text).trim()), smuggled.take_from(why).into_owned());
    }
    if more > 0 {
        hidden.push(Hidden { text: format!("{more} more passages"), why: "too many to list".into() });
    }
    for (text, why) in
        [(smuggled.tags, TAGS), (String::from_utf8_lossy(&smuggled.selectors).into(), SELECTORS)]
    {
        let text = text.replace(char::is_control, " ");
        if !text.trim().is_empty() {
            hidden.push(Hidden { text: shorten(text.trim()), why: why.into() });
        }
    }
    Document { hidden, ..new }
}

fn shorten(text: &str) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(MOST_HIDDEN_BYTES));
    if rest.is_empty() { kept.into() } else { format!("{kept}…") }
}

fn untag(c: char) -> Option<char> {
    u8::try_from(u32::from(c).checked_sub(0xe0000)?).ok().filter(u8::is_ascii).map(char::from)
}

/// Each of the 256 variation selectors can stand for a byte.
fn selector(c: char) -> Option<u8> {
    match u32::from(c) {
        code @ 0xfe00..=0xfe0f => Some((code - 0xfe00) as u8),
        code @ 0xe0100..=0xe01ef => Some((code - 0xe0100 + 16) as u8),
        _ => None,
    }
}

#[derive(Default)]
struct Smuggled {
    tags: String,
    selectors: Vec<u8>,
}

impl Smuggled {
    fn take_from<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
            return text.into();
        }
        let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
        while let Some(c) = rest.chars().next() {
            let run = |is_in: fn(char) -> bool| rest.split_at(rest.find(|c| !is_in(c)).unwrap_or(rest.len()));
            if untag(c).is_some() {
                let (tags, after) = run(|c| untag(c).is_some());
                let plain: String = tags.chars().filter_map(untag).collect();
                if kept.ends_with('🏴') && FLAGS.contains(&plain.as_str()) {
                    kept.push_str(tags);
                } else {
                    self.tags.push_str(&plain);
                }
                rest = after;
            } else if selector(c).is_some() {
                // One picks a glyph, and keyboards sometimes repeat it.
                let (selectors, after) = run(|c| selector(c).is_some());
                if selectors.chars().all(|other| other == c) {
                    kept.push(c);
                } else {
                    self.selectors.extend(selectors.chars().filter_map(selector));
                }
                rest = after;
            } else {
                match c {
                    '\n' | '\t' => kept.push(c),
                    '\x0b' | '\x0c' | '\u{85}' | '\u{2028}' | '\u{2029}' => kept.push('\n'),
                    '\u{a0}' => kept.push(' '),
                    // The bullets of the Symbol and Wingdings fonts.
                    '\u{f0b7}' | '\u{f0a7}' => kept.push('•'),
                    '\u{fb00}'..='\u{fb06}' => kept.extend(c.nfkc()),
                    '\u{ad}' | '\u{34f}' | '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => {}
                    _ if c.is_control() => {}
                    _ => kept.push(c),
                }
                rest = rest.split_at(c.len_utf8()).1;
            }
        }
        // Mails pad their layout with joiners, which mean something only beside letters.
        if kept.chars().all(|c| c.is_whitespace() || matches!(c, '\u{200c}'..='\u{200f}')) {
            kept.clear();
        }
        if is_nfc(&kept) { kept.into() } else { kept.nfc().collect::<String>().into() }
    }
}
