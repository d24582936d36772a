use std::{collections::BTreeMap, env, fmt, fs, path::PathBuf, time::Duration};

use countersign_blocks::Route;
use countersign_types::Digest;
use reqwest::header::HeaderValue;
use serde::Deserialize;
use url::Url;

const LONGEST_TIMEOUT_SECONDS: u64 = 300;

/// `[connectors.webhook]`
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub endpoints: BTreeMap<String, Endpoint>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    /// Kept as text, because a URL's own parse error would repeat it, secrets included.
    pub url: String,
    /// Whether the receiver acts only once for each `Idempotency-Key`.
    #[serde(default)]
    pub idempotent: bool,
    #[serde(default = "default_timeout")]
    pub timeout_seconds: u64,
    /// The environment variable that holds a bearer token.
    pub bearer_env: Option<String>,
    /// The file that holds a bearer token.
    pub bearer_file: Option<PathBuf>,
}

fn default_timeout() -> u64 {
    30
}

/// An endpoint whose settings have been checked.
pub(crate) struct Target {
    pub url: Url,
    pub timeout: Duration,
    pub authorization: Option<HeaderValue>,
    pub route: Route,
}

impl Endpoint {
    pub(crate) fn target(&self) -> Result<Target, String> {
        let url = Url::parse(self.url.trim()).map_err(|error| format!("`url` is not a URL: {error}"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err("`url` must begin with http:// or https://".into());
        }
        if !(1..=LONGEST_TIMEOUT_SECONDS).contains(&self.timeout_seconds) {
            return Err(format!("`timeout_seconds` must be from 1 to {LONGEST_TIMEOUT_SECONDS}"));
        }
        let authorization = self.authorization()?;
        if authorization.is_some() && (!url.username().is_empty() || url.password().is_some()) {
            return Err("give either a user and password in `url` or a bearer token, not both".into());
        }
        // Everything after the origin can be a secret, yet a change to it must make votes lapse.
        let mut fingerprint = Digest::of(&[url.as_str().as_bytes()]).to_string();
        fingerprint.truncate(12);
        let account = format!("{} (address {fingerprint})", url.origin().ascii_serialization());
        let route = Route { provider: "Webhook".into(), account, idempotent: self.idempotent };
        Ok(Target { url, timeout: Duration::from_secs(self.timeout_seconds), authorization, route })
    }

    fn authorization(&self) -> Result<Option<HeaderValue>, String> {
        let token = match (&self.bearer_env, &self.bearer_file) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => return Err("give either `bearer_env` or `bearer_file`, not both".into()),
            (Some(name), None) => {
                env::var(name).map_err(|_| format!("the environment variable {name} is not set"))?
            }
            (None, Some(path)) => fs::read_to_string(path)
                .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        };
        let token = token.trim_start_matches('\u{feff}').trim();
        let mut header = HeaderValue::try_from(format!("Bearer {token}"))
            .ok()
            .filter(|_| !token.is_empty() && token.is_ascii())
            .ok_or("the bearer token must be one line of ASCII, and not empty")?;
        header.set_sensitive(true);
        Ok(Some(header))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("idempotent", &self.idempotent).finish_non_exhaustive()
    }
}
