use std::collections::VecDeque;
use std::sync::Arc;

use countersign_blocks::{ModelError, ModelReply, ModelRequest, Role};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};

use crate::decode::{Decoder, Halt};
use crate::network::{Memory, Network};
use crate::prepare::PrepareError;
use crate::vocabulary::Vocabulary;
use crate::{grammar, permanent};

/// Bounds one request, and also all kept prompts together: 0.8 GB with the default model.
pub(crate) const CONTEXT_TOKENS: usize = 4096;

pub(crate) struct Engine {
    network: Network,
    vocabulary: Arc<Vocabulary>,
    parsers: ParserFactory,
    /// The most recently used comes last.
    kept: VecDeque<Kept>,
}

struct Kept {
    shared: Vec<u32>,
    memory: Memory,
}

impl Engine {
    pub(crate) fn new(network: Network, vocabulary: Vocabulary) -> Result<Self, PrepareError> {
        let vocabulary = Arc::new(vocabulary);
        let mut parsers =
            ParserFactory::new_simple(&(vocabulary.clone() as TokEnv)).map_err(PrepareError::damaged)?;
        // Its warnings and errors can quote a case.
        parsers.quiet();
        // candle rearranges the weights for this processor on first use.
        network.read(&mut Memory::default(), &[0], 1)?;
        Ok(Self { network, vocabulary, parsers, kept: VecDeque::new() })
    }

    pub(crate) fn complete(
        &mut self,
        request: &ModelRequest,
        abandoned: &dyn Fn() -> bool,
    ) -> Result<ModelReply, ModelError> {
        let (shared, prompt) = self.prompt(request)?;
        let grammar = TopLevelGrammar::from_lark(grammar::lark(&request.schema, &request.quotes)?);
        let parser = self.parsers.create_parser(grammar).map_err(|_| {
            permanent("The embedded model cannot enforce this output schema, or has no text to quote.")
        })?;

        // Out of the list while in use, so that an error or a panic leaves nothing half-written there.
        let mut kept = self.take(shared, prompt.len() + request.max_output_tokens);
        let input_tokens = prompt.len();
        let mut decoder = Decoder::new(&self.network, &mut kept.memory, Matcher::new(Ok(parser)), prompt);
        let outcome = decoder.run(request.max_output_tokens, abandoned);
        let output = decoder.into_output();
        if !matches!(outcome, Err(Halt::Network(_))) {
            self.kept.push_back(kept);
        }
        Ok(ModelReply {
            finish: outcome.map_err(|halt| permanent(halt.to_string()))?,
            text: self.vocabulary.tok_trie().decode_str(&output),
            input_tokens: input_tokens as u64,
            output_tokens: output.len() as u64,
        })
    }

    /// The tokens of the shared messages, and of the whole prompt.
    fn prompt(&self, request: &ModelRequest) -> Result<(Vec<u32>, Vec<u32>), ModelError> {
        let ModelRequest { messages, max_output_tokens, .. } = request;
        let room = CONTEXT_TOKENS.saturating_sub(*max_output_tokens);
        let too_long = |tokens: &str| {
            permanent(format!(
                "The prompt is too long for the embedded model: it has {tokens} tokens, and {room} fit beside \
                 the reply."
            ))
        };
        let bytes: usize = messages.iter().map(|message| message.content.len()).sum();
        if bytes > room * self.vocabulary.tok_trie().max_token_len() {
            return Err(too_long(&format!("over {room}")));
        }
        let (shared, own) = messages.split_at(request.shared_messages.min(messages.len()));
        let shared = self.vocabulary.turns(shared)?;
        let rest = [self.vocabulary.turns(own)?, self.vocabulary.open_turn(Role::Assistant, "")?].concat();
        let prompt = [shared.as_slice(), &rest].concat();
        if prompt.len() > room {
            return Err(too_long(&prompt.len().to_string()));
        }
        Ok((shared, prompt))
    }

    /// Finds what is kept for these shared messages, and makes room for it to grow to `tokens`.
    fn take(&mut self, shared: Vec<u32>, tokens: usize) -> Kept {
        let found =
            self.kept.iter().position(|kept| kept.shared == shared).and_then(|at| self.kept.remove(at));
        self.kept.iter_mut().for_each(|other| other.memory.truncate(other.shared.len()));
        self.kept.retain(|other| !other.memory.tokens().is_empty());
        // The oldest gives up its end first, since the start of a prompt is still of use.
        let held: usize = self.kept.iter().map(|other| other.memory.tokens().len()).sum();
        let mut excess = (held + tokens).saturating_sub(CONTEXT_TOKENS);
        for Kept { memory, .. } in &mut self.kept {
            let cut = excess.min(memory.tokens().len());
            memory.truncate(memory.tokens().len() - cut);
            excess -= cut;
        }
        found.unwrap_or(Kept { shared, memory: Memory::default() })
    }

    #[cfg(test)]
    pub(crate) fn kept_tokens(&self) -> Vec<usize> {
        self.kept.iter().map(|kept| kept.memory.tokens().len()).collect()
    }
}
