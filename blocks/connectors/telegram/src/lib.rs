//! Receives and sends messages as a Telegram bot.

mod bot;
mod channel;
#[cfg(test)]
mod tests;
mod update;

use std::sync::Arc;

use bot::Bot;
use countersign_blocks::{Call, Channel, Connector, Delivery, Manifest, Route, async_trait};
pub use countersign_http::SetupError;
use countersign_http::{Failure, Json, SecretString, chat, delivery};
use serde::Deserialize;
use serde_json::Value;

/// The keys of [`Config`], for an admin's form.
pub const FORM: &str = include_str!("../form.json");

/// In UTF-16 units.
const LONGEST_TEXT: usize = 4096;

/// `[connectors.telegram]`
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub api_url: Option<String>,
    pub token: SecretString,
    pub character: String,
    /// With it, updates come by webhook. Without it, they are polled.
    pub webhook_secret: Option<SecretString>,
}

pub struct Telegram {
    manifest: Arc<Manifest>,
    bot: Option<Bot>,
}

impl Telegram {
    /// `http` must follow no redirects.
    pub fn new(config: Option<Config>, http: reqwest::Client) -> Result<Self, SetupError> {
        let bot = config.map(|config| Bot::new(config, http)).transpose()?;
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))?, bot })
    }

    fn bot(&self) -> Result<&Bot, Failure> {
        self.bot.as_ref().ok_or_else(|| {
            Failure::refused(
                "Telegram is not set up. Give a bot's `token` and a `character` under [connectors.telegram].",
            )
        })
    }

    async fn send(&self, call: Call<'_>) -> Result<Value, Failure> {
        let bot = self.bot()?;
        let to = call.payload.text("/to").unwrap_or_default();
        chat::send_parts(parts(call.operation, call.payload)?, |part| bot.send(to, part, &[])).await
    }
}

fn parts<'a>(operation: &str, payload: &'a Value) -> Result<Vec<&'a str>, Failure> {
    match operation {
        "send_message" | "send_template" => {
            chat::split(payload.text("/text").unwrap_or_default(), LONGEST_TEXT)
        }
        _ => Err(Failure::refused(format!("The telegram block has no operation `{operation}`."))),
    }
}

#[async_trait]
impl Connector for Telegram {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        let account = self.bot()?.account();
        // Nobody should be asked to approve a text that cannot be sent.
        parts(operation, payload)?;
        Ok(Route { provider: "Telegram".into(), account, idempotent: false })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        delivery(self.send(call).await)
    }

    async fn health(&self) -> Result<String, String> {
        self.bot()?.health().await
    }

    fn channel(&self) -> Option<&dyn Channel> {
        self.bot.as_ref().map(|bot| bot as &dyn Channel)
    }
}
