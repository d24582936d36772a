//! Builds the models and connectors from the configuration and from what admins entered. The configuration wins.

mod connectors;
mod embedded;
mod outside;

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};

use anyhow::{Context, Result};
use countersign_blocks::{Connector, Entered, Model, ProviderKind, Supplied, Supplier};
use countersign_openai_compatible::OpenAiCompatible;
use countersign_platform::{MODEL_KIND, arrange_models};
use countersign_types::Schema;
pub use outside::is_outside_block;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::config::Config;

const DEFAULT_MODEL: &str = "default";
const EMBEDDED: &str = "embedded";

pub struct Sources {
    data: PathBuf,
    /// Follows no redirect, so that no credential can.
    http: reqwest::Client,
    connectors: BTreeMap<String, config::Value>,
    models: BTreeMap<String, countersign_openai_compatible::Config>,
    embedded: Option<embedded::Starter>,
    /// Weak, so that its memory is freed when an admin puts another model in its place.
    running_embedded: Mutex<Option<Weak<dyn Model>>>,
    kinds: Vec<ProviderKind>,
    outside: Vec<Arc<dyn Connector>>,
}

fn http(redirects: reqwest::redirect::Policy) -> Result<reqwest::Client> {
    let client = reqwest::Client::builder().user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")));
    client.redirect(redirects).connect_timeout(Duration::from_secs(10)).build().context("cannot set up HTTP")
}

impl Sources {
    pub fn new(config: &Config) -> Result<Self> {
        let mut sources = Self {
            data: config.data.clone(),
            http: http(reqwest::redirect::Policy::none())?,
            connectors: config.connectors.clone(),
            models: config.models.clone(),
            embedded: embedded::starter(&config.embedded, &config.data)?,
            running_embedded: Mutex::default(),
            kinds: Vec::new(),
            outside: Vec::new(),
        };
        let model = (MODEL_KIND, "Model server", include_str!("model.json").to_owned());
        for (name, title, form) in [model].into_iter().chain(connectors::forms()) {
            let (many, in_file) = match name {
                MODEL_KIND => (true, sources.models.keys().cloned().collect()),
                connectors::WEBHOOK => {
                    (true, sources.webhooks(&Entered::new())?.endpoints.into_keys().collect())
                }
                _ => (false, sources.connectors.keys().filter(|known| *known == name).cloned().collect()),
            };
            let form = Schema::compile(serde_json::from_str(&form)?)?;
            sources.kinds.push(ProviderKind {
                name: name.to_owned(),
                title: title.to_owned(),
                form,
                many,
                in_file,
            });
        }
        Ok(sources)
    }

    /// What the configuration alone gives, without the embedded model.
    pub fn in_file(&self) -> Result<Supplied> {
        self.servers_and_connectors(&Entered::new())
    }

    fn servers_and_connectors(&self, entered: &Entered) -> Result<Supplied> {
        let (mut supplied, mut servers) = (self.connectors(entered)?, self.models.clone());
        supplied.connectors.extend(self.outside.iter().cloned());
        for (name, form) in entered.get(MODEL_KIND).into_iter().flatten() {
            servers.entry(name.clone()).or_insert(Deserialize::deserialize(form)?);
        }
        for (name, mut server) in servers {
            server.api_key_file = server.api_key_file.map(|path| self.data.join(path));
            let model = OpenAiCompatible::new(server, self.http.clone())
                .with_context(|| format!("in [models.{name}]"))?;
            supplied.models.insert(name.clone(), Arc::new(model.named(&name)));
        }
        Ok(supplied)
    }
}

impl Supplier for Sources {
    fn kinds(&self) -> &[ProviderKind] {
        &self.kinds
    }

    fn build(&self, entered: &Entered) -> Result<Supplied, String> {
        let mut supplied = self.servers_and_connectors(entered).map_err(|error| format!("{error:#}"))?;
        let models = &mut supplied.models;
        let is_fallback = models.values().any(|model| model.terms().fallback.as_deref() == Some(EMBEDDED));
        let mut vacant = vec![DEFAULT_MODEL, EMBEDDED];
        vacant.retain(|name| !models.contains_key(*name) && (*name == DEFAULT_MODEL || is_fallback));
        if let Some(start) = self.embedded.as_ref().filter(|_| !vacant.is_empty()) {
            let mut running = self.running_embedded.lock();
            let model = running.as_ref().and_then(Weak::upgrade).unwrap_or_else(start);
            *running = Some(Arc::downgrade(&model));
            models.extend(vacant.iter().map(|name| (name.to_string(), Arc::clone(&model))));
        }
        Ok(Supplied { models: arrange_models(supplied.models)?, ..supplied })
    }
}
