//! Receives and sends messages through the WhatsApp Cloud API.

mod channel;
mod errors;
mod number;
mod outgoing;
#[cfg(test)]
mod tests;
mod webhook;

use std::sync::Arc;

use countersign_blocks::{Call, Channel, Connector, Delivery, Manifest, Route, async_trait};
pub use countersign_http::SetupError;
use countersign_http::{Failure, SecretString, chat, delivery};
use number::Number;
use serde::Deserialize;
use serde_json::Value;

/// The keys of [`Config`], for an admin's form.
pub const FORM: &str = include_str!("../form.json");

/// `[connectors.whatsapp]`
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// With the API's version.
    pub api_url: Option<String>,
    pub token: SecretString,
    pub app_secret: SecretString,
    pub verify_token: SecretString,
    pub phone_number_id: String,
    pub character: String,
    /// An approved template whose one variable takes a reply that comes after 24 hours.
    pub template_name: Option<String>,
    pub template_language: Option<String>,
}

pub struct WhatsApp {
    manifest: Arc<Manifest>,
    number: Option<Number>,
}

impl WhatsApp {
    /// `http` must follow no redirects.
    pub fn new(config: Option<Config>, http: reqwest::Client) -> Result<Self, SetupError> {
        let number = config.map(|config| Number::new(config, http)).transpose()?;
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))?, number })
    }

    fn number(&self) -> Result<&Number, Failure> {
        self.number.as_ref().ok_or_else(|| {
            Failure::refused("WhatsApp is not set up. Give a `phone_number_id` and its secrets under [connectors.whatsapp].")
        })
    }

    async fn send(&self, call: Call<'_>) -> Result<Value, Failure> {
        let number = self.number()?;
        chat::send_parts(outgoing::messages(call.operation, call.payload, call.key)?, |message| {
            number.send(message)
        })
        .await
    }
}

#[async_trait]
impl Connector for WhatsApp {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        let account = self.number()?.account();
        // Nobody should be asked to approve a text that cannot be sent.
        outgoing::messages(operation, payload, "")?;
        Ok(Route { provider: "WhatsApp".into(), account, idempotent: false })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        delivery(self.send(call).await)
    }

    async fn health(&self) -> Result<String, String> {
        Ok(self.number()?.health().await?)
    }

    fn channel(&self) -> Option<&dyn Channel> {
        self.number.as_ref().map(|number| number as &dyn Channel)
    }
}
