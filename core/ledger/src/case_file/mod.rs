//! One case's entries, content and proofs, as a page that can be verified without the server.
//!
//! The page is a function of the evidence at its foot, and its last note signs both.

mod evidence;
mod page;

use std::{
    collections::{BTreeMap, HashSet},
    io::Read,
};

use countersign_types::{Digest, Id};
pub use evidence::Labels;
use evidence::{Disclosed, Evidence, FORMAT, Proven};
use sea_query::{Expr, ExprTrait, Query};
use serde::{Deserialize, Serialize};

use crate::{Checkpoint, Gap, Ledger, LedgerError, PublicKey, Trust, gap, rows::Numbered, tables};

const MOST_BYTES: usize = 256 << 20;
const OPENING: &str = "<script type=\"application/jsonl\">\n";
const CLOSING: &str = "\n</script>";
const TOO_LARGE: LedgerError = LedgerError::CaseFileTooLarge;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct End {
    end: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VerifiedCase {
    pub case: Id,
    pub entries: usize,
    /// How many pieces of content the file holds.
    pub contents: usize,
    /// What the entries are proved to be part of.
    pub checkpoint: Checkpoint,
    pub key: PublicKey,
    pub gaps: Vec<Gap>,
}

fn end_text(checkpoint: &Checkpoint, signed: &str) -> String {
    checkpoint.closing_text("countersign case file", Digest::of(&[signed.as_bytes()]))
}

impl Ledger {
    /// `name` gives the label for an actor. Without `with_content`, the file holds only the entries.
    pub async fn case_file(
        &self,
        case: Id,
        mut labels: Labels,
        name: impl Fn(&str) -> Option<String>,
        with_content: bool,
    ) -> Result<String, LedgerError> {
        self.seal().await?;
        self.witnessed().await?;
        let mut entries = self.sealed_about([case, gap::subject()]).await?;
        let contents = if with_content { Some(self.contents_of(case).await?) } else { None };
        let (head, _) = self.head().await?;
        let checkpoint = head.ok_or(LedgerError::BadCaseFile("would hold no entry"))?.checkpoint;
        let keyring = self.keyring_at(checkpoint.size).await?;

        entries.sort_by_key(|entry| entry.number);
        let (mut named, mut numbers) = (HashSet::new(), Vec::new());
        for numbered in &entries {
            let entry = numbered.recorded()?.entry;
            let stood_in_for = page::stood_in_for(&entry);
            for actor in [entry.actor].into_iter().chain(stood_in_for) {
                labels.people.extend(name(&actor).map(|name| (actor, name)));
            }
            named.extend(entry.content);
            numbers.push(numbered.number);
        }
        let proofs = self.prove(&keyring.chain, &numbers, checkpoint.size).await?;
        let proven = |(Numbered { number, line, .. }, proof)| Proven { number, entry: line, proof };
        let evidence = Evidence {
            format: FORMAT.to_owned(),
            case,
            key: keyring.chain.first().to_string(),
            handovers: keyring.chain.notes_before(checkpoint.size),
            checkpoint: checkpoint.note.clone(),
            labels,
            entries: entries.into_iter().zip(proofs).map(proven).collect(),
            contents: contents
                .map(|all| all.into_iter().filter(|(digest, _)| named.contains(digest)).collect()),
        };
        let write = move || {
            let page = page::render(&evidence.check(&Trust::default())?);
            // Inside a script element, `<` could end it.
            let json =
                serde_json::to_string(&evidence).map_err(std::io::Error::from)?.replace('<', "\\u003c");
            let signed = format!("{page}\n{OPENING}{json}\n");
            let end = End { end: keyring.signer.sign(&end_text(&checkpoint, &signed)) };
            let file = signed + &serde_json::to_string(&end).map_err(std::io::Error::from)? + CLOSING + "\n";
            if file.len() > MOST_BYTES { Err(TOO_LARGE) } else { Ok(file) }
        };
        tokio::task::spawn_blocking(write).await.map_err(std::io::Error::from)?
    }

    async fn sealed_about(&self, subjects: [Id; 2]) -> Result<Vec<Numbered>, LedgerError> {
        let about = Expr::col("subject").is_in(subjects.map(|subject| subject.to_string()));
        let mut entries = Vec::new();
        for row in self.0.store.fetch(tables::select(&tables::ENTRIES).and_where(about)).await? {
            entries.extend(Numbered::open(&self.0.keys, &row)?);
        }
        Ok(entries)
    }

    async fn contents_of(&self, case: Id) -> Result<BTreeMap<Digest, Disclosed>, LedgerError> {
        let mut query = Query::select();
        query.columns(["digest", "salt", "body"]).from("contents");
        let rows = self.0.store.fetch(query.and_where(Expr::col("owner").eq(case.to_string()))).await?;
        let disclosed = |row: &countersign_store::Row| {
            Ok((row.parse(0)?, Disclosed { salt: hex::encode(row.bytes(1)?), text: row.text(2)?.to_owned() }))
        };
        rows.iter().map(disclosed).collect()
    }
}

/// Whether a file that begins like this is meant as a case file, and not as an export or a checkpoint.
pub fn is_case_file(start: &[u8]) -> bool {
    start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start().starts_with(b"<")
}

/// Checks a case file offline, and that its page is the one that its evidence gives.
pub fn verify_case_file(input: impl Read, key: Option<PublicKey>) -> Result<VerifiedCase, LedgerError> {
    let bad = LedgerError::BadCaseFile;
    let mut bytes = Vec::new();
    if input.take(2 * MOST_BYTES as u64).read_to_end(&mut bytes)? == 2 * MOST_BYTES {
        return Err(TOO_LARGE);
    }
    bytes.retain(|&byte| byte != b'\r');
    let text = String::from_utf8(bytes).map_err(|_| bad("is not UTF-8"))?;
    let parts = || {
        let rest = text.trim_start_matches('\u{feff}').trim_ascii().strip_suffix(CLOSING)?;
        let (signed, end) = rest.split_at_checked(rest.rfind('\n')? + 1)?;
        let (page, json) = signed.rsplit_once(OPENING)?;
        // A note may carry other signatures, and one of those could hold markup.
        let End { end } =
            serde_json::from_str(end).ok().filter(|_| !end.contains('<') && !json.contains('<'))?;
        Some((signed, page.strip_suffix('\n')?, json, end))
    };
    let (signed, page, json, end) = parts().ok_or(bad(
        "does not end with its evidence and signature: it was cut, added to, or saved again by a browser",
    ))?;
    let evidence: Evidence =
        serde_json::from_str(json).map_err(|_| bad("holds evidence that cannot be read"))?;
    let checked = evidence.check(&Trust { key, checkpoint: None })?;
    if page::render(&checked) != page {
        return Err(bad("shows something other than its evidence: the page was changed"));
    }
    if checked.key.open(&end) != Some(&end_text(&checked.checkpoint, signed)) {
        return Err(bad("is not as it was signed: something was added, removed or changed"));
    }
    Ok(VerifiedCase {
        case: evidence.case,
        entries: checked.entries.len() - checked.gaps.len(),
        contents: evidence.contents.as_ref().map_or(0, BTreeMap::len),
        checkpoint: checked.checkpoint,
        key: checked.key,
        gaps: checked.gaps,
    })
}

#[cfg(test)]
mod tests {
    use countersign_store::{Batch, Location, Store};
    use countersign_types::Timestamp;

    use super::*;
    use crate::Entry;

    #[tokio::test]
    async fn even_the_holder_of_the_key_cannot_show_a_page_that_the_evidence_does_not_give() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Location::scratch(folder.path()).await.unwrap()).await.unwrap();
        let ledger = Ledger::new(store.clone(), [1; 32], folder.path().join("witness"));
        let (case, mut batch) = (Id::generate(), Batch::default());
        let entry = Entry {
            at: Timestamp::now(),
            kind: "action.decided".into(),
            actor: "person:ann".to_owned(),
            subject: Some(case),
            facts: serde_json::json!({ "action": 1, "decision": "reject" }),
            content: Vec::new(),
        };
        ledger.record(&mut batch, &[entry]);
        store.commit(batch).await.unwrap();
        let file = ledger.case_file(case, Labels::default(), |_| None, true).await.unwrap();
        let checkpoint = verify_case_file(file.as_bytes(), None).unwrap().checkpoint;

        let signed_anew = |from: &str, to: &str| {
            let signed = file[..file.rfind("{\"end\"").unwrap()].replace(from, to);
            let end = End { end: ledger.0.keys.first().sign(&end_text(&checkpoint, &signed)) };
            verify_case_file((signed + &serde_json::to_string(&end).unwrap() + CLOSING).as_bytes(), None)
        };
        assert!(signed_anew("Rejected", "Rejected").is_ok());
        assert!(signed_anew("Rejected", "Approved").unwrap_err().to_string().contains("page was changed"));
        assert!(matches!(signed_anew("reject", "approve"), Err(LedgerError::Broken { entry: 1, .. })));
    }
}
