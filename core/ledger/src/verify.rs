use countersign_types::Digest;
use sea_query::{Expr, ExprTrait, Query};

use crate::{
    Gap, Ledger, LedgerError, PENDING, PublicKey, Trust,
    contents::ContentCheck,
    rows::Pending,
    tables::{FORGED, Scan},
    walk::{Step, Walk},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verified {
    /// How many entries the signatures cover.
    pub entries: u64,
    pub root: Digest,
    /// The key that signed last. An export proves something only to a reader who knows one of its keys.
    pub key: PublicKey,
    /// The restores that the ledger owns up to.
    pub gaps: Vec<Gap>,
    /// Sound entries in the database that wait for the sealer.
    pub unsealed: u64,
    /// The size of the witness file's checkpoint. Without one, a database's cut tail cannot be seen.
    pub witnessed: Option<u64>,
}

impl Ledger {
    /// Checks the database, the content that its entries refer to, and the witness file. Writes nothing.
    pub async fn verify(&self) -> Result<Verified, LedgerError> {
        let mut contents = ContentCheck::new(self);
        let verified = self.verify_entries(&mut contents).await;
        // The references that still wait come before any entry that failed.
        contents.flush().await?;
        verified
    }

    /// As [`Ledger::verify`], and against what an auditor has kept.
    pub async fn verify_with(&self, trust: &Trust) -> Result<Verified, LedgerError> {
        let verified = self.verify().await?;
        let chain = self.keyring().await?.chain;
        trust.check_keys(&chain)?;
        if let Some(kept) = &trust.checkpoint {
            trust.check_kept(&chain, self.holds(kept).await?, verified.entries, &verified.gaps)?;
        }
        Ok(verified)
    }

    async fn verify_entries(&self, contents: &mut ContentCheck<'_>) -> Result<Verified, LedgerError> {
        // Rows only move from pending to sealed or forged, so in this order none slips past. A fault
        // in a sealed entry is the earlier one, and is reported first.
        let unsealed = self.verify_pending().await;

        let (mut walk, mut gaps) = (Walk::start(self).await?, Vec::new());
        while let Some(step) = walk.next().await? {
            if let Step::Entries(entries) = step {
                for entry in entries {
                    let recorded = entry.recorded()?;
                    gaps.extend(Gap::of(&recorded));
                    contents.add(&recorded).await?;
                }
            }
        }
        let unsealed = unsealed?;

        let forged = Query::select().expr(Expr::col("id").count()).from(FORGED.name).take();
        if let Some(row) = self.0.store.fetch_optional(&forged).await?
            && let rows @ 1.. = row.int(0)?.unsigned_abs()
        {
            return Err(LedgerError::Forged { rows });
        }
        let (entries, root) = (walk.tree().size(), walk.tree().root());
        let key = walk.keyring.chain.latest().clone();
        Ok(Verified { entries, root, key, gaps, unsealed, witnessed: walk.witnessed() })
    }

    /// Counts the unsealed entries. One that is sealed meanwhile may be counted too.
    async fn verify_pending(&self) -> Result<u64, LedgerError> {
        let (mut rows, mut contents) = (Scan::new(&self.0.store, &PENDING), ContentCheck::new(self));
        let (mut entries, mut forged) = (0, 0);
        while let Some(row) = rows.next().await? {
            let Some(pending) = Pending::open(&self.0.keys, &row, 0) else {
                forged += 1;
                continue;
            };
            for recorded in pending.recorded()? {
                contents.add(&recorded).await?;
                entries += 1;
            }
        }
        contents.flush().await?;
        if forged > 0 { Err(LedgerError::Forged { rows: forged }) } else { Ok(entries) }
    }
}
