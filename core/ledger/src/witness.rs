//! The file outside the database that shows when the database went back in time.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Checkpoint, Ledger, LedgerError, PublicKey,
    checkpoints::Signed,
    handover::KeyChain,
    tables::{CHECKPOINTS, Scan, int},
};

pub(crate) struct Witness(PathBuf);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Saved {
    /// Only ever replaced by a checkpoint that extends it.
    checkpoint: String,
    /// A checkpoint of a rival history. The two notes prove the fork, whatever the database holds later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fork: Option<String>,
    /// They lead to the key that signed the checkpoint, which a restored database may not know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    handovers: Vec<String>,
}

pub(crate) struct Seen {
    pub checkpoint: Checkpoint,
    saved: Saved,
}

impl Seen {
    pub fn forked(&self) -> bool {
        self.saved.fork.is_some()
    }

    pub fn diverged(&self) -> LedgerError {
        LedgerError::Diverged { seen: self.checkpoint.size }
    }
}

impl Witness {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    /// Read this before the database: it is written after a commit, so the database must then hold it.
    pub async fn read(&self, key: &PublicKey) -> Result<Option<Seen>, LedgerError> {
        let Some(saved) = self.with_file(load).await? else { return Ok(None) };
        let chain = KeyChain::from_notes(key.clone(), &saved.handovers);
        let checkpoint = chain.and_then(|chain| chain.open_checkpoint(&saved.checkpoint));
        let checkpoint =
            checkpoint.ok_or_else(|| self.unusable("this instance did not sign its checkpoint"))?;
        Ok(Some(Seen { checkpoint, saved }))
    }

    /// False if another process has written the file since `old` was read.
    async fn replace(&self, old: Option<&Seen>, new: Saved) -> Result<bool, LedgerError> {
        let old = old.map(|seen| seen.saved.clone());
        self.with_file(move |path| {
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            let turn = File::create(path.with_added_extension("lock"))?;
            turn.lock()?;
            if load(path)? != old {
                return Ok(false);
            }
            let draft = path.with_added_extension("new");
            let mut file = File::create(&draft)?;
            file.write_all(&serde_json::to_vec(&new)?)?;
            file.sync_all()?;
            fs::rename(draft, path)?;
            #[cfg(unix)]
            File::open(folder)?.sync_all()?;
            Ok(true)
        })
        .await
    }

    async fn with_file<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, LedgerError> {
        let path = self.0.clone();
        let done = tokio::task::spawn_blocking(move || work(&path)).await;
        done.map_err(io::Error::from).flatten().map_err(|error| self.unusable(error))
    }

    fn unusable(&self, reason: impl ToString) -> LedgerError {
        LedgerError::Witness { path: self.0.clone(), reason: reason.to_string() }
    }
}

fn load(path: &Path) -> io::Result<Option<Saved>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

impl Ledger {
    /// The witness file, unless a sealed entry records its history as lost.
    pub(crate) async fn binding_witness(&self) -> Result<Option<Seen>, LedgerError> {
        let Some(seen) = self.0.witness.read(self.0.keys.first().public()).await? else { return Ok(None) };
        Ok((!self.is_written_off(&seen).await?).then_some(seen))
    }

    async fn is_written_off(&self, seen: &Seen) -> Result<bool, LedgerError> {
        Ok(self.gaps().await?.iter().any(|gap| gap.loss.witnessed.contains(&seen.checkpoint.note)))
    }

    /// The witness file's checkpoint, if the database has lost it and no gap is recorded for that.
    pub async fn lost_checkpoint(&self) -> Result<Option<Checkpoint>, LedgerError> {
        let Some(seen) = self.binding_witness().await? else { return Ok(None) };
        Ok((seen.forked() || !self.holds(&seen.checkpoint).await?).then_some(seen.checkpoint))
    }

    /// How many entries the witness file vouches for. Fails if the database does not continue from them.
    pub async fn witnessed(&self) -> Result<Option<u64>, LedgerError> {
        let Some(seen) = self.binding_witness().await? else { return Ok(None) };
        match self.checkpoint().await? {
            Some(head) if !seen.forked() && self.continues(&seen.checkpoint, &head).await? => {
                Ok(Some(seen.checkpoint.size))
            }
            _ => Err(seen.diverged()),
        }
    }

    /// Moves the witness file to the database's latest checkpoint, if that continues from it.
    pub(crate) async fn bear_witness(&self, just_signed: bool) -> Result<(), LedgerError> {
        let witness = &self.0.witness;
        loop {
            let seen = witness.read(self.0.keys.first().public()).await?;
            let binding = match &seen {
                Some(seen) if !self.is_written_off(seen).await? => Some(seen),
                _ => None,
            };
            let (head, keyring) = self.head().await?;
            let (saved, outcome) = match (binding, head.map(|head| head.checkpoint)) {
                (None, None) => return Ok(()),
                (Some(seen), _) if seen.forked() => return Err(seen.diverged()),
                (Some(seen), None) => return Err(seen.diverged()),
                (Some(seen), Some(head)) if seen.checkpoint.root == head.root => return Ok(()),
                // Nothing has been built on the older state, so putting the right database back mends it.
                (Some(seen), Some(head)) if head.size < seen.checkpoint.size && !just_signed => {
                    return Err(seen.diverged());
                }
                (Some(seen), Some(head)) if !self.continues(&seen.checkpoint, &head).await? => {
                    (Saved { fork: Some(head.note), ..seen.saved.clone() }, Err(seen.diverged()))
                }
                (_, Some(head)) => {
                    let handovers = keyring.chain.notes_before(head.size);
                    (Saved { checkpoint: head.note, fork: None, handovers }, Ok(()))
                }
            };
            if witness.replace(seen.as_ref(), saved).await? {
                return outcome;
            }
        }
    }

    /// Follows the checkpoints' seals, which needs no entry to be read.
    async fn continues(&self, seen: &Checkpoint, head: &Checkpoint) -> Result<bool, LedgerError> {
        let mut later = Scan::new(&self.0.store, &CHECKPOINTS).after(int(seen.size)).through(int(head.size));
        let (mut root, chain) = (seen.root, self.keyring().await?.chain);
        while let Some(row) = later.next().await? {
            let next = Signed::open(&chain, &row)?;
            if !next.extends(&self.0.keys, root) {
                return Ok(false);
            }
            root = next.checkpoint.root;
        }
        Ok(root == head.root)
    }
}
