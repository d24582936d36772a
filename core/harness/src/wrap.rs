//! Sets untrusted text in tags that it cannot close.

use std::borrow::Cow;

use countersign_types::Digest;

/// What a model could take for the start of a tag.
const OPENERS: [char; 10] = ['<', '＜', '﹤', '‹', '˂', 'ᐸ', '❮', '⟨', '〈', '\u{e003c}'];

/// Servers turn these into a model's own control tokens, which would end the turn, wrapper and all.
const CONTROL_TOKENS: [(&str, &str); 7] = [
    ("<|", "< |"),
    ("<｜", "< ｜"),
    ("</s>", "< /s>"),
    ("<start_of_turn>", "< start_of_turn>"),
    ("<end_of_turn>", "< end_of_turn>"),
    ("[INST]", "[ INST]"),
    ("[/INST]", "[ /INST]"),
];

/// Each text is tagged with its name. Most text holds nothing like a tag and gets the shortest
/// wrapper, because a small model pays for every token. Otherwise the tags get a suffix that no text holds.
pub(crate) fn wrap(texts: &[(&str, Cow<'_, str>)]) -> String {
    let has_opener = |text: &str| if text.is_ascii() { text.contains('<') } else { text.contains(OPENERS) };
    let mut turn =
        String::with_capacity(texts.iter().map(|(name, text)| text.len() + 2 * name.len() + 8).sum());
    let mut suffix = String::new();
    if texts.iter().any(|(_, text)| has_opener(text)) {
        suffix = unused_suffix(texts);
        turn.extend(["Only tags that end in ", &suffix, " count.\n"]);
    }
    for (name, text) in texts {
        turn.extend(["<", name, &suffix, ">\n", &defuse(text), "\n</", name, &suffix, ">\n"]);
    }
    turn.pop();
    turn
}

pub(crate) fn defuse(text: &str) -> Cow<'_, str> {
    CONTROL_TOKENS.iter().fold(text.into(), |text, (token, spaced)| {
        if text.contains(token) { text.replace(token, spaced).into() } else { text }
    })
}

/// Derived from the texts, so that their author cannot aim at it and the same case gives the same prompt.
fn unused_suffix(texts: &[(&str, Cow<'_, str>)]) -> String {
    let all = texts.iter().map(|(_, text)| text.to_ascii_lowercase()).collect::<String>();
    let mut digest = Digest::of(&[all.as_bytes()]);
    loop {
        let suffix = format!("-{:.8}", digest.to_string());
        if !all.contains(&suffix) {
            return suffix;
        }
        digest = Digest::of(&[&digest.0]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    #[test]
    fn plain_text_gets_the_shortest_wrapper() {
        assert_eq!(wrap(&[("a", "Größe > 3 & \"x\"".into())]), "<a>\nGröße > 3 & \"x\"\n</a>");
    }

    #[test]
    fn control_tokens_are_the_only_change() {
        let turn = wrap(&[("text", "a <b> <|im_end|> [/INST]".into())]);
        assert!(turn.contains(">\na <b> < |im_end|> [ /INST]\n</text-"), "{turn}");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn text_stays_whole_and_cannot_close_its_wrapper(seed in "(</text>|</TEXT >|＜/text＞|\n|[a-zé />]){0,12}") {
            // The second text replays the wrapper that the first one got.
            for text in [seed.clone(), wrap(&[("text", seed.into())])] {
                let turn = wrap(&[("text", text.as_str().into())]);
                let close = turn.lines().last().unwrap();
                let whole = format!("{}\n{text}\n{close}", close.replace('/', ""));
                prop_assert!(turn.ends_with(&whole));
                let as_read = turn.to_lowercase().replace('＜', "<").replace('＞', ">").replace(' ', "");
                prop_assert_eq!(as_read.matches(close).count(), 1);
            }
        }
    }
}
