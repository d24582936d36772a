//! Turns text into the words that are indexed and searched for. The databases only compare them.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// A longer word is known by its start.
const MOST_LETTERS: usize = 40;
/// Fewer letters begin too many words to be of use.
const FEWEST_PREFIX_LETTERS: usize = 3;
/// "The", alone and after the particles that join it, once their letters are folded.
const ARABIC_ARTICLES: [&str; 7] = ["وال", "بال", "كال", "فال", "ولل", "لل", "ال"];

/// A word that a case must have in one of its forms.
#[derive(Debug, PartialEq)]
pub struct Wanted {
    pub forms: Vec<String>,
    pub as_prefix: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Spaced,
    /// Written without spaces, or with endings that join the word, and so indexed by pairs of letters.
    Unspaced,
}

/// Gives each word under which the text can be found, some more than once.
pub fn index(text: &str, mut word: impl FnMut(&str)) {
    runs(text, |run, script| match script {
        Script::Spaced => forms(run).for_each(&mut word),
        Script::Unspaced => grams(run, 1).chain(grams(run, 2)).for_each(&mut word),
    });
}

/// The text's words, in order and without their case and accents.
pub fn folded(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    runs(text, |run, _| words.push(run.to_owned()));
    words
}

pub fn is_unspaced(text: &str) -> bool {
    text.chars().any(|c| script_of(c) == Script::Unspaced)
}

/// The last word may be unfinished.
pub fn wanted(query: &str) -> Vec<Wanted> {
    let mut wanted: Vec<Wanted> = Vec::new();
    runs(query, |run, script| {
        wanted.last_mut().into_iter().for_each(|before| before.as_prefix = false);
        match script {
            Script::Spaced => {
                let as_prefix = forms(run).all(|form| form.chars().count() >= FEWEST_PREFIX_LETTERS);
                wanted.push(Wanted { forms: forms(run).map(str::to_owned).collect(), as_prefix });
            }
            Script::Unspaced => wanted.extend(
                grams(run, run.chars().count().min(2))
                    .map(|gram| Wanted { forms: vec![gram.to_owned()], as_prefix: false }),
            ),
        }
    });
    wanted
}

/// What looks like an article may belong to the word, so the word is kept beside its stem.
fn forms(word: &str) -> impl Iterator<Item = &str> {
    let stem = ARABIC_ARTICLES.iter().find_map(|article| word.strip_prefix(article));
    let forms = [Some(word), stem.filter(|stem| stem.chars().count() >= 2)].into_iter().flatten();
    forms.map(|form| form.char_indices().nth(MOST_LETTERS).map_or(form, |(end, _)| form.split_at(end).0))
}

fn grams(run: &str, letters: usize) -> impl Iterator<Item = &str> {
    let edges = || run.char_indices().map(|(at, _)| at).chain([run.len()]);
    edges().zip(edges().skip(letters)).filter_map(|(start, end)| run.get(start..end))
}

/// Gives each unbroken run of folded letters and digits of one kind of script.
fn runs(text: &str, mut found: impl FnMut(&str, Script)) {
    if text.is_ascii() {
        let text = text.to_ascii_lowercase();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        return words.for_each(|word| found(word, Script::Spaced));
    }
    let (mut run, mut script) = (String::new(), Script::Spaced);
    // Going by way of capitals also unites ß with ss, ς with σ and ı with i.
    let bare = text.nfkd().filter(|&c| !is_ignored(c));
    for c in bare
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfc()
        .chain([' '])
    {
        let next = (c.is_alphanumeric() || is_combining_mark(c)).then(|| script_of(c));
        if next != Some(script) && !run.is_empty() {
            found(&run, script);
            run.clear();
        }
        if let Some(next) = next {
            script = next;
            push_folded(&mut run, c);
        }
    }
}

/// Accents, Arabic and Hebrew vowel signs, the Arabic stretching line, and what is invisible. The
/// marks of other scripts make different letters, and stay.
fn is_ignored(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{300}'..='\u{36F}' | '\u{61C}' | '\u{640}' | '\u{1AB0}'..='\u{1AFF}' | '\u{1DC0}'..='\u{1DFF}'
        | '\u{200C}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FE00}'..='\u{FE0F}'
        | '\u{FEFF}' | '\u{E0100}'..='\u{E01EF}')
        || (matches!(c, '\u{591}'..='\u{6FF}' | '\u{8CA}'..='\u{8FF}') && is_combining_mark(c))
}

/// Letters that Unicode does not take apart, but that people type for one another.
fn push_folded(word: &mut String, c: char) {
    let shifted = |from: char, to: char| char::from_u32(c as u32 - from as u32 + to as u32).unwrap_or(c);
    match c {
        'æ' => word.push_str("ae"),
        'œ' => word.push_str("oe"),
        'ø' => word.push('o'),
        'ł' => word.push('l'),
        'đ' | 'ð' => word.push('d'),
        'ٱ' => word.push('ا'),
        'ة' => word.push('ه'),
        'ى' | 'ی' => word.push('ي'),
        'ک' => word.push('ك'),
        '٠'..='٩' => word.push(shifted('٠', '0')),
        '۰'..='۹' => word.push(shifted('۰', '0')),
        'ァ'..='ヶ' => word.push(shifted('ァ', 'ぁ')),
        _ => word.push(c),
    }
}

fn script_of(c: char) -> Script {
    match c {
        // Thai and Lao, Myanmar, Khmer; kana, Chinese characters and Hangul.
        '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' => Script::Unspaced,
        '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7FF}' | '\u{F900}'..='\u{FAFF}' => Script::Unspaced,
        '\u{20000}'..='\u{3FFFF}' => Script::Unspaced,
        _ => Script::Spaced,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_gives_words_that_both_databases_keep_whole_and_that_find_their_text() {
        for c in (0..0x11000).step_by(3).filter_map(char::from_u32) {
            let (text, mut words) = (format!("a{c}{c}b {c}"), Vec::new());
            index(&text, |word| words.push(word.to_owned()));
            let is_plain = |c: char| !c.is_ascii() || c.is_ascii_digit() || c.is_ascii_lowercase();
            assert!(words.iter().all(|word| !word.is_empty() && word.chars().all(is_plain)), "{c:?}");
            assert!(
                wanted(&text).iter().flat_map(|word| &word.forms).all(|form| words.contains(form)),
                "{c:?}"
            );
        }
    }
}
