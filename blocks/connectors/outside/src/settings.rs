use std::{cmp::Reverse, collections::BTreeMap};

use countersign_blocks::Risk;
use countersign_http::{ExposeSecret, SecretString, typed};
use countersign_types::Digest;
use reqwest::Url;
use serde::{Deserialize, Deserializer, de::Error};

/// The operator's `[blocks.NAME]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The only files that may run under this name.
    pub digest: Option<String>,
    /// By operation.
    pub risk: BTreeMap<String, Risk>,
    /// Takes the place of the manifest's.
    pub url: Option<SecretString>,
    #[serde(deserialize_with = "unquoted")]
    pub secrets: BTreeMap<String, SecretString>,
}

/// The usual error would repeat the value.
fn unquoted<'de, D: Deserializer<'de>>(table: D) -> Result<BTreeMap<String, SecretString>, D::Error> {
    Deserialize::deserialize(table)
        .map_err(|_| D::Error::custom("`secrets` must be a table of names and texts"))
}

impl Settings {
    /// Whether the operator vouches for these files. Pinning any others is an error.
    pub(crate) fn pins(&self, found: Digest) -> Result<bool, String> {
        match self.digest.as_deref().map(|text| typed(text).parse::<Digest>()) {
            None => Ok(false),
            Some(Ok(pinned)) if pinned == found => Ok(true),
            Some(Ok(pinned)) => Err(format!(
                "its digest is {found}, but the configuration pins {pinned}. \
                 Restore the files, or review them and pin the new digest"
            )),
            Some(Err(_)) => Err(format!("`digest` must be 64 hexadecimal digits. These files have {found}")),
        }
    }
}

/// One block's secrets, by their names in capitals.
pub(crate) struct Secrets {
    named: BTreeMap<String, SecretString>,
    /// Longest first, since one may hold another.
    hidden: Vec<SecretString>,
}

impl Secrets {
    pub fn new(settings: &Settings, url: Option<&Url>) -> Result<Self, String> {
        let mut named = BTreeMap::<_, SecretString>::new();
        // A name from the environment is in lower case, so it comes later and wins.
        for (name, secret) in &settings.secrets {
            let secret = typed(secret.expose_secret());
            if !crate::is_name(&name.to_ascii_lowercase()) {
                return Err("a secret's name must be a letter, and then letters, digits or `_`".to_owned());
            } else if secret.is_empty() || secret.contains('\0') {
                return Err(format!("the secret `{name}` is empty, or is not text"));
            }
            named.insert(name.to_ascii_uppercase(), secret.into());
        }
        let in_url = url.into_iter().flat_map(|url| {
            let long_path = Some(url.path()).filter(|path| path.len() > 12);
            [url.password(), url.query(), long_path].into_iter().flatten().filter(|part| !part.is_empty())
        });
        let mut hidden: Vec<_> = named.values().cloned().chain(in_url.map(SecretString::from)).collect();
        hidden.sort_by_key(|secret| Reverse(secret.expose_secret().len()));
        Ok(Self { named, hidden })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.named.iter().map(|(name, secret)| (name.as_str(), secret.expose_secret()))
    }

    /// The block's own words, fit for a reason.
    pub fn quote(&self, said: &str) -> String {
        countersign_http::quote(said, &self.hidden)
    }
}
