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
    atomic::{AtomicI64, AtomicU64, Ordering},
};

pub use amend::Amendment;
use countersign_store::{Store, StoreError};
pub use directory::{Directory, Grant, Installed};
use sea_query::{Expr, Query};

use crate::{Platform, Result, tables::AUTHORITY_HEAD};

#[derive(Default)]
pub struct Authority {
    checks_begun: AtomicU64,
    /// The size of the ledger at the last check. It shrinks only if the database is put back.
    signed: AtomicI64,
    /// With the number of the check that last confirmed it.
    latest: tokio::sync::Mutex<Option<(u64, Arc<Directory>)>>,
    /// How many checks found the database out of reach, and the last one's error.
    outages: parking_lot::Mutex<(u64, Option<StoreError>)>,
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
        let outages_before = self.authority.outages.lock().0;
        let mut latest = self.authority.latest.lock().await;
        if let Some((check, directory)) = &*latest
            && *check > begun_before
        {
            return Ok(Arc::clone(directory));
        }
        // Otherwise each caller in the line would wait out its own timeout.
        if let (outages, Some(error)) = &*self.authority.outages.lock()
            && *outages > outages_before
        {
            return Err(error.clone().into());
        }
        let check = self.authority.checks_begun.fetch_add(1, Ordering::SeqCst) + 1;
        let (ticks, signed) = self.authority_ticks().await.inspect_err(|error| {
            if let crate::Error::Store(error) = error {
                let mut outages = self.authority.outages.lock();
                *outages = (outages.0 + 1, Some(error.clone()));
            }
        })?;
        let shrank = signed < self.authority.signed.load(Ordering::Relaxed);
        let directory = match latest.as_ref().map(|(_, directory)| directory) {
            Some(directory) if directory.ticks == ticks && !shrank => Arc::clone(directory),
            outdated => {
                // The signs come first, since whoever removes one puts a grant in its place.
                let is_unsure = shrank || outdated.is_none_or(|outdated| outdated.went_back);
                let signs = if is_unsure { Some(Box::pin(self.signs_of_restore()).await?) } else { None };
                let mut directory = Box::pin(self.load_directory(outdated.map(Arc::as_ref))).await?;
                directory.went_back =
                    signs.is_some_and(|signs| signs.are_news_to(directory.restore.as_ref()));
                Arc::new(directory)
            }
        };
        self.authority.signed.store(signed, Ordering::Relaxed);
        *latest = Some((check, Arc::clone(&directory)));
        Ok(directory)
    }

    /// With the number of signed entries.
    async fn authority_ticks(&self) -> Result<(i64, i64)> {
        let signed = Expr::cust("(SELECT COALESCE(MAX(size), 0) FROM ledger_checkpoints)");
        let row = self
            .store
            .fetch_by_key(Query::select().column("ticks").expr(signed).from("authority_clock"))
            .await?
            .pop();
        let missing = || crate::Error::Tampered("the row of `authority_clock` is missing".to_owned());
        let row = row.ok_or_else(missing)?;
        Ok((row.int(0)?, row.int(1)?))
    }
}
