use countersign_types::Digest;
use ed25519_dalek::{Signer as _, SigningKey};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest as _, Sha256, Sha512};

use crate::PublicKey;

pub(crate) const SEAL_BYTES: usize = 16;

pub(crate) struct Keys {
    secret: [u8; 32],
    first: Signer,
    mac: Hmac<Sha256>,
}

#[derive(Clone)]
pub(crate) struct Signer {
    signing: SigningKey,
    public: PublicKey,
}

impl Signer {
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    pub fn sign(&self, text: &str) -> String {
        self.public.note(text, self.signing.sign(text.as_bytes()))
    }
}

/// What a seal vouches for.
pub(crate) enum Claim<'a> {
    Pending { id: &'a [u8], subject: &'a str, lines: &'a str },
    Numbered { id: &'a [u8], subject: &'a str, number: u64, leaf: Digest },
    Extends { earlier_root: Digest, root: Digest },
}

impl Keys {
    pub fn derive(key: &[u8; 32]) -> Self {
        let signing = SigningKey::from_bytes(&Digest::of(&[b"countersign ledger signing key\n", key]).0);
        let mac = Hmac::new(
            &Sha512::new_with_prefix(b"countersign ledger seal key\n").chain_update(key).finalize(),
        );
        let verifying = signing.verifying_key();
        let name = format!("countersign/{:.16}", Digest::of(&[verifying.as_bytes()]).to_string());
        Self { secret: *key, first: Signer { signing, public: PublicKey::new(name, verifying) }, mac }
    }

    pub fn first(&self) -> &Signer {
        &self.first
    }

    /// A later key. It takes both the instance key and the salt, which only the database holds.
    pub fn signer(&self, salt: &[u8]) -> Signer {
        let seed = Digest::of(&[b"countersign ledger later signing key\n", &self.secret, salt]);
        let signing = SigningKey::from_bytes(&seed.0);
        Signer {
            public: PublicKey::new(self.first.public.name().to_owned(), signing.verifying_key()),
            signing,
        }
    }

    pub fn seal(&self, claim: Claim) -> Vec<u8> {
        self.mac(claim).finalize().into_bytes().into_iter().take(SEAL_BYTES).collect()
    }

    pub fn vouches(&self, claim: Claim, seal: &[u8]) -> bool {
        seal.len() == SEAL_BYTES && self.mac(claim).verify_truncated_left(seal).is_ok()
    }

    fn mac(&self, claim: Claim) -> Hmac<Sha256> {
        let over = |parts: &[&[u8]]| {
            parts.iter().fold(self.mac.clone(), |mac, part| {
                mac.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
            })
        };
        match claim {
            Claim::Pending { id, subject, lines } => {
                over(&[b"pending", id, subject.as_bytes(), lines.as_bytes()])
            }
            Claim::Numbered { id, subject, number, leaf } => {
                over(&[b"numbered", id, subject.as_bytes(), &number.to_be_bytes(), &leaf.0])
            }
            Claim::Extends { earlier_root, root } => over(&[b"extends", &earlier_root.0, &root.0]),
        }
    }
}
