use std::{collections::BTreeMap, env, fmt, fs, path::PathBuf, time::Duration};

use countersign_blocks::Route;
use countersign_http::{SecretString, Service, parse_url};
use countersign_types::Digest;
use serde::Deserialize;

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
    pub bearer: Option<SecretString>,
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
    pub service: Service,
    pub route: Route,
}

impl Endpoint {
    pub(crate) fn target(&self, name: &str, http: &reqwest::Client) -> Result<Target, String> {
        let url = parse_url("url", &self.url)?;
        if !(1..=LONGEST_TIMEOUT_SECONDS).contains(&self.timeout_seconds) {
            return Err(format!("`timeout_seconds` must be from 1 to {LONGEST_TIMEOUT_SECONDS}"));
        }
        let token = self.token()?;
        if token.is_some() && (!url.username().is_empty() || url.password().is_some()) {
            return Err("give either a user and password in `url` or a bearer token, not both".into());
        }
        // Everything after the origin can be a secret, yet a change to it must make votes lapse.
        let mut fingerprint = Digest::of(&[url.as_str().as_bytes()]).to_string();
        fingerprint.truncate(12);
        let account = format!("{} (address {fingerprint})", url.origin().ascii_serialization());
        let route = Route { provider: "Webhook".into(), account, idempotent: self.idempotent };
        let mut service = Service::new(&format!("The endpoint `{name}`"), url, http.clone())
            .timeout(Duration::from_secs(self.timeout_seconds));
        if let Some(token) = token {
            service = service.authorized("Bearer", &token)?;
        }
        Ok(Target { service, route })
    }

    fn token(&self) -> Result<Option<SecretString>, String> {
        let token = match (&self.bearer, &self.bearer_env, &self.bearer_file) {
            (token, None, None) => return Ok(token.clone()),
            (None, Some(name), None) => {
                env::var(name).map_err(|_| format!("the environment variable {name} is not set"))?
            }
            (None, None, Some(path)) => fs::read_to_string(path)
                .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
            _ => return Err("give only one of `bearer`, `bearer_env` and `bearer_file`".into()),
        };
        Ok(Some(token.into()))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("idempotent", &self.idempotent).finish_non_exhaustive()
    }
}
