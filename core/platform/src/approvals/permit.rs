//! The last checks before acting.

use super::{Action, ActionState, Proposal, Verdict};
use crate::{
    Result,
    cases::{Draft, Serial},
    policy::Principal,
};

/// Leave to make one attempt at exactly this proposal. It cannot be cloned, and comes only from
/// the draft that commits `sending`.
pub struct Permit(Proposal);

pub enum Clearance {
    Cleared(Box<Permit>),
    /// Still approved, but it must wait until the grants change.
    Held(String),
    /// No longer approved. The draft has passed it back to people.
    Lapsed,
}

impl Permit {
    pub fn proposal(&self) -> &Proposal {
        &self.0
    }
}

impl Draft<'_> {
    pub fn clear(&mut self, serial: Serial) -> Result<Clearance> {
        let action = self.state.action(serial)?;
        if action.state != ActionState::Approved {
            return Ok(Clearance::Lapsed);
        }
        if let Err(broken) = self.directory.require_intact() {
            return Ok(Clearance::Held(broken.to_string()));
        }
        let proposal: Proposal = self.read(action.digest)?;
        let (maybe_sent, approved) = (action.maybe_sent, self.approvals_that_stand(action) >= 1);
        let same_route = self.platform.gateway.route(&proposal.operation, &proposal.payload)
            == Ok((proposal.block_version.clone(), proposal.route.clone()));

        if approved && same_route {
            return Ok(Clearance::Cleared(Box::new(Permit(proposal))));
        } else if maybe_sent {
            self.outcome_unknown(serial, "Its approval lapsed before it could be tried again.")?;
        } else if !approved {
            self.revise(
                serial,
                proposal,
                "Someone who approved this may no longer do so, so it needs a new approval.",
            )?;
        } else if let Err(reason) = self.reroute(serial, &proposal)? {
            self.action_failed(serial, reason)?;
        }
        Ok(Clearance::Lapsed)
    }

    /// Votes for this very proposal, from people who could still give them today.
    fn approvals_that_stand(&self, action: &Action) -> usize {
        let directory = self.directory;
        let stands = |person, via| {
            directory.standing(person, via).is_some_and(|person| {
                let who = Principal { directory, person, via };
                self.platform.policy.could_decide(who, self.state.facts(), &action.operation, action.risk)
            })
        };
        let approvals = action
            .votes
            .iter()
            .filter(|vote| vote.verdict == Verdict::Approve && vote.digest == action.digest);
        approvals.filter(|vote| stands(vote.person, &vote.via)).count()
    }
}
