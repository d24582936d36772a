//! Puts a message in the folder once, even if something takes it away before a repeat.
//!
//! A message is first stored in `.keys/<key>/`, a folder that appears whole and stays for good.
//! One rename then moves it to the outbox, so an absent message in that folder proves delivery.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use countersign_blocks::Forgotten;

use crate::forget::delete_in;

const STAGED: &str = "message";

/// The place of one message.
pub(crate) struct Slot {
    outbox: PathBuf,
    keys: PathBuf,
    claim: PathBuf,
    pub file_name: String,
}

impl Slot {
    pub fn new(outbox: &Path, key: &str) -> Option<Self> {
        let safe = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let keys = outbox.join(".keys");
        safe.then(|| Self {
            outbox: outbox.into(),
            claim: keys.join(key),
            keys,
            file_name: format!("{key}.eml"),
        })
    }

    /// Has no effect that a reader of the outbox could see.
    pub fn stage(&self, message: &[u8]) -> io::Result<()> {
        if !self.claim.try_exists()? {
            self.make_folders()?;
            // Named after the key, so that erasure finds one that a crash left.
            let draft = tempfile::TempDir::with_prefix_in(format!("{}.", self.file_name), &self.keys)?;
            let mut file = File::create(draft.path().join(STAGED))?;
            file.write_all(message)?;
            file.sync_all()?;
            drop(file);
            // A rename replaces an empty folder, so this one never becomes empty.
            File::create(draft.path().join("claimed"))?;
            sync_folder(draft.path())?;
            if let Err(error) = fs::rename(draft.path(), &self.claim)
                && !self.claim.try_exists()?
            {
                return Err(error);
            }
        }
        sync_folder(&self.keys)
    }

    pub fn publish(&self) -> io::Result<()> {
        match fs::rename(self.claim.join(STAGED), self.outbox.join(&self.file_name)) {
            Err(error) if error.kind() != ErrorKind::NotFound || !self.is_published()? => Err(error),
            _ => self.sync(),
        }
    }

    pub fn is_published(&self) -> io::Result<bool> {
        Ok(self.claim.try_exists()? && !self.claim.join(STAGED).try_exists()?)
    }

    pub fn sync(&self) -> io::Result<()> {
        sync_folder(&self.outbox)?;
        sync_folder(&self.claim)
    }

    fn make_folders(&self) -> io::Result<()> {
        let missing = self.keys.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(&self.keys)?;
        self.keys.ancestors().skip(1).take(missing).try_for_each(sync_folder)
    }
}

/// The keys' folders stay, so that a late repeat writes nothing.
pub(crate) fn forget(outbox: &Path, erased: &Forgotten) -> io::Result<()> {
    let erased =
        |entry: &fs::DirEntry| erased.has_key(&entry.file_name().to_string_lossy()).then(|| entry.path());
    delete_in(&outbox.join(".keys"), |entry| Some(erased(entry)?.join(STAGED)))?;
    delete_in(outbox, erased)
}

/// Windows cannot open a folder as a file.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
