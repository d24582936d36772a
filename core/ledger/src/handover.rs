//! Changes of the signing key, as anyone can follow them from the first key.

use countersign_types::Digest;

use crate::{Checkpoint, PublicKey, note::statement, tree::Tree};

const HEADING: &str = "countersign handover\n";

/// One key's word that another signs the checkpoints larger than `size`.
#[derive(Debug, Clone)]
pub(crate) struct Handover {
    pub size: u64,
    pub root: Digest,
    pub key: PublicKey,
    pub note: String,
}

#[derive(Debug, Clone)]
pub(crate) struct KeyChain {
    first: PublicKey,
    handovers: Vec<Handover>,
}

pub(crate) fn handover_text(tree: &Tree, to: &PublicKey) -> String {
    format!("{HEADING}{}{to}\n", to.checkpoint_text(tree))
}

impl KeyChain {
    pub fn new(first: PublicKey) -> Self {
        Self { first, handovers: Vec::new() }
    }

    pub fn from_notes(first: PublicKey, notes: &[String]) -> Option<Self> {
        let mut chain = Self::new(first);
        notes.iter().all(|note| chain.follow(note).is_some()).then_some(chain)
    }

    /// `None` unless the latest key signed the note.
    pub fn follow(&mut self, note: &str) -> Option<&Handover> {
        let text = self.latest().open(note)?.strip_prefix(HEADING)?;
        let (name, size, root) = statement(text)?;
        let key: PublicKey = text.lines().nth(3)?.parse().ok()?;
        let is_later = self.handovers.last().is_none_or(|last| last.size < size);
        (is_later && name == self.first.name() && name == key.name()).then_some(())?;
        self.handovers.push(Handover { size, root, key, note: note.to_owned() });
        self.handovers.last()
    }

    pub fn first(&self) -> &PublicKey {
        &self.first
    }

    pub fn latest(&self) -> &PublicKey {
        self.handovers.last().map_or(&self.first, |last| &last.key)
    }

    /// Oldest first.
    pub fn keys(&self) -> impl Iterator<Item = &PublicKey> {
        [&self.first].into_iter().chain(self.handovers.iter().map(|handover| &handover.key))
    }

    /// The handovers that a checkpoint of this size comes after.
    pub fn before(&self, size: u64) -> impl DoubleEndedIterator<Item = &Handover> {
        self.handovers.iter().filter(move |handover| handover.size < size)
    }

    pub fn notes_before(&self, size: u64) -> Vec<String> {
        self.before(size).map(|handover| handover.note.clone()).collect()
    }

    pub fn key_for(&self, size: u64) -> &PublicKey {
        self.before(size).next_back().map_or(&self.first, |handover| &handover.key)
    }

    /// `None` unless the key in force at its size signed it.
    pub fn open_checkpoint(&self, note: &str) -> Option<Checkpoint> {
        self.key_for(statement(note)?.1).open_checkpoint(note)
    }
}
