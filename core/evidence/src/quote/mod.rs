//! Finds a quote in its source. Spacing, hyphenation, case and quote marks may differ; words may not.

mod numbers;
mod squeeze;
#[cfg(test)]
mod tests;

use std::{ops::Range, sync::OnceLock};

use memchr::memmem::Finder;
use numbers::Numbers;
use squeeze::{Gap, Squeezed};

/// Models close a quote with these whether or not the source does.
const CLOSERS: [char; 8] = ['.', ',', ';', ':', '!', '?', '…', '。'];

/// Words that are in any text, and so show nothing. Shorter words never count.
const FILLERS: &str = "the and for but not you are was were has have had this that with from they their your our \
    its can will would please hello dear thanks der die das den dem des ein eine einen und ist sind ich sie wir \
    mit von für nicht bitte hallo los las una del que con por para hola les une est sont pas pour avec dans qui \
    vous nous bonjour";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Absent,
    Trivial,
}

/// A text that is read once, to find many quotes in.
pub struct Source<'a> {
    original: &'a str,
    squeezed: Squeezed,
    /// Read when the first quote with a digit is found.
    numbers: OnceLock<Numbers>,
}

impl<'a> Source<'a> {
    pub fn new(original: &'a str) -> Self {
        Self { original, squeezed: Squeezed::new(original), numbers: OnceLock::new() }
    }

    /// The bytes of the source that the quote first covers.
    pub fn find(&self, quote: &str) -> Result<Range<usize>, Miss> {
        self.find_within(quote, 0..self.original.len())
    }

    /// As [`Self::find`], for a quote that must start in these bytes of the source. It may run on past them.
    pub fn find_within(&self, quote: &str, bytes: Range<usize>) -> Result<Range<usize>, Miss> {
        let quote = quote.trim();
        if !quote.is_empty()
            && quote == self.original.trim()
            && bytes.start <= self.original.len() - self.original.trim_start().len()
        {
            let start = self.original.len() - self.original.trim_start().len();
            return Ok(start..start + quote.len());
        }
        let wanted = Squeezed::new(quote.trim_start_matches("...").trim_start_matches('…'));
        let words = wanted.text.trim_end_matches(CLOSERS);
        if words.is_empty() || (is_trivial(quote) && words != self.squeezed.text.trim_end_matches(CLOSERS)) {
            return Err(Miss::Trivial);
        }
        self.search(quote, words, &wanted, bytes).ok_or(Miss::Absent)
    }

    fn search(
        &self,
        quote: &str,
        words: &str,
        wanted: &Squeezed,
        bytes: Range<usize>,
    ) -> Option<Range<usize>> {
        let (source, finder) = (&self.squeezed, Finder::new(words));
        let mut from = source.position(bytes.start);
        let until = source.text.len().min(source.position(bytes.end) + words.len() - 1);
        let has_digits = quote.contains(|c| crate::figure::digit(c).is_some());
        // Only a quote that overlaps itself in very repetitive text has more candidates. It fails,
        // which keeps the search linear.
        for _ in 0..16 * (source.text.len() / words.len() + 1) {
            let start = from + finder.find(source.text.as_bytes().get(from..until)?)?;
            let end = start + words.len();
            let whole_words = source.gap(start) == Gap::Break && source.gap(end) == Gap::Break;
            if whole_words && (1..words.len()).all(|at| wanted.gap(at).agrees_with(source.gap(start + at))) {
                let closed = source.text.get(start..)?.starts_with(&wanted.text);
                let range =
                    source.original_range(start..if closed { start + wanted.text.len() } else { end })?;
                if !has_digits {
                    return Some(range);
                }
                let numbers = self.numbers.get_or_init(|| Numbers::new(self.original));
                if let Some(range) = numbers.quoted_whole(self.original, range, quote) {
                    return Some(range);
                }
            }
            from = source.text.ceil_char_boundary(start + 1);
        }
        None
    }
}

fn is_trivial(quote: &str) -> bool {
    let tells = |word: &str| {
        // Two digits, or two characters of a script such as Chinese, can carry a fact.
        let shortest = if word.chars().all(|c| c.is_alphabetic() && c < '\u{1100}') { 3 } else { 2 };
        word.chars().count() >= shortest && !FILLERS.split(' ').any(|filler| filler == word)
    };
    let words = quote.split(|c: char| c.is_whitespace() || matches!(c, '\'' | '’'));
    !words
        .map(|word| word.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""))
        .any(|word| tells(&word))
}
