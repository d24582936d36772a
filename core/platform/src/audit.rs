//! The ledger as people read it, and the entries that belong to no change of a case or a grant.

use std::borrow::Cow;

use countersign_ledger::{Entry, Filter, LedgerError, Recorded};
use countersign_store::Batch;
use countersign_types::{Id, Timestamp};
use serde_json::Value;

use crate::{Actor, Error, Page, PageRequest, PersonView, Platform, Result, authority::Directory};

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

impl Platform {
    pub(crate) fn put_entry(
        &self,
        batch: &mut Batch,
        kind: impl Into<Cow<'static, str>>,
        actor: String,
        subject: Option<Id>,
        facts: Value,
    ) {
        let entry = Entry { at: self.now(), kind: kind.into(), actor, subject, facts, content: Vec::new() };
        self.ledger.record(batch, &[entry]);
    }

    /// For something that changes no row.
    pub(crate) async fn commit_entry(
        &self,
        kind: &'static str,
        actor: String,
        subject: Option<Id>,
        facts: Value,
    ) -> Result<()> {
        let mut batch = Batch::default();
        self.put_entry(&mut batch, kind, actor, subject, facts);
        Ok(self.store.commit(batch).await?)
    }

    /// A case's entries, oldest first.
    pub async fn case_history(&self, actor: &Actor, case: Id) -> Result<Vec<EntryView>> {
        if self.policy.may_audit(actor).is_err() {
            self.read_case(actor, case).await?;
        }
        let history = self.ledger.history(case).await?;
        Ok(history.into_iter().map(|recorded| view(actor.directory(), recorded)).collect())
    }

    /// Sealed entries, newest first, for auditors.
    pub async fn ledger_entries(
        &self,
        actor: &Actor,
        filter: Filter,
        page: &PageRequest,
    ) -> Result<Page<EntryView>> {
        self.policy.may_audit(actor)?;
        let rows = page.rows()?;
        let found =
            self.ledger.search(filter, page.after(|cursor| cursor.parse().ok())?, rows as u64 + 1).await;
        let found = found.map_err(|error| match error {
            LedgerError::Broken { .. } => Error::Tampered(error.to_string()),
            other => other.into(),
        })?;
        let entries = found.into_iter().map(|recorded| view(actor.directory(), recorded)).collect();
        Ok(Page::cut(entries, rows, |entry| entry.number.unwrap_or_default().to_string()))
    }

    /// Everyone whom an entry can name.
    pub fn people_in_ledger(&self, actor: &Actor) -> Result<Vec<PersonView>> {
        self.policy.may_audit(actor).map(|_| actor.directory().view_people())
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
