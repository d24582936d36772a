//! Checkpoints as rows.

use countersign_store::{Batch, Cell, Row};
use countersign_types::Digest;
use sea_query::{Expr, ExprTrait, Order};

use crate::{
    Checkpoint, Ledger, LedgerError,
    handover::KeyChain,
    keys::{Claim, Keys, Signer},
    rotation::Keyring,
    tables::{CHECKPOINTS, int, select, sorted},
    tree::Tree,
};

/// A checkpoint that this instance signed, and a tree that has its root.
pub(crate) struct Signed {
    pub checkpoint: Checkpoint,
    pub tree: Tree,
    seal: Vec<u8>,
}

impl Signed {
    pub fn open(chain: &KeyChain, row: &Row) -> Result<Self, LedgerError> {
        let size = row.int(0)?;
        let open = || {
            let checkpoint = chain.open_checkpoint(row.text(1).ok()?)?;
            let tree = Tree::restore(checkpoint.size, row.bytes(2).ok()?)?;
            let seal = row.bytes(3).ok()?.to_owned();
            (int(checkpoint.size) == size && tree.root() == checkpoint.root).then_some(Self {
                checkpoint,
                tree,
                seal,
            })
        };
        open().ok_or(LedgerError::BadCheckpoint { size })
    }

    /// Whether a sealer made this checkpoint by adding entries to the one with that root.
    pub fn extends(&self, keys: &Keys, earlier_root: Digest) -> bool {
        keys.vouches(Claim::Extends { earlier_root, root: self.checkpoint.root }, &self.seal)
    }
}

pub(crate) fn put_checkpoint(batch: &mut Batch, keys: &Keys, signer: &Signer, earlier: &Tree, tree: &Tree) {
    let note = signer.sign(&signer.public().checkpoint_text(tree));
    let seal = keys.seal(Claim::Extends { earlier_root: earlier.root(), root: tree.root() });
    batch.put(
        &CHECKPOINTS,
        [int(tree.size()).into(), note.into(), Cell::Bytes(tree.frontier()), Cell::Bytes(seal)],
    );
}

impl Ledger {
    /// The latest checkpoint, its signature checked. `None` until the first entry is sealed.
    pub async fn checkpoint(&self) -> Result<Option<Checkpoint>, LedgerError> {
        Ok(self.head().await?.0.map(|head| head.checkpoint))
    }

    pub(crate) async fn head(&self) -> Result<(Option<Signed>, Keyring), LedgerError> {
        let row = self.0.store.fetch_optional(&sorted(&CHECKPOINTS, Order::Desc, 1)).await?;
        let keyring = self.keyring().await?;
        Ok((row.map(|row| Signed::open(&keyring.chain, &row)).transpose()?, keyring))
    }

    /// Whether the database has this very checkpoint.
    pub(crate) async fn holds(&self, checkpoint: &Checkpoint) -> Result<bool, LedgerError> {
        let query = select(&CHECKPOINTS).and_where(Expr::col("size").eq(int(checkpoint.size))).take();
        let Some(row) = self.0.store.fetch_optional(&query).await? else { return Ok(false) };
        Ok(Signed::open(&self.keyring().await?.chain, &row)?.checkpoint.root == checkpoint.root)
    }
}
