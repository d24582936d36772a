//! Text without what may differ in a quote, and with a record of where its words end.

use std::ops::Range;

use unicode_normalization::char::{decompose_canonical, decompose_compatible, is_combining_mark};

/// What stood before a character.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    /// Nothing: the word or number goes on.
    None,
    /// "co-operate" is also "cooperate" and "co operate", but "now here" is never "nowhere".
    Hyphen,
    Break,
}

impl Gap {
    pub fn agrees_with(self, other: Self) -> bool {
        self == other || self == Self::Hyphen || other == Self::Hyphen
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Letter,
    Digit,
    /// Punctuation, a symbol, or a character of a script that is written without spaces.
    Single,
    Accent,
    Space,
    Hyphen,
    Apostrophe,
}

/// One for each byte of the squeezed text.
#[derive(Clone, Copy)]
struct Origin {
    start: u32,
    length: u8,
    gap: Gap,
}

pub(super) struct Squeezed {
    pub text: String,
    origins: Vec<Origin>,
}

impl Squeezed {
    pub fn new(original: &str) -> Self {
        let capacity = original.len();
        let mut squeezed =
            Self { text: String::with_capacity(capacity), origins: Vec::with_capacity(capacity) };
        // The kind of the character just before, and the gap that a letter or digit would get.
        let (mut previous, mut pending) = (Kind::Space, Gap::Break);
        for (at, c) in original.char_indices() {
            let Ok(start) = u32::try_from(at) else { break };
            let next = || original.get(at + c.len_utf8()..).and_then(|rest| rest.chars().next()).map(kind);
            let mut keep = |part, gap| squeezed.push(part, Origin { start, length: c.len_utf8() as u8, gap });
            normalise(c, |part| {
                let current = kind(part);
                let in_word = matches!(previous, Kind::Letter | Kind::Digit);
                pending = match current {
                    Kind::Letter | Kind::Digit => {
                        keep(part, pending);
                        Gap::None
                    }
                    Kind::Accent => return keep(part, Gap::None),
                    // A sign, a range or a separator belongs to its number: 5 is not in -5 or in 1.5.
                    Kind::Hyphen if previous != Kind::Letter && next() == Some(Kind::Digit) => {
                        keep('-', if in_word { Gap::None } else { Gap::Break });
                        Gap::None
                    }
                    Kind::Single
                        if matches!(part, '.' | ',')
                            && previous == Kind::Digit
                            && next() == Some(Kind::Digit) =>
                    {
                        keep(part, Gap::None);
                        Gap::None
                    }
                    Kind::Single => {
                        keep(part, Gap::Break);
                        Gap::Break
                    }
                    // "can" is not in "can't", but "eau" is in "l'eau".
                    Kind::Apostrophe if in_word && next() == Some(previous) => {
                        keep('\'', Gap::None);
                        if previous == Kind::Digit { Gap::None } else { Gap::Break }
                    }
                    Kind::Hyphen if previous == Kind::Letter => Gap::Hyphen,
                    Kind::Hyphen if previous == Kind::Digit && next() == Some(Kind::Letter) => Gap::Hyphen,
                    // A word that is hyphenated at the end of a line goes on after it.
                    Kind::Space if pending == Gap::Hyphen && part.is_whitespace() => Gap::Hyphen,
                    Kind::Space | Kind::Hyphen | Kind::Apostrophe => Gap::Break,
                };
                previous = current;
            });
        }
        squeezed
    }

    fn push(&mut self, c: char, origin: Origin) {
        self.text.push(c);
        self.origins.push(origin);
        self.origins.resize(self.text.len(), Origin { gap: Gap::None, ..origin });
    }

    pub fn gap(&self, at: usize) -> Gap {
        self.origins.get(at).map_or(Gap::Break, |origin| origin.gap)
    }

    /// Where the original's byte, or the next one that was kept, is in the squeezed text.
    pub fn position(&self, byte: usize) -> usize {
        self.origins.partition_point(|origin| (origin.start as usize) < byte)
    }

    pub fn original_range(&self, range: Range<usize>) -> Option<Range<usize>> {
        let origins = self.origins.get(range)?;
        let (first, last) = (origins.first()?, origins.last()?);
        Some(first.start as usize..last.start as usize + usize::from(last.length))
    }
}

/// Lower case, with ligatures and wide forms undone and accents set apart. 10² does not become 102.
#[inline]
fn normalise(c: char, mut emit: impl FnMut(char)) {
    if c.is_ascii() {
        return emit(c.to_ascii_lowercase());
    }
    let lower = |part: char| match part {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {}
        'ß' | 'ẞ' => "ss".chars().for_each(&mut emit),
        'ς' => emit('σ'),
        _ => part.to_lowercase().for_each(&mut emit),
    };
    if c.is_alphabetic() || matches!(c, '…' | '\u{ff01}'..='\u{ff5e}') {
        decompose_compatible(c, lower);
    } else {
        decompose_canonical(c, lower);
    }
}

#[inline]
fn kind(c: char) -> Kind {
    match c {
        'a'..='z' => Kind::Letter,
        ' ' | '"' | '“' | '”' | '„' | '‚' | '«' | '»' | '‹' | '›' | '「' | '」' | '—' => {
            Kind::Space
        }
        '-' | '\u{2010}'..='\u{2013}' | '−' => Kind::Hyphen,
        '\'' | '‘' | '’' | 'ʼ' | '`' | '´' => Kind::Apostrophe,
        _ if c.is_whitespace() => Kind::Space,
        _ if is_combining_mark(c) => Kind::Accent,
        // Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese.
        '\u{e00}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{9fff}'
        | '\u{20000}'..='\u{3ffff}' => Kind::Single,
        _ if c.is_numeric() => Kind::Digit,
        _ if c.is_alphabetic() => Kind::Letter,
        _ => Kind::Single,
    }
}
