//! Tells a mere "thank you" from a new request. When in doubt it is a request.

const THANKS: &str = "thanks thank thx ty cheers ok okay great perfect bye goodbye danke dank dankeschön tschüss super \
    gracias vale perfecto adiós merci parfait grazie obrigado obrigada bedankt dziękuję teşekkürler спасибо дякую \
    شكرا شكراً ありがとう ありがとうございます ありがとうございました 谢谢 謝謝 감사합니다 धन्यवाद";
const PADDING: &str = "you very much so many a lot for your the help reply that s is all again and vielen sehr schön herzlichen \
    für die ihre hilfe muchas muchísimas mil por la su ayuda beaucoup bien pour votre aide mille muito wel je большое جزيلا جزيلاً";
const GESTURES: &[char] = &['👍', '🙏', '👌', '❤', '😊', '🙂', '✅'];

pub fn is_courtesy(text: &str) -> bool {
    let text = text.to_lowercase();
    let among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let is_separator = |character: char| {
        character.is_whitespace()
            || ".,!'’-¡。、！:)\u{fe0f}".contains(character)
            || ('\u{1f3fb}'..='\u{1f3ff}').contains(&character)
    };
    let words: Vec<_> = text
        .split(|character| is_separator(character) || GESTURES.contains(&character))
        .filter(|word| !word.is_empty())
        .collect();
    let thanks = text.contains(GESTURES) || words.iter().any(|word| among(THANKS, word));
    thanks && words.iter().all(|word| among(THANKS, word) || among(PADDING, word))
}

#[cfg(test)]
mod tests {
    use super::is_courtesy;

    #[test]
    fn only_thanks_is_thanks() {
        for text in [
            "Thank you so much!",
            "OK, thanks 👍🏽",
            "🙏",
            "Vielen Dank für die Hilfe.",
            "¡Muchas gracias!",
            "شكرا جزيلا",
            "ありがとうございます。",
        ] {
            assert!(is_courtesy(text), "{text}");
        }
        for text in
            ["", "help", "Thanks, but it is still broken", "ok?", "No thanks", "Thanks. 12 Mill Lane", "🔥"]
        {
            assert!(!is_courtesy(text), "{text}");
        }
    }
}
