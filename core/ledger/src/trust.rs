//! What an auditor brings to a verification.

use crate::{Checkpoint, Gap, LedgerError, PublicKey, handover::KeyChain};

#[derive(Debug, Clone, Default)]
pub struct Trust {
    /// Any of the ledger's signing keys. Without one, a file is believed about its own.
    pub key: Option<PublicKey>,
    /// One that was kept earlier, and that the ledger must continue from.
    pub checkpoint: Option<Checkpoint>,
}

impl Trust {
    /// A key vouches for the later ones by its handover, and for the earlier ones by the roots that it signs.
    pub(crate) fn check_keys(&self, chain: &KeyChain) -> Result<(), LedgerError> {
        match &self.key {
            Some(trusted) if chain.keys().all(|key| key != trusted) => {
                Err(LedgerError::WrongKey { found: chain.latest().to_string() })
            }
            _ => Ok(()),
        }
    }

    /// `found` says whether the ledger had the kept checkpoint's root at its size.
    pub(crate) fn check_kept(
        &self,
        chain: &KeyChain,
        found: bool,
        entries: u64,
        gaps: &[Gap],
    ) -> Result<(), LedgerError> {
        let Some(Checkpoint { size, note, .. }) = self.checkpoint.as_ref().filter(|_| !found) else {
            return Ok(());
        };
        let explains = |gap: &&Gap| gap.loss.reached().is_none_or(|reached| *size <= reached);
        Err(if note.lines().next() != Some(chain.first().name()) {
            LedgerError::ForeignCheckpoint
        } else if let Some(gap) = gaps.iter().find(|gap| gap.loss.found < *size && explains(gap)) {
            LedgerError::Lost { kept: *size, gap: gap.entry }
        } else if entries < *size {
            LedgerError::Shorter { entries, kept: *size }
        } else {
            LedgerError::Rewritten { kept: *size }
        })
    }
}
