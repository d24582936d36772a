//! Entries as rows. Lines leave a row only through a check of its seals.

use std::sync::atomic::{AtomicU64, Ordering};

use countersign_store::{Batch, Cell, Row, StoreError};
use countersign_types::{Digest, Entropy, Timestamp};

use crate::{
    Entry, Fault, LedgerError, PENDING, Recorded,
    keys::{Claim, Keys, SEAL_BYTES},
    tables::{ENTRIES, FORGED, int},
    tree::{Tree, leaf_hash},
};

pub(crate) const PERSON: &str = "person:";

/// Ids sort by time, and within one process and microsecond by the order of the calls.
pub(crate) struct RowIds {
    process: [u8; 8],
    issued: AtomicU64,
}

impl RowIds {
    pub fn new() -> Self {
        Self { process: Entropy::random().bytes(), issued: AtomicU64::new(0) }
    }

    fn next(&self, at: Timestamp) -> Vec<u8> {
        let issued = self.issued.fetch_add(1, Ordering::Relaxed);
        [at.micros().max(0).to_be_bytes(), self.process, issued.to_be_bytes()].concat()
    }
}

/// Sorts before every id of this time or a later one, and after all others.
pub(crate) fn first_id_at(at: Timestamp) -> Vec<u8> {
    at.micros().max(0).to_be_bytes().into()
}

/// The id of the person who acted in a row, if one did. The lines vouch for it, so it needs no seal.
fn person_in(lines: &str) -> &str {
    // The time and the kind come first, and a quote within them would be escaped.
    let actors = lines.split('\n').filter_map(|line| line.split_once(r#","actor":""#));
    let mut people = actors.filter_map(|(_, actor)| actor.strip_prefix(PERSON)?.split_once('"'));
    people.next().map_or("", |(person, _)| person)
}

/// All of `entries` have one subject, and at most one person acts in them.
pub(crate) fn put_pending(batch: &mut Batch, keys: &Keys, ids: &RowIds, entries: &[Entry]) {
    let Some(first) = entries.first() else { return };
    let id = ids.next(first.at);
    let subject = first.subject.map(|subject| subject.to_string()).unwrap_or_default();
    let lines = entries.iter().map(Entry::line).collect::<Vec<_>>().join("\n");
    let seal = keys.seal(Claim::Pending { id: &id, subject: &subject, lines: &lines });
    batch.put(&PENDING, [Cell::Bytes(id), subject.into(), lines.into(), Cell::Bytes(seal)]);
}

/// Numbers an entry that was never pending, for a batch that also signs it.
pub(crate) fn number_at_once(batch: &mut Batch, keys: &Keys, ids: &RowIds, entry: &Entry, tree: &mut Tree) {
    let subject = entry.subject.map(|subject| subject.to_string()).unwrap_or_default();
    Pending { id: &ids.next(entry.at), subject: &subject, lines: &entry.line() }.number(batch, keys, tree);
}

/// A pending row that this instance wrote.
pub(crate) struct Pending<'a> {
    id: &'a [u8],
    subject: &'a str,
    lines: &'a str,
}

impl<'a> Pending<'a> {
    /// `None` for a forgery. The columns of [`PENDING`] begin at `first`.
    pub fn open(keys: &Keys, row: &'a Row, first: usize) -> Option<Self> {
        let (id, subject, lines) =
            (row.bytes(first).ok()?, row.text(first + 1).ok()?, row.text(first + 2).ok()?);
        keys.vouches(Claim::Pending { id, subject, lines }, row.bytes(first + 3).ok()?).then_some(Self {
            id,
            subject,
            lines,
        })
    }

    pub fn recorded(&self) -> Result<Vec<Recorded>, LedgerError> {
        self.lines.split('\n').map(|line| parse(None, line)).collect()
    }

    /// Adds the row's entries to the tree and writes it under their numbers.
    pub fn number(self, batch: &mut Batch, keys: &Keys, tree: &mut Tree) {
        let Self { id, subject, lines } = self;
        let first = int(tree.next_number());
        let mut seals = Vec::new();
        for leaf in lines.split('\n').map(leaf_hash) {
            seals.extend(keys.seal(Claim::Numbered { id, subject, number: tree.next_number(), leaf }));
            tree.push(leaf);
        }
        batch.put(
            &ENTRIES,
            [
                first.into(),
                id.into(),
                subject.into(),
                lines.into(),
                Cell::Bytes(seals),
                person_in(lines).into(),
            ],
        );
    }
}

/// Keeps a forged pending row as bytes, since SQLite lets it hold text that is not UTF-8.
pub(crate) fn set_aside(batch: &mut Batch, row: &Row) -> Result<(), StoreError> {
    let raw = |column| row.text(column).map(str::as_bytes).or_else(|_| row.bytes(column)).map(Cell::from);
    batch.put(&FORGED, [row.bytes(0)?.into(), raw(1)?, raw(2)?, row.bytes(3)?.into()]);
    Ok(())
}

/// An entry that this instance gave this number.
pub(crate) struct Numbered {
    pub number: u64,
    pub line: String,
    pub leaf: Digest,
}

impl Numbered {
    /// The entries in a row of [`ENTRIES`].
    pub fn open(keys: &Keys, row: &Row) -> Result<Vec<Self>, LedgerError> {
        let first = u64::try_from(row.int(0)?).unwrap_or(0);
        let (Ok(id), Ok(subject), Ok(lines), Ok(seals)) =
            (row.bytes(1), row.text(2), row.text(3), row.bytes(4))
        else {
            return Err(Fault::Changed.at(first));
        };
        let mut seals = seals.chunks(SEAL_BYTES);
        let entries = (first..).zip(lines.split('\n')).map(|(number, line)| {
            let leaf = leaf_hash(line);
            keys.vouches(Claim::Numbered { id, subject, number, leaf }, seals.next().unwrap_or_default())
                .then(|| Self { number, line: line.to_owned(), leaf })
                .ok_or(Fault::Changed.at(number))
        });
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        match seals.next() {
            Some(_) => Err(Fault::Missing.at(first + entries.len() as u64)),
            // Otherwise an entry could be hidden from a search.
            None if row.text(5).ok() != Some(person_in(lines)) => Err(Fault::Changed.at(first)),
            None => Ok(entries),
        }
    }

    pub fn recorded(&self) -> Result<Recorded, LedgerError> {
        parse(Some(self.number), &self.line)
    }
}

fn parse(number: Option<u64>, line: &str) -> Result<Recorded, LedgerError> {
    Ok(Recorded { number, entry: serde_json::from_str(line).map_err(|_| Fault::Changed.at(number))? })
}
