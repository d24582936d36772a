use std::{collections::HashMap, sync::Arc};

use serde_json::Value;

use crate::{Digest, Entropy};

/// Something that a person or a model wrote. State and ledger hold only its digest, so erasing
/// the text and its salt leaves nothing that a guess could be tested against.
#[derive(Debug, Clone)]
pub struct Content {
    digest: Digest,
    salt: [u8; 16],
    text: Arc<str>,
    value: Arc<Value>,
}

#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error("content {0} is missing")]
    Missing(Digest),
    #[error("content {0} was changed after it was stored")]
    Altered(Digest),
}

impl Content {
    pub fn new(value: Value, entropy: &mut Entropy) -> Self {
        let (salt, text) = (entropy.bytes(), value.to_string());
        Self { digest: Self::digest_of(&salt, &text), salt, text: text.into(), value: value.into() }
    }

    /// The only way back from storage, so no caller can hold content that differs from its digest.
    pub fn restore(digest: Digest, salt: &[u8], text: &str) -> Result<Self, ContentError> {
        let altered = || ContentError::Altered(digest);
        let salt =
            salt.try_into().ok().filter(|salt| Self::digest_of(salt, text) == digest).ok_or_else(altered)?;
        let value: Value = serde_json::from_str(text).map_err(|_| altered())?;
        Ok(Self { digest, salt, text: text.into(), value: value.into() })
    }

    /// SHA-256 of the salt followed by the JSON text exactly as it is stored.
    pub fn digest_of(salt: &[u8; 16], text: &str) -> Digest {
        Digest::of(&[salt, text.as_bytes()])
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn salt(&self) -> &[u8] {
        &self.salt
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn value(&self) -> &Arc<Value> {
        &self.value
    }
}

/// The content of one case, and which of it has yet to be stored.
#[derive(Clone)]
pub struct Contents {
    known: HashMap<Digest, Content>,
    unsaved: Vec<Content>,
    entropy: Entropy,
}

impl Contents {
    pub fn new(stored: impl IntoIterator<Item = Content>, entropy: Entropy) -> Self {
        let known = stored.into_iter().map(|content| (content.digest, content)).collect();
        Self { known, unsaved: Vec::new(), entropy }
    }

    pub fn get(&self, digest: Digest) -> Result<&Arc<Value>, ContentError> {
        self.known.get(&digest).map(Content::value).ok_or(ContentError::Missing(digest))
    }

    /// In no particular order.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.known.values().map(|content| &*content.value)
    }

    pub fn put(&mut self, value: Value) -> Digest {
        let content = Content::new(value, &mut self.entropy);
        let digest = content.digest;
        self.unsaved.push(content.clone());
        self.known.insert(digest, content);
        digest
    }

    pub fn take_unsaved(&mut self) -> Vec<Content> {
        std::mem::take(&mut self.unsaved)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn equal_values_get_different_digests_and_changed_text_does_not_restore() {
        let mut entropy = Entropy::from_seed([1; 32]);
        let first = Content::new(json!({"text": "a\u{0}b"}), &mut entropy);
        let second = Content::new(json!({"text": "a\u{0}b"}), &mut entropy);
        assert_ne!(first.digest(), second.digest());
        assert!(!first.text().contains('\0'), "PostgreSQL cannot store U+0000");
        assert_eq!(
            Content::restore(first.digest(), first.salt(), first.text()).unwrap().value(),
            first.value()
        );
        assert!(Content::restore(first.digest(), second.salt(), first.text()).is_err());
        assert!(Content::restore(first.digest(), first.salt(), r#"{"text":"b"}"#).is_err());
    }
}
