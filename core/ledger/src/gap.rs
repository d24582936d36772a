//! The entry that owns up to history which a restore has lost.

use countersign_types::{Entropy, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Checkpoint, Entry, Ledger, LedgerError, Recorded};

const GAP: &str = "ledger.gap";

/// What is known of the history that is gone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    /// How many entries the database held when the restore was noticed.
    pub found: u64,
    /// The checkpoints of the lost history that nodes had in their witness files.
    pub witnessed: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    /// The number of the entry that records it.
    pub entry: u64,
    pub at: Timestamp,
    pub loss: Loss,
}

/// The same on every node, so that the gaps are one look-up.
pub(crate) fn subject() -> Id {
    Entropy::from_seed([1; 32]).id(Timestamp::default())
}

impl Loss {
    /// How many entries the lost history is known to have had.
    pub fn reached(&self) -> Option<u64> {
        self.witnessed.iter().filter_map(|note| Some(note.parse::<Checkpoint>().ok()?.size)).max()
    }

    /// Once this is sealed, a witness file with one of these checkpoints follows the database again.
    pub fn entry(&self, at: Timestamp, actor: &str) -> Entry {
        let (actor, subject) = (actor.to_owned(), Some(subject()));
        Entry { at, kind: GAP.into(), actor, subject, facts: json!(self), content: Vec::new() }
    }
}

impl Gap {
    pub(crate) fn of(Recorded { number, entry }: &Recorded) -> Option<Self> {
        let loss = (entry.kind == GAP).then(|| Loss::deserialize(&entry.facts).unwrap_or_default())?;
        Some(Self { entry: (*number)?, at: entry.at, loss })
    }

    /// Parses only a line that can be a gap, since an export has millions.
    pub(crate) fn in_line(number: u64, line: &str) -> Option<Self> {
        line.contains(GAP).then_some(())?;
        Self::of(&Recorded { number: Some(number), entry: serde_json::from_str(line).ok()? })
    }
}

impl std::fmt::Display for Gap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { entry, at, loss } = self;
        write!(f, "Entry {entry} records a gap, accepted at {at}: the database was put back ")?;
        write!(f, "to an earlier state, and was found with {} entries. ", loss.found)?;
        match loss.reached() {
            Some(size) => write!(f, "The history that was lost had reached entry {size}."),
            None => write!(f, "No witness file showed how much was lost."),
        }
    }
}

impl Ledger {
    /// The sealed ones, oldest first.
    pub async fn gaps(&self) -> Result<Vec<Gap>, LedgerError> {
        Ok(self.history(subject()).await?.iter().filter_map(Gap::of).collect())
    }
}
