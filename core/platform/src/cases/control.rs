//! What staff can do to a case as a whole.

use countersign_engine::{Event, StepKey, StepStatus};
use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{ActionState, Actor, Error, Platform, Result};

const MOST_CHARACTERS: usize = 20_000;
pub const MOST_MESSAGES: usize = 500;

/// Something that the requester said after the case was opened.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Message {
    pub at: Timestamp,
    /// Who passed it on, or [`Id::NOBODY`] if it came in on a channel.
    pub by: Id,
    pub text: Digest,
}

impl Platform {
    /// Withdraws all that waits. A call that is already under way is still seen to its end.
    pub async fn cancel(&self, actor: &Actor, case: Id, reason: &str) -> Result<()> {
        check_length("reason", reason)?;
        self.work_on(actor, case, |draft, _| {
            let reason =
                Some(reason.trim()).filter(|reason| !reason.is_empty()).map(|reason| draft.put_text(reason));
            draft.log_act("case.cancelled", json!({}), reason);
            draft.cancel()
        })
        .await
    }

    /// Runs a step and what depends on it again, or with `None` all that did not succeed. No
    /// action that had its effect is repeated, and every other one needs a new approval.
    pub async fn reopen(&self, actor: &Actor, case: Id, from: Option<&StepKey>) -> Result<()> {
        for mark in self.work_on(actor, case, |draft, _| Ok(draft.next_turns())).await? {
            if let Some(other) = self.case_of_mark(&mark).await? {
                return Err(Error::Stale(format!(
                    "Case {} has taken over from this one. Open a new case.",
                    other.short()
                )));
            }
        }
        self.work_on(actor, case, |draft, _| {
            let unsettled =
                |serial| draft.state.tasks.values().any(|task| task.is_open() && task.action == Some(serial));
            let mut abandoned = draft.state.actions.iter().filter(|(_, action)| action.abandoned);
            let under_way = |serial| draft.state.jobs.values().any(|job| job.errand.action() == Some(serial));
            if abandoned.any(|(&serial, action)| {
                action.state == ActionState::Sending || unsettled(serial) || under_way(serial)
            }) {
                return Err(Error::Stale(
                    "It is not yet known whether one of its actions happened. Settle that first.".to_owned(),
                ));
            }
            if let Some(step) = draft.acted_unnoticed_in_a_loop().next()
                && from.is_some_and(|from| draft.acted_unnoticed_in_a_loop().all(|step| step != from))
            {
                return Err(Error::Stale(format!(
                    "Step `{step}` was carried out after it had stopped waiting. Reopen from that step first."
                )));
            }
            if draft.state.is_gathering() {
                return Err(Error::Stale(
                    "This case never began, so there is nothing to run again.".to_owned(),
                ));
            }
            draft.take_turns_again();
            draft.log_act("case.reopened", json!({ "step": from }), []);
            draft.advance(Event::Reopen { from: from.cloned() })
        })
        .await
    }

    /// Passes on the requester's reply, which ends a `wait` for one. The sender becomes a maker.
    pub async fn add_message(&self, actor: &Actor, case: Id, text: &str) -> Result<()> {
        check_length("text", text)?;
        if text.trim().is_empty() {
            return Err(Error::invalid("text", "must not be empty"));
        }
        self.work_on(actor, case, |draft, actor| {
            if draft.state.messages.len() >= MOST_MESSAGES {
                return Err(Error::TooLarge(format!("A case takes up to {MOST_MESSAGES} messages.")));
            }
            let message = Message { at: draft.now, by: actor.id(), text: draft.put_text(text) };
            draft.log_act("case.message_received", json!({}), [message.text]);
            draft.state.messages.push(message);
            draft.state.makers.insert(actor.id());
            if draft.state.run.closure().is_some() {
                return Err(Error::Stale("The case is closed.".to_owned()));
            }
            if draft.state.is_gathering() { Ok(()) } else { draft.pass_on_reply(text) }
        })
        .await
    }
}

pub(super) fn check_length(field: &str, text: &str) -> Result<()> {
    match text.chars().count() {
        ..=MOST_CHARACTERS => Ok(()),
        _ => Err(Error::invalid(field, format!("must be at most {MOST_CHARACTERS} characters"))),
    }
}

impl super::Draft<'_> {
    /// Until the engine knows that these succeeded, their loop could take a new list, and another item their place.
    fn acted_unnoticed_in_a_loop(&self) -> impl Iterator<Item = &StepKey> {
        let late = self.state.actions.values().filter(|action| action.unused_output.is_some());
        late.map(|action| &action.step).filter(|step| {
            step.as_str().contains('.')
                && self.state.run.get(step).is_some_and(|run| run.status != StepStatus::Succeeded)
        })
    }

    pub fn cancel(&mut self) -> Result<()> {
        self.withdraw(&super::aside())?;
        self.advance(Event::Cancel)
    }
}
