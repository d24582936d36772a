//! One attempt and, if it fails its checks, one repair.

use std::time::Instant;

use countersign_blocks::{Model, ModelError, ModelRequest};

use crate::{
    Attempt, CheckResult, Verdict,
    mask::Mask,
    prompt,
    tokens::{estimate_tokens, was_cut},
    validate::{Answer, Validator},
};

/// The faults that a repair or a reason spells out. The trace has all.
const MOST_FAULTS: usize = 8;

pub(crate) struct Conversation<'a> {
    pub model: &'a dyn Model,
    pub validator: &'a Validator<'a>,
    pub mask: Mask,
    /// The tokens that a prompt may take.
    pub room: usize,
}

impl Conversation<'_> {
    /// Leaves `request` as it found it.
    pub async fn hold(
        &mut self,
        request: &mut ModelRequest,
        part: Option<usize>,
        attempts: &mut Vec<Attempt>,
    ) -> Result<Answer, Verdict> {
        let turn = request.messages.last().filter(|_| part > Some(1)).cloned();
        let first = attempts.push_mut(Attempt { part, turn, ..Attempt::default() });
        if let Some(answer) = self.ask(request, first).await? {
            return Ok(answer);
        }
        // The reply goes back as the model wrote it, with its placeholders.
        let told: Vec<_> =
            faults(&first.checks).iter().map(|fault| self.mask.text(fault).into_owned()).collect();
        let repair =
            prompt::repair(&first.reply, &told, self.room.saturating_sub(estimate_tokens(&request.messages)))
                .ok_or_else(|| unusable(&first.checks, "and the text left no room to ask again"))?;
        request.messages.extend_from_slice(&repair);

        let second = attempts.push_mut(Attempt { part, repair: repair.into(), ..Attempt::default() });
        let answer = self.ask(request, second).await;
        request.messages.truncate(request.shared_messages + 1);
        answer?.ok_or_else(|| unusable(&second.checks, "even when it was asked to correct it"))
    }

    async fn ask(
        &mut self,
        request: &ModelRequest,
        attempt: &mut Attempt,
    ) -> Result<Option<Answer>, Verdict> {
        let started = Instant::now();
        let outcome = self.model.complete(request).await;
        attempt.milliseconds = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        let reply = outcome.map_err(|error| {
            attempt.error = Some(error.to_string());
            match error {
                ModelError::Transient { reason, retry_after } => Verdict::TryLater { reason, retry_after },
                ModelError::Permanent { reason } => Verdict::Unable { reason },
            }
        })?;
        (attempt.input_tokens, attempt.output_tokens) = (reply.input_tokens, reply.output_tokens);
        let answer = if was_cut(&request.messages, reply.input_tokens) {
            let reason = format!(
                "The model server read only {} tokens of a longer prompt, so its answer is not used. \
                 Its window is smaller than the model's `context_tokens` says.",
                reply.input_tokens
            );
            attempt.error = Some(reason.clone());
            Err(Verdict::Unable { reason })
        } else {
            Ok(self.validator.check_reply(&reply, &self.mask, attempt.part.is_some(), &mut attempt.checks))
        };
        (attempt.reply, attempt.finish) = (reply.text, Some(reply.finish));
        answer
    }
}

/// Bounded in length too, because a model chooses the names of the fields that it invents.
fn faults(checks: &[CheckResult]) -> Vec<String> {
    let failed = checks.iter().filter(|check| !check.passed).take(MOST_FAULTS);
    failed.map(|check| format!("{:.400}", check.message.trim_end_matches('.'))).collect()
}

pub(crate) fn unusable(checks: &[CheckResult], detail: &str) -> Verdict {
    Verdict::Abstained {
        reason: format!("The model's answer failed its checks, {detail}: {}.", faults(checks).join("; ")),
    }
}
