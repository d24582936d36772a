use countersign_blocks::Risk;
use countersign_types::Digest;
use serde_json::{Value, json};

use super::{Proposal, Verdict, decide::channel};
use crate::{
    Actor, Error, ItemId, Platform, Result,
    cases::{CaseState, Draft, Serial},
};

impl Platform {
    /// Replaces the payload for good, and returns the new digest. Earlier votes lapse, the risk is
    /// worked out again, and the editor becomes a maker.
    pub async fn edit(&self, actor: &Actor, id: ItemId, seen: &str, payload: &Value) -> Result<Digest> {
        let authorize = |actor: &Actor, state: &CaseState| self.may_decide(actor, state, id.serial);
        self.change_case(actor, id.case, authorize, |draft, actor, _| {
            draft.edit(actor, id.serial, seen, payload)
        })
        .await
    }
}

impl Draft<'_> {
    fn edit(&mut self, actor: &Actor, serial: Serial, seen: &str, payload: &Value) -> Result<Digest> {
        let action = self.open_to(actor, serial, seen)?;
        self.panel(action).seat(actor.into(), Verdict::RequestChanges)?;
        let (digest, revision) = (action.digest, action.revision + 1);
        let old: Proposal = self.read(digest)?;
        if old.payload == *payload {
            return Ok(digest);
        }
        if let Some(operation) = self.platform.operation(&old.operation) {
            operation.input.check(payload).map_err(|errors| Error::Invalid(errors.under("payload")))?;
        }
        let routed = self.checked_route(&old.operation, payload)?;
        let (block_version, route) =
            routed.map_err(|why| Error::invalid("payload", format!("cannot be carried out. {why}")))?;

        // If the reply has to be addressed again later, it is these words that must go.
        let words = ["/text", "/body", "/parameters/0"]
            .into_iter()
            .find_map(|field| payload.pointer(field)?.as_str())
            .filter(|_| self.state.action(serial).is_ok_and(|action| action.to_sender.is_some()));
        let words = words.map(|words| self.put_text(words));
        let action = self.state.action_mut(serial)?;
        action.to_sender.as_mut().zip(words).into_iter().for_each(|(reply, words)| reply.text = words);
        action.makers.insert(actor.id());
        action.unedited.get_or_insert(digest);
        // A service may remember its answer to the old payload under the old key.
        let key = format!("{}-r{revision}", old.action);
        self.replace_proposal(
            serial,
            Proposal { key, block_version, route, payload: payload.clone(), ..old },
            Risk::Low,
        )?;
        let action = self.state.action(serial)?;
        let (digest, facts) = (
            action.digest,
            json!({ "action": serial, "revision": revision, "risk": action.risk, "via": channel(actor.via()) }),
        );
        self.log_act("action.edited", facts, [digest]);
        self.learn_from_edit(actor.id(), serial)?;
        Ok(digest)
    }
}
