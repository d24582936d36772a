//! After a restore, any action of an older case may already have been sent: also one that the
//! backup has as pending, or does not have yet.

use std::collections::BTreeSet;

use countersign_packages::OperationRef;
use countersign_types::{Id, Timestamp};
use serde::{Deserialize, Serialize};

use super::Restore;
use crate::{
    ActionState, Result,
    approvals::Action,
    cases::{CaseState, Draft, Serial, aside},
    internal, records,
};

const CAUSE: &str =
    "The database was restored, and it may have been approved and sent in the time that was lost.";

/// What is known of a case in the light of one restore.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Standing {
    restore: Id,
    /// A person has found that nothing was sent for it in the lost time.
    cleared: bool,
    /// The actions that were already put to people.
    questioned: BTreeSet<Serial>,
}

/// An effect inside the database was undone together with its record.
pub(super) fn outlasts_a_restore(operation: &OperationRef) -> bool {
    ![records::BLOCK, internal::BLOCK].contains(&operation.block.as_str())
}

impl Standing {
    pub(super) fn new(restore: &Restore, cleared: bool) -> Self {
        Self { restore: restore.id, cleared, questioned: BTreeSet::new() }
    }
}

impl CaseState {
    pub(super) fn is_in_doubt(&self, restore: &Restore) -> bool {
        self.is_in_doubt_from(restore.id, restore.released_at)
    }

    /// A look at this restore's lost time says nothing about that of the one before.
    pub(super) fn is_in_older_doubt(&self, restore: &Restore) -> bool {
        self.standing(restore.id).is_none()
            && restore.earlier.is_some_and(|(id, released_at)| self.is_in_doubt_from(id, Some(released_at)))
    }

    fn is_in_doubt_from(&self, restore: Id, released_at: Option<Timestamp>) -> bool {
        match self.standing(restore) {
            Some(standing) => !standing.cleared,
            // One opened during the hold may repeat a lost one, since channels and clients deliver again.
            None => released_at.is_none_or(|released_at| self.opened_at <= released_at),
        }
    }

    fn standing(&self, restore: Id) -> Option<&Standing> {
        self.after_restore.as_ref().filter(|standing| standing.restore == restore)
    }
}

impl Draft<'_> {
    /// For a case that `source` opens, or that takes over its messages: the lost time may have done so too.
    pub fn inherit_doubt(&mut self, source: &CaseState) {
        self.doubt_if(|_, restore| source.is_in_doubt(restore));
    }

    /// A channel's cursor went back too, so it offers again what may have been answered in the lost time.
    pub fn doubt_if_heard_before(&mut self, sent_at: Option<Timestamp>) {
        self.doubt_if(|state, restore| {
            state.standing(restore.id).is_none() && sent_at.is_some_and(|at| at <= restore.noticed_at)
        });
    }

    fn doubt_if(&mut self, applies: impl FnOnce(&CaseState, &Restore) -> bool) {
        if let Some(restore) = &self.directory.restore
            && !self.state.is_in_doubt(restore)
            && applies(&self.state, restore)
        {
            self.state.after_restore = Some(Standing::new(restore, false));
        }
    }

    /// Part of every change, before anything is leased.
    pub fn question_actions_in_doubt(&mut self) -> Result<()> {
        let Some(restore) = &self.directory.restore else { return Ok(()) };
        let Some(released_at) = restore.released_at.filter(|_| self.state.is_in_doubt(restore)) else {
            return Ok(());
        };
        let mut standing =
            self.state.standing(restore.id).cloned().unwrap_or_else(|| Standing::new(restore, false));
        let may_repeat = |action: &Action| {
            let is_newly_written = action.step == aside() && action.waiting.since > released_at;
            matches!(action.state, ActionState::Pending | ActionState::Approved)
                && outlasts_a_restore(&action.operation)
                && !is_newly_written
        };
        let actions = self.state.actions.iter().filter(|(_, action)| may_repeat(action));
        let serials: Vec<_> =
            actions.map(|(&serial, _)| serial).filter(|&serial| standing.questioned.insert(serial)).collect();
        if !serials.is_empty() {
            self.state.after_restore = Some(standing);
        }
        for serial in serials {
            self.state.action_mut(serial)?.maybe_sent = true;
            self.outcome_unknown(serial, CAUSE)?;
        }
        Ok(())
    }
}
