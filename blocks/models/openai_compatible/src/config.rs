use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use countersign_blocks::{Budget, ModelInfo, Terms};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use rust_decimal::Decimal;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

/// A `[models.NAME]` table.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The base, as in `http://localhost:11434/v1`.
    pub url: Url,
    pub model: String,
    /// Whether prompts sent there stay inside the organisation.
    #[serde(default)]
    pub local: bool,
    /// For the environment and the web form, rather than the file.
    pub api_key: Option<SecretString>,
    pub api_key_env: Option<String>,
    pub api_key_file: Option<PathBuf>,
    pub concurrency: Option<NonZeroUsize>,
    pub context_tokens: Option<NonZeroUsize>,
    #[serde(default = "default_timeout")]
    pub timeout_seconds: NonZeroU32,
    /// Added to each output budget, for a model that thinks before it answers.
    #[serde(default)]
    pub reasoning_tokens: usize,
    pub dialect: Option<Dialect>,
    #[serde(default)]
    pub skills: Vec<String>,
    pub fallback: Option<String>,
    #[serde(default)]
    pub hosted_fallback: bool,
    pub mask: Option<bool>,
    /// For a million tokens.
    pub input_price: Option<Decimal>,
    pub output_price: Option<Decimal>,
    pub daily_cap: Option<Decimal>,
    pub monthly_cap: Option<Decimal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// `max_completion_tokens` and no temperature: OpenAI's reasoning models refuse anything else.
    Openai,
    /// `max_tokens`, the only cap that Ollama reads, and temperature 0.
    Generic,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("`url` must start with http:// or https://")]
    Scheme,
    #[error("`url` must not hold a user name or password: use `api_key_env` or `api_key_file`")]
    CredentialsInUrl,
    #[error("`model` is empty")]
    NoModel,
    #[error("set only one of `api_key`, `api_key_env` and `api_key_file`")]
    TwoKeys,
    #[error("`api_key_env` takes the name of a variable in capitals, such as OPENAI_API_KEY, not the key")]
    NotAVariable,
    #[error("the environment variable {0}, named by `api_key_env`, is not set")]
    UnsetVariable(String),
    #[error("cannot read `api_key_file`: {0}")]
    KeyFile(std::io::Error),
    #[error("the API key is empty, or is not one line of plain text")]
    MalformedKey,
    #[error("the API key would travel unencrypted: use https, or set `local = true` for your own network")]
    KeyInClear,
    #[error("a price or a cap needs both `input_price` and `output_price`")]
    NoPrice,
    #[error("prices and caps cannot be negative")]
    Negative,
    #[error("`reasoning_tokens` leaves nothing of `context_tokens`")]
    NoRoom,
}

fn default_timeout() -> NonZeroU32 {
    const { NonZeroU32::new(120).unwrap() }
}

impl Config {
    /// Every other setting at its default.
    pub fn new(url: Url, model: String) -> Self {
        Self {
            url,
            model,
            local: false,
            api_key: None,
            api_key_env: None,
            api_key_file: None,
            concurrency: None,
            context_tokens: None,
            timeout_seconds: default_timeout(),
            reasoning_tokens: 0,
            dialect: None,
            skills: Vec::new(),
            fallback: None,
            hosted_fallback: false,
            mask: None,
            input_price: None,
            output_price: None,
            daily_cap: None,
            monthly_cap: None,
        }
    }

    pub(crate) fn info(&self) -> Result<ModelInfo, ConfigError> {
        // Ollama's default window is 4,096 tokens, and it cuts a longer prompt without saying so.
        let (concurrency, window) = if self.local { (64, 4096) } else { (8, 128_000) };
        let window = self.context_tokens.map_or(window, NonZeroUsize::get);
        Ok(ModelInfo {
            name: self.model.clone(),
            local: self.local,
            concurrency: self.concurrency.map_or(concurrency, NonZeroUsize::get),
            context_tokens: window
                .checked_sub(self.reasoning_tokens)
                .filter(|&left| left > 0)
                .ok_or(ConfigError::NoRoom)?,
        })
    }

    pub(crate) fn terms(&self) -> Result<Terms, ConfigError> {
        let amounts = [self.input_price, self.output_price, self.daily_cap, self.monthly_cap];
        let budget = match amounts {
            _ if amounts.iter().flatten().any(|amount| *amount < Decimal::ZERO) => {
                return Err(ConfigError::Negative);
            }
            [None, None, None, None] => None,
            [Some(input_price), Some(output_price), daily_cap, monthly_cap] => {
                Some(Budget { input_price, output_price, daily_cap, monthly_cap })
            }
            _ => return Err(ConfigError::NoPrice),
        };
        Ok(Terms {
            name: String::new(),
            server: self.url.origin().ascii_serialization(),
            skills: self.skills.clone(),
            fallback: self.fallback.clone(),
            hosted_fallback: self.hosted_fallback,
            mask: self.mask,
            budget,
        })
    }

    pub(crate) fn dialect(&self) -> Dialect {
        let host = self.url.host_str().unwrap_or_default();
        let openai = host.ends_with(".openai.com") || host.ends_with(".azure.com");
        self.dialect.unwrap_or(if openai { Dialect::Openai } else { Dialect::Generic })
    }

    fn key(&self) -> Result<Option<String>, ConfigError> {
        let in_a_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
        match (&self.api_key_env, &self.api_key_file) {
            (None, None) => Ok(self.api_key.as_ref().map(|key| key.expose_secret().to_owned())),
            _ if self.api_key.is_some() => Err(ConfigError::TwoKeys),
            (Some(_), Some(_)) => Err(ConfigError::TwoKeys),
            // A key pasted in place of the name must not be echoed.
            (Some(name), None) if !name.chars().all(in_a_name) => Err(ConfigError::NotAVariable),
            (Some(name), None) => {
                std::env::var(name).map(Some).map_err(|_| ConfigError::UnsetVariable(name.clone()))
            }
            (None, Some(path)) => std::fs::read_to_string(path).map(Some).map_err(ConfigError::KeyFile),
        }
    }
}

/// The URL and headers, checked and built once.
pub(crate) struct Endpoint {
    chat_url: String,
    headers: HeaderMap,
    /// The trait asks for one. The key itself is in `headers`.
    no_key: SecretString,
}

impl Endpoint {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut url = config.url.clone();
        if !matches!(url.scheme(), "http" | "https") {
            return Err(ConfigError::Scheme);
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(ConfigError::CredentialsInUrl);
        }
        if config.model.trim().is_empty() {
            return Err(ConfigError::NoModel);
        }
        let base = config.url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{base}/chat/completions"));

        let mut headers = HeaderMap::new();
        if let Some(key) = config.key()? {
            let key = key.trim_start_matches('\u{feff}').trim();
            let mut value = HeaderValue::try_from(format!("Bearer {key}"))
                .ok()
                .filter(|_| !key.is_empty())
                .ok_or(ConfigError::MalformedKey)?;
            if url.scheme() == "http" && !config.local {
                return Err(ConfigError::KeyInClear);
            }
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
            if url.host_str().is_some_and(|host| host.ends_with(".azure.com")) {
                let mut bare = HeaderValue::try_from(key).map_err(|_| ConfigError::MalformedKey)?;
                bare.set_sensitive(true);
                headers.insert("api-key", bare);
            }
        }
        Ok(Self { chat_url: url.into(), headers, no_key: SecretString::default() })
    }
}

impl async_openai::config::Config for Endpoint {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, _chat_completions: &str) -> String {
        self.chat_url.clone()
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        &self.chat_url
    }

    fn api_key(&self) -> &SecretString {
        &self.no_key
    }
}
