//! One checked pass over the sealed ledger, for both verification and export.

use countersign_store::Row;
use countersign_types::Digest;
use sea_query::{Expr, ExprTrait, Func, Query};

use crate::{
    Checkpoint, Fault, Ledger, LedgerError,
    checkpoints::Signed,
    handover::Handover,
    keys::Keys,
    rotation::Keyring,
    rows::Numbered,
    tables::{CHECKPOINTS, ENTRIES, Scan, int},
    tree::Tree,
    witness::Seen,
};

pub(crate) enum Step {
    /// The entries of one row.
    Entries(Vec<Numbered>),
    Checkpoint(Checkpoint),
    Handover(String),
}

pub(crate) struct Walk<'a> {
    keys: &'a Keys,
    pub keyring: Keyring,
    /// Those still to come, the next one last.
    handovers: Vec<Handover>,
    seen: Option<Seen>,
    entries: Scan<'a>,
    checkpoints: Scan<'a>,
    /// The checkpoint that the entries now being read lead up to.
    upcoming: Option<Row>,
    tree: Tree,
    signed_size: u64,
    signed_root: Digest,
}

impl<'a> Walk<'a> {
    /// Fixes the extent, so that a running sealer does not disturb the pass.
    pub async fn start(ledger: &'a Ledger) -> Result<Self, LedgerError> {
        let (store, keys) = (&ledger.0.store, &ledger.0.keys);
        let seen = ledger.binding_witness().await?;
        let last = |table: &'static str, key: &'static str| {
            Query::select().expr(Func::coalesce([Expr::col(key).max(), Expr::val(0i64)])).from(table).take()
        };
        let extent =
            Query::select().expr(last(ENTRIES.name, "number")).expr(last(CHECKPOINTS.name, "size")).take();
        let (number, size) = match store.fetch_optional(&extent).await? {
            Some(row) => (row.int(0)?, row.int(1)?),
            None => (0, 0),
        };
        let mut checkpoints = Scan::new(store, &CHECKPOINTS).through(size);
        let keyring = ledger.keyring_at(size.unsigned_abs()).await?;
        Ok(Self {
            keys,
            handovers: keyring.chain.before(u64::MAX).rev().cloned().collect(),
            keyring,
            seen,
            entries: Scan::new(store, &ENTRIES).through(number),
            upcoming: checkpoints.next().await?,
            checkpoints,
            tree: Tree::default(),
            signed_size: 0,
            signed_root: Tree::default().root(),
        })
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn witnessed(&self) -> Option<u64> {
        self.seen.as_ref().map(|seen| seen.checkpoint.size)
    }

    /// `None` only when the whole ledger has proved sound.
    pub async fn next(&mut self) -> Result<Option<Step>, LedgerError> {
        let due = self.upcoming.as_ref().map(|row| row.int(0)).transpose()?;
        if let Some(row) = self.upcoming.take_if(|_| due <= Some(int(self.tree.size()))) {
            let checkpoint = self.reach(Signed::open(&self.keyring.chain, &row)?)?;
            self.upcoming = self.checkpoints.next().await?;
            return Ok(Some(Step::Checkpoint(checkpoint)));
        }
        if let Some(handover) = self.handovers.pop_if(|handover| handover.size <= self.tree.size()) {
            if (handover.size, handover.root) != (self.signed_size, self.signed_root) {
                return Err(LedgerError::BadHandover { size: int(handover.size) });
            }
            return Ok(Some(Step::Handover(handover.note)));
        }
        let next = self.tree.next_number();
        match (self.entries.next().await?, &self.upcoming) {
            (Some(_), None) => Err(Fault::Unsigned.at(next)),
            (Some(row), Some(_)) if row.int(0)? < int(next) => Err(Fault::Changed.at(next)),
            (Some(row), Some(_)) if row.int(0)? > int(next) => Err(Fault::Missing.at(next)),
            (Some(row), Some(_)) => {
                let entries = Numbered::open(self.keys, &row)?;
                entries.iter().for_each(|entry| self.tree.push(entry.leaf));
                Ok(Some(Step::Entries(entries)))
            }
            (None, Some(row)) => Signed::open(&self.keyring.chain, row).and(Err(Fault::Missing.at(next))),
            (None, None) => match &self.seen {
                Some(seen) if seen.forked() => Err(seen.diverged()),
                Some(seen) if seen.checkpoint.size >= next => {
                    Err(Fault::Cut { seen: seen.checkpoint.size }.at(next))
                }
                _ => Ok(None),
            },
        }
    }

    fn reach(&mut self, signed: Signed) -> Result<Checkpoint, LedgerError> {
        let Checkpoint { size, root, .. } = signed.checkpoint;
        if signed.tree != self.tree {
            return Err(Fault::NotAsSigned { through: size }.at(self.signed_size + 1));
        }
        if !signed.extends(self.keys, self.signed_root) {
            return Err(LedgerError::BadCheckpoint { size: int(size) });
        }
        if let Some(seen) = &self.seen
            && (self.signed_size + 1..=size).contains(&seen.checkpoint.size)
            && seen.checkpoint.root != root
        {
            return Err(seen.diverged());
        }
        (self.signed_size, self.signed_root) = (size, root);
        Ok(signed.checkpoint)
    }
}
