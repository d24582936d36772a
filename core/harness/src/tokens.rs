//! Bounds on a prompt's tokens that hold without the model's own tokenizer.

use countersign_blocks::Message;

/// What a chat template adds to each message.
const TOKENS_PER_MESSAGE: usize = 6;
/// Half of the smallest window in use. A lower count is a server's way of not counting.
const FEWEST_AFTER_A_CUT: u64 = 1000;

/// Errs on the high side for prose, since some servers cut a long prompt without a word.
pub(crate) fn estimate(text: &str) -> usize {
    let tenths = |byte: u8| match byte {
        b'a'..=b'z' | b' ' => 3,
        b'A'..=b'Z' | 0x80.. => 6,
        _ => 10,
    };
    text.bytes().map(tenths).sum::<usize>().div_ceil(10)
}

pub fn estimate_tokens(messages: &[Message]) -> usize {
    messages.iter().map(|message| estimate(&message.content) + TOKENS_PER_MESSAGE).sum()
}

/// Whether the server reports fewer tokens than any tokenizer could make of the prompt.
pub(crate) fn was_cut(messages: &[Message], reported: u64) -> bool {
    let fewest = || messages.iter().map(|message| fewest(&message.content)).sum::<u64>();
    reported >= FEWEST_AFTER_A_CUT && reported < fewest() * 3 / 4
}

/// Tokens do not span words, and few are longer than twelve bytes.
fn fewest(text: &str) -> u64 {
    let of_word = |word: &str| {
        let runs = word.split(|c: char| c.is_ascii_punctuation()).filter(|run| !run.is_empty());
        let closed = word.ends_with(|c: char| c.is_ascii_punctuation());
        runs.map(|run| (run.len() as u64 / 12).max(1)).sum::<u64>() + u64::from(closed)
    };
    text.split_whitespace().map(of_word).sum()
}
