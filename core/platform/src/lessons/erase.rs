//! What an erasure must take besides the case's state and contents, which hold all the words.

use countersign_store::{Batch, Cell};
use countersign_types::Id;
use serde_json::json;

use super::{CASE_EXAMPLES, LESSONS};
use crate::{Platform, Result, policy::ENGINE};

impl Platform {
    /// Call it after the cases were read: a later promotion then conflicts with their tombstones.
    pub(crate) async fn erase_lessons(&self, cases: &[Id], batch: &mut Batch) -> Result<()> {
        for &case in cases {
            batch.delete(&LESSONS, Cell::text(case));
            batch.delete(&CASE_EXAMPLES, Cell::text(case));
        }
        let directory = self.directory().await?;
        // Broken grants cannot be amended, and must not hold up an erasure. A grant without its words teaches nothing.
        if !directory.intact {
            return Ok(());
        }
        for id in directory.promotions.keys().filter(|id| cases.contains(&id.case)) {
            self.put_entry(
                batch,
                "lesson.erased",
                ENGINE.to_owned(),
                None,
                json!({ "lesson": id.to_string() }),
            );
        }
        self.withdraw_promotions(batch, &directory, |id| cases.contains(&id.case))
    }
}
