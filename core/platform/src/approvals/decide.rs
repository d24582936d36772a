//! The one function through which people decide, whatever the channel.

use std::collections::BTreeMap;

use countersign_blocks::Risk;
use countersign_engine::{Ending, StepKey};
use countersign_types::Id;
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Action, ActionState, Proposal, action::Vote};
use crate::{
    Actor, Error, ItemId, Platform, Result,
    cases::{CaseState, Draft, Serial},
    identity::Via,
    policy::{Authorized, Decide},
};

pub const MOST_COMMENT_CHARACTERS: usize = 10_000;
const MOST_REWORKS: usize = 3;
const MOST_AT_ONCE: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Reject,
    /// The steps that made the proposal run again, with the comment.
    RequestChanges,
}

/// How much of the proposal the person had before them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Manner {
    #[default]
    Alone,
    /// One row of many. Up to `medium`.
    Batch,
    /// A row with its subject, reason and evidence, ticked by itself. Up to `high`, if the package allows it.
    ReviewedList,
}

#[derive(Debug, Clone)]
pub struct Decision {
    pub verdict: Verdict,
    /// Of the proposal that the person saw.
    pub digest: String,
    pub comment: Option<String>,
    pub manner: Manner,
}

/// One of many approvals, and its place among them.
struct Tick {
    place: usize,
    serial: Serial,
    decision: Decision,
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

    /// Approves each item that still has the digest shown. Each stands or falls by itself.
    pub async fn approve_many(
        &self,
        actor: &Actor,
        items: &[(ItemId, String)],
        reviewed: bool,
    ) -> Result<Vec<Result<ActionState>>> {
        if items.len() > MOST_AT_ONCE {
            return Err(Error::invalid("items", format!("must be at most {MOST_AT_ONCE}")));
        }
        let manner = if reviewed { Manner::ReviewedList } else { Manner::Batch };
        let mut by_case = BTreeMap::<Id, Vec<Tick>>::new();
        for (place, (id, digest)) in items.iter().enumerate() {
            let decision =
                Decision { verdict: Verdict::Approve, digest: digest.clone(), comment: None, manner };
            by_case.entry(id.case).or_default().push(Tick { place, serial: id.serial, decision });
        }
        let approve = async |(case, ticks): (Id, Vec<Tick>)| self.approve_in_case(actor, case, &ticks).await;
        let mut results = stream::iter(by_case).map(approve).buffered(32).concat().await;
        results.sort_by_key(|(place, _)| *place);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// In one change, since each reads and writes the whole case. A refusal undoes its change, so then each half
    /// is tried by itself.
    async fn approve_in_case(
        &self,
        actor: &Actor,
        case: Id,
        ticks: &[Tick],
    ) -> Vec<(usize, Result<ActionState>)> {
        let (mut parts, mut results) = (vec![ticks], Vec::new());
        while let Some(part @ [first, ..]) = parts.pop() {
            let authorize = |actor: &Actor, state: &CaseState| self.may_decide(actor, state, first.serial);
            let decided = self.change_case(actor, case, authorize, |draft, actor, _| {
                let mut decided = Vec::new();
                for Tick { place, serial, decision } in part {
                    let proof = self.may_decide(actor, &draft.state, *serial)?;
                    let state = draft.decide(&proof, actor, *serial, decision)?;
                    decided.push((*place, state.ok_or_else(changed_since_seen)));
                }
                Ok(decided)
            });
            match decided.await {
                Ok(decided) => results.extend(decided),
                Err(error) if part.len() == 1 => results.push((first.place, Err(error))),
                Err(_) => parts.extend(part.chunks(part.len().div_ceil(2)).rev()),
            }
        }
        results
    }

    pub(crate) fn may_decide(
        &self,
        actor: &Actor,
        state: &CaseState,
        serial: Serial,
    ) -> Result<Authorized<Decide>> {
        self.policy.may_read(actor, state.facts())?;
        let action = state.action(serial)?;
        self.policy.may_decide(actor, state.facts(), &action.operation, action.risk, self.now())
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
        let action = self.open_to(actor, serial, &decision.digest)?;
        let (digest, step, verdict) = (action.digest, action.step.clone(), decision.verdict);
        let seat = self.panel(action).seat(actor.into(), verdict)?;
        let comment = decision.comment.as_deref().map(str::trim).filter(|comment| !comment.is_empty());
        match verdict {
            Verdict::Approve => {
                let proposal = self.read(digest)?;
                check_manner(decision.manner, action.risk, &proposal)?;
                if comment.is_none() && !proposal.warnings.is_empty() {
                    return Err(Error::invalid(
                        "comment",
                        "must say why this can go on although it breaks a golden rule",
                    ));
                }
                if let Some(why) = self.outdated(action, &proposal)? {
                    return self.ask_again(serial, super::Because::Note(why)).map(|()| None);
                }
                if !proposal.warnings.is_empty() {
                    self.note_overruled(&step)?;
                }
            }
            Verdict::RequestChanges => self.check_rework(&step, comment)?,
            Verdict::Reject => {}
        }

        let (words, comment) = (comment, comment.map(|comment| self.put_text(comment)));
        let mut facts =
            json!({ "action": serial, "decision": verdict, "digest": digest, "via": channel(actor.via()) });
        let marks = [
            seat.standing_in_for.map(|person| ("standing_in_for", json!(person))),
            seat.as_maker.then(|| ("by_maker", json!(true))),
            (decision.manner != Manner::Alone).then(|| ("manner", json!(decision.manner))),
        ];
        facts.as_object_mut().into_iter().for_each(|facts| {
            facts.extend(marks.iter().flatten().map(|(name, mark)| ((*name).to_owned(), mark.clone())))
        });
        self.log_act("action.decided", facts, comment);
        if verdict != Verdict::Approve {
            self.learn_from_refusal(actor.id(), serial, verdict, words)?;
        }
        let vote = Vote {
            person: actor.id(),
            standing_in_for: seat.standing_in_for,
            via: actor.via().clone(),
            seconds_spent: self.platform.attention.seconds_spent(
                actor.id(),
                self.state.item(serial),
                self.now,
            ),
            in_batch: decision.manner == Manner::Batch,
            verdict,
            digest,
            at: self.now,
            comment,
        };
        let action = self.state.action_mut(serial)?;
        action.votes.push(vote);
        action.waiting.assignee = None;

        match verdict {
            Verdict::Reject => {
                action.state = ActionState::Rejected;
                self.end_step(step, Ending::Rejected)?;
            }
            Verdict::RequestChanges => {
                (action.state, action.abandoned) = (ActionState::ChangesRequested, true);
                self.rework(step, comment)?;
            }
            Verdict::Approve
                if self
                    .state
                    .action(serial)
                    .is_ok_and(|action| self.panel(action).is_satisfied_by(action)) =>
            {
                self.send_when_possible(serial)?;
            }
            Verdict::Approve => self.check_staffing(serial)?,
        }
        Ok(Some(self.state.action(serial)?.state))
    }

    /// The action, if it waits for this person and is still what they saw.
    pub(super) fn open_to(&self, actor: &Actor, serial: Serial, seen: &str) -> Result<&Action> {
        self.directory.require_intact()?;
        let action = self.state.action(serial)?;
        require_pending(action)?;
        if action.digest.to_string() != seen {
            return Err(changed_since_seen());
        }
        action.waiting.require_turn_of(actor.id(), self.directory)?;
        Ok(action)
    }

    fn check_rework(&self, step: &StepKey, comment: Option<&str>) -> Result<()> {
        comment.ok_or_else(|| Error::invalid("comment", "must say what to change"))?;
        if self.state.reworks_left(step) == 0 {
            return Err(Error::Stale(format!(
                "Changes were already requested {MOST_REWORKS} times. Edit it, or reject it."
            )));
        }
        Ok(())
    }
}

impl CaseState {
    pub(super) fn reworks_left(&self, step: &StepKey) -> usize {
        let reworks = self
            .actions
            .values()
            .filter(|action| action.step == *step && action.state == ActionState::ChangesRequested);
        if *step == crate::cases::aside() { 0 } else { MOST_REWORKS.saturating_sub(reworks.count()) }
    }
}

pub(super) fn check_manner(manner: Manner, risk: Risk, proposal: &Proposal) -> Result<()> {
    if manner != Manner::Alone && !proposal.warnings.is_empty() {
        return Err(Error::Forbidden(
            "It breaks a golden rule, so it must be approved by itself.".to_owned(),
        ));
    }
    if let Some(caution) = proposal.cautions.first().filter(|_| manner != Manner::Alone) {
        return Err(Error::Forbidden(format!(
            "It comes with a note, so it must be approved by itself. {}",
            caution.words()
        )));
    }
    let highest = match manner {
        Manner::Alone => Risk::Critical,
        Manner::ReviewedList if proposal.review.is_some() => Risk::High,
        Manner::ReviewedList | Manner::Batch => Risk::Medium,
    };
    if risk <= highest {
        Ok(())
    } else {
        Err(Error::Forbidden(format!("Its risk is {risk}, so it must be approved by itself.")))
    }
}

pub(super) fn require_pending(action: &Action) -> Result<()> {
    let why = match action.state {
        ActionState::Pending => return Ok(()),
        ActionState::Rejected => "This was already rejected.",
        ActionState::ChangesRequested => "Changes were requested, so a new proposal replaces this one.",
        ActionState::Expired => "This expired before anyone decided it.",
        ActionState::Withdrawn => "This was withdrawn, and needs no decision.",
        _ if action.waiver.is_some() => "This needed no approval.",
        _ => "This was already approved.",
    };
    Err(Error::Stale(why.to_owned()))
}

/// As the ledger names it.
pub fn channel(via: &Via) -> String {
    match via {
        Via::Web { .. } => "web".to_owned(),
        Via::Chat { link } => format!("chat:{link}"),
        Via::Mcp { token, .. } => format!("mcp:{token}"),
        Via::Token { id, .. } => format!("token:{id}"),
    }
}

fn changed_since_seen() -> Error {
    Error::Stale("The proposal has changed since you saw it. Read it again before you decide.".to_owned())
}
