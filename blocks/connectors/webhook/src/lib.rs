//! Posts JSON to endpoints that the operator names.

mod config;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, sync::Arc};

use config::Target;
pub use config::{Config, Endpoint};
use countersign_blocks::{Call, Connector, Delivery, Manifest, ManifestError, Route, async_trait};
use countersign_http::{Failure, Service, delivery};
use serde_json::{Map, Value};

/// The settings of one endpoint, for an admin's form.
pub const FORM: &str = include_str!("../form.json");

const LONGEST_REPLY: usize = 64 * 1024;

pub struct Webhook {
    manifest: Arc<Manifest>,
    targets: BTreeMap<String, Target>,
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
        let targets = config.endpoints.into_iter().map(|(endpoint, settings)| {
            match settings.target(&endpoint, &http) {
                Ok(target) => Ok((endpoint, target)),
                Err(problem) => Err(SetupError::Endpoint { endpoint, problem }),
            }
        });
        let targets = targets.collect::<Result<_, _>>()?;
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))?, targets })
    }

    async fn post(&self, call: Call<'_>) -> Result<Value, Failure> {
        let service = &self.target(call.operation, call.payload).map_err(Failure::refused)?.service;
        let request = service.post(&[]).header("idempotency-key", call.key).json(&call.payload.get("body"));
        let answer = service.send_within(request, LONGEST_REPLY).await?.success()?;
        let mut output = Map::from_iter([("status".to_owned(), answer.status.as_u16().into())]);
        // The status has already confirmed the effect, so a long or broken reply is only left out.
        output.extend(answer.json().ok().map(|body| ("body".to_owned(), body)));
        Ok(output.into())
    }

    fn target(&self, operation: &str, payload: &Value) -> Result<&Target, String> {
        if operation != "post" {
            return Err(format!("The webhook block has no operation `{operation}`."));
        }
        let name = payload.get("endpoint").and_then(Value::as_str).unwrap_or_default();
        self.targets.get(name).ok_or_else(|| {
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
        self.target(operation, payload).map(|target| target.route.clone())
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        delivery(self.post(call).await)
    }

    /// Any request could have an effect, so this only opens a connection.
    async fn health(&self) -> Result<String, String> {
        if self.targets.is_empty() {
            return Err("No endpoint is configured.".into());
        }
        let tries = self.targets.iter().map(|(name, target)| connect(name, &target.service));
        let problems: Vec<_> =
            futures_util::future::join_all(tries).await.into_iter().filter_map(Result::err).collect();
        if problems.is_empty() {
            Ok("Every endpoint accepts connections. Nothing was sent.".into())
        } else {
            Err(problems.join(" "))
        }
    }
}

async fn connect(name: &str, service: &Service) -> Result<(), String> {
    service.connect().await.map_err(|error| format!("The endpoint `{name}` could not be reached: {error}."))
}
