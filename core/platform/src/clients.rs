//! What an MCP client may do with the blocks that workflows use: call what only reads, and propose the rest.

use std::collections::BTreeMap;

use countersign_blocks::{Delivery, FileRef, Operation, Risk};
use countersign_packages::{OperationRef, Package, StepKind};
use countersign_types::Id;
use serde_json::{Value, json};

use crate::{
    ActionState, Actor, Error, ItemId, Platform, Result, Scope,
    approvals::{Proposal, channel},
    cases::{Draft, aside},
};

const MOST_WAITING: usize = 20;

/// An operation in the registry.
pub struct Offer<'a> {
    pub name: &'a str,
    pub block: &'a str,
    pub operation: &'a Operation,
    /// Whether it goes through the gateway, with the installation's credentials.
    pub is_connector: bool,
}

impl Offer<'_> {
    pub fn reference(&self) -> OperationRef {
        OperationRef { block: self.block.to_owned(), operation: self.name.to_owned() }
    }

    pub fn only_reads(&self) -> bool {
        self.operation.risk == Risk::Read
    }
}

/// For each operation that the workflow acts with, the highest risk that any of its steps or rules gives it.
pub fn ceilings(package: &Package) -> BTreeMap<&OperationRef, Risk> {
    let mut ceilings = BTreeMap::new();
    for step in package.workflow.all_steps() {
        let StepKind::Action(spec) = &step.kind else { continue };
        let highest = ceilings.entry(&spec.operation).or_insert(spec.risk);
        *highest = spec.rules.iter().map(|rule| rule.to).fold(spec.risk.max(*highest), Risk::max);
    }
    ceilings
}

impl Platform {
    /// The platform's own blocks, such as records, are not: each has its own way in, with its own checks.
    fn is_registered(&self, block: &str) -> bool {
        self.tools.contains_key(block) || self.gateway.has(block)
    }

    /// Every operation that some client could be offered.
    pub fn registry(&self) -> impl Iterator<Item = Offer<'_>> {
        let blocks = self.packages.environment.catalog.iter().filter(|(block, _)| self.is_registered(block));
        blocks.flat_map(|(block, manifest)| {
            let is_connector = !self.tools.contains_key(block);
            manifest.operations.iter().map(move |(name, operation)| Offer {
                name,
                block,
                operation,
                is_connector,
            })
        })
    }

    /// The reads of the blocks that the actor's characters pin, and the actions that their workflows take.
    pub fn offers(&self, actor: &Actor) -> Vec<Offer<'_>> {
        let characters = actor.directory().characters.listings();
        let own =
            characters.filter(|today| today.on && self.policy.may_read_records(actor, &today.slug).is_ok());
        let own = own.filter_map(|today| today.load().ok());
        let own: Vec<_> = own.map(|today| (&today.package, ceilings(&today.package))).collect();
        let is_offered = |offer: &Offer<'_>| {
            own.iter().any(|(package, actions)| match offer.only_reads() {
                true => package.character.blocks.contains_key(offer.block),
                false => self.may_propose(actor) && actions.contains_key(&offer.reference()),
            })
        };
        self.registry().filter(is_offered).collect()
    }

    /// As far as the token goes. Cedar still decides each case.
    pub fn may_propose(&self, actor: &Actor) -> bool {
        actor.require_scope(Scope::Write).is_ok()
    }

    /// `case` holds any files that the input refers to.
    pub async fn read_with(
        &self,
        actor: &Actor,
        name: &OperationRef,
        input: &Value,
        case: Option<Id>,
    ) -> Result<Value> {
        let offer =
            self.offers(actor).into_iter().find(|offer| offer.only_reads() && offer.reference() == *name);
        let offer = offer.ok_or(Error::NotFound("operation"))?;
        offer.operation.input.check(input).map_err(|errors| Error::Invalid(errors.under("input")))?;
        let (mut files, wanted) = (Vec::new(), FileRef::find_all(input));
        if wanted.len() > crate::MOST_FILES {
            return Err(crate::Upload::too_large());
        }
        for file in wanted {
            let case = case.ok_or_else(|| Error::invalid("case", "is required with a file"))?;
            files.push(self.file(actor, case, file.file_id).await?);
        }
        let refused = |why| Error::Stale(format!("`{name}` gave no answer: {why}"));
        if let Some(tool) = self.tools.get(&name.block) {
            return tool.run(&name.operation, input, &files).await.map_err(|error| refused(error.0));
        }
        let facts = json!({ "operation": name.to_string(), "via": channel(actor.via()) });
        self.commit_entry("connector.read", actor.label(), Some(actor.id()), facts).await?;
        match self.gateway.read(name, input, &files).await {
            Delivery::Done(output) => Ok(output),
            Delivery::Refused { reason }
            | Delivery::NotNow { reason, .. }
            | Delivery::Unknown { reason, .. } => Err(refused(reason)),
        }
    }

    /// Adds an action that no step made to an open case. It waits for people in every mode.
    /// A repeat gives the earlier one, unless that came to nothing.
    pub async fn propose_action(
        &self,
        actor: &Actor,
        case: Id,
        name: &OperationRef,
        payload: &Value,
    ) -> Result<ItemId> {
        self.work_on(actor, case, |draft, actor| draft.propose_for_client(actor, name, payload)).await
    }
}

impl Draft<'_> {
    fn propose_for_client(&mut self, actor: &Actor, name: &OperationRef, payload: &Value) -> Result<ItemId> {
        if !actor.is_client() {
            return Err(Error::Forbidden("Only an MCP client proposes an action by itself.".to_owned()));
        }
        let is_taken =
            self.today().is_some_and(|today| today.on && ceilings(&today.package).contains_key(name));
        if !is_taken || !self.platform.is_registered(&name.block) {
            return Err(Error::Forbidden(format!("This case's character does not act with `{name}`.")));
        }
        let mut waiting = 0;
        for (&serial, action) in self.state.actions.iter().filter(|(_, action)| action.step == aside()) {
            use ActionState::{Approved, Confirmed, Pending, Sending, Unknown};
            waiting += usize::from(action.state == Pending);
            if action.operation == *name
                && matches!(action.state, Pending | Approved | Sending | Confirmed | Unknown)
                && self.read::<Proposal>(action.unedited.unwrap_or(action.digest))?.payload == *payload
            {
                return Ok(self.state.item(serial));
            }
        }
        if self.state.run.closure().is_some() {
            return Err(Error::Stale("The case is closed.".to_owned()));
        }
        if waiting >= MOST_WAITING {
            return Err(Error::TooOften(format!("{MOST_WAITING} proposals already wait in this case.")));
        }
        let proposed = self.propose_operation(name.clone(), payload.clone(), actor)?;
        let serial =
            proposed.map_err(|why| Error::invalid("payload", format!("cannot be carried out. {why}")))?;
        Ok(self.state.item(serial))
    }

    /// So that the case's history tells a client's work from its person's own.
    pub fn note_client(&mut self, actor: &Actor) {
        if actor.is_client() {
            self.log_act("case.client_acted", json!({ "via": channel(actor.via()) }), []);
        }
    }
}
