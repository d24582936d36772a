//! The Merkle tree of RFC 6962, section 2.1, kept as its right edge.

use countersign_types::Digest;

/// The roots of the complete subtrees, largest first: one for each set bit of `size`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Tree {
    size: u64,
    frontier: Vec<Digest>,
}

pub(crate) fn leaf_hash(line: &str) -> Digest {
    Digest::of(&[&[0], line.as_bytes()])
}

pub(crate) fn node_hash(left: Digest, right: Digest) -> Digest {
    Digest::of(&[&[1], &left.0, &right.0])
}

impl Tree {
    pub fn restore(size: u64, frontier: &[u8]) -> Option<Self> {
        let (hashes, rest) = frontier.as_chunks();
        (rest.is_empty() && hashes.len() == size.count_ones() as usize)
            .then(|| Self { size, frontier: hashes.iter().copied().map(Digest).collect() })
    }

    pub fn frontier(&self) -> Vec<u8> {
        self.frontier.iter().flat_map(|hash| hash.0).collect()
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn next_number(&self) -> u64 {
        self.size + 1
    }

    pub fn push(&mut self, leaf: Digest) {
        let kept = self.frontier.len() - self.size.trailing_ones() as usize;
        let merged = self.frontier.drain(kept..).rfold(leaf, |right, left| node_hash(left, right));
        self.frontier.push(merged);
        self.size += 1;
    }

    /// The root of the subtree that begins at leaf `start` and would end with `last` as the next leaf.
    pub fn root_from(&self, start: u64, last: Digest) -> Digest {
        let within = self.frontier.iter().rev().take(self.size.saturating_sub(start).count_ones() as usize);
        within.fold(last, |right, &left| node_hash(left, right))
    }

    pub fn root(&self) -> Digest {
        let root = self.frontier.iter().copied().rev().reduce(|right, left| node_hash(left, right));
        root.unwrap_or_else(|| Digest::of(&[]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        collection::vec,
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    fn defined_root(leaves: &[String]) -> Digest {
        match leaves {
            [] => Digest::of(&[]),
            [leaf] => Digest::of(&[b"\x00", leaf.as_bytes()]),
            _ => {
                let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
                Digest::of(&[b"\x01", &defined_root(left).0, &defined_root(right).0])
            }
        }
    }

    proptest! {
        #![proptest_config(Config {
            cases: 64,
            rng_seed: RngSeed::Fixed(6962),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn a_tree_stored_between_batches_has_the_root_that_the_rfc_defines(
            batches in vec(vec("[a-z]{0,3}", 0..40), 1..10),
        ) {
            let (mut tree, mut leaves) = (Tree::default(), Vec::new());
            prop_assert_eq!(tree.root(), defined_root(&[]));
            for batch in batches {
                tree = Tree::restore(tree.size(), &tree.frontier()).unwrap();
                batch.iter().for_each(|leaf| tree.push(leaf_hash(leaf)));
                leaves.extend(batch);
                prop_assert_eq!(tree.root(), defined_root(&leaves));
            }
        }
    }

    #[test]
    fn a_frontier_must_fit_its_size() {
        assert!(Tree::restore(3, &[0; 64]).is_some());
        assert!(Tree::restore(3, &[0; 32]).is_none());
        assert!(Tree::restore(3, &[0; 65]).is_none());
    }
}
