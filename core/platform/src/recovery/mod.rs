//! What happens when the database has gone back in time.
//!
//! A node that notices holds every node's gateway. A person then goes through the open cases and
//! releases it, which records the gap. In any case from before that which they did not clear, no
//! action goes out until someone has checked whether it already did.

mod doubt;
mod review;

use std::time::Duration;

use countersign_ledger::{LedgerError, Loss};
use countersign_store::{Column, OnConflict, Table};
use countersign_types::{Id, Timestamp};
pub use doubt::Standing;
pub use review::{CaseInDoubt, Recovery, Suspect};
use sea_query::Query;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Operator, Platform, Result,
    authority::{Directory, Grant},
    policy::ENGINE,
};

pub const HELD: &str = "The database was restored, so nothing is sent until an admin has gone through what may \
    have been sent already.";
const WATCH_EVERY: Duration = Duration::from_secs(1);

static RESTORED: Table =
    Table { name: "restored", columns: &[Column::Int("id")], key_columns: 1, on_conflict: OnConflict::Keep };

/// The latest restore. It stays after its release, for the cases that are older than that.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Restore {
    id: Id,
    noticed_at: Timestamp,
    /// Of the last entry that the database had kept.
    last_change: Option<Timestamp>,
    loss: Loss,
    released_at: Option<Timestamp>,
    /// The restore before it and its release, if the review does not show that one's lost time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    earlier: Option<(Id, Timestamp)>,
}

/// What shows that the database went back.
pub struct Signs {
    marked: bool,
    /// This node's witnessed checkpoint, if the database has lost it.
    lost: Option<String>,
}

impl Signs {
    /// Whether they show more than the grants do.
    pub fn are_news_to(&self, known: Option<&Restore>) -> bool {
        let is_known = |note: &String| known.is_some_and(|restore| restore.loss.witnessed.contains(note));
        self.marked || self.lost.as_ref().is_some_and(|note| !is_known(note))
    }
}

impl Directory {
    pub fn is_held_after_restore(&self) -> bool {
        self.went_back || self.restore_under_review().is_some()
    }

    fn restore_under_review(&self) -> Option<&Restore> {
        self.restore.as_ref().filter(|restore| restore.released_at.is_none())
    }
}

impl Operator {
    /// Before a server does anything else, so that no erased message is fetched again.
    pub async fn notice_restore(&self) -> Result<()> {
        self.0.notice_restore(&mut None).await
    }
}

impl Platform {
    pub(crate) async fn signs_of_restore(&self) -> Result<Signs> {
        let marked =
            self.store.fetch_optional(Query::select().column("id").from(RESTORED.name)).await?.is_some();
        let lost = match self.ledger.lost_checkpoint().await {
            Err(LedgerError::Store(error)) => return Err(error.into()),
            // The sealer raises the alarm for a damaged file or row.
            found => found.ok().flatten().map(|checkpoint| checkpoint.note),
        };
        Ok(Signs { marked, lost })
    }

    pub(crate) async fn keep_watching_for_a_restore(self) {
        let (mut erased_for, mut failing) = (None, false);
        loop {
            let noticed = self.notice_restore(&mut erased_for).await;
            if let Err(error) = &noticed
                && !failing
            {
                tracing::warn!(%error, "could not check whether the database was restored");
            }
            failing = noticed.is_err();
            tokio::time::sleep(WATCH_EVERY).await;
        }
    }

    /// `erased_for` is the restore after which this node has last repeated its erasures.
    async fn notice_restore(&self, erased_for: &mut Option<Id>) -> Result<()> {
        let (signs, mut directory) = (self.signs_of_restore().await?, self.directory().await?);
        if signs.are_news_to(directory.restore.as_ref()) {
            self.hold_every_node(&signs).await?;
            directory = self.directory().await?;
        }
        if let Some(restore) =
            directory.restore_under_review().filter(|restore| *erased_for != Some(restore.id))
        {
            self.repeat_erasures().await?;
            *erased_for = Some(restore.id);
        }
        Ok(())
    }

    async fn hold_every_node(&self, signs: &Signs) -> Result<()> {
        let last = self.ledger.recent(None, 1).await?.pop();
        let noticed_at = self.amend(ENGINE, |directory, amendment| {
            if !signs.are_news_to(directory.restore.as_ref()) {
                return Ok(None);
            }
            let mut restore = match directory.restore.clone() {
                Some(restore) if restore.released_at.is_none() => restore,
                // A late node looks just like a new restore by other means, so the lost time covers both.
                Some(restore) if !signs.marked => {
                    Restore { noticed_at: amendment.now, released_at: None, ..restore }
                }
                earlier => Restore {
                    id: Id::NOBODY,
                    noticed_at: amendment.now,
                    last_change: last.as_ref().map(|last| last.entry.at),
                    loss: Loss {
                        found: last.as_ref().and_then(|last| last.number).unwrap_or(0),
                        witnessed: Vec::new(),
                    },
                    released_at: None,
                    earlier: earlier.and_then(|earlier| Some((earlier.id, earlier.released_at?))),
                },
            };
            // More may be lost than whoever began the review knew, so what they cleared counts no longer.
            restore.id = Id::generate();
            restore.loss.witnessed.extend(signs.lost.clone());
            restore.loss.witnessed.dedup();
            amendment.batch.delete(&RESTORED, 1);
            amendment.log("restore.noticed", None, json!({ "restore": restore.id }));
            amendment.put(Grant::Restore(restore.clone()));
            Ok(Some(restore.noticed_at))
        });
        if let Some(at) = noticed_at.await? {
            let advice = "See /admin/recovery, or run `countersign recovery show`.";
            self.raise_alarm(&format!("{:.19}Z: {HELD} {advice}", at.to_string())).await;
        }
        Ok(())
    }
}
