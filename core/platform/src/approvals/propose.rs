//! How an action comes to wait for people, and stops waiting without their decision.

use std::collections::BTreeSet;

use countersign_blocks::{Risk, Route};
use countersign_engine::{Assessment, Ending, StepKey};
use countersign_packages::{ActionSpec, OperationRef};
use countersign_types::{Id, Timestamp};
use serde_json::{Value, json};

use super::{Action, ActionState, Caution, Proposal};
use crate::{
    Actor, Result, TaskKind,
    cases::{Draft, Serial, aside},
    conversations::{self, Addressed, ToSender},
    internal, records,
    settings::hours,
};

struct Wanted {
    operation: OperationRef,
    payload: Value,
    to_sender: Option<ToSender>,
}

impl From<Addressed> for Wanted {
    fn from(Addressed { operation, payload, to_sender }: Addressed) -> Self {
        Self { operation, payload, to_sender: Some(to_sender) }
    }
}

impl Draft<'_> {
    /// Returns the step's ending if an earlier run of it already had its effect.
    pub fn propose(
        &mut self,
        step: StepKey,
        spec: &ActionSpec,
        payload: Value,
        timeout: Option<Timestamp>,
    ) -> Result<Option<Ending>> {
        let earlier = self.state.actions.values().rev().find(|action| action.step == step);
        if let Some(output) = earlier.and_then(|action| action.unused_output) {
            return Ok(Some(Ending::Succeeded(self.read(output)?)));
        }
        let first_run = earlier.is_none();
        let maybe_twice = match earlier {
            // Sending that proposal back or rejecting it settled nothing about the attempt before it.
            Some(action) => {
                action.maybe_sent
                    || self.read::<Proposal>(action.digest)?.cautions.contains(&Caution::MayHappenTwice)
            }
            None => false,
        };
        let note = self.requested_changes(&step)?;
        let written_again = self.state.conversation.is_some() && self.state.run.has_unheeded_reply();
        let cautions =
            [maybe_twice.then_some(Caution::MayHappenTwice), written_again.then_some(Caution::WrittenAgain)];
        let cautions = cautions.into_iter().flatten().collect();
        let wanted = match self.check_payload(&spec.operation, &payload)? {
            Ok(()) if spec.operation.block == conversations::BLOCK => {
                self.address_step(&spec.operation, &payload)?.map(Wanted::from)
            }
            checked => {
                checked.map(|()| Wanted { operation: spec.operation.clone(), payload, to_sender: None })
            }
        };
        let added = match wanted {
            // Once people have had a say about a step, it never again runs without them.
            Ok(wanted) => {
                let talks_past = written_again && wanted.to_sender.as_ref().is_some_and(|reply| !reply.fixed);
                self.add_action(step.clone(), wanted, cautions, timeout, first_run && !talks_past)?
            }
            Err(reason) => Err(reason),
        };
        match added {
            Ok(serial) => self.state.action_mut(serial)?.note = note.map(|note| self.put_text(note)),
            Err(reason) => self.open_task(step, TaskKind::Failed, reason, None),
        }
        Ok(None)
    }

    /// A reply that a member of staff wrote, which belongs to no step.
    pub fn propose_aside(&mut self, reply: Addressed, author: &Actor) -> Result<Result<Serial, String>> {
        self.add_aside(reply.into(), author)
    }

    /// An MCP client's, which belongs to no step either.
    pub fn propose_operation(
        &mut self,
        operation: OperationRef,
        payload: Value,
        author: &Actor,
    ) -> Result<Result<Serial, String>> {
        self.add_aside(Wanted { operation, payload, to_sender: None }, author)
    }

    fn add_aside(&mut self, wanted: Wanted, author: &Actor) -> Result<Result<Serial, String>> {
        let cautions = author.is_client().then_some(Caution::ByClient).into_iter().collect();
        let added = self.add_action(aside(), wanted, cautions, None, false)?;
        if let Ok(serial) = added {
            self.state.action_mut(serial)?.makers.insert(author.id());
            self.note_client(author);
        }
        Ok(added)
    }

    /// The inner error says why nobody could carry it out.
    fn add_action(
        &mut self,
        step: StepKey,
        wanted: Wanted,
        cautions: BTreeSet<Caution>,
        timeout: Option<Timestamp>,
        may_run_alone: bool,
    ) -> Result<Result<Serial, String>> {
        let Wanted { operation, payload, to_sender } = wanted;
        let (block_version, route) = match self.checked_route(&operation, &payload)? {
            Ok(routed) => routed,
            Err(reason) => return Ok(Err(reason)),
        };
        let serial = self.state.next_serial();
        let id = self.state.item(serial).to_string();
        let proposal = Proposal {
            key: id.clone(),
            action: id,
            revision: 1,
            operation: operation.clone(),
            block_version,
            route,
            payload,
            why: Vec::new(),
            warnings: self.warnings_for(&step)?,
            cautions,
            review: None,
        };
        let unwarned = proposal.warnings.is_empty();
        let (risk, proposal) = self.appraise(&step, proposal)?;
        let digest = self.contents.put(serde_json::to_value(proposal)?);
        let facts =
            json!({ "action": serial, "step": step, "operation": operation.to_string(), "risk": risk });
        self.log("action.proposed", facts, [digest]);
        // An address that anyone could have put on a mail is as untrusted as any other input.
        let is_vouched_for = to_sender.is_none()
            || self.state.conversation.as_ref().is_some_and(|conversation| conversation.authenticated);
        // Only a person who may read the sources lets their words out.
        let keeps_sources_in = self.state.restrictions.is_empty()
            || [records::BLOCK, internal::BLOCK].contains(&&*operation.block);
        let waiver = self
            .waiver(&step, risk)
            .filter(|_| may_run_alone && unwarned && is_vouched_for && keeps_sources_in);
        let action = Action {
            operation,
            risk,
            state: ActionState::Pending,
            revision: 1,
            digest,
            unedited: None,
            waiting: self.start_waiting(self.expiry().into_iter().chain(timeout).min()),
            makers: self.makers_behind(&step),
            votes: Vec::new(),
            waiver,
            spot_check: waiver.and_then(|_| self.draw_spot_check()),
            to_sender,
            delivery: None,
            maybe_sent: false,
            abandoned: false,
            unused_output: None,
            note: None,
            step,
        };
        self.state.actions.insert(serial, action);
        match waiver {
            Some(mode) => {
                self.log("action.waived", json!({ "action": serial, "autonomy": mode }), []);
                self.send_when_possible(serial)?;
            }
            None => self.call_approvers(serial)?,
        }
        Ok(Ok(serial))
    }

    pub(super) fn checked_route(
        &self,
        name: &OperationRef,
        payload: &Value,
    ) -> Result<Result<(String, Route), String>> {
        Ok(self.check_payload(name, payload)?.and_then(|()| self.route(name, payload)))
    }

    /// The block's version and who would carry the operation out, or why nobody can.
    pub(super) fn route(&self, name: &OperationRef, payload: &Value) -> Result<(String, Route), String> {
        let manifest = self.platform.packages.environment.catalog.get(&name.block);
        let version = manifest.map(|manifest| manifest.version.to_string()).unwrap_or_default();
        let route = match name.block.as_str() {
            records::BLOCK => records::route(&self.package, payload),
            internal::BLOCK => Ok(internal::route()),
            _ => self.platform.gateway.route(name, payload),
        };
        Ok((version, route?))
    }

    /// Fills in what follows from the payload.
    pub(super) fn appraise(&self, step: &StepKey, proposal: Proposal) -> Result<(Risk, Proposal)> {
        let Assessment { risk, reasons } = self.assess(step, &proposal)?;
        let known = self.known(self.settings())?;
        let review = self.specs(self.directory, step).first().and_then(|spec| {
            countersign_engine::review(
                spec,
                self.workflow(),
                &self.state.run,
                &self.contents,
                &known.facts(),
                step,
                &proposal.payload,
            )
        });
        Ok((risk, Proposal { why: reasons, review, ..proposal }))
    }

    /// Whoever typed a value that flows into the step, in a task or in an edit.
    fn makers_behind(&self, step: &StepKey) -> BTreeSet<Id> {
        let feeders =
            BTreeSet::from_iter(countersign_engine::feeders(self.workflow(), &self.state.run, step));
        let typists = self
            .state
            .tasks
            .values()
            .filter(|task| feeders.contains(&task.step))
            .filter_map(|task| task.answered_by());
        let earlier = self.state.actions.values().filter(|action| feeders.contains(&action.step));
        typists.chain(earlier.flat_map(|action| action.makers.iter().copied())).collect()
    }

    pub(super) fn expiry(&self) -> Option<Timestamp> {
        Some(self.now + hours(self.today()?.oversight.expire_after_hours)?)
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
