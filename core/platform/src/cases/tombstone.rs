//! What is left of an erased case: its character, its opener, its times and how it ended.

use std::time::Duration;

use countersign_store::Batch;
use countersign_types::{Content, Entropy, Id, Timestamp};
use serde_json::json;

use super::{Case, CaseState, index::Index, open::first_state};
use crate::{Platform, Result};

/// Stands for an erased case's input, and is never stored.
pub(super) fn no_input() -> Content {
    Content::new(json!({}), &mut Entropy::from_seed([0; 32]))
}

impl Platform {
    /// Whoever calls this has been allowed to erase, or shows nothing that its reader may not see.
    pub(crate) async fn load_for_erasure(&self, id: Id) -> Result<Case> {
        Ok(self.load_case(id).await?.unlock(&self.policy.engine()))
    }

    /// Writes the case's last version, which also takes it out of the inbox and the queue. Returns its time.
    pub(crate) fn put_tombstone(&self, batch: &mut Batch, mut case: Case) -> Result<Timestamp> {
        let old = &case.state;
        let (now, before) = (self.now().max(old.updated_at + Duration::from_micros(1)), Index::of(old));
        case.state = CaseState {
            erased_at: Some(now),
            updated_at: now,
            input: no_input().digest(),
            run: old.run.emptied(),
            changes_record: old.changes_record,
            restrictions: old.restrictions.clone(),
            ..first_state(old.id, &case.package, old.opened_by, old.opened_at)
        };
        Index::default().write_changes(&before, &case.state, batch);
        self.put_case(batch, &mut case).map(|()| now)
    }
}
