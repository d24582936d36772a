//! The export, and its verification without a database.

use std::io::{self, BufRead, Read, Write};

use countersign_types::Digest;
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use sha2::{Digest as _, Sha256};

use crate::{
    Fault, Gap, Ledger, LedgerError, PublicKey, Trust, Verified,
    handover::KeyChain,
    rows::Numbered,
    tree::{Tree, leaf_hash},
    walk::{Step, Walk},
};

const FORMAT: &str = "countersign-ledger/1";
const PIECE_BYTES: usize = 64 << 10;
const LINE_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct Header {
    format: String,
    key: String,
}

/// An entry or a note. An untagged enum could not borrow the entry's bytes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    number: Option<u64>,
    leaf: Option<Digest>,
    #[serde(borrow)]
    entry: Option<&'a RawValue>,
    checkpoint: Option<String>,
    handover: Option<String>,
    end: Option<String>,
}

enum Item<'a> {
    Entry(u64, Digest, &'a str),
    Checkpoint(String),
    Handover(String),
    End(String),
}

impl<'a> Item<'a> {
    fn parse(text: &'a [u8]) -> Option<Self> {
        let Line { number, leaf, entry, checkpoint, handover, end } = serde_json::from_slice(text).ok()?;
        Some(match ((number, leaf, entry), (checkpoint, handover, end)) {
            ((Some(number), Some(leaf), Some(entry)), (None, None, None)) => {
                Self::Entry(number, leaf, entry.get())
            }
            ((None, None, None), (Some(note), None, None)) => Self::Checkpoint(note),
            ((None, None, None), (None, Some(note), None)) => Self::Handover(note),
            ((None, None, None), (None, None, Some(note))) => Self::End(note),
            _ => return None,
        })
    }
}

/// The hash of the lines so far, which the last line signs.
#[derive(Default)]
struct Transcript(Sha256);

impl Transcript {
    fn add(&mut self, line: &[u8]) {
        self.0.update(line);
        self.0.update(b"\n");
    }

    fn digest(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

impl Ledger {
    /// Seals, then writes the ledger as JSON Lines, and returns the number of entries.
    ///
    /// The last line vouches that nothing is missing, so a ledger that was altered, or that
    /// contradicts the witness file, gives an error and no last line.
    pub async fn export(&self, mut out: impl Write) -> Result<u64, LedgerError> {
        let mut export = self.start_export().await?;
        while let Some(piece) = export.next().await? {
            out.write_all(&piece)?;
        }
        out.flush()?;
        Ok(export.walk.tree().size())
    }

    /// As [`Ledger::export`], for a reader who takes it piece by piece.
    pub async fn start_export(&self) -> Result<Export<'_>, LedgerError> {
        self.seal().await?;
        let walk = Walk::start(self).await?;
        let header = json!({"format": FORMAT, "key": walk.keyring.chain.first().to_string()});
        let mut export = Export { walk, transcript: Some(Transcript::default()), piece: Vec::new() };
        export.write(&header.to_string());
        Ok(export)
    }
}

pub struct Export<'a> {
    walk: Walk<'a>,
    /// `None` once the last line is written.
    transcript: Option<Transcript>,
    piece: Vec<u8>,
}

impl Export<'_> {
    /// Some whole lines, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, LedgerError> {
        while self.transcript.is_some() && self.piece.len() < PIECE_BYTES {
            match self.walk.next().await? {
                Some(Step::Entries(entries)) => {
                    for Numbered { number, line, leaf } in entries {
                        self.write(&format!(r#"{{"number":{number},"leaf":"{leaf}","entry":{line}}}"#));
                    }
                }
                Some(Step::Checkpoint(checkpoint)) => {
                    self.write(&json!({"checkpoint": checkpoint.note}).to_string())
                }
                Some(Step::Handover(note)) => self.write(&json!({"handover": note}).to_string()),
                None => {
                    let written = self.transcript.take().unwrap_or_default().digest();
                    let signer = &self.walk.keyring.signer;
                    let end = signer.sign(&signer.public().export_text(self.walk.tree(), written));
                    self.write(&json!({"end": end}).to_string());
                }
            }
        }
        Ok(Some(std::mem::take(&mut self.piece)).filter(|piece| !piece.is_empty()))
    }

    fn write(&mut self, line: &str) {
        self.transcript.iter_mut().for_each(|transcript| transcript.add(line.as_bytes()));
        self.piece.extend_from_slice(line.as_bytes());
        self.piece.push(b'\n');
    }
}

/// Checks an export offline, with one line in memory at a time.
pub fn verify_export(input: impl BufRead, trust: &Trust) -> Result<Verified, LedgerError> {
    let mut lines = Lines { input, line: Vec::new(), number: 0 };
    let mut transcript = Transcript::default();

    lines.advance()?;
    let mut chain = KeyChain::new(lines.header()?);
    if trust.key.as_ref().is_some_and(|trusted| trusted.name() != chain.first().name()) {
        // Another ledger's export is refused without being read.
        trust.check_keys(&chain)?;
    }

    let (mut tree, mut signed, mut gaps, mut has_kept) = (Tree::default(), 0, Vec::new(), false);
    let end = loop {
        transcript.add(lines.text());
        let next = tree.next_number();
        if !lines.advance()? {
            return Err(Fault::Unfinished.at(next));
        }
        match Item::parse(lines.text()) {
            Some(Item::Entry(number, leaf, entry)) => {
                if number != next {
                    return Err(Fault::Missing.at(next));
                }
                if leaf != leaf_hash(entry) {
                    return Err(Fault::Changed.at(next));
                }
                tree.push(leaf);
                gaps.extend(Gap::in_line(number, entry));
                has_kept |= trust
                    .checkpoint
                    .as_ref()
                    .is_some_and(|kept| kept.size == number && kept.root == tree.root());
            }
            Some(Item::Checkpoint(note)) => {
                let checkpoint =
                    chain.open_checkpoint(&note).ok_or(lines.bad("is not a checkpoint signed by its key"))?;
                if checkpoint.size > tree.size() {
                    return Err(Fault::Missing.at(next));
                }
                if checkpoint.size <= signed {
                    return Err(lines.bad("is a checkpoint out of its place"));
                }
                if checkpoint.root != tree.root() {
                    return Err(Fault::NotAsSigned { through: tree.size() }.at(signed + 1));
                }
                signed = checkpoint.size;
            }
            Some(Item::Handover(note)) => {
                let handover = chain.follow(&note).ok_or(lines.bad("is not a handover signed by its key"))?;
                if (handover.size, handover.root) != (signed, tree.root()) {
                    return Err(lines.bad("is a handover out of its place"));
                }
            }
            Some(Item::End(note)) => break note,
            None => return Err(Fault::Unreadable { line: lines.number }.at(next)),
        }
    };

    let key = chain.latest().clone();
    let stated = key.open(&end).ok_or(lines.bad("is not signed by its key"))?;
    let stated_size = stated.lines().nth(2).and_then(|size| size.parse::<u64>().ok());
    if stated_size > Some(tree.size()) {
        return Err(Fault::Missing.at(tree.next_number()));
    }
    if signed < tree.size() {
        return Err(Fault::Unsigned.at(signed + 1));
    }
    if stated != key.export_text(&tree, transcript.digest()) {
        return Err(lines.bad("does not sign the lines before it: one was added, removed or changed"));
    }
    if lines.advance()? {
        return Err(lines.bad("comes after the signed last line"));
    }
    trust.check_keys(&chain)?;
    trust.check_kept(&chain, has_kept, tree.size(), &gaps)?;
    Ok(Verified { entries: tree.size(), root: tree.root(), key, gaps, unsealed: 0, witnessed: None })
}

struct Lines<R> {
    input: R,
    line: Vec<u8>,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    /// Moves to the next line that is not blank. False at the end of the file.
    fn advance(&mut self) -> Result<bool, LedgerError> {
        loop {
            self.line.clear();
            self.number += 1;
            match self.read()? {
                0 => return Ok(false),
                LINE_BYTES => return Err(self.bad("is too long: the limit is 16 MiB")),
                _ if self.text().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }

    fn read(&mut self) -> io::Result<u64> {
        Ok(self.input.by_ref().take(LINE_BYTES).read_until(b'\n', &mut self.line)? as u64)
    }

    fn text(&self) -> &[u8] {
        let without_mark = self.line.strip_prefix("\u{feff}".as_bytes()).filter(|_| self.number == 1);
        without_mark.unwrap_or(&self.line).trim_ascii()
    }

    fn header(&self) -> Result<PublicKey, LedgerError> {
        if matches!(self.text(), [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Err(self.bad("is in UTF-16; save the file as UTF-8"));
        }
        let header: Header = serde_json::from_slice(self.text())
            .map_err(|_| self.bad("is not the header of a ledger export"))?;
        if header.format != FORMAT {
            return Err(self.bad("names a format that this release does not read"));
        }
        header.key.parse().map_err(|_| self.bad("holds no valid public key"))
    }

    fn bad(&self, reason: &'static str) -> LedgerError {
        LedgerError::BadExport { line: self.number, reason }
    }
}
