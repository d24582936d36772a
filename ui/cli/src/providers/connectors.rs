//! The one place that names the connectors.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use countersign_blocks::{Connector, Entered, Supplied};
use countersign_email::Email;
use countersign_erp::Erp;
use countersign_files::Files;
use countersign_geocoder::Geocoder;
use countersign_google::Google;
use countersign_microsoft::Microsoft;
use countersign_office::{Calendar, Mail};
use countersign_telegram::Telegram;
use countersign_webhook::Webhook;
use countersign_whatsapp::WhatsApp;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::Sources;

pub const WEBHOOK: &str = "webhook";
const OUTBOX: &str = "files";
/// Each sends mail and books meetings.
const OFFICES: [&str; 4] = [OUTBOX, "email", "google", "microsoft"];

/// `[connectors.mail]` and `[connectors.calendar]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    provider: String,
}

/// The name, title and form of each connector that admins can set up on the web.
pub fn forms() -> Vec<(&'static str, &'static str, String)> {
    let choice = || {
        let provider = json!({ "title": "Provider", "description": "With files, nothing leaves the machine.", "type": "string", "enum": OFFICES });
        json!({ "type": "object", "required": ["provider"], "additionalProperties": false, "properties": { "provider": provider } }).to_string()
    };
    vec![
        ("mail", "Who sends mail", choice()),
        ("calendar", "Who books meetings", choice()),
        ("telegram", "Telegram", countersign_telegram::FORM.to_owned()),
        ("whatsapp", "WhatsApp", countersign_whatsapp::FORM.to_owned()),
        ("email", "Mail server", countersign_email::FORM.to_owned()),
        ("google", "Google", countersign_google::FORM.to_owned()),
        ("microsoft", "Microsoft 365", countersign_microsoft::FORM.to_owned()),
        ("erp", "ERP", countersign_erp::FORM.to_owned()),
        ("geocoder", "Geocoder", countersign_geocoder::FORM.to_owned()),
        (OUTBOX, "Outbox", countersign_files::FORM.to_owned()),
        (WEBHOOK, "Webhook endpoint", countersign_webhook::FORM.to_owned()),
    ]
}

impl Sources {
    pub(super) fn connectors(&self, entered: &Entered) -> Result<Supplied> {
        let http = || self.http.clone();
        macro_rules! connector {
            ($name:expr, |$config:ident| $new:expr) => {{
                let $config = self.table($name, entered)?;
                Arc::new($new.with_context(|| format!("in [connectors.{}]", $name))?) as Arc<dyn Connector>
            }};
        }
        let mut connectors: Vec<Arc<dyn Connector>> = vec![
            Arc::new(Webhook::new(self.webhooks(entered)?, http()).context("in [connectors.webhook]")?),
            connector!("telegram", |config| Telegram::new(config, http())),
            connector!("whatsapp", |config| WhatsApp::new(config, http())),
            connector!("email", |config| Email::new(config, http(), &self.data)),
            connector!("google", |config| Google::new(config, http(), &self.data)),
            connector!("microsoft", |config| Microsoft::new(config, http(), &self.data)),
            connector!("erp", |config| Erp::new(config, http())),
            connector!("geocoder", |config| Geocoder::new(config, http())),
            connector!(OUTBOX, |config| Files::new(config.unwrap_or_default(), &self.data)),
        ];

        let chosen = |name: &str| {
            let provider =
                self.table(name, entered)?.map_or(OUTBOX.to_owned(), |Choice { provider }| provider);
            let known = connectors.iter().find(|connector| {
                connector.manifest().name == provider && OFFICES.contains(&provider.as_str())
            });
            known.cloned().with_context(|| format!("[connectors.{name}] needs a `provider` from {OFFICES:?}"))
        };
        let (mail, calendar) = (chosen("mail")?, chosen("calendar")?);
        let mailer = (mail.manifest().name != OUTBOX).then(|| ("mail".to_owned(), "send".to_owned()));
        connectors
            .extend([Arc::new(Mail::new(mail)?) as Arc<dyn Connector>, Arc::new(Calendar::new(calendar)?)]);

        let names: Vec<_> = connectors.iter().map(|connector| &connector.manifest().name).collect();
        if let Some(unknown) = self.connectors.keys().find(|name| !names.contains(name)) {
            bail!("[connectors.{unknown}] names no connector. Choose from {names:?}");
        }
        Ok(Supplied { connectors, mailer, ..Supplied::default() })
    }

    /// The configuration file's endpoints, and beside them the ones that admins entered.
    pub(super) fn webhooks(&self, entered: &Entered) -> Result<countersign_webhook::Config> {
        let mut config: countersign_webhook::Config =
            self.table(WEBHOOK, &Entered::new())?.unwrap_or_default();
        for (name, form) in entered.get(WEBHOOK).into_iter().flatten() {
            config.endpoints.entry(name.clone()).or_insert(Deserialize::deserialize(form)?);
        }
        for path in config.endpoints.values_mut().filter_map(|endpoint| endpoint.bearer_file.as_mut()) {
            *path = self.data.join(&path);
        }
        Ok(config)
    }

    fn table<T: DeserializeOwned>(&self, name: &str, entered: &Entered) -> Result<Option<T>> {
        let table = match (self.connectors.get(name), entered.get(name).and_then(|named| named.get(name))) {
            (Some(in_file), _) => in_file.clone().try_deserialize().map_err(anyhow::Error::from),
            (None, Some(form)) => T::deserialize(form).map_err(anyhow::Error::from),
            (None, None) => return Ok(None),
        };
        table.map(Some).with_context(|| format!("in [connectors.{name}]"))
    }
}
