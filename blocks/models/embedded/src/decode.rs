//! Greedy decoding under a grammar. A pass over the weights costs about the same for four tokens as for
//! one, so each pass takes the tokens that the grammar forces, and checks a guess at those that follow.

use countersign_blocks::Finish;
use llguidance::Matcher;

use crate::network::{Memory, Network};

/// Tokens in one pass, which bounds both scratch memory and the time to notice abandonment.
const BATCH: usize = 64;
/// candle multiplies four rows at a time.
const ROWS: usize = 4;
const LONGEST_ECHO: usize = 4;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Halt {
    #[error("The call was abandoned.")]
    Abandoned,
    /// The parser's own message can quote the case.
    #[error("The embedded model found no reply that fits the output schema, or no words to quote.")]
    Grammar,
    #[error("The embedded model failed: {0}")]
    Network(#[from] candle_core::Error),
}

pub(crate) struct Decoder<'a> {
    network: &'a Network,
    /// Always a proper prefix of `tokens` between passes.
    memory: &'a mut Memory,
    matcher: Matcher,
    /// The prompt, then the reply so far.
    tokens: Vec<u32>,
    prompt_len: usize,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(
        network: &'a Network,
        memory: &'a mut Memory,
        matcher: Matcher,
        prompt: Vec<u32>,
    ) -> Self {
        let known = memory.tokens().iter().zip(&prompt).take_while(|(a, b)| a == b).count();
        memory.truncate(known.min(prompt.len().saturating_sub(1)));
        Self { network, memory, matcher, prompt_len: prompt.len(), tokens: prompt }
    }

    pub(crate) fn into_output(mut self) -> Vec<u32> {
        self.tokens.split_off(self.prompt_len)
    }

    pub(crate) fn run(&mut self, max_tokens: usize, abandoned: &dyn Fn() -> bool) -> Result<Finish, Halt> {
        let limit = self.prompt_len + max_tokens;
        loop {
            if !self.matcher.is_stopped() {
                self.tokens.extend(self.matcher.consume_ff_tokens());
            }
            if self.matcher.is_error() {
                return Err(Halt::Grammar);
            }
            if self.matcher.is_stopped() && self.tokens.len() <= limit {
                let whole = self.matcher.stop_reason().is_ok();
                return if whole { Ok(Finish::Complete) } else { Err(Halt::Grammar) };
            }
            if self.tokens.len() >= limit {
                self.tokens.truncate(limit);
                return Ok(Finish::Truncated);
            }
            if abandoned() {
                return Err(Halt::Abandoned);
            }
            let mut unread = self.tokens.get(self.memory.tokens().len()..).unwrap_or_default().to_vec();
            if unread.len() > BATCH {
                unread.truncate(BATCH);
                self.network.read(self.memory, &unread, 0)?;
                continue;
            }
            let guess = self.guess(unread.len(), limit - self.tokens.len() - 1)?;
            unread.extend(&guess);
            let scores = self.network.read(self.memory, &unread, guess.len() + 1)?;
            for (at, scores) in scores.iter().enumerate() {
                let token = self.choose(scores)?;
                if guess.get(at) != Some(&token) || self.matcher.is_stopped() {
                    break;
                }
            }
            self.memory.truncate(self.tokens.len() - 1);
        }
    }

    fn choose(&mut self, scores: &[f32]) -> Result<u32, Halt> {
        let allowed = self.matcher.compute_mask().map_err(|_| Halt::Grammar)?;
        let scored = allowed.iter().filter_map(|token| Some((token, scores.get(token as usize)?)));
        let (token, _) = scored.max_by(|a, b| a.1.total_cmp(b.1)).ok_or(Halt::Grammar)?;
        self.matcher.consume_token(token).map_err(|_| Halt::Grammar)?;
        self.tokens.push(token);
        Ok(token)
    }

    /// Replies mostly copy: quotes from the case, the rest from the examples. So the guess is what
    /// followed an earlier use of the last few tokens, as far as the grammar allows it.
    fn guess(&mut self, unread: usize, room: usize) -> Result<Vec<u32>, Halt> {
        let echo = |end: usize| {
            let earlier = self.tokens.iter().take(end).rev();
            earlier.zip(self.tokens.iter().rev()).take(LONGEST_ECHO).take_while(|(a, b)| a == b).count()
        };
        let mut echoes: Vec<_> =
            (1..self.tokens.len()).map(|end| (echo(end), end)).filter(|e| e.0 > 0).collect();
        echoes.sort_unstable();
        for (length, end) in echoes.into_iter().rev().take(8) {
            let wanted = if length > 1 { 2 * ROWS - 1 } else { ROWS - 1 };
            let wanted = ((unread + wanted).next_multiple_of(ROWS) - unread).min(room);
            let mut guess: Vec<_> = self.tokens.iter().skip(end).take(wanted).copied().collect();
            guess.truncate(self.matcher.validate_tokens(&guess).map_err(|_| Halt::Grammar)?);
            if !guess.is_empty() {
                return Ok(guess);
            }
        }
        Ok(Vec::new())
    }
}
