//! The ledger as people read it.

use countersign_ledger::Recorded;
use countersign_types::{Id, Timestamp};
use serde_json::Value;

use crate::{Actor, Page, PageRequest, Platform, Result, authority::Directory};

#[derive(Debug, Clone)]
pub struct EntryView {
    /// `None` for the moment before it is sealed.
    pub number: Option<u64>,
    pub at: Timestamp,
    pub kind: String,
    /// A person's name, "Countersign" or "Command line".
    pub by: String,
    /// The case, for kinds that begin with `case.`, `step.`, `action.`, `task.` or `item.`.
    pub subject: Option<Id>,
    pub facts: Value,
}

#[derive(Debug, Clone)]
pub struct LedgerView {
    pub entries: Page<EntryView>,
    /// The latest signed checkpoint.
    pub checkpoint: Option<String>,
    pub public_key: String,
}

impl Platform {
    /// A case's entries, oldest first.
    pub async fn case_history(&self, actor: &Actor, case: Id) -> Result<Vec<EntryView>> {
        if self.policy.may_audit(actor).is_err() {
            self.read_case(actor, case).await?;
        }
        let history = self.ledger.history(case).await?;
        Ok(history.into_iter().map(|recorded| view(actor.directory(), recorded)).collect())
    }

    /// All entries, newest first, for auditors.
    pub async fn ledger_entries(&self, actor: &Actor, page: &PageRequest) -> Result<LedgerView> {
        self.policy.may_audit(actor)?;
        let rows = page.rows()?;
        let recent = self.ledger.recent(page.after(|cursor| cursor.parse().ok())?, rows as u64 + 1).await?;
        let entries = recent.into_iter().map(|recorded| view(actor.directory(), recorded)).collect();
        Ok(LedgerView {
            entries: Page::cut(entries, rows, |entry| entry.number.unwrap_or_default().to_string()),
            checkpoint: self.ledger.checkpoint().await?.map(|checkpoint| checkpoint.note),
            public_key: self.ledger.public_key().to_string(),
        })
    }
}

fn view(directory: &Directory, Recorded { number, entry }: Recorded) -> EntryView {
    let by = directory.name_in_ledger(&entry.actor);
    EntryView {
        number,
        at: entry.at,
        kind: entry.kind.into_owned(),
        by,
        subject: entry.subject,
        facts: entry.facts,
    }
}
