//! How an action comes to wait for people, and stops waiting without their decision.

use countersign_engine::StepKey;
use countersign_packages::ActionSpec;
use serde_json::{Value, json};

use super::{Action, ActionState, Proposal};
use crate::{
    Result, TaskKind,
    cases::{Draft, Serial},
};

impl Draft<'_> {
    pub fn propose(&mut self, step: StepKey, spec: &ActionSpec, payload: Value) -> Result<()> {
        let operation = spec.operation.clone();
        let routed = self
            .check_payload(&operation, &payload)?
            .and_then(|()| self.platform.gateway.route(&operation, &payload));
        let (block_version, route) = match routed {
            Ok(routed) => routed,
            Err(reason) => {
                self.open_task(step, TaskKind::Failed, reason, None);
                return Ok(());
            }
        };
        let serial = self.state.next_serial();
        let id = self.state.item(serial).to_string();
        let proposal =
            Proposal { action: id, revision: 1, operation: operation.clone(), block_version, route, payload };
        let digest = self.contents.put(serde_json::to_value(proposal)?);
        let facts =
            json!({ "action": serial, "step": step, "operation": operation.to_string(), "risk": spec.risk });
        self.log("action.proposed", facts, [digest]);
        let action = Action {
            step,
            operation,
            risk: spec.risk,
            state: ActionState::Pending,
            revision: 1,
            digest,
            proposed_at: self.now,
            votes: Vec::new(),
            maybe_sent: false,
            abandoned: false,
            note: None,
        };
        self.state.actions.insert(serial, action);
        Ok(())
    }

    /// Asks for approval afresh, under a new digest, so that no earlier vote or open page counts.
    pub fn revise(&mut self, serial: Serial, proposal: Proposal, why: &str) -> Result<()> {
        let revision = self.state.action(serial)?.revision + 1;
        let digest = self.contents.put(serde_json::to_value(Proposal { revision, ..proposal })?);
        let note = Some(self.put_text(why));
        let action = self.state.action_mut(serial)?;
        *action = Action {
            state: ActionState::Pending,
            revision,
            digest,
            votes: Vec::new(),
            note,
            ..action.clone()
        };
        self.drop_jobs_of(serial);
        self.log("action.revised", json!({ "action": serial, "revision": revision }), [digest]);
        Ok(())
    }

    /// Revises the action if another provider, account or block version would now carry it out.
    /// The inner error says why nobody can.
    pub(super) fn reroute(&mut self, serial: Serial, proposal: &Proposal) -> Result<Result<bool, String>> {
        let (block_version, route) = match self.platform.gateway.route(&proposal.operation, &proposal.payload)
        {
            Ok(routed) => routed,
            Err(reason) => return Ok(Err(reason)),
        };
        if block_version == proposal.block_version && route == proposal.route {
            return Ok(Ok(false));
        }
        let why = "The service, account or block version that would carry this out has changed, so it needs a new approval.";
        self.revise(serial, Proposal { block_version, route, ..proposal.clone() }, why).map(|()| Ok(true))
    }

    pub fn withdraw_actions(&mut self, step: &StepKey) -> Result<()> {
        let of_step =
            self.state.actions.iter().filter(|(_, action)| action.step == *step && !action.abandoned);
        for serial in of_step.map(|(&serial, _)| serial).collect::<Vec<_>>() {
            let action = self.state.action_mut(serial)?;
            action.abandoned = true;
            match action.state {
                ActionState::Approved if action.maybe_sent => {
                    self.outcome_unknown(serial, "The step was cancelled.")?
                }
                ActionState::Pending | ActionState::Approved | ActionState::Failed => {
                    self.withdraw_action(serial)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn withdraw_action(&mut self, serial: Serial) -> Result<()> {
        self.state.action_mut(serial)?.state = ActionState::Withdrawn;
        self.drop_jobs_of(serial);
        self.log("action.withdrawn", json!({ "action": serial }), []);
        Ok(())
    }
}
