use std::{collections::BTreeSet, sync::Arc, time::Duration};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Attachment, Channel, Manifest};

/// A block that reaches the outside world. Only the gateway holds one.
#[async_trait]
pub trait Connector: Send + Sync {
    fn manifest(&self) -> &Arc<Manifest>;

    /// Says who would carry the operation out, without calling anything. The error tells a person
    /// why nobody can, such as an endpoint that is not configured.
    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String>;

    /// Makes one attempt, within a time limit of its own, and never retries.
    async fn perform(&self, call: Call<'_>) -> Delivery;

    /// Asks whether an earlier call under the same key took effect.
    async fn look_up(&self, _call: Call<'_>) -> Finding {
        Finding::CannotTell
    }

    /// Tries the service without changing anything, and says in a sentence what it found.
    async fn health(&self) -> Result<String, String> {
        Err("This connector has nothing to check.".to_owned())
    }

    /// Deletes what it keeps of erased cases on this machine. It may be asked again.
    async fn forget(&self, _erased: &Forgotten) -> Result<(), String> {
        Ok(())
    }

    /// Its inbound side, if it has one and that is configured.
    fn channel(&self) -> Option<&dyn Channel> {
        None
    }

    /// The name of the connector that does the work, if this one only passes calls on.
    fn carrier(&self) -> &str {
        &self.manifest().name
    }
}

/// Part of what is approved: if it changes, the votes lapse. It must hold no secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// The kind of service, for people: "Outbox folder".
    pub provider: String,
    /// Which account or address of that service.
    pub account: String,
    /// Whether a repeat under the same key has no second effect.
    pub idempotent: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub operation: &'a str,
    /// Has passed the operation's schema.
    pub payload: &'a Value,
    pub files: &'a [Attachment],
    /// The same on every attempt of one action. ASCII letters, digits and hyphens.
    pub key: &'a str,
}

/// How an attempt ended. Reasons are for people and hold no secret.
#[derive(Debug, Clone, PartialEq)]
pub enum Delivery {
    Done(Value),
    /// It certainly had no effect, and may work later.
    NotNow {
        reason: String,
        retry_after: Option<Duration>,
    },
    /// It certainly had no effect, and will not work as it is.
    Refused {
        reason: String,
    },
    /// It may have had its effect.
    Unknown {
        reason: String,
        retry_after: Option<Duration>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Finding {
    Happened(Value),
    NotFound,
    CannotTell,
}

#[derive(Debug, Clone, Default)]
pub struct Forgotten {
    /// Each [`Call::key`] of a case begins with its id.
    pub cases: BTreeSet<String>,
    /// The [`crate::Incoming::kept`] of their messages.
    pub kept: BTreeSet<String>,
}

impl Forgotten {
    /// Whether the text begins with the key of one of their actions.
    pub fn has_key(&self, key: &str) -> bool {
        key.get(..36).is_some_and(|case| self.cases.contains(case))
    }
}
