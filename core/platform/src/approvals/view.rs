//! Actions as approvers see them.

use std::collections::BTreeSet;

use countersign_blocks::{Operation, Risk, Route};
use countersign_engine::StepKey;
use countersign_packages::{Origin, StepKind};
use countersign_types::{Digest, Timestamp};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::{ActionState, Proposal, Verdict, decide::require_pending};
use crate::{
    Actor, CaseView, InboxFilter, ItemId, ModelWork, Page, PageRequest, Platform, Result,
    cases::{Case, Serial},
    inbox::{Kind, Listed},
    policy::CaseFacts,
};

#[derive(Debug, Clone)]
pub struct ActionView {
    pub id: ItemId,
    pub step: StepKey,
    pub step_title: String,
    /// Such as `webhook.post`.
    pub operation: String,
    /// As an order: "Send an e-mail".
    pub title: String,
    pub risk: Risk,
    pub state: ActionState,
    pub revision: u32,
    pub digest: Digest,
    pub route: Route,
    pub payload: Value,
    pub proposed_at: Timestamp,
    pub votes: Vec<VoteView>,
    /// Why it is back for approval, or why it failed.
    pub note: Option<String>,
    pub can_decide: bool,
}

#[derive(Debug, Clone)]
pub struct VoteView {
    pub by: String,
    pub verdict: Verdict,
    pub at: Timestamp,
    pub comment: Option<String>,
}

/// All that the decision page shows.
#[derive(Debug, Clone)]
pub struct ApprovalView {
    pub action: ActionView,
    pub case: CaseView,
    /// From the block's manifest: what it changes, its payload's schema, its steering fields.
    pub operation: Option<Operation>,
    /// For each top-level field of the payload, where its value can have come from.
    pub origins: IndexMap<String, BTreeSet<Origin>>,
    /// The model steps that the action depends on.
    pub model_work: Vec<ModelWork>,
    /// Why approval is needed and who can give it, as a sentence.
    pub needs: String,
    /// Why the reader cannot decide, if they cannot.
    pub cannot_decide: Option<String>,
}

#[derive(Debug, Clone)]
pub struct ApprovalRow {
    pub id: ItemId,
    pub case_title: String,
    pub character: String,
    pub character_name: String,
    pub step_title: String,
    pub operation: String,
    pub title: String,
    pub risk: Risk,
    pub digest: Digest,
    pub payload: Value,
    pub proposed_at: Timestamp,
    pub due_at: Timestamp,
    pub can_decide: bool,
}

impl Platform {
    /// The pending approvals, most urgent first.
    pub async fn approvals(
        &self,
        actor: &Actor,
        filter: &InboxFilter,
        page: &PageRequest,
    ) -> Result<Page<ApprovalRow>> {
        let approves = |case: CaseFacts<'_>| {
            let today = actor.directory().characters.get(case.slug);
            today.is_some_and(|installed| {
                actor.person().groups.contains(&installed.package.character.groups.approvers)
            })
        };
        let Page { items, next } = self.listed(actor, Kind::Approval, filter, page, approves).await?;
        let mut items =
            items.into_iter().map(|listed| self.approval_row(actor, listed)).collect::<Result<Vec<_>>>()?;
        items.retain(|row| row.can_decide || !filter.mine);
        Ok(Page { items, next })
    }

    pub async fn approval(&self, actor: &Actor, id: ItemId) -> Result<ApprovalView> {
        let case = self.read_case(actor, id.case).await?;
        let action = case.state.action(id.serial)?;
        let step = case.step(&action.step)?;
        let mut before = BTreeSet::from_iter(&step.depends_on);
        for earlier in case.package.workflow.steps().rev() {
            if before.contains(&earlier.id) {
                before.extend(&earlier.depends_on);
            }
        }
        let today =
            actor.directory().characters.get(&case.state.slug).map_or(&case.package, |today| &today.package);
        Ok(ApprovalView {
            action: self.view_action(actor, &case, id.serial)?,
            case: self.view_case(actor, &case)?,
            operation: self.operation(&action.operation).cloned(),
            origins: if let StepKind::Action(spec) = &step.kind {
                spec.origins.clone()
            } else {
                IndexMap::new()
            },
            model_work: self.view_model_work(actor, &case, |step| before.contains(&step.id)).await?,
            needs: format!(
                "Its risk is {}, so it needs one person from {}.",
                action.risk, today.character.groups.approvers
            ),
            cannot_decide: self.check_decidable(actor, &case, id.serial).err().map(|why| why.to_string()),
        })
    }

    pub(crate) fn view_action(&self, actor: &Actor, case: &Case, serial: Serial) -> Result<ActionView> {
        let action = case.state.action(serial)?;
        let Proposal { route, payload, .. } = case.read(action.digest)?;
        let votes = action.votes.iter().map(|vote| {
            let comment = vote.comment.map(|comment| case.read(comment)).transpose()?;
            Ok(VoteView {
                by: actor.directory().name_of(vote.person),
                verdict: vote.verdict,
                at: vote.at,
                comment,
            })
        });
        Ok(ActionView {
            id: case.state.item(serial),
            step: action.step.clone(),
            step_title: case.step(&action.step)?.title.clone(),
            operation: action.operation.to_string(),
            title: self.operation_title(&action.operation),
            risk: action.risk,
            state: action.state,
            revision: action.revision,
            digest: action.digest,
            route,
            payload,
            proposed_at: action.proposed_at,
            votes: votes.collect::<Result<_>>()?,
            note: action.note.map(|note| case.read(note)).transpose()?,
            can_decide: self.check_decidable(actor, case, serial).is_ok(),
        })
    }

    fn check_decidable(&self, actor: &Actor, case: &Case, serial: Serial) -> Result<()> {
        require_pending(case.state.action(serial)?)?;
        self.may_decide(actor, &case.state, serial).map(drop)
    }

    fn approval_row(&self, actor: &Actor, listed: Listed) -> Result<ApprovalRow> {
        let Proposal { operation, payload, .. } = Proposal::deserialize(&*listed.content)?;
        let risk = Risk::parse(&listed.grade).unwrap_or(Risk::Critical);
        Ok(ApprovalRow {
            can_decide: !listed.barred
                && self.policy.could_decide(actor.into(), listed.facts(), &operation, risk),
            id: listed.id,
            case_title: listed.case_title,
            character_name: actor.directory().character_name(&listed.slug),
            character: listed.slug,
            step_title: listed.step_title,
            title: self.operation_title(&operation),
            operation: operation.to_string(),
            risk,
            digest: listed.digest,
            payload,
            proposed_at: listed.created_at,
            due_at: listed.due_at,
        })
    }

    fn operation_title(&self, name: &countersign_packages::OperationRef) -> String {
        self.operation(name).map_or_else(|| name.to_string(), |operation| operation.title.clone())
    }
}
