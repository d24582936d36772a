//! Things that an admin must look at. Each is stored, logged and put in the ledger once.

use countersign_ledger::Entry;
use countersign_store::{Batch, Cell, StoreError};
use countersign_types::{Digest, Timestamp};
use sea_query::{Order, Query};
use serde_json::json;

use crate::{Actor, Error, Platform, Result, policy::ENGINE, tables::ALARMS};

/// The alarms that this process knows to be stored.
pub type Raised = parking_lot::Mutex<std::collections::HashSet<Digest>>;

#[derive(Debug, Clone)]
pub struct Alarm {
    pub id: String,
    pub raised_at: Timestamp,
    pub message: String,
}

impl Platform {
    /// The message holds ids, never content.
    pub(crate) async fn raise_alarm(&self, message: &str) {
        let (id, at) = (Digest::of(&[message.as_bytes()]), self.now());
        if !self.raised.lock().insert(id) {
            return;
        }
        let mut batch = Batch::default();
        batch.put(&ALARMS, [Cell::text(id), at.micros().into(), message.into()]);
        let facts = json!({ "message": message });
        let entry = Entry {
            at,
            kind: "alarm.raised".into(),
            actor: ENGINE.into(),
            subject: None,
            facts,
            content: vec![],
        };
        self.ledger.record(&mut batch, &[entry]);
        match self.store.commit(batch).await {
            Ok(()) => tracing::error!("alarm: {message}"),
            Err(StoreError::Conflict) => {}
            Err(error) => {
                self.raised.lock().remove(&id);
                tracing::error!(%error, "alarm, not stored: {message}");
            }
        }
    }

    /// Passes the result on, after raising an alarm if it shows tampering.
    pub(crate) async fn watch<T>(&self, about: impl std::fmt::Display, result: Result<T>) -> Result<T> {
        if let Err(Error::Tampered(what)) = &result {
            self.raise_alarm(&format!("Case {about} was changed outside Countersign: {what}.")).await;
        }
        result
    }

    /// The latest hundred, for admins and auditors.
    pub async fn alarms(&self, actor: &Actor) -> Result<Vec<Alarm>> {
        self.policy.may_administer(actor).map(drop).or_else(|_| self.policy.may_audit(actor).map(drop))?;
        let mut latest = Query::select();
        latest
            .columns(["id", "raised_at", "message"])
            .from(ALARMS.name)
            .order_by("raised_at", Order::Desc)
            .limit(100);
        let rows = self.store.fetch(&latest).await?;
        rows.iter()
            .map(|row| {
                let raised_at = Timestamp::from_micros(row.int(1)?);
                Ok(Alarm { id: row.text(0)?.to_owned(), raised_at, message: row.text(2)?.to_owned() })
            })
            .collect()
    }
}
