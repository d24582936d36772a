use std::path::PathBuf;

use countersign_store::StoreError;
use countersign_types::{Digest, Id};

#[derive(Debug, thiserror::Error)]
pub enum LedgerError {
    /// `entry` is the first that cannot be trusted.
    #[error("ledger entry {entry} {fault}")]
    Broken { entry: u64, fault: Fault },
    #[error("a ledger entry that is not yet sealed {0}")]
    BrokenUnsealed(Fault),
    #[error("rows that this instance did not write were put among the ledger's unsealed entries: {rows}")]
    Forged { rows: u64 },
    #[error(
        "the ledger's checkpoint at entry {size} is not as this instance signed it: it was changed, \
         the one before it was removed, or the instance key belongs to another database"
    )]
    BadCheckpoint { size: i64 },
    #[error(
        "the ledger does not continue from the {seen} entries that this node has witnessed: \
         the database was restored, rolled back or rewritten"
    )]
    Diverged { seen: u64 },
    #[error("the witness file {} cannot be used: {reason}", path.display())]
    Witness { path: PathBuf, reason: String },
    #[error("line {line} of the export {reason}")]
    BadExport { line: u64, reason: &'static str },
    /// In a row that the ledger does not hold itself.
    #[error("stored data was changed outside Countersign: {0}")]
    Altered(String),
    #[error("the case file {0}")]
    BadCaseFile(&'static str),
    #[error("a case file is limited to 256 MiB")]
    CaseFileTooLarge,
    #[error("the handover to a new signing key at entry {size} is not as this instance signed it")]
    BadHandover { size: i64 },
    #[error("this is signed by {found}, which no handover connects with the trusted key")]
    WrongKey { found: String },
    #[error("the kept checkpoint belongs to another ledger")]
    ForeignCheckpoint,
    #[error(
        "the ledger has {entries} entries, but the kept checkpoint has {kept}: the tail was cut, or this is an older copy"
    )]
    Shorter { entries: u64, kept: u64 },
    #[error("the first {kept} entries are not those of the kept checkpoint: the history was rewritten")]
    Rewritten { kept: u64 },
    #[error(
        "the ledger does not continue from the kept checkpoint of {kept} entries, \
         which may be part of the lost history that entry {gap} records"
    )]
    Lost { kept: u64, gap: u64 },
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the file cannot be read or written: {0}")]
    Io(#[from] std::io::Error),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("was changed, or another was put in its place")]
    Changed,
    #[error("is missing or out of order")]
    Missing,
    #[error("or a later one, up to entry {through}, differs from what was signed")]
    NotAsSigned { through: u64 },
    #[error("is covered by no checkpoint")]
    Unsigned,
    #[error("is missing, though this node has witnessed {seen} entries: the tail was cut")]
    Cut { seen: u64 },
    #[error("or the export's signed last line is missing: the tail was cut")]
    Unfinished,
    #[error("or the checkpoint before it cannot be read, on line {line} of the export")]
    Unreadable { line: u64 },
    #[error("refers to content {digest}{}, which was changed", of(*subject))]
    ContentChanged { subject: Option<Id>, digest: Digest },
    #[error("refers to content {digest}{}, which is missing and was not erased", of(*subject))]
    ContentMissing { subject: Option<Id>, digest: Digest },
}

fn of(subject: Option<Id>) -> String {
    subject.map(|subject| format!(" of {subject}")).unwrap_or_default()
}

impl Fault {
    pub(crate) fn at(self, number: impl Into<Option<u64>>) -> LedgerError {
        match number.into() {
            Some(entry) => LedgerError::Broken { entry, fault: self },
            None => LedgerError::BrokenUnsealed(self),
        }
    }
}
