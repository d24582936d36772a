//! Actions as approvers see them.

use std::collections::BTreeSet;

use countersign_blocks::{Operation, Risk, Route};
use countersign_engine::{Review, StepKey, StepStatus};
use countersign_packages::{Autonomy, Origin};
use countersign_types::{Digest, Timestamp};
use indexmap::IndexMap;
use serde_json::Value;

use super::{
    ActionState, Barred, Caution, Proposal, Verdict,
    decide::require_pending,
    panel::{Panel, approvals_needed},
};
use crate::{
    Actor, CaseView, Error, ItemId, ModelWork, PersonView, Platform, Result,
    cases::{Case, Serial},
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
    pub expires_at: Option<Timestamp>,
    pub assignee: Option<String>,
    /// The rules that raised its risk.
    pub why: Vec<String>,
    /// Broken golden rules. With any, an approval needs a comment.
    pub warnings: Vec<String>,
    /// Whether its note holds something that must not be missed.
    pub has_caution: bool,
    /// Whether an MCP client wrote the payload.
    pub by_client: bool,
    pub review: Option<Review>,
    /// The payload before anyone edited it, if anyone did.
    pub unedited: Option<Value>,
    /// The mode under which it needed no approval.
    pub waiver: Option<Autonomy>,
    /// Its words, if it is a reply to the case's sender.
    pub to_sender: Option<String>,
    /// What the service last said of the message.
    pub delivery: Option<crate::DeliveryState>,
    pub votes: Vec<VoteView>,
    /// Why it is back for approval, or why it failed.
    pub note: Option<String>,
    pub can_decide: bool,
}

#[derive(Debug, Clone)]
pub struct VoteView {
    pub by: String,
    pub standing_in_for: Option<String>,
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
    /// For a write to a record: the payload's schema, with the record type's for its `values`.
    pub record_schema: Option<Value>,
    /// For each top-level field of the payload, where its value can have come from.
    pub origins: IndexMap<String, BTreeSet<Origin>>,
    /// The model steps that the action depends on.
    pub model_work: Vec<ModelWork>,
    /// Why approval is needed and who can give it, as a sentence.
    pub needs: String,
    /// The steering fields whose values can have come from a model or from outside.
    pub steered: Vec<String>,
    /// The names of those who could give the next approval.
    pub approvers: Vec<String>,
    /// Why the reader can do nothing with it, if that is so.
    pub cannot_decide: Option<String>,
    /// Why the reader can reject or edit it but not approve it, if that is so.
    pub cannot_approve: Option<String>,
    /// Whether signing in again would let them approve.
    pub needs_sign_in: bool,
    /// Whether too few approvers would be left if the reader edited it, and so became a maker.
    pub edit_leaves_too_few: bool,
    pub reworks_left: usize,
    /// How many more approvals it needs.
    pub approvals_left: usize,
    pub due_at: Timestamp,
    /// Whether it is assigned to the reader.
    pub claimed: bool,
    /// Those to whom the reader can assign it.
    pub takers: Vec<PersonView>,
    pub spot_check: Option<crate::SpotCheckView>,
}

/// A step that was skipped, or never began, gave nothing, so the page must not say that a value came from it.
fn without_skipped(
    mut origins: IndexMap<String, BTreeSet<Origin>>,
    case: &Case,
) -> IndexMap<String, BTreeSet<Origin>> {
    let runs = case.state.run.steps().filter(|(_, run)| run.status != StepStatus::Skipped);
    let ran: BTreeSet<_> = runs.filter_map(|(key, _)| key.as_str().rsplit('.').next()).collect();
    for field in origins.values_mut() {
        field.retain(|origin| match origin {
            Origin::Fixed | Origin::Input => true,
            Origin::Model(id) | Origin::Task(id) | Origin::Tool(id) | Origin::Action(id) => {
                ran.contains(id.as_str())
            }
        });
    }
    origins
}

impl Platform {
    pub async fn approval(&self, actor: &Actor, id: ItemId) -> Result<ApprovalView> {
        let case = self.read_case(actor, id.case).await?;
        let action = case.state.action(id.serial)?;
        let directory = actor.directory();
        let feeders = countersign_engine::feeders(case.workflow(), &case.state.run, &action.step);
        let specs = case.specs(directory, &action.step);
        let panel = || self.panel(directory, &case.state, action, self.now());
        let refusal = self.check_decidable(actor, &case, id.serial, Verdict::Approve).err();
        let makers = action.makers.iter().chain(&case.state.makers).copied().chain([actor.id()]).collect();
        let after_edit = Panel { barred: Barred { voters: BTreeSet::new(), makers }, ..panel() };
        let view = self.view_action(actor, &case, id.serial)?;
        let steering =
            self.operation(&action.operation).into_iter().flat_map(|operation| &operation.steering);
        let is_written = view.by_client && action.to_sender.is_none();
        let written = steering.filter(|_| is_written);
        let operation =
            self.operation(&action.operation).filter(|_| action.operation.block == crate::records::BLOCK);
        if action.state == ActionState::Pending {
            self.attention.shown(actor.id(), id, self.now());
        }
        Ok(ApprovalView {
            spot_check: self.view_spot_check(actor, &case, id)?,
            record_schema: operation.and_then(|operation| {
                let kind = case.package.records.types.get(view.payload.get("type")?.as_str()?)?;
                let mut schema = operation.input.json().clone();
                *schema.pointer_mut("/properties/values")? = kind.schema.json().clone();
                Some(schema)
            }),
            action: view,
            case: self.view_case(actor, &case)?,
            operation: self.operation(&action.operation).cloned(),
            origins: specs
                .first()
                .map(|spec| without_skipped(spec.origins.clone(), &case))
                .unwrap_or_default(),
            steered: BTreeSet::from_iter(
                specs.iter().flat_map(|spec| spec.steered.clone()).chain(written.cloned()),
            )
            .into_iter()
            .collect(),
            model_work: self.view_model_work(actor, &case, |step| feeders.contains(step)).await?,
            needs: needs(&panel()),
            approvers: panel().approvers().take(50).map(|person| person.name.clone()).collect(),
            cannot_decide: self
                .check_decidable(actor, &case, id.serial, Verdict::Reject)
                .err()
                .map(|why| why.to_string()),
            needs_sign_in: matches!(refusal, Some(Error::SignInAgain)),
            cannot_approve: refusal.map(|why| why.to_string()),
            edit_leaves_too_few: action.risk >= Risk::High
                && after_edit.is_short_of(approvals_needed(action.risk)),
            reworks_left: case.state.reworks_left(&action.step),
            approvals_left: action.approvals_left(),
            due_at: action.due_at(),
            claimed: action.waiting.assignee == Some(actor.id()),
            takers: match self.may_decide(actor, &case.state, id.serial) {
                Ok(_) => panel().approvers().map(|person| person.view()).collect(),
                Err(_) => Vec::new(),
            },
        })
    }

    /// The payload and the route of the revision with this digest, to tell a reader what has changed since.
    pub async fn proposal_seen(
        &self,
        actor: &Actor,
        id: ItemId,
        digest: &str,
    ) -> Result<Option<(Value, Route)>> {
        let case = self.read_case(actor, id.case).await?;
        let present: Proposal = case.read(case.state.action(id.serial)?.digest)?;
        let seen = digest.parse().ok().and_then(|digest| case.read::<Proposal>(digest).ok());
        Ok(seen.filter(|seen| seen.action == present.action).map(|seen| (seen.payload, seen.route)))
    }

    pub(crate) fn view_action(&self, actor: &Actor, case: &Case, serial: Serial) -> Result<ActionView> {
        let action = case.state.action(serial)?;
        let Proposal { route, payload, why, warnings, mut cautions, review, .. } =
            case.read(action.digest)?;
        let by_client = cautions.contains(&Caution::ByClient);
        cautions.retain(|_| action.state == ActionState::Pending);
        let note: Option<String> = action.note.map(|note| case.read(note)).transpose()?;
        let notes: Vec<_> = cautions.iter().map(|caution| caution.words()).chain(note.as_deref()).collect();
        let name = |person| actor.directory().name_of(person);
        let votes = action.votes.iter().map(|vote| {
            let comment = vote.comment.map(|comment| case.read(comment)).transpose()?;
            Ok(VoteView {
                by: name(vote.person),
                standing_in_for: vote.standing_in_for.map(name),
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
            title: self.action_title(&action.operation, &case.step(&action.step)?.title),
            risk: action.risk,
            state: action.state,
            revision: action.revision,
            digest: action.digest,
            route,
            payload,
            proposed_at: action.waiting.since,
            expires_at: action.waiting.expires_at,
            assignee: action.waiting.assignee.map(name),
            why,
            warnings,
            review,
            unedited: action
                .unedited
                .map(|first| case.read(first))
                .transpose()?
                .map(|first: Proposal| first.payload),
            waiver: action.waiver,
            to_sender: action.to_sender.as_ref().map(|reply| case.read(reply.text)).transpose()?,
            delivery: action.delivery,
            votes: votes.collect::<Result<_>>()?,
            note: (!notes.is_empty()).then(|| notes.join(" ")),
            by_client,
            has_caution: !cautions.is_empty(),
            can_decide: matches!(
                self.check_decidable(actor, case, serial, Verdict::Approve),
                Ok(()) | Err(Error::SignInAgain)
            ),
        })
    }

    fn check_decidable(&self, actor: &Actor, case: &Case, serial: Serial, verdict: Verdict) -> Result<()> {
        let action = case.state.action(serial)?;
        require_pending(action)?;
        self.may_decide(actor, &case.state, serial)?;
        action.waiting.require_turn_of(actor.id(), actor.directory())?;
        self.panel(actor.directory(), &case.state, action, self.now()).seat(actor.into(), verdict).map(drop)
    }

    /// "Save a record" says nothing of what is approved, and the step's title does.
    pub(crate) fn action_title(&self, name: &countersign_packages::OperationRef, step: &str) -> String {
        if name.block == crate::records::BLOCK {
            return step.to_owned();
        }
        self.operation_title(name)
    }

    pub(crate) fn operation_title(&self, name: &countersign_packages::OperationRef) -> String {
        self.operation(name).map_or_else(|| name.to_string(), |operation| operation.title.clone())
    }
}

fn needs(panel: &Panel<'_>) -> String {
    let group = panel
        .directory
        .characters
        .get(panel.case.slug)
        .map_or("its approvers", |today| &today.oversight.approvers);
    let who = match panel.risk {
        Risk::Critical => {
            format!("two people from {group} who did not help to make it, each freshly signed in on the web")
        }
        Risk::High if !panel.makers_may_approve() => {
            format!("one person from {group} who did not help to make it")
        }
        _ => format!("one person from {group}"),
    };
    format!("Its risk is {}, so it needs {who}.", panel.risk)
}
