//! Verifying and exporting the whole ledger, for auditors. Both are recorded in it.

use countersign_ledger::{Entry, LedgerError};

use countersign_types::{Entropy, Id, Timestamp};
use futures_util::Stream;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::{Actor, Error, Platform, Result};

const VERIFIED: &str = "ledger.verified";
const FAILED: &str = "ledger.verification_failed";
const BROKEN_OFF: &str = "ledger.verification_broken_off";

/// Is held while this node verifies.
pub type Verifying = std::sync::Arc<tokio::sync::Mutex<()>>;

#[derive(Debug, Clone)]
pub struct LedgerState {
    /// The latest signed checkpoint: how many entries it covers, and its note.
    pub checkpoint: Result<Option<(u64, String)>, String>,
    pub public_key: String,
    /// How many entries this node's witness file vouches for, or why it does not.
    pub witnessed: Result<Option<u64>, String>,
    /// Each restore that the ledger owns up to, in words.
    pub gaps: Vec<String>,
    pub verifying: bool,
    pub last_verification: Option<Verification>,
}

#[derive(Debug, Clone)]
pub struct Verification {
    pub at: Timestamp,
    pub by: String,
    pub finding: Finding,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Finding {
    Sound {
        entries: u64,
    },
    Faulty(String),
    /// The database failed, which says nothing about the ledger.
    BrokenOff,
}

/// The same on every node, so that the last result is one look-up.
fn subject() -> Id {
    Entropy::from_seed([0; 32]).id(Timestamp::default())
}

/// A fault in the ledger is something to show. A failing database is not.
fn shown<T>(result: Result<T, LedgerError>) -> Result<Result<T, String>> {
    match result {
        Err(LedgerError::Store(error)) => Err(error.into()),
        result => Ok(result.map_err(|fault| fault.to_string())),
    }
}

impl Platform {
    pub async fn ledger_state(&self, actor: &Actor) -> Result<LedgerState> {
        self.policy.may_audit(actor)?;
        // Read first, so that a verification which ends meanwhile is not missed.
        let verifying = self.verifying.try_lock().is_err();
        let last_verification = match shown(self.ledger.history(subject()).await)? {
            Ok(mut history) => history.pop().map(|recorded| {
                let Entry { at, kind, actor: by, facts, .. } = recorded.entry;
                let finding = match (&*kind, facts.get("entries").and_then(Value::as_u64)) {
                    (VERIFIED, Some(entries)) => Finding::Sound { entries },
                    (BROKEN_OFF, _) => Finding::BrokenOff,
                    _ => Finding::Faulty(
                        facts.get("fault").and_then(Value::as_str).unwrap_or_default().to_owned(),
                    ),
                };
                Verification { at, by: actor.directory().name_in_ledger(&by), finding }
            }),
            Err(fault) => Some(Verification {
                at: self.now(),
                by: "Countersign".to_owned(),
                finding: Finding::Faulty(fault),
            }),
        };
        let checkpoint = self.ledger.checkpoint().await;
        Ok(LedgerState {
            checkpoint: shown(checkpoint.map(|latest| latest.map(|latest| (latest.size, latest.note))))?,
            public_key: shown(self.ledger.public_key().await)?
                .map_or_else(|fault| fault, |key| key.to_string()),
            witnessed: shown(self.ledger.witnessed().await)?,
            gaps: shown(self.ledger.gaps().await)?.iter().flatten().map(ToString::to_string).collect(),
            verifying,
            last_verification,
        })
    }

    /// Verifies the whole ledger in the background. False if this node is already doing that.
    pub fn start_verification(&self, actor: &Actor) -> Result<bool> {
        let by = self.policy.may_audit(actor)?.by().to_owned();
        let Ok(turn) = Verifying::clone(&self.verifying).try_lock_owned() else { return Ok(false) };
        let platform = self.clone();
        self.queue.until_stopped(async move {
            let (kind, facts) = match shown(platform.verify_everything(&Default::default()).await) {
                Ok(Ok(verified)) => (VERIFIED, json!({ "entries": verified.entries, "root": verified.root })),
                Ok(Err(fault)) => {
                    platform.raise_alarm(&format!("The ledger fails verification: {fault}.")).await;
                    (FAILED, json!({ "fault": fault }))
                }
                Err(_) => (BROKEN_OFF, json!({})),
            };
            if let Err(error) = platform.commit_entry(kind, by, Some(subject()), facts).await {
                tracing::warn!(%error, kind, "could not record the end of a verification");
            }
            drop(turn);
        });
        Ok(true)
    }

    /// The export, in pieces that are read as fast as they are taken. A fault ends it with an error.
    pub async fn export_ledger(&self, actor: &Actor) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let by = self.policy.may_audit(actor)?.by().to_owned();
        self.commit_entry("ledger.exported", by, None, json!({})).await?;
        let ((pieces, mut taken), platform) = (mpsc::channel(2), self.clone());
        self.queue.until_stopped(async move {
            let sent = async {
                let mut export = platform.ledger.start_export().await?;
                while let Some(piece) = export.next().await? {
                    if pieces.send(Ok(Some(piece))).await.is_err() {
                        break;
                    }
                }
                Ok::<_, LedgerError>(None)
            };
            pieces.send(sent.await.map_err(Error::from)).await.ok();
        });
        // Only the sender can say that the export is whole: one that was stopped must not look finished.
        let stopped = || Err(Error::Internal("the export was broken off".to_owned()));
        let mut failed = false;
        Ok(futures_util::stream::poll_fn(move |context| {
            if failed {
                return None.into();
            }
            taken.poll_recv(context).map(|piece| {
                let piece = piece.unwrap_or_else(stopped);
                failed = piece.is_err();
                piece.transpose()
            })
        }))
    }
}
