//! How a proposal comes before people again, as a new revision.

use countersign_blocks::{Risk, Route};
use serde_json::json;

use super::{Action, ActionState, Because, Caution, Proposal};
use crate::{
    Result,
    cases::{Draft, Serial},
    conversations::Addressed,
};

impl Draft<'_> {
    /// Puts a reply before people again, as its channel would send it now.
    pub fn redirect(&mut self, serial: Serial, reply: Addressed, why: Because<'_>) -> Result<()> {
        let (Addressed { operation, payload, to_sender }, action) = (reply, self.state.action(serial)?);
        let old: Proposal = self.read(action.digest)?;
        let unchanged = (&old.operation, &old.payload) == (&operation, &payload);
        let is_fixed_and_cleared = unchanged && action.waiver.is_some();
        self.state.action_mut(serial)?.to_sender = Some(to_sender);
        match self.checked_route(&operation, &payload)? {
            _ if is_fixed_and_cleared => Ok(()),
            Err(reason) => self.action_failed(serial, reason),
            Ok((block_version, route)) => {
                let key =
                    if unchanged { old.key.clone() } else { format!("{}-r{}", old.action, old.revision + 1) };
                self.revise(serial, Proposal { key, operation, payload, block_version, route, ..old }, why)
            }
        }
    }

    /// Asks for approval afresh, under a new digest, so that no earlier vote or open page counts.
    pub(super) fn replace_proposal(
        &mut self,
        serial: Serial,
        proposal: Proposal,
        at_least: Risk,
    ) -> Result<()> {
        let old = self.state.action(serial)?.clone();
        let (risk, proposal) =
            self.appraise(&old.step, Proposal { revision: old.revision + 1, ..proposal })?;
        let operation = proposal.operation.clone();
        let digest = self.contents.put(serde_json::to_value(proposal)?);
        let waiting = match old.state {
            ActionState::Pending => old.waiting.clone(),
            _ => self.start_waiting(old.waiting.expires_at.filter(|&end| end > self.now).or(self.expiry())),
        };
        let (state, revision, risk) = (ActionState::Pending, old.revision + 1, risk.max(at_least));
        *self.state.action_mut(serial)? = Action {
            operation,
            state,
            revision,
            digest,
            risk,
            waiting,
            votes: Vec::new(),
            waiver: None,
            ..old
        };
        self.drop_jobs_of(serial);
        self.call_approvers(serial)
    }

    /// Puts the same payload before people again, and tells them why.
    pub fn ask_again(&mut self, serial: Serial, why: Because<'_>) -> Result<()> {
        let proposal: Proposal = self.read(self.state.action(serial)?.digest)?;
        let routed = self.route(&proposal.operation, &proposal.payload);
        let (block_version, route) =
            routed.unwrap_or_else(|_| (proposal.block_version.clone(), proposal.route.clone()));
        self.revise(serial, Proposal { block_version, route, ..proposal }, why)
    }

    fn revise(&mut self, serial: Serial, mut proposal: Proposal, why: Because<'_>) -> Result<()> {
        let note = match why {
            Because::Note(note) => Some(self.put_text(note)),
            Because::Of(caution) => {
                proposal.cautions.insert(caution);
                None
            }
        };
        self.replace_proposal(serial, proposal, self.state.action(serial)?.risk)?;
        let action = self.state.action_mut(serial)?;
        action.note = note;
        let (facts, digest) =
            (json!({ "action": serial, "revision": action.revision, "risk": action.risk }), action.digest);
        self.log("action.revised", facts, [digest]);
        Ok(())
    }

    pub fn send_again(&mut self, serial: Serial) -> Result<()> {
        self.state.action_mut(serial)?.maybe_sent = false;
        self.ask_again(serial, Because::Of(Caution::MayHappenTwice))
    }

    /// Says what has changed since the proposal was made, if it is something that approvers relied on.
    pub(super) fn outdated(&self, action: &Action, proposal: &Proposal) -> Result<Option<&'static str>> {
        let rerouted =
            |(version, route): (String, Route)| version != proposal.block_version || route != proposal.route;
        Ok(if self.route(&proposal.operation, &proposal.payload).is_ok_and(rerouted) {
            Some(
                "The service, account or block version that would carry this out has changed, so it needs a new approval.",
            )
        } else if self.assess(&action.step, proposal)?.risk > action.risk {
            Some("Today's settings or package give this a higher risk, so it needs a new approval.")
        } else {
            None
        })
    }
}
