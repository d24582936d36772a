//! The words of a mail.

use mail_parser::{Message, MessagePart, MimeHeaders, PartType};

use crate::html;

const LONGEST: usize = 1_000_000;

/// Its plain version, or else what its HTML shows. None if it is beyond our limits.
pub fn of(mail: &Message) -> Option<String> {
    let plain = join(mail.text_bodies())?;
    if plain.trim().is_empty() { join(mail.html_bodies()) } else { Some(plain) }
}

fn join<'a>(parts: impl Iterator<Item = &'a MessagePart<'a>>) -> Option<String> {
    let (mut whole, deadline) = (String::new(), html::deadline());
    for part in parts {
        match &part.body {
            PartType::Text(text) if is_set(part, "format", "flowed") => {
                whole += &unflow(text, is_set(part, "delsp", "yes"));
            }
            PartType::Text(text) => whole += text,
            PartType::Html(page) => whole += &html::visible_text(page, deadline)?,
            _ => continue,
        }
        whole.push('\n');
    }
    (whole.len() <= LONGEST).then(|| whole.replace("\r\n", "\n").replace(['\0', '\u{feff}'], ""))
}

fn is_set(part: &MessagePart, name: &str, value: &str) -> bool {
    part.content_type()
        .and_then(|kind| kind.attribute(name))
        .is_some_and(|set| set.eq_ignore_ascii_case(value))
}

/// Joins the lines that RFC 3676 lets end in a space. Quoted lines stay as they are.
fn unflow(text: &str, drops_space: bool) -> String {
    let line = |line: &'_ str| match line.strip_prefix(' ').unwrap_or(line) {
        open if open.ends_with(' ') && open != "-- " && !line.starts_with('>') => {
            open.strip_suffix(' ').filter(|_| drops_space).unwrap_or(open).to_owned()
        }
        closed => format!("{closed}\n"),
    };
    text.lines().map(line).collect()
}

pub fn is_forward(subject: &str) -> bool {
    let prefix = subject.split_once(':').map(|(prefix, _)| prefix.trim().to_lowercase());
    prefix.is_some_and(|prefix| ["fwd", "fw", "wg", "tr", "rv", "enc", "doorst"].contains(&prefix.as_str()))
}

/// Drops the quoted block at the end, and the line that introduces it. Quotes with an answer below
/// them stay, and so does history without `>`, since people write their answers into that.
pub fn without_history(text: &str) -> &str {
    let text = text.trim();
    let mut new = text;
    while let Some((before, _)) = new.rsplit_once('\n').filter(|(_, last)| last.starts_with('>')) {
        new = before.trim_end();
    }
    if new.len() == text.len() || new.starts_with('>') && !new.contains('\n') {
        return text;
    }
    // "On 2 March 2027, Desk <desk@example.org> wrote:", in any language, and perhaps wrapped once.
    let introduces = |last: &str| {
        last.ends_with(':')
            && last.contains('@')
            && last.contains(char::is_numeric)
            && last.lines().count() <= 2
    };
    let cuts = [new.rsplit_once('\n'), new.rsplit_once("\n\n")];
    cuts.into_iter().flatten().find(|(_, last)| introduces(last)).map_or(new, |(before, _)| before.trim_end())
}
