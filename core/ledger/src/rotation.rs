//! The signing keys of this instance, and how it moves to a new one.

use countersign_store::{Batch, Cell, StoreError};
use countersign_types::{Entropy, Timestamp};
use sea_query::Order;
use serde_json::json;

use crate::{
    Entry, Ledger, LedgerError, PublicKey,
    checkpoints::put_checkpoint,
    handover::{KeyChain, handover_text},
    keys::Signer,
    rows::number_at_once,
    tables::{KEYS, int, select},
};

const MOST_CONFLICTS: usize = 100;

pub(crate) struct Keyring {
    pub chain: KeyChain,
    /// Of the chain's latest key.
    pub signer: Signer,
}

impl Ledger {
    /// The key that signs now.
    pub async fn public_key(&self) -> Result<PublicKey, LedgerError> {
        Ok(self.keyring().await?.chain.latest().clone())
    }

    /// Read this after the checkpoints that it is to open.
    pub(crate) async fn keyring(&self) -> Result<Keyring, LedgerError> {
        self.keyring_at(u64::MAX).await
    }

    /// As it was when the checkpoint of this size was signed.
    pub(crate) async fn keyring_at(&self, size: u64) -> Result<Keyring, LedgerError> {
        let mut signer = self.0.keys.first().clone();
        let mut chain = KeyChain::new(signer.public().clone());
        for row in self.0.store.fetch(select(&KEYS).order_by("size", Order::Asc)).await? {
            let after = row.int(0)?;
            if after >= int(size) {
                break;
            }
            signer = self.0.keys.signer(row.bytes(2)?);
            let handover = row.text(1).ok().and_then(|note| chain.follow(note));
            if !handover.is_some_and(|to| to.key == *signer.public() && int(to.size) == after) {
                return Err(LedgerError::BadHandover { size: after });
            }
        }
        Ok(Keyring { chain, signer })
    }

    /// Hands over to a new signing key, on every node at once, and returns it.
    pub async fn rotate_key(&self, at: Timestamp, actor: &str) -> Result<PublicKey, LedgerError> {
        let (keys, salt) = (&self.0.keys, Entropy::random().bytes::<32>());
        let new = keys.signer(&salt);
        let entry = Entry {
            at,
            kind: "ledger.key_rotated".into(),
            actor: actor.to_owned(),
            subject: None,
            facts: json!({ "key": new.public().to_string() }),
            content: Vec::new(),
        };
        for _ in 0..MOST_CONFLICTS {
            // A key must not vouch for a history that the witness file contradicts.
            self.seal().await?.unwitnessed.map_or(Ok(()), Err)?;
            let (head, Keyring { signer: old, .. }) = self.head().await?;
            let head = head.map(|head| head.tree).unwrap_or_default();
            // The new key signs in the same commit, so the handover cannot be deleted unnoticed,
            // and a sealer that still has the old key conflicts.
            let (mut batch, mut tree) = (Batch::default(), head.clone());
            let note = old.sign(&handover_text(&head, new.public()));
            batch.put(&KEYS, [int(head.size()).into(), note.into(), Cell::Bytes(salt.into())]);
            number_at_once(&mut batch, keys, &self.0.row_ids, &entry, &mut tree);
            put_checkpoint(&mut batch, keys, &new, &head, &tree);
            match self.0.store.commit(batch).await {
                Err(StoreError::Conflict) => continue,
                done => done?,
            }
            self.seal().await?;
            return Ok(new.public().clone());
        }
        Err(StoreError::Conflict.into())
    }
}
