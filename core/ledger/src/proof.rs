//! The inclusion proofs of RFC 6962, section 2.1.1.
//!
//! No inner node is stored. Each one that a proof needs is on the tree's right edge at the moment
//! when its last leaf is added, so it is found by going on from the checkpoint before that leaf.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use countersign_types::Digest;
use sea_query::{Expr, ExprTrait, Order};

use crate::{
    Fault, Ledger, LedgerError,
    checkpoints::Signed,
    handover::KeyChain,
    rows::Numbered,
    tables::{CHECKPOINTS, ENTRIES, Scan, int, sorted},
    tree::{Tree, node_hash},
};

/// The leaves under each hash of a proof, from the leaf's neighbour upwards.
fn siblings(index: u64, size: u64) -> Vec<Range<u64>> {
    let (mut within, mut siblings) = (0..size, Vec::new());
    while within.end - within.start > 1 {
        let middle = within.start + (1 << (within.end - within.start - 1).ilog2());
        let (left, right) = (within.start..middle, middle..within.end);
        let sibling;
        (within, sibling) = if index < middle { (left, right) } else { (right, left) };
        siblings.push(sibling);
    }
    siblings.reverse();
    siblings
}

/// The root that a proof leads to, if it has the length that the entry's place calls for.
pub(crate) fn root_from(number: u64, size: u64, leaf: Digest, proof: &[Digest]) -> Option<Digest> {
    let index = number.checked_sub(1).filter(|&index| index < size)?;
    let siblings = siblings(index, size);
    (siblings.len() == proof.len()).then(|| {
        siblings.iter().zip(proof).fold(leaf, |below, (sibling, &hash)| {
            if sibling.start > index { node_hash(below, hash) } else { node_hash(hash, below) }
        })
    })
}

impl Ledger {
    /// A proof for each entry, in the tree of `size` entries.
    pub(crate) async fn prove(
        &self,
        chain: &KeyChain,
        numbers: &[u64],
        size: u64,
    ) -> Result<Vec<Vec<Digest>>, LedgerError> {
        let paths: Vec<_> = numbers.iter().map(|number| siblings(number.saturating_sub(1), size)).collect();
        let wanted: BTreeSet<_> = paths.iter().flatten().map(|leaves| (leaves.end, leaves.start)).collect();
        let (mut tree, mut ahead) = (Tree::default(), Vec::new().into_iter().peekable());
        let mut roots = HashMap::new();
        for (end, start) in wanted {
            if end > tree.size() + ahead.len() as u64 {
                let leaves;
                (tree, leaves) = self.span_around(chain, end).await?;
                ahead = leaves.into_iter().peekable();
            }
            while let Some(leaf) = ahead.next_if(|_| tree.next_number() < end) {
                tree.push(leaf);
            }
            let last = *ahead.peek().ok_or(Fault::Missing.at(end))?;
            roots.insert(start..end, tree.root_from(start, last));
        }
        let hashes = |path: &Vec<_>| path.iter().filter_map(|leaves| roots.get(leaves).copied()).collect();
        Ok(paths.iter().map(hashes).collect())
    }

    /// The tree at the checkpoint before an entry, and the leaves from there to the next checkpoint.
    async fn span_around(&self, chain: &KeyChain, number: u64) -> Result<(Tree, Vec<Digest>), LedgerError> {
        let (store, size) = (&self.0.store, || Expr::col("size"));
        let before = sorted(&CHECKPOINTS, Order::Desc, 1).and_where(size().lt(int(number))).take();
        let after = sorted(&CHECKPOINTS, Order::Asc, 1).and_where(size().gte(int(number))).take();
        let tree = match store.fetch_optional(&before).await? {
            Some(row) => Signed::open(chain, &row)?.tree,
            None => Tree::default(),
        };
        let end = store.fetch_optional(&after).await?.ok_or(Fault::Unsigned.at(number))?.int(0)?;
        let (mut rows, mut leaves) =
            (Scan::new(store, &ENTRIES).after(int(tree.size())).through(end), Vec::new());
        while let Some(row) = rows.next().await? {
            for entry in Numbered::open(&self.0.keys, &row)? {
                let next = tree.next_number() + leaves.len() as u64;
                leaves.push((entry.number == next).then_some(entry.leaf).ok_or(Fault::Missing.at(next))?);
            }
        }
        Ok((tree, leaves))
    }
}
