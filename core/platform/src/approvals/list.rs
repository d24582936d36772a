//! The approvals in the inbox.

use countersign_blocks::{Risk, Route};
use countersign_engine::Review;
use countersign_types::{Digest, Schema, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::{Delegation, Manner, Proposal, Verdict, decide::check_manner, panel::Panel};
use crate::{
    Actor, Error, InboxFilter, ItemId, Page, PageRequest, Platform, Result,
    inbox::{Kind, Listed},
    policy::CaseFacts,
};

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
    pub route: Route,
    pub payload: Value,
    pub payload_schema: Option<Schema>,
    /// Above 1 if it was edited, or is back for another approval.
    pub revision: u32,
    pub proposed_at: Timestamp,
    pub due_at: Timestamp,
    pub assignee: Option<String>,
    pub review: Option<Review>,
    /// Whether the reader can approve it.
    pub can_decide: bool,
    /// Whether [`Platform::approve_many`] takes it, in a batch or, with `review`, in a reviewed list.
    pub listable: bool,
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
            let lent = |lent: &Delegation| {
                lent.to == actor.id() && lent.slug == case.slug && lent.covers(self.now())
            };
            today.is_some_and(|installed| actor.person().groups.contains(&installed.oversight.approvers))
                || actor.directory().delegations.values().any(lent)
        };
        let Page { items, next } = self.listed(actor, Kind::Approval, filter, page, approves).await?;
        let mut items =
            items.into_iter().map(|listed| self.approval_row(actor, listed)).collect::<Result<Vec<_>>>()?;
        items.retain(|row| row.can_decide || !filter.mine);
        Ok(Page { items, next })
    }

    /// The approval that follows this one in the list, or at the list's end its first.
    pub async fn next_approval(
        &self,
        actor: &Actor,
        filter: &InboxFilter,
        after: ItemId,
    ) -> Result<Option<ItemId>> {
        let due_at = self.read_case(actor, after.case).await?.state.action(after.serial)?.due_at();
        for cursor in [Some(format!("{}_{after}", due_at.micros())), None] {
            let page = self.approvals(actor, filter, &PageRequest { limit: Some(10), cursor }).await?;
            if let Some(next) = page.items.iter().find(|row| row.id != after) {
                return Ok(Some(next.id));
            }
        }
        Ok(None)
    }

    fn approval_row(&self, actor: &Actor, listed: Listed) -> Result<ApprovalRow> {
        let proposal = Proposal::deserialize(&*listed.content)?;
        let (risk, directory) = (Risk::parse(&listed.grade).unwrap_or(Risk::Critical), actor.directory());
        let panel = Panel {
            platform: self,
            directory,
            case: listed.facts(),
            operation: &proposal.operation,
            risk,
            barred: listed.barred.clone(),
            now: self.now(),
        };
        let seated = matches!(panel.seat(actor.into(), Verdict::Approve), Ok(_) | Err(Error::SignInAgain));
        let listable = check_manner(Manner::ReviewedList, risk, &proposal).is_ok();
        let Proposal { operation, route, payload, revision, review, .. } = proposal;
        Ok(ApprovalRow {
            can_decide: seated && listed.assignee.is_none_or(|person| person == actor.id()),
            assignee: listed.assignee.map(|person| directory.name_of(person)),
            listable,
            review,
            id: listed.id,
            case_title: listed.case_title,
            character_name: actor.directory().character_name(&listed.slug),
            character: listed.slug,
            title: self.action_title(&operation, &listed.step_title),
            step_title: listed.step_title,
            operation: operation.to_string(),
            risk,
            digest: listed.digest,
            route,
            revision,
            payload_schema: self.operation(&operation).map(|operation| operation.input.clone()),
            payload,
            proposed_at: listed.created_at,
            due_at: listed.due_at,
        })
    }
}
