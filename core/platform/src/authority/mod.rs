//! The rows that grant authority: people, tokens, installed characters, settings, delegations,
//! stop switches and requests to change any of these.
//!
//! Each row is sealed, and a head row seals the set, so a row that is forged, edited, removed or
//! put back in SQL is noticed. Every node holds them in memory as a [`Directory`], and asks the
//! database before each use whether that copy is still current.

mod amend;
mod directory;
mod load;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

pub use amend::Amendment;
use countersign_store::Store;
pub use directory::{Directory, Grant, Installed};
use sea_query::Query;

use crate::{Platform, Result, tables::AUTHORITY_HEAD};

#[derive(Default)]
pub struct Authority {
    checks_begun: AtomicU64,
    /// With the number of the check that last confirmed it.
    latest: tokio::sync::Mutex<Option<(u64, Arc<Directory>)>>,
}

impl Authority {
    pub async fn is_in_use(store: &Store) -> Result<bool> {
        Ok(store.fetch_optional(Query::select().column("id").from(AUTHORITY_HEAD.name)).await?.is_some())
    }
}

impl Platform {
    /// Reflects every change that any process committed before this call. Callers that arrive
    /// during one check share the next.
    pub(crate) async fn directory(&self) -> Result<Arc<Directory>> {
        let begun_before = self.authority.checks_begun.load(Ordering::SeqCst);
        let mut latest = self.authority.latest.lock().await;
        if let Some((check, directory)) = &*latest
            && *check > begun_before
        {
            return Ok(Arc::clone(directory));
        }
        let check = self.authority.checks_begun.fetch_add(1, Ordering::SeqCst) + 1;
        let ticks = self.authority_ticks().await?;
        let directory = match latest.as_ref().map(|(_, directory)| directory) {
            Some(directory) if directory.ticks == ticks => Arc::clone(directory),
            outdated => Arc::new(Box::pin(self.load_directory(outdated.map(Arc::as_ref))).await?),
        };
        *latest = Some((check, Arc::clone(&directory)));
        Ok(directory)
    }

    async fn authority_ticks(&self) -> Result<i64> {
        let row = self.store.fetch_optional(Query::select().column("ticks").from("authority_clock")).await?;
        let missing = || crate::Error::Tampered("the row of `authority_clock` is missing".to_owned());
        Ok(row.ok_or_else(missing)?.int(0)?)
    }
}
