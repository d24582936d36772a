//! People's own reads and writes.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use countersign_store::StoreError;
use countersign_types::Id;
use serde_json::{Map, Value};

use super::{MOST_CONFLICTS, Record, RecordWrite, Shelf, Writer, guarded_risk, saving::Follow};
use crate::{Actor, Error, Page, PageRequest, Platform, Result};

/// An indexed field, and the value that it must have.
pub type RecordFilter = Option<(String, Value)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Now {
        version: i64,
    },
    /// One of its fields is guarded, so it waits for approval in this case.
    Proposed {
        case: Id,
    },
}

impl Platform {
    pub async fn record(&self, actor: &Actor, slug: &str, kind: &str, key: &str) -> Result<Record> {
        self.policy.may_read_records(actor, slug)?;
        let shelf = Shelf::of(&actor.directory().require_character(slug)?.package, kind)?;
        self.load_record(shelf, key).await?.record().ok_or(Error::NotFound("record"))
    }

    pub async fn records(
        &self,
        actor: &Actor,
        slug: &str,
        kind: &str,
        filter: &RecordFilter,
        page: &PageRequest,
    ) -> Result<Page<Record>> {
        self.policy.may_read_records(actor, slug)?;
        let (shelf, rows) =
            (Shelf::of(&actor.directory().require_character(slug)?.package, kind)?, page.rows()?);
        let after = page.after(|cursor| {
            String::from_utf8(URL_SAFE_NO_PAD.decode(cursor).ok()?).ok().filter(|key| shelf.id(key).is_ok())
        })?;
        let matching = filter.as_ref().map(|(field, value)| (field.as_str(), value));
        let found = self.load_records(shelf, matching, &after.unwrap_or_default(), rows + 1).await?;
        Ok(Page::cut(found, rows, |record| URL_SAFE_NO_PAD.encode(&record.key)))
    }

    pub async fn write_record(&self, actor: &Actor, slug: &str, write: &RecordWrite) -> Result<Written> {
        self.write_record_once(actor, slug, write, None).await
    }

    /// A guarded change that is repeated under the same key opens no second case.
    pub async fn write_record_once(
        &self,
        actor: &Actor,
        slug: &str,
        write: &RecordWrite,
        once: Option<&str>,
    ) -> Result<Written> {
        let actor = &self.recheck(actor).await?;
        let proof = self.policy.may_write_records(actor, slug)?;
        let package = &actor.directory().require_character(slug)?.package;
        let shelf = Shelf::of(package, &write.kind)?;
        for _ in 0..MOST_CONFLICTS {
            let before = self.load_record(shelf, &write.key).await?;
            let mut change =
                RecordWrite { version: write.version.or(Some(before.seen_version())), ..write.clone() };
            let had =
                |field: &str| before.values().and_then(|values| values.get(field)).unwrap_or(&Value::Null);
            change.values.iter_mut().for_each(|values| values.retain(|field, value| had(field) != value));
            if change.values.is_none() && before.values().is_none() {
                return Err(Error::NotFound("record"));
            }
            let (followed, version) = (shelf.is_followed(&before, &change), before.seen_version());
            let after = before.with(shelf, &change)?;
            // A new version would make the changes that wait for approval stale.
            if version > 0 && change.values.as_ref().is_some_and(Map::is_empty) {
                return Ok(Written::Now { version });
            }
            // Workflows trust records, so a client's text gets into one only past a person.
            if guarded_risk(package, &change, Writer::Person).is_some() || actor.is_client() {
                return Ok(Written::Proposed {
                    case: self
                        .open_record_change(actor, slug, &proof, &change, once.map(str::to_owned))
                        .await?,
                });
            }
            let follow =
                followed.then(|| Follow { directory: actor.directory(), proof: &proof, person: actor.id() });
            let rows = |batch: &mut _| self.put_record(batch, shelf, &after, proof.by(), Map::new());
            match self.save_record(shelf, &after, follow, rows).await {
                Err(Error::Store(StoreError::Conflict)) => {}
                done => return done.map(|()| Written::Now { version: after.next_version() }),
            }
        }
        Err(StoreError::Conflict.into())
    }
}
