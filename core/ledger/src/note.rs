//! C2SP `signed-note` and `tlog-checkpoint`, with Ed25519.

use std::{fmt, str::FromStr};

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use countersign_types::Digest;
use ed25519_dalek::{Signature, VerifyingKey};

use crate::tree::Tree;

const ED25519: u8 = 1;

/// Written as a signed-note verifier key. Its name is also the ledger's origin line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicKey {
    name: String,
    id: [u8; 4],
    key: VerifyingKey,
}

#[derive(Debug, thiserror::Error)]
#[error("this is not a ledger's public key, which has the form NAME+8 HEX DIGITS+44 BASE64 CHARACTERS")]
pub struct InvalidKey;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    pub size: u64,
    pub root: Digest,
    /// The signed text that states both.
    pub note: String,
}

#[derive(Debug, thiserror::Error)]
#[error("this is not a checkpoint, which begins with a ledger's name, a number and a root on a line each")]
pub struct InvalidCheckpoint;

/// The name, size and root that a checkpoint's text begins with.
pub(crate) fn statement(text: &str) -> Option<(&str, u64, Digest)> {
    let mut lines = text.split('\n');
    let (name, size) = (lines.next()?, lines.next()?.parse().ok()?);
    Some((name, size, Digest(BASE64.decode(lines.next()?).ok()?.try_into().ok()?)))
}

impl Checkpoint {
    /// What signs a whole file. The heading keeps it and a checkpoint from ever passing for each other.
    pub(crate) fn closing_text(&self, heading: &str, file: Digest) -> String {
        let name = self.note.lines().next().unwrap_or_default();
        closing_text(heading, name, self.size, self.root, file)
    }
}

fn closing_text(heading: &str, name: &str, size: u64, root: Digest, file: Digest) -> String {
    format!("{heading}\n{name}\n{size}\n{}\n{}\n", BASE64.encode(root.0), BASE64.encode(file.0))
}

/// Reads one that someone has kept, and checks no signature.
impl FromStr for Checkpoint {
    type Err = InvalidCheckpoint;

    fn from_str(text: &str) -> Result<Self, InvalidCheckpoint> {
        let lines = text.trim_start_matches('\u{feff}').trim().lines();
        let note: String = lines.flat_map(|line| [line.trim(), "\n"]).collect();
        let (_, size, root) = statement(&note).filter(|(_, size, _)| *size > 0).ok_or(InvalidCheckpoint)?;
        Ok(Self { size, root, note })
    }
}

impl PublicKey {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn new(name: String, key: VerifyingKey) -> Self {
        let [a, b, c, d, ..] = Digest::of(&[name.as_bytes(), b"\n", &[ED25519], key.as_bytes()]).0;
        Self { name, id: [a, b, c, d], key }
    }

    pub(crate) fn checkpoint_text(&self, tree: &Tree) -> String {
        format!("{}\n{}\n{}\n", self.name, tree.size(), BASE64.encode(tree.root().0))
    }

    pub(crate) fn export_text(&self, tree: &Tree, lines: Digest) -> String {
        closing_text("countersign export", &self.name, tree.size(), tree.root(), lines)
    }

    pub(crate) fn note(&self, text: &str, signature: Signature) -> String {
        let signature = BASE64.encode([&self.id[..], &signature.to_bytes()].concat());
        format!("{text}\n\u{2014} {} {signature}\n", self.name)
    }

    /// The note's text, if this key signed it. Signatures by other keys are ignored.
    pub(crate) fn open<'a>(&self, note: &'a str) -> Option<&'a str> {
        let (text, signatures) = note.split_at_checked(note.rfind("\n\n")? + 1)?;
        let ours = signatures.strip_suffix('\n')?.split('\n').find_map(|line| {
            let encoded = line.strip_prefix("\u{2014} ")?.strip_prefix(&self.name)?.strip_prefix(' ')?;
            Signature::from_slice(BASE64.decode(encoded).ok()?.strip_prefix(&self.id)?).ok()
        })?;
        self.key.verify_strict(text.as_bytes(), &ours).ok().map(|()| text)
    }

    pub(crate) fn open_checkpoint(&self, note: &str) -> Option<Checkpoint> {
        let (_, size, root) = statement(self.open(note)?).filter(|(name, ..)| *name == self.name)?;
        Some(Checkpoint { size, root, note: note.to_owned() })
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = BASE64.encode([&[ED25519][..], self.key.as_bytes()].concat());
        write!(f, "{}+{}+{key}", self.name, hex::encode(self.id))
    }
}

impl FromStr for PublicKey {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let parse = || {
            let (name, rest) = text.trim_start_matches('\u{feff}').trim().split_once('+')?;
            let (id, key) = rest.split_once('+')?;
            let key = VerifyingKey::try_from(BASE64.decode(key).ok()?.strip_prefix(&[ED25519])?).ok()?;
            let plain = !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c.is_control());
            let public = Self::new(name.to_owned(), key);
            (plain && hex::decode(id).ok()? == public.id).then_some(public)
        };
        parse().ok_or(InvalidKey)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::{Keys, Signer};

    fn signer(seed: u8) -> Signer {
        Keys::derive(&[seed; 32]).first().clone()
    }

    #[test]
    fn a_key_survives_being_saved_and_a_typing_error_is_refused() {
        let key = signer(1).public().clone();
        assert_eq!(format!("\u{feff}{key}\r\n").parse::<PublicKey>().unwrap(), key);
        for wrong in [String::new(), "a+b+c".to_owned(), format!("x{key}"), format!("{key}A")] {
            assert!(wrong.parse::<PublicKey>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_note_opens_only_unchanged_and_with_its_key() {
        let (keys, other) = (signer(1), signer(2));
        let note = keys.sign("one\ntwo\n");
        assert_eq!(keys.public().open(&note), Some("one\ntwo\n"));
        assert_eq!(other.public().open(&note), None);
        assert_eq!(keys.public().open(&note.replace("two", "too")), None);

        let cosigned = format!("{}{}\n", other.sign("one\ntwo\n"), note.lines().last().unwrap());
        assert!(keys.public().open(&cosigned).is_some() && other.public().open(&cosigned).is_some());
    }

    #[test]
    fn the_example_in_the_specification_opens() {
        let written = "example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k";
        let signature =
            "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=";
        let (key, text) = (written.parse::<PublicKey>().unwrap(), "This is an example message.\n");
        assert_eq!(key.to_string(), written);
        assert_eq!(key.open(&format!("{text}\n\u{2014} example.com/foo {signature}\n")), Some(text));
    }

    #[test]
    fn the_end_of_an_export_is_no_checkpoint() {
        let (keys, tree) = (signer(1), Tree::default());
        let public = keys.public();
        assert!(public.open_checkpoint(&keys.sign(&public.checkpoint_text(&tree))).is_some());
        assert!(public.open_checkpoint(&keys.sign(&public.export_text(&tree, tree.root()))).is_none());
    }
}
