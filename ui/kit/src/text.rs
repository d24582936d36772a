use countersign_types::Timestamp;
use maud::{Markup, html};

/// Someone's words within a line. They take their own direction and cannot turn their neighbours.
pub fn text(words: &str) -> Markup {
    html! { bdi { (unmasked(words)) } }
}

/// Someone's words as a block, with their line breaks.
pub fn prose(words: &str) -> Markup {
    html! { div.prose dir="auto" { (unmasked(words)) } }
}

/// A prompt, a reply or a signed note, character for character.
pub fn verbatim(characters: &str) -> Markup {
    html! { div.prose.long.verbatim dir="auto" { (unmasked(characters)) } }
}

/// One of the platform's messages, which put names between backticks.
pub fn message(words: &str) -> Markup {
    let paired = words.matches('`').count().is_multiple_of(2);
    html! {
        @if paired {
            bdi { @for (index, piece) in words.split('`').enumerate() { @if index % 2 == 1 { (code(piece)) } @else { (unmasked(piece)) } } }
        } @else {
            (text(words))
        }
    }
}

/// An id, a digest or another string that is compared and not read.
pub fn code(characters: &str) -> Markup {
    html! { code { (text(characters)) } }
}

/// A direction override makes text read as something that it is not, so it is shown and not obeyed.
pub(crate) fn unmasked(words: &str) -> Markup {
    html! {
        @for piece in words.split_inclusive(['\u{202D}', '\u{202E}']) {
            @match piece.strip_suffix(['\u{202D}', '\u{202E}']) {
                Some(before) => { (before) span.invisible-character { "direction override" } }
                None => (piece),
            }
        }
    }
}

/// In UTC, until the script puts it in the reader's zone.
pub fn time(at: Timestamp) -> Markup {
    let utc = at.utc();
    html! { time datetime=(utc.format("%Y-%m-%dT%H:%M:%SZ")) { (utc.format("%-d %b %Y, %H:%M UTC")) } }
}

/// Turns a name from a schema or a workflow into a label: `reply_to` becomes "Reply to".
pub fn humanize(name: &str) -> String {
    let words = name.replace('_', " ");
    let mut letters = words.trim().chars();
    letters.next().map_or_else(|| "Unnamed".to_owned(), |first| first.to_uppercase().chain(letters).collect())
}

/// "1 task", "2 tasks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn file_size(bytes: u64) -> String {
    match bytes {
        0..1_000 => count(bytes as usize, "byte"),
        1_000..1_000_000 => format!("{} kB", bytes / 1_000),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_direction_overrides_stay_text() {
        assert_eq!(
            text("<b>a\u{202E}fdp.exe").into_string(),
            r#"<bdi>&lt;b&gt;a<span class="invisible-character">direction override</span>fdp.exe</bdi>"#
        );
    }
}
