//! The instance key: the one secret that the database does not hold.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::{Error, Result};

pub const FILE_NAME: &str = "instance.key";

pub struct InstanceKey(Hmac<Sha256>);

/// Keeps a seal made for one kind of row from being valid on another.
#[derive(Debug, Clone, Copy)]
#[repr(u8)]
pub enum Purpose {
    Authority = 1,
    AuthorityHead = 2,
    SignIn = 3,
    Case = 4,
    RequestKey = 5,
    Ledger = 6,
    Csrf = 7,
    Record = 8,
    RecordField = 9,
    Import = 50,
    Channel = 20,
    ReplyToken = 21,
    Secrets = 22,
}

impl InstanceKey {
    pub fn exists(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    pub fn load_or_create(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let failed =
            |cause: String| Error::Internal(format!("cannot use the key {}: {cause}", path.display()));
        if !path.exists() {
            create(folder).map_err(|error| failed(error.to_string()))?;
        }
        let text = fs::read_to_string(&path).map_err(|error| failed(error.to_string()))?;
        let bytes = hex::decode(text.trim()).ok().filter(|bytes| bytes.len() == 32);
        let mac = bytes.and_then(|bytes| Hmac::new_from_slice(&bytes).ok());
        mac.map(Self).ok_or_else(|| failed("it must hold 64 hexadecimal digits".to_owned()))
    }

    pub fn seal(&self, purpose: Purpose, parts: &[&[u8]]) -> [u8; 32] {
        self.mac(purpose, parts).finalize().into_bytes().into()
    }

    pub fn verifies(&self, purpose: Purpose, parts: &[&[u8]], seal: &[u8]) -> bool {
        self.mac(purpose, parts).verify_slice(seal).is_ok()
    }

    fn mac(&self, purpose: Purpose, parts: &[&[u8]]) -> Hmac<Sha256> {
        parts.iter().fold(self.0.clone().chain_update([purpose as u8]), |mac, part| {
            mac.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
        })
    }
}

/// Two processes may start at once, so the file appears whole or not at all, and the first one wins.
fn create(folder: &Path) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", hex::encode(rand::random::<[u8; 32]>()))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(folder.join(FILE_NAME)) {
        Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error),
        _ if cfg!(unix) => fs::File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}
