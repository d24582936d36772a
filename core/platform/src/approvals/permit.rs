//! The last checks before acting.

use super::{Action, ActionState, Proposal};
use crate::{
    Result,
    cases::{Draft, Serial},
    gateway::Gateway,
    identity::Person,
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
    /// The one permit without an approval: the platform's own words, which hold nothing of any
    /// case, to a member of staff at the address that an admin gave them.
    pub fn for_notice(gateway: &Gateway, to: &Person, key: String, text: &str) -> Option<Self> {
        let (operation, payload) = (
            gateway.mailer()?,
            serde_json::json!({ "to": to.email, "subject": "Waiting for you in Countersign", "body": text }),
        );
        let route = gateway.route(&operation, &payload).ok()?;
        Some(Self(Proposal {
            action: key.clone(),
            key,
            revision: 1,
            operation,
            block_version: String::new(),
            route,
            payload,
            why: Vec::new(),
            warnings: Vec::new(),
            cautions: Default::default(),
            review: None,
        }))
    }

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
        if self.directory.is_held_after_restore() {
            return Ok(Clearance::Held(crate::recovery::HELD.to_owned()));
        }
        if let Some(target) =
            [action.operation.block.clone(), self.platform.gateway.carrier(&action.operation.block)]
                .iter()
                .find_map(|block| self.directory.stop_on(&self.state.slug, block))
        {
            return Ok(Clearance::Held(format!(
                "An admin has switched sending off ({target}). It goes out once that is resumed."
            )));
        }
        let proposal: Proposal = self.read(action.digest)?;
        match (self.lapse(action, &proposal)?, self.route(&proposal.operation, &proposal.payload)) {
            (None, Ok(_)) => return Ok(Clearance::Cleared(Box::new(Permit(proposal)))),
            _ if action.maybe_sent => {
                self.outcome_unknown(serial, "Its approval lapsed before it could be tried again.")?
            }
            (Some(why), _) => self.ask_again(serial, super::Because::Note(why))?,
            (None, Err(reason)) => self.action_failed(serial, reason)?,
        }
        Ok(Clearance::Lapsed)
    }

    /// Why what allowed the action no longer does, if that is so.
    fn lapse(&self, action: &Action, proposal: &Proposal) -> Result<Option<&'static str>> {
        Ok(if action.waiting.has_expired(self.now) {
            Some("Its approval expired before it could be sent, so it needs a new one.")
        } else if action.waiver.is_some() && self.waiver(&action.step, action.risk).is_none() {
            Some("This character may no longer do this by itself, so it needs an approval.")
        } else if action.waiver.is_none() && !self.panel(action).is_satisfied_by(action) {
            Some("Someone who approved this may no longer do so, so it needs a new approval.")
        } else {
            self.outdated(action, proposal)?
        })
    }
}
