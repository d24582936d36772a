//! Enters and posts one invoice at most once, in an ERP that has no idempotency keys.
//!
//! The action's key goes in the invoice's note, so a repeat knows its own work. A draft is posted
//! only after a search, made once it exists, has found no other with its number. Of two attempts
//! that overlap, the later search sees both drafts, so they cannot both be posted.

use countersign_http::{Ending, Failure};

use crate::books::{Books, Entry, Invoice, Search};

pub(crate) struct Posting<'a> {
    books: &'a dyn Books,
    invoice: Invoice,
    /// The line in the note of a draft that this action created.
    entered: String,
    /// The line in the note of somebody else's draft that this action posted.
    adopted: String,
}

impl<'a> Posting<'a> {
    pub fn new(books: &'a dyn Books, invoice: Invoice, key: &str) -> Self {
        Self {
            books,
            invoice,
            entered: format!("Entered by Countersign action {key}"),
            adopted: format!("Posted by Countersign action {key}"),
        }
    }

    pub async fn create(&self) -> Result<Entry, Failure> {
        let entry = self.find_or_enter().await?;
        if !notes(&entry, &self.entered) {
            return Err(Failure::refused(duplicate(&entry)));
        }
        self.checked(entry).await
    }

    pub async fn post(&self) -> Result<Entry, Failure> {
        let mut entry = self.find_or_enter().await?;
        if entry.posted && !self.is_ours(&entry) {
            return Err(Failure::refused(duplicate(&entry)));
        }
        if !entry.posted {
            let draft = self.checked(entry).await?;
            let note = if self.is_ours(&draft) {
                draft.note.clone()
            } else {
                format!("{}\n{}", draft.note, self.adopted)
            };
            entry = match self.books.post(&draft, note.trim()).await {
                Err(failure) if failure.ending == Ending::Refused => {
                    return Err(self.withdraw(&draft, failure.reason).await);
                }
                result => result?,
            };
        }
        match self.difference(&entry) {
            None if entry.posted => Ok(entry),
            None => Err(Failure::unknown(format!("The ERP still shows {} as a draft.", name(&entry)))),
            Some(difference) => {
                Err(Failure::unknown(format!("The invoice was changed as it was posted. {difference}")))
            }
        }
    }

    pub async fn look_up(&self) -> Result<Option<Entry>, Failure> {
        let entries = self.books.entries(&self.invoice).await?.into_iter();
        Ok(entries
            .filter(|entry| self.is_ours(entry) && self.difference(entry).is_none())
            .max_by_key(|entry| entry.posted))
    }

    async fn find_or_enter(&self) -> Result<Entry, Failure> {
        let mut entries = self.books.entries(&self.invoice).await?;
        if !entries.iter().any(|entry| entry.posted) {
            self.check_supplier().await?;
        }
        if entries.is_empty() {
            let id = self.books.create(&self.invoice, &self.entered).await?;
            // The draft exists now, so no failure may claim that nothing happened.
            let unseen = format!("The draft {id} was entered, but could not be read back.");
            let again = self.books.entries(&self.invoice).await;
            entries = again.map_err(|failure| Failure {
                ending: Ending::Unknown,
                reason: format!("{unseen} {failure}"),
                ..failure
            })?;
            if !entries.iter().any(|entry| entry.id == id) {
                return Err(Failure::unknown(unseen));
            }
        }
        entries.sort_by_key(|entry| (entry.posted, self.is_ours(entry)));
        match entries.pop() {
            Some(entry) if entry.posted || entries.is_empty() => Ok(entry),
            _ => Err(Failure::refused(
                "The ERP has several drafts with this supplier and number. Delete all but one.",
            )),
        }
    }

    /// An approver reads the name, and the ERP acts on the id.
    async fn check_supplier(&self) -> Result<(), Failure> {
        let id = &self.invoice.supplier;
        match (self.books.suppliers(Search::Id(id)).await?.0.first(), &self.invoice.supplier_name) {
            (None, _) => Err(Failure::refused(format!("The ERP has no active supplier `{id}`."))),
            (Some(supplier), Some(name)) if supplier.name != *name => Err(Failure::refused(format!(
                "The ERP's supplier `{id}` is {}, and not {name}.",
                supplier.name
            ))),
            _ => Ok(()),
        }
    }

    async fn checked(&self, draft: Entry) -> Result<Entry, Failure> {
        match self.difference(&draft) {
            Some(difference) => Err(self.withdraw(&draft, difference).await),
            None => Ok(draft),
        }
    }

    /// A refused action leaves nothing behind, or a corrected one would find the wrong draft.
    async fn withdraw(&self, draft: &Entry, reason: String) -> Failure {
        if !notes(draft, &self.entered) {
            return Failure::refused(reason);
        }
        match self.books.delete(&draft.id).await {
            Ok(()) => Failure::refused(reason),
            Err(_) => Failure::refused(format!(
                "{reason} Its draft, {}, could not be removed: check it in the ERP.",
                name(draft)
            )),
        }
    }

    fn difference(&self, entry: &Entry) -> Option<String> {
        let (Invoice { total, currency, date, .. }, name) = (&self.invoice, name(entry));
        if (entry.total, &entry.currency) != (*total, currency) {
            let theirs = String::from(entry.total);
            return Some(format!(
                "The ERP's total for {name} is {theirs} {}, and not the approved {} {currency}.",
                entry.currency, total.0
            ));
        }
        (entry.date != Some(*date)).then(|| format!("The ERP's date for {name} is not the approved {date}."))
    }

    fn is_ours(&self, entry: &Entry) -> bool {
        notes(entry, &self.entered) || notes(entry, &self.adopted)
    }
}

fn notes(entry: &Entry, line: &str) -> bool {
    entry.note.lines().any(|noted| noted.trim() == line)
}

fn name(entry: &Entry) -> String {
    entry.number.as_ref().map_or_else(|| format!("record {}", entry.id), |number| format!("invoice {number}"))
}

fn duplicate(entry: &Entry) -> String {
    format!("The ERP already has this supplier's invoice with this number, as {}.", name(entry))
}
