use std::collections::BTreeSet;

use countersign_blocks::{Risk, Route};
use countersign_engine::{Review, StepKey};
use countersign_packages::{Autonomy, OperationRef};
use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Caution, Verdict, panel::approvals_needed};
use crate::{
    Error, Result,
    cases::{CaseState, Serial},
    conversations::{DeliveryState, ToSender},
    identity::Via,
    inbox::{Kind, Listing},
    waiting::Waiting,
};

/// One effect that a case wants to have on the outside world.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Action {
    pub step: StepKey,
    pub operation: OperationRef,
    pub risk: Risk,
    pub state: ActionState,
    pub revision: u32,
    /// Of the [`Proposal`]. A decision binds to it.
    pub digest: Digest,
    /// The proposal before anyone edited it, if anyone did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unedited: Option<Digest>,
    pub waiting: Waiting,
    /// Who typed a value that fed it, beside the makers of the whole case.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) makers: BTreeSet<Id>,
    /// On this revision.
    pub(super) votes: Vec<Vote>,
    /// The mode under which it needs no approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) waiver: Option<Autonomy>,
    /// Set if it was drawn for a person to look at, once it has run by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spot_check: Option<crate::autonomy::SpotCheck>,
    /// The service's answer, if it came after the step had stopped waiting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unused_output: Option<Digest>,
    /// Set if it is a reply to the case's sender.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to_sender: Option<ToSender>,
    /// What the service last said of the message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivery: Option<DeliveryState>,
    /// Whether an attempt ended without a clear answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub maybe_sent: bool,
    /// Whether its step has stopped waiting for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abandoned: bool,
    /// What an approver should know about how it came to its present state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<Digest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionState {
    Pending,
    Approved,
    Sending,
    Confirmed,
    /// It may or may not have happened.
    Unknown,
    /// It certainly did not happen.
    Failed,
    Rejected,
    ChangesRequested,
    Expired,
    Withdrawn,
}

/// Everything that an approval covers. It is stored as content, so its digest is salted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub action: String,
    /// The same for every attempt at one payload.
    pub key: String,
    pub revision: u32,
    pub operation: OperationRef,
    pub block_version: String,
    pub route: Route,
    /// Files are in it by their hashes.
    pub payload: Value,
    /// The rules that raised its risk.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub why: Vec<String>,
    /// The golden rules that were broken on the way to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub cautions: BTreeSet<Caution>,
    /// Its row in a reviewed list, if the package allows one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Vote {
    pub person: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing_in_for: Option<Id>,
    pub via: Via,
    pub verdict: Verdict,
    pub digest: Digest,
    pub at: Timestamp,
    /// Since the person opened it, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds_spent: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_batch: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<Digest>,
}

impl Vote {
    /// A delegate's vote uses up both of them.
    pub fn people(&self) -> impl Iterator<Item = Id> + use<> {
        [self.person].into_iter().chain(self.standing_in_for)
    }
}

impl Action {
    /// When it got its last vote, or was proposed if it needed none.
    pub fn cleared_at(&self) -> Timestamp {
        self.votes.last().map_or(self.waiting.since, |vote| vote.at)
    }

    /// When people gave their last word on it, if they have.
    pub fn decided_at(&self) -> Option<Timestamp> {
        self.deciding_vote().map(|vote| vote.at)
    }

    /// The first of two approvals decides nothing, even if no second one ever comes.
    pub fn deciding_vote(&self) -> Option<&Vote> {
        let decides = |vote: &&Vote| vote.verdict != Verdict::Approve || self.approvals_left() == 0;
        self.votes.last().filter(|vote| self.state != ActionState::Pending && decides(vote))
    }

    pub fn approvals_left(&self) -> usize {
        approvals_needed(self.risk).saturating_sub(self.votes.len())
    }

    /// A reply is due sooner if its channel is about to close.
    pub fn due_at(&self) -> Timestamp {
        let send_by = self.to_sender.as_ref().and_then(|reply| reply.send_by);
        send_by.map_or(self.waiting.due_at, |end| end.min(self.waiting.due_at))
    }

    pub fn comments(&self) -> impl Iterator<Item = Digest> {
        self.votes.iter().filter_map(|vote| vote.comment)
    }

    pub fn may_have_happened(&self) -> bool {
        self.maybe_sent
            || matches!(self.state, ActionState::Sending | ActionState::Confirmed | ActionState::Unknown)
    }

    pub fn is_waived(&self) -> bool {
        self.waiver.is_some()
    }

    pub fn makers(&self) -> impl Iterator<Item = Id> {
        self.makers.iter().copied()
    }

    pub fn listing(&self, state: &CaseState) -> Option<Listing> {
        (self.state == ActionState::Pending).then(|| Listing {
            operation: self.operation.to_string(),
            needed: self.approvals_left(),
            barred: self.barred(state),
            due_at: self.due_at(),
            ..Listing::new(Kind::Approval, &self.step, self.risk.as_str(), self.digest, &self.waiting)
        })
    }
}

impl CaseState {
    pub fn action(&self, serial: Serial) -> Result<&Action> {
        self.actions.get(&serial).ok_or(Error::NotFound("approval"))
    }

    pub fn action_mut(&mut self, serial: Serial) -> Result<&mut Action> {
        self.actions.get_mut(&serial).ok_or(Error::NotFound("approval"))
    }
}

impl ActionState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Sending => "sending",
            Self::Confirmed => "confirmed",
            Self::Unknown => "unknown",
            Self::Failed => "failed",
            Self::Rejected => "rejected",
            Self::ChangesRequested => "changes_requested",
            Self::Expired => "expired",
            Self::Withdrawn => "withdrawn",
        }
    }
}
