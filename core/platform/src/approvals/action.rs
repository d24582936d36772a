use countersign_blocks::{Risk, Route};
use countersign_engine::StepKey;
use countersign_packages::OperationRef;
use countersign_types::{Digest, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Verdict;
use crate::{
    Error, Result,
    cases::{CaseState, Serial},
    identity::Via,
    inbox::{Kind, Listing},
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
    pub proposed_at: Timestamp,
    /// On this revision.
    pub(super) votes: Vec<Vote>,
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
    Withdrawn,
}

/// Everything that an approval covers. It is stored as content, so its digest is salted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub action: String,
    pub revision: u32,
    pub operation: OperationRef,
    pub block_version: String,
    pub route: Route,
    /// Files are in it by their hashes.
    pub payload: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Vote {
    pub person: Id,
    pub via: Via,
    pub verdict: Verdict,
    pub digest: Digest,
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<Digest>,
}

impl Action {
    pub fn listing(&self) -> Option<Listing> {
        (self.state == ActionState::Pending).then(|| Listing {
            kind: Kind::Approval,
            step: self.step.clone(),
            grade: self.risk.as_str(),
            content: self.digest,
            assignee: None,
            barred: self.votes.iter().map(|vote| vote.person).collect(),
            created_at: self.proposed_at,
            due_at: self.proposed_at,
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
            Self::Withdrawn => "withdrawn",
        }
    }
}
