use std::collections::{BTreeMap, HashSet};

use countersign_types::{Digest, Id};
use serde::{Deserialize, Serialize};

use crate::{
    Checkpoint, ERASED, Entry, Fault, Gap, LedgerError, PublicKey, Recorded, Trust, handover::KeyChain,
    proof::root_from, tree::leaf_hash,
};

pub const FORMAT: &str = "countersign-case-file/1";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub format: String,
    pub case: Id,
    /// The ledger's first.
    pub key: String,
    pub handovers: Vec<String>,
    pub checkpoint: String,
    pub labels: Labels,
    pub entries: Vec<Proven>,
    /// `None` for a reader who may not see the content.
    pub contents: Option<BTreeMap<Digest, Disclosed>>,
}

/// Names for ids and digests. They are signed with the file, but the ledger does not hold them.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Labels {
    /// Its name and version.
    pub character: String,
    /// By the entries' `actor`.
    pub people: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proven {
    pub number: u64,
    pub entry: String,
    pub proof: Vec<Digest>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disclosed {
    pub salt: String,
    pub text: String,
}

/// Evidence that holds. Only this can be made into a page.
pub struct Checked<'a> {
    pub evidence: &'a Evidence,
    pub key: PublicKey,
    pub checkpoint: Checkpoint,
    pub entries: Vec<(u64, Entry)>,
    pub gaps: Vec<Gap>,
    _proof: (),
}

impl Disclosed {
    fn digest(&self) -> Option<Digest> {
        let salt = hex::decode(&self.salt).ok()?.try_into().ok()?;
        Some(countersign_types::Content::digest_of(&salt, &self.text))
    }
}

impl Evidence {
    pub fn check(&self, trust: &Trust) -> Result<Checked<'_>, LedgerError> {
        let bad = LedgerError::BadCaseFile;
        if self.format != FORMAT {
            return Err(bad("names a format that this release does not read"));
        }
        let first = self.key.parse().map_err(|_| bad("holds no valid public key"))?;
        let chain = KeyChain::from_notes(first, &self.handovers)
            .ok_or(bad("holds a handover that the key before it did not sign"))?;
        trust.check_keys(&chain)?;
        let key = chain.latest().clone();
        let checkpoint =
            key.open_checkpoint(&self.checkpoint).ok_or(bad("holds no checkpoint signed by its key"))?;

        let (mut entries, mut gaps) = (Vec::<(u64, Entry)>::new(), Vec::new());
        for Proven { number, entry, proof } in &self.entries {
            if entries.last().is_some_and(|(before, _)| before >= number) {
                return Err(Fault::Missing.at(*number));
            }
            let is_included =
                root_from(*number, checkpoint.size, leaf_hash(entry), proof) == Some(checkpoint.root);
            let entry = serde_json::from_str(entry).ok().filter(|_| is_included);
            let recorded =
                Recorded { number: Some(*number), entry: entry.ok_or(Fault::Changed.at(*number))? };
            match Gap::of(&recorded) {
                Some(gap) => gaps.push(gap),
                None if recorded.entry.subject == Some(self.case) => {}
                None => return Err(bad("holds an entry about something else")),
            }
            entries.push((*number, recorded.entry));
        }
        if entries.len() == gaps.len() {
            return Err(bad("holds no entry about its case"));
        }
        self.check_contents(&entries)?;
        Ok(Checked { evidence: self, key, checkpoint, entries, gaps, _proof: () })
    }

    fn check_contents(&self, entries: &[(u64, Entry)]) -> Result<(), LedgerError> {
        let Some(contents) = &self.contents else { return Ok(()) };
        let erased_at = entries.iter().rfind(|(_, entry)| entry.kind == ERASED).map(|(number, _)| *number);
        let (subject, mut seen) = (Some(self.case), HashSet::new());
        for (number, entry) in entries {
            for &digest in &entry.content {
                match contents.get(&digest) {
                    Some(content) if !seen.insert(digest) || content.digest() == Some(digest) => {}
                    Some(_) => return Err(Fault::ContentChanged { subject, digest }.at(*number)),
                    None if erased_at > Some(*number) => {}
                    None => return Err(Fault::ContentMissing { subject, digest }.at(*number)),
                }
            }
        }
        if seen.len() < contents.len() {
            return Err(LedgerError::BadCaseFile("holds content that no entry refers to"));
        }
        Ok(())
    }
}
