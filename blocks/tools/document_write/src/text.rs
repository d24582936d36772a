//! Keeps people's text from becoming anything else in XML or in a file's name.

const MOST_NAME_BYTES: usize = 120;

/// What XML cannot hold, and an override that would make words read backwards, become visible signs.
pub fn printable(text: &str) -> String {
    let sign = |letter| match letter {
        '\t' | '\n' => letter,
        '\r' | '\u{B}' | '\u{C}' | '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        '\0'..' ' => char::from_u32(0x2400 + letter as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\u{7F}'..='\u{9F}' | '\u{202D}' | '\u{202E}' | '\u{FFFE}' | '\u{FFFF}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ => letter,
    };
    text.replace("\r\n", "\n").chars().map(sign).collect()
}

/// On one line, for an attribute or an element.
pub fn escaped(text: &str) -> String {
    quick_xml::escape::escape(printable(text).replace(['\t', '\n'], " ")).into_owned()
}

pub fn file_stem(title: &str) -> String {
    let words = title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = Vec::from_iter(words).join("-");
    stem.truncate(stem.floor_char_boundary(MOST_NAME_BYTES));
    if stem.is_empty() { "document".to_owned() } else { stem }
}
