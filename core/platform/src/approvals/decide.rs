//! The one function through which people decide, whatever the channel.

use countersign_engine::Ending;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Action, ActionState, Proposal, action::Vote};
use crate::{
    Actor, Error, ItemId, Platform, Result,
    cases::{CaseState, Draft, Serial},
    identity::Via,
    policy::{Authorized, Decide},
};

const MOST_COMMENT_CHARACTERS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Reject,
}

#[derive(Debug, Clone)]
pub struct Decision {
    pub verdict: Verdict,
    /// Of the proposal that the person saw.
    pub digest: String,
    pub comment: Option<String>,
}

impl Platform {
    /// Returns the action's state once the decision is durable.
    pub async fn decide(&self, actor: &Actor, id: ItemId, decision: &Decision) -> Result<ActionState> {
        if decision.comment.as_ref().is_some_and(|comment| comment.chars().count() > MOST_COMMENT_CHARACTERS)
        {
            return Err(Error::invalid(
                "comment",
                format!("must be at most {MOST_COMMENT_CHARACTERS} characters"),
            ));
        }
        let authorize = |actor: &Actor, state: &CaseState| self.may_decide(actor, state, id.serial);
        let decided = self.change_case(actor, id.case, authorize, |draft, actor, proof| {
            draft.decide(proof, actor, id.serial, decision)
        });
        decided.await?.ok_or_else(changed_since_seen)
    }

    pub(super) fn may_decide(
        &self,
        actor: &Actor,
        state: &CaseState,
        serial: Serial,
    ) -> Result<Authorized<Decide>> {
        self.policy.may_read(actor, state.facts())?;
        let action = state.action(serial)?;
        self.policy.may_decide(actor, state.facts(), &action.operation, action.risk)
    }
}

impl Draft<'_> {
    /// `None` if the proposal had to be revised instead, which is worth committing.
    fn decide(
        &mut self,
        _: &Authorized<Decide>,
        actor: &Actor,
        serial: Serial,
        decision: &Decision,
    ) -> Result<Option<ActionState>> {
        self.directory.require_intact()?;
        let action = self.state.action(serial)?;
        require_pending(action)?;
        if action.digest.to_string() != decision.digest {
            return Err(changed_since_seen());
        }
        let (digest, step, verdict) = (action.digest, action.step.clone(), decision.verdict);
        if verdict == Verdict::Approve && self.reroute(serial, &self.read::<Proposal>(digest)?)? == Ok(true) {
            return Ok(None);
        }

        let comment = decision.comment.as_deref().map(str::trim).filter(|comment| !comment.is_empty());
        let comment = comment.map(|comment| self.put_text(comment));
        let via = match actor.via() {
            Via::Web { .. } => "web".to_owned(),
            Via::Token { id, .. } => format!("token:{id}"),
        };
        let facts = json!({ "action": serial, "decision": verdict, "digest": digest, "via": via });
        self.log_act("action.decided", facts, comment);
        let vote =
            Vote { person: actor.id(), via: actor.via().clone(), verdict, digest, at: self.now, comment };
        let action = self.state.action_mut(serial)?;
        action.votes.push(vote);
        match verdict {
            Verdict::Approve => self.send_when_possible(serial)?,
            Verdict::Reject => {
                action.state = ActionState::Rejected;
                self.end_step(step, Ending::Rejected)?;
            }
        }
        Ok(Some(self.state.action(serial)?.state))
    }
}

pub(super) fn require_pending(action: &Action) -> Result<()> {
    let why = match action.state {
        ActionState::Pending => return Ok(()),
        ActionState::Rejected => "This was already rejected.",
        ActionState::Withdrawn => "This was withdrawn, and needs no decision.",
        _ => "This was already approved.",
    };
    Err(Error::Stale(why.to_owned()))
}

fn changed_since_seen() -> Error {
    Error::Stale("The proposal has changed since you saw it. Read it again before you decide.".to_owned())
}
