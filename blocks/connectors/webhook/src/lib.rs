//! Posts JSON to endpoints that the operator names.

mod config;
mod ending;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, sync::Arc};

use config::Target;
pub use config::{Config, Endpoint};
use countersign_blocks::{Call, Connector, Delivery, Manifest, ManifestError, Route, async_trait};
use reqwest::header::AUTHORIZATION;
use serde_json::Value;

pub struct Webhook {
    manifest: Arc<Manifest>,
    targets: BTreeMap<String, Target>,
    http: reqwest::Client,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("connectors.webhook.endpoints.{endpoint}: {problem}")]
    Endpoint { endpoint: String, problem: String },
    #[error(transparent)]
    Manifest(#[from] ManifestError),
}

impl Webhook {
    /// `http` must follow no redirects. Give it a connect timeout shorter than the endpoints' own,
    /// or a host that never accepts the connection ends as an unknown outcome.
    pub fn new(config: Config, http: reqwest::Client) -> Result<Self, SetupError> {
        let targets = config.endpoints.into_iter().map(|(endpoint, settings)| match settings.target() {
            Ok(target) => Ok((endpoint, target)),
            Err(problem) => Err(SetupError::Endpoint { endpoint, problem }),
        });
        let targets = targets.collect::<Result<_, _>>()?;
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))?, targets, http })
    }

    fn target(&self, operation: &str, payload: &Value) -> Result<(&String, &Target), String> {
        if operation != "post" {
            return Err(format!("The webhook block has no operation `{operation}`."));
        }
        let name = payload.get("endpoint").and_then(Value::as_str).unwrap_or_default();
        self.targets.get_key_value(name).ok_or_else(|| {
            format!(
                "No webhook endpoint is named `{name}`. \
                 An operator can add it under [connectors.webhook.endpoints] in countersign.toml."
            )
        })
    }
}

#[async_trait]
impl Connector for Webhook {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        self.target(operation, payload).map(|(_, target)| target.route.clone())
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        let (name, target) = match self.target(call.operation, call.payload) {
            Ok(found) => found,
            Err(reason) => return Delivery::Refused { reason },
        };
        let mut request = self
            .http
            .post(target.url.clone())
            .timeout(target.timeout)
            .header("idempotency-key", call.key)
            .json(&call.payload.get("body"));
        if let Some(authorization) = &target.authorization {
            request = request.header(AUTHORIZATION, authorization.clone());
        }
        match request.send().await {
            Ok(response) => ending::with_answer(name, response).await,
            Err(error) => ending::without_answer(name, &error),
        }
    }
}
