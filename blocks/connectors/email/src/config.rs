use countersign_http::SecretString;
use serde::Deserialize;

/// `[connectors.email]`
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub from: String,
    pub smtp_url: String,
    pub imap_url: Option<String>,
    pub username: Option<String>,
    pub password: Option<SecretString>,
    pub character: Option<String>,
    pub folder: Option<String>,
    pub token_url: Option<String>,
    pub client_id: Option<String>,
    pub client_secret: Option<SecretString>,
    pub refresh_token: Option<SecretString>,
    pub scope: Option<String>,
    pub ca_certificate: Option<String>,
    pub poll_seconds: Option<u64>,
    pub timeout_seconds: Option<u64>,
}

pub const FORM: &str = include_str!("../form.json");
