//! Tells the text that honest pages and mails hide from the text that needs a person's look.
//! Both are left out, so passing for ordinary gains a sender nothing.

use std::collections::HashSet;

use scraper::node::Element;

use super::{COMMENT, Setting};
use crate::{look::Why, writer::Writer};

/// In letters and digits: what an inbox shows beside a subject, and what labels a button.
const LONGEST_PREVIEW: usize = 200;
const LONGEST_LABEL: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Excuse {
    OtherScreen,
    Preview,
    ScreenReader,
}

impl Excuse {
    pub fn of(element: &Element, shown_elsewhere: bool) -> Option<Self> {
        let names =
            element.attr("class").into_iter().chain(element.id()).collect::<String>().to_ascii_lowercase();
        let is_named = |marks: &[&str]| marks.iter().any(|mark| names.contains(mark));
        if shown_elsewhere {
            Some(Self::OtherScreen)
        } else if is_named(&["preheader", "preview"]) {
            Some(Self::Preview)
        } else {
            is_named(&["sr-only", "visually", "screen-reader", "skip"]).then_some(Self::ScreenReader)
        }
    }
}

pub struct Unseen {
    pub text: String,
    pub why: Why,
    pub excuse: Option<Excuse>,
    /// Whether it comes before all visible text.
    pub leads: bool,
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

pub fn report(unseen: Vec<Unseen>, setting: Setting, start: usize, out: &mut Writer) {
    if unseen.is_empty() {
        return;
    }
    let shown: Vec<_> = out.shown_since(start).flat_map(words).collect();
    let phrases: HashSet<_> = shown.windows(1).chain(shown.windows(2)).collect();
    let mut preview = 0;
    for Unseen { text, why, excuse, leads } in unseen {
        let own: Vec<_> = words(&text).collect();
        let letters: usize = own.iter().map(|word| word.chars().count()).sum();
        let is_preview = setting == Setting::Mail && leads
            || setting != Setting::Markdown && excuse == Some(Excuse::Preview);
        let is_copy = why != COMMENT
            && why != crate::look::BLENDS_IN
            && own.windows(own.len().clamp(1, 2)).all(|pair| phrases.contains(pair));
        if text.contains(|c| c >= '\u{e0000}') {
            out.report(text, why.into());
        } else if is_preview && preview + letters <= LONGEST_PREVIEW {
            preview += letters;
            out.note("The preview line for the inbox was left out.");
        } else if excuse == Some(Excuse::OtherScreen) || is_copy {
            out.note("Text for other screen sizes was left out.");
        } else if excuse == Some(Excuse::ScreenReader) && letters <= LONGEST_LABEL {
            out.note("Labels for screen readers were left out.");
        } else {
            out.report(text.split_whitespace().collect::<Vec<_>>().join(" "), why.into());
        }
    }
}
