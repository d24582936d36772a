//! `countersign.toml`, and the environment variables that override it.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use config::{File, FileFormat};
use countersign_store::Location;
use serde::Deserialize;
use url::Url;

use crate::args::ServeOptions;

const KEYS: &[&str] = &[
    "listen",
    "role",
    "metrics_listen",
    "requests",
    "public_url",
    "session_hours",
    "oidc",
    "mcp",
    "database_url",
    "packages",
    "characters",
    "watch",
    "embedded",
    "models",
    "connectors",
    "limits",
    "blocks",
];
const LISTS: &[&str] =
    &["block_folders", "packages", "characters", "trusted_proxies", "mcp.deny", "mcp.connector_reads"];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(skip)]
    pub data: PathBuf,
    pub listen: SocketAddr,
    pub role: countersign_platform::Role,
    /// Where `/metrics` is served, if anywhere.
    pub metrics_listen: Option<SocketAddr>,
    pub requests: crate::admission::Limits,
    /// The address that people use, if it is not `listen`.
    pub public_url: Option<Url>,
    /// The addresses and networks whose `X-Forwarded-For` is believed.
    trusted_proxies: Vec<String>,
    pub mcp: countersign_api::McpSettings,
    pub session_hours: u16,
    pub oidc: Option<crate::oidc::Settings>,
    database_url: Option<String>,
    /// Folders of packages. A relative one starts at the data folder.
    pub packages: Vec<PathBuf>,
    /// The shipped characters to switch on.
    pub characters: Vec<String>,
    /// Whether a server installs a package whenever its files change.
    pub watch: bool,
    pub embedded: Embedded,
    pub models: BTreeMap<String, countersign_openai_compatible::Config>,
    /// Each table is read by its connector, again whenever admins change another.
    pub connectors: BTreeMap<String, config::Value>,
    /// Folders of outside blocks, instead of `blocks`. A relative one starts at the data folder.
    pub block_folders: Option<Vec<PathBuf>>,
    pub blocks: BTreeMap<String, countersign_outside::Settings>,
    /// By connector.
    pub limits: BTreeMap<String, countersign_platform::Limits>,
}

/// The model that is used when `models.default` is absent.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Embedded {
    pub enabled: bool,
    pub model: Option<String>,
    pub folder: Option<PathBuf>,
    /// For a command that only asks what the model is.
    #[serde(skip)]
    pub dormant: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data: PathBuf::new(),
            listen: (Ipv4Addr::LOCALHOST, 8080).into(),
            role: Default::default(),
            metrics_listen: None,
            requests: Default::default(),
            public_url: None,
            trusted_proxies: Vec::new(),
            mcp: Default::default(),
            session_hours: 12,
            oidc: None,
            database_url: None,
            packages: Vec::new(),
            characters: Vec::new(),
            watch: false,
            embedded: Embedded::default(),
            models: BTreeMap::new(),
            connectors: BTreeMap::new(),
            block_folders: None,
            blocks: BTreeMap::new(),
            limits: BTreeMap::new(),
        }
    }
}

impl Default for Embedded {
    fn default() -> Self {
        Self { enabled: true, model: None, folder: None, dormant: false }
    }
}

impl Config {
    pub fn load(data: PathBuf) -> Result<Self> {
        let path = data.join("countersign.toml");
        let mut sources = config::Config::builder();
        if path.exists() {
            let text = read_text(&path)?;
            sources = sources.add_source(File::from_str(&text, FileFormat::Toml));
        }
        for (name, value) in std::env::vars_os() {
            let Some((name, value)) = name.to_str().zip(value.to_str()) else { continue };
            let Some(key) =
                name.strip_prefix("COUNTERSIGN_").map(|key| key.to_lowercase().replace("__", "."))
            else {
                continue;
            };
            if LISTS.contains(&key.as_str()) {
                let items: Vec<_> = value.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
                sources = sources.set_override(&key, items)?;
            } else if key.split('.').next().is_some_and(|first| KEYS.contains(&first)) {
                sources = sources.set_override(&key, value)?;
            }
        }
        let loaded = sources.build().and_then(config::Config::try_deserialize);
        // A syntax error quotes its line, which may hold a password.
        let loaded = loaded.map_err(|error| anyhow::anyhow!(without_source_lines(&error.to_string())));
        Ok(Self {
            data,
            ..loaded.with_context(|| format!("in {} or a COUNTERSIGN_ variable", path.display()))?
        })
    }

    pub fn empty(data: &Path) -> Self {
        Self {
            data: data.to_owned(),
            embedded: Embedded { enabled: false, ..Embedded::default() },
            ..Self::default()
        }
    }

    pub fn apply(&mut self, options: ServeOptions) {
        self.listen = options.listen.unwrap_or(self.listen);
        self.watch |= options.watch;
        if options.no_model {
            self.models.clear();
            self.embedded.enabled = false;
        }
        if let Some((url, model)) = options.model_url.zip(options.model) {
            let local = crate::guard::is_loopback(url.host_str().unwrap_or_default());
            let server = countersign_openai_compatible::Config::new(url, model);
            self.models
                .insert("default".to_owned(), countersign_openai_compatible::Config { local, ..server });
        }
    }

    pub fn database(&self) -> Result<Location> {
        match &self.database_url {
            None => Ok(Location::Sqlite(self.data.join("countersign.db"))),
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                Ok(Location::Postgres(url.clone()))
            }
            Some(_) => bail!(
                "`database_url` must begin with postgres://. Leave it out to use SQLite in the data folder"
            ),
        }
    }

    pub fn trusted_proxies(&self) -> Result<Vec<ipnet::IpNet>> {
        let read = |entry: &String| {
            let network = entry.parse().or_else(|_| entry.parse::<std::net::IpAddr>().map(Into::into));
            network.ok().with_context(|| {
                format!("`trusted_proxies` takes addresses and networks, such as 10.0.0.0/24, not {entry:?}")
            })
        };
        self.trusted_proxies.iter().map(read).collect()
    }

    /// Without a closing slash.
    pub fn site(&self) -> String {
        self.public_url
            .as_ref()
            .map_or_else(|| format!("http://{}", self.listen), |url| url.origin().ascii_serialization())
    }
}

/// Reads a file that a person saved, in UTF-8 or in whatever its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => bail!("{} is not UTF-8 text. Save it as UTF-8", path.display()),
    }
}

fn without_source_lines(message: &str) -> String {
    let quotes_source =
        |line: &str| line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|');
    message.lines().filter(|line| !quotes_source(line)).collect::<Vec<_>>().join(": ")
}
