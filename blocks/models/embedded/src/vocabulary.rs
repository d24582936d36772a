use std::collections::HashMap;
use std::path::Path;

use countersign_blocks::{Message, ModelError, Role};
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenizerEnv};
use tokenizers::Tokenizer;

use crate::permanent;
use crate::prepare::PrepareError;

/// The tokenizer and the ChatML turn format. No text ever becomes a special token.
pub(crate) struct Vocabulary {
    tokenizer: Tokenizer,
    trie: TokTrie,
    turn_start: u32,
    turn_end: u32,
}

impl Vocabulary {
    pub(crate) fn load(path: &Path) -> Result<Self, PrepareError> {
        let mut tokenizer = Tokenizer::from_file(path).map_err(PrepareError::damaged)?;
        tokenizer.set_encode_special_tokens(true);
        let id =
            |name| tokenizer.token_to_id(name).ok_or_else(|| PrepareError::damaged(format!("no {name}")));
        let (turn_start, turn_end) = (id("<|im_start|>")?, id("<|im_end|>")?);

        let special = tokenizer.get_added_tokens_decoder();
        let bytes = byte_alphabet();
        let size = tokenizer.get_vocab_size(true) as u32;
        let spell = |id| {
            let token = tokenizer.id_to_token(id).unwrap_or_default();
            if special.contains_key(&id) {
                [&[TokTrie::SPECIAL_TOKEN_MARKER], token.as_bytes()].concat()
            } else {
                token.chars().filter_map(|c| bytes.get(&c).copied()).collect()
            }
        };
        let trie = TokTrie::from(&TokRxInfo::new(size, turn_end), &(0..size).map(spell).collect::<Vec<_>>());
        Ok(Self { tokenizer, trie, turn_start, turn_end })
    }

    pub(crate) fn turns(&self, messages: &[Message]) -> Result<Vec<u32>, ModelError> {
        let mut tokens = Vec::new();
        for Message { role, content } in messages {
            tokens.extend(self.open_turn(*role, content)?);
            tokens.push(self.turn_end);
            tokens.extend(self.encode("\n")?);
        }
        Ok(tokens)
    }

    pub(crate) fn open_turn(&self, role: Role, content: &str) -> Result<Vec<u32>, ModelError> {
        let role = match role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
        };
        Ok([vec![self.turn_start], self.encode(&format!("{role}\n{content}"))?].concat())
    }

    fn encode(&self, text: &str) -> Result<Vec<u32>, ModelError> {
        let encoding = self.tokenizer.encode_fast(text, false);
        Ok(encoding.map_err(|_| permanent("The embedded model cannot read this text."))?.get_ids().to_vec())
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        self.trie.tokenize_with_greedy_fallback(bytes, |text| {
            self.encode(text).unwrap_or_else(|_| self.trie.greedy_tokenize(text.as_bytes()))
        })
    }
}

/// Byte-level vocabularies write printable bytes as themselves, and the others as U+0100 onwards.
pub(crate) fn byte_alphabet() -> HashMap<char, u8> {
    let (printable, others): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..));
    printable.into_iter().map(|byte| (char::from(byte), byte)).chain(('\u{100}'..).zip(others)).collect()
}
