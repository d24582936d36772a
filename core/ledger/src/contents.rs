//! Checks that the content which entries refer to is still what it was.

use std::collections::HashMap;

use countersign_types::{Content, Digest, Id, Timestamp};
use sea_query::{Expr, ExprTrait, Query};

use crate::{ERASED, Fault, Ledger, LedgerError, Recorded};

/// Bodies can be large, so few are in memory at once.
const REFERENCES_PER_QUERY: usize = 64;
const REMEMBERED_ERASURES: usize = 4096;

#[derive(Clone, Copy)]
struct Place {
    number: Option<u64>,
    at: Timestamp,
}

impl Place {
    fn of(recorded: &Recorded) -> Self {
        Self { number: recorded.number, at: recorded.entry.at }
    }

    fn follows(self, earlier: Self) -> bool {
        match earlier.number {
            Some(earlier) => self.number.is_none_or(|number| number > earlier),
            None => self.at >= earlier.at,
        }
    }
}

struct Reference {
    place: Place,
    subject: Option<Id>,
    digest: Digest,
}

impl Reference {
    fn key(&self) -> (String, String) {
        (self.subject.map(|subject| subject.to_string()).unwrap_or_default(), self.digest.to_string())
    }
}

pub(crate) struct ContentCheck<'a> {
    ledger: &'a Ledger,
    waiting: Vec<Reference>,
    erasures: HashMap<Id, Place>,
}

impl<'a> ContentCheck<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        Self { ledger, waiting: Vec::new(), erasures: HashMap::new() }
    }

    pub async fn add(&mut self, recorded: &Recorded) -> Result<(), LedgerError> {
        for &digest in &recorded.entry.content {
            self.waiting.push(Reference {
                place: Place::of(recorded),
                subject: recorded.entry.subject,
                digest,
            });
            if self.waiting.len() == REFERENCES_PER_QUERY {
                self.flush().await?;
            }
        }
        Ok(())
    }

    pub async fn flush(&mut self) -> Result<(), LedgerError> {
        let references = std::mem::take(&mut self.waiting);
        if references.is_empty() {
            return Ok(());
        }
        let wanted = Expr::col("owner").equals("column1").and(Expr::col("digest").equals("column2"));
        let query = Query::select()
            .columns(["owner", "digest", "salt", "body"])
            .from_values(references.iter().map(Reference::key), "wanted")
            .inner_join("contents", wanted)
            .take();
        let mut found = HashMap::new();
        for row in self.ledger.0.store.fetch(&query).await? {
            let parts = <&[u8; 16]>::try_from(row.bytes(2)?).ok().zip(row.text(3).ok());
            let actual = parts.map(|(salt, body)| Content::digest_of(salt, body));
            found.insert((row.text(0)?.to_owned(), row.text(1)?.to_owned()), actual);
        }
        for reference in &references {
            let Reference { place, subject, digest } = *reference;
            match found.get(&reference.key()) {
                Some(&actual) if actual == Some(digest) => {}
                Some(_) => return Err(Fault::ContentChanged { subject, digest }.at(place.number)),
                None if self.erased_since(subject, place).await? => {}
                None => return Err(Fault::ContentMissing { subject, digest }.at(place.number)),
            }
        }
        Ok(())
    }

    /// An erasure commits together with its entry, so once the content is gone the history shows it.
    async fn erased_since(&mut self, subject: Option<Id>, place: Place) -> Result<bool, LedgerError> {
        let Some(subject) = subject else { return Ok(false) };
        if self.erasures.get(&subject).is_some_and(|erasure| erasure.follows(place)) {
            return Ok(true);
        }
        let history = self.ledger.history(subject).await?;
        let Some(erasure) = history.iter().rfind(|recorded| recorded.entry.kind == ERASED).map(Place::of)
        else {
            return Ok(false);
        };
        if self.erasures.len() == REMEMBERED_ERASURES {
            self.erasures.clear();
        }
        self.erasures.insert(subject, erasure);
        Ok(erasure.follows(place))
    }
}
