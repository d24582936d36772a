//! Finds places and addresses with Nominatim.

mod nominatim;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use countersign_blocks::{Call, Connector, Delivery, Manifest, Route, async_trait};
pub use countersign_http::SetupError;
use countersign_http::{Failure, Json, delivery};
use nominatim::{Nominatim, Question};
use serde::Deserialize;
use serde_json::Value;

/// The keys of [`Config`], for an admin's form.
pub const FORM: &str = include_str!("../form.json");

/// `[connectors.geocoder]`
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// Goes into the User-Agent, as the usage policy asks.
    pub contact: String,
    pub url: Option<String>,
    pub countries: Option<String>,
    pub language: Option<String>,
    pub pause_ms: Option<u16>,
}

pub struct Geocoder {
    manifest: Arc<Manifest>,
    server: Option<Nominatim>,
}

impl Geocoder {
    /// `http` must follow no redirects.
    pub fn new(config: Option<Config>, http: reqwest::Client) -> Result<Self, SetupError> {
        let server = config.map(|config| Nominatim::new(config, http)).transpose()?;
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))?, server })
    }

    fn server(&self) -> Result<&Nominatim, Failure> {
        self.server.as_ref().ok_or_else(|| {
            Failure::refused("The geocoder is not set up. Give a `contact` under [connectors.geocoder].")
        })
    }

    async fn find(&self, Call { operation, payload, .. }: Call<'_>) -> Result<Value, Failure> {
        // Five places are about a metre, and let nearby points share an answer.
        let degrees = |pointer| format!("{:.5}", payload.at(pointer).as_f64().unwrap_or_default());
        let question = match operation {
            "search" => {
                let words: Vec<_> = payload.text("/query").unwrap_or_default().split_whitespace().collect();
                let limit = payload.at("/limit").as_f64().unwrap_or(5.0);
                Question { path: "search", query: [("q", words.join(" ")), ("limit", limit.to_string())] }
            }
            "reverse" => Question {
                path: "reverse",
                query: [("lat", degrees("/latitude")), ("lon", degrees("/longitude"))],
            },
            _ => return Err(Failure::refused(format!("The geocoder block has no operation `{operation}`."))),
        };
        self.server()?.places(question).await
    }
}

#[async_trait]
impl Connector for Geocoder {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, _operation: &str, _payload: &Value) -> Result<Route, String> {
        Ok(Route { provider: "Nominatim".into(), account: self.server()?.origin(), idempotent: true })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        delivery(self.find(call).await)
    }

    /// The cache does not know which case asked, so all of it goes.
    async fn forget(&self, _: &countersign_blocks::Forgotten) -> Result<(), String> {
        self.server().into_iter().for_each(|server| server.forget());
        Ok(())
    }

    async fn health(&self) -> Result<String, String> {
        Ok(self.server()?.health().await?)
    }
}
