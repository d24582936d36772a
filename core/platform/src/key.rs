//! The instance key: the one secret that the database does not hold.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use hmac::{Hmac, KeyInit, Mac};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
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
    Lesson = 140,
    Channel = 20,
    ReplyToken = 21,
    Secrets = 22,
    Copy = 110,
    Erased = 111,
    ErasureRequest = 112,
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

    /// In hexadecimal, the nonce first. It decrypts only beside the same `context`.
    pub fn encrypt(&self, context: &str, plain: &[u8]) -> Result<String> {
        let (nonce, mut bytes) = (rand::random::<[u8; 12]>(), plain.to_vec());
        let sealed = self.cipher().and_then(|cipher| {
            cipher.seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(context),
                &mut bytes,
            )
        });
        sealed.map_err(|_| Error::Internal("a secret could not be encrypted".to_owned()))?;
        Ok(hex::encode([&nonce[..], &bytes].concat()))
    }

    pub fn decrypt(&self, context: &str, encrypted: &str) -> Option<Vec<u8>> {
        let mut bytes = hex::decode(encrypted).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk_mut::<12>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        Some(self.cipher().ok()?.open_in_place(nonce, Aad::from(context), sealed).ok()?.to_vec())
    }

    fn cipher(&self) -> Result<LessSafeKey, ring::error::Unspecified> {
        UnboundKey::new(&CHACHA20_POLY1305, &self.seal(Purpose::Secrets, &[])).map(LessSafeKey::new)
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
