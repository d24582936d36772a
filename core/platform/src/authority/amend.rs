use std::{collections::BTreeMap, sync::Arc};

use countersign_ledger::Entry;
use countersign_store::{Batch, StoreError};
use countersign_types::{Content, Entropy, Id, Timestamp};
use serde_json::{Value, json};

use super::{Directory, Grant};
use crate::{
    Operator, Platform, Result,
    admin::Way,
    cases::put_content,
    key::Purpose,
    policy::COMMAND_LINE,
    tables::{AUTHORITY, AUTHORITY_HEAD},
};

/// A change to the grants, with its ledger entries and any other rows that belong to it.
pub struct Amendment {
    pub now: Timestamp,
    pub batch: Batch,
    /// As the ledger names them.
    pub by: String,
    /// Is added to the facts of each later entry.
    pub way: Option<Way>,
    /// `None` removes the row.
    grants: BTreeMap<String, Option<Grant>>,
    entries: Vec<Entry>,
}

impl Amendment {
    pub fn put(&mut self, grant: Grant) {
        self.grants.insert(grant.key(), Some(grant));
    }

    pub fn remove(&mut self, grant: &Grant) {
        self.grants.insert(grant.key(), None);
    }

    pub fn log(&mut self, kind: &'static str, subject: Option<Id>, mut facts: Value) {
        if let Some((facts, way)) = facts.as_object_mut().zip(self.way) {
            facts.insert("way".to_owned(), json!(way));
        }
        let actor = self.by.clone();
        self.entries.push(Entry { at: self.now, kind: kind.into(), actor, subject, facts, content: vec![] });
    }

    /// Keeps `content` where it can be erased, with its digest in the entry.
    pub fn log_with(&mut self, kind: &'static str, subject: Id, facts: Value, content: Value) {
        let content = Content::new(content, &mut Entropy::random());
        put_content(&mut self.batch, subject, &content, false);
        self.log(kind, Some(subject), facts);
        self.entries.last_mut().into_iter().for_each(|entry| entry.content.push(content.digest()));
    }
}

impl Platform {
    /// Runs `change` on the current grants, and again if someone else changed them meanwhile.
    pub(crate) async fn amend<T>(
        &self,
        by: &str,
        mut change: impl FnMut(&Arc<Directory>, &mut Amendment) -> Result<T>,
    ) -> Result<T> {
        self.amend_even_if_broken(by, |directory, amendment| {
            // A new head would vouch for whatever was done to the rows.
            directory.require_intact()?;
            change(directory, amendment)
        })
        .await
    }

    /// Changes grants in a batch that has its own ledger entries, at most once. If someone else changes them
    /// first, the batch conflicts.
    pub(crate) fn amend_within(
        &self,
        batch: &mut Batch,
        directory: &Directory,
        change: impl FnOnce(&mut Amendment),
    ) -> Result<()> {
        directory.require_intact()?;
        let (by, way, grants, entries) = Default::default();
        let mut amendment =
            Amendment { now: self.now(), batch: std::mem::take(batch), by, way, grants, entries };
        change(&mut amendment);
        *batch = self.seal_amendment(directory, amendment)?;
        Ok(())
    }

    async fn amend_even_if_broken<T>(
        &self,
        by: &str,
        mut change: impl FnMut(&Arc<Directory>, &mut Amendment) -> Result<T>,
    ) -> Result<T> {
        loop {
            let directory = self.directory().await?;
            let (grants, entries) = Default::default();
            let mut amendment = Amendment {
                now: self.now(),
                batch: Batch::default(),
                by: by.into(),
                way: None,
                grants,
                entries,
            };
            let answer = change(&directory, &mut amendment)?;
            if amendment.entries.is_empty() {
                return Ok(answer);
            }
            match self.store.commit(self.seal_amendment(&directory, amendment)?).await {
                Err(StoreError::Conflict) if self.directory().await?.ticks != directory.ticks => {}
                done => return Ok(done.map(|()| answer)?),
            }
        }
    }

    fn seal_amendment(&self, directory: &Directory, amendment: Amendment) -> Result<Batch> {
        let Amendment { mut batch, grants, entries, .. } = amendment;
        let mut seals = directory.seals.clone();
        for (key, grant) in grants {
            let Some(grant) = grant else {
                seals.remove(&key);
                batch.delete(&AUTHORITY, key);
                continue;
            };
            let body = serde_json::to_string(&grant)?;
            let seal = self.key.seal(Purpose::Authority, &[key.as_bytes(), body.as_bytes()]);
            batch.put(&AUTHORITY, [key.as_str().into(), body.into(), seal[..].into()]);
            seals.insert(key, seal.into());
        }
        let version = directory.version + 1;
        batch.put(&AUTHORITY_HEAD, [1.into(), version.into(), self.head_seal(version, &seals)[..].into()]);
        if !entries.is_empty() {
            self.ledger.record(&mut batch, &entries);
        }
        Ok(batch)
    }
}

impl Operator {
    /// Deletes the rows without a valid seal, and vouches for the others as they now stand.
    /// Returns the keys of the deleted rows.
    pub async fn reseal(&self) -> Result<Vec<String>> {
        let reseal = |directory: &Arc<Directory>, amendment: &mut Amendment| {
            if directory.seals.is_empty() && !directory.forged_keys.is_empty() {
                let advice = "no row matches this instance key, so it is probably the wrong key";
                return Err(crate::Error::Internal(advice.to_owned()));
            }
            amendment.grants.extend(directory.forged_keys.iter().map(|key| (key.clone(), None)));
            amendment.log("authority.resealed", None, json!({ "removed": directory.forged_keys.len() }));
            Ok(directory.forged_keys.clone())
        };
        self.0.amend_even_if_broken(COMMAND_LINE, reseal).await
    }
}
