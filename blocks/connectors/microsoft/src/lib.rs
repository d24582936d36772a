//! Sends and reads mail, and books meetings, in Microsoft 365.

mod calendar;
mod graph;
mod inbox;
mod mail;
#[cfg(test)]
mod tests;

use std::{path::Path, sync::Arc};

use countersign_blocks::{Call, Channel, Connector, Delivery, Finding, Manifest, Route, async_trait};
use countersign_http::{Failure, SecretString, SetupError, delivery};
use countersign_office::{Inbox, Order, finding, receipt};
use graph::Graph;
use inbox::Watched;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

pub const FORM: &str = include_str!("../form.json");

/// `[connectors.microsoft]`
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub from: String,
    pub tenant: String,
    pub client_id: String,
    pub client_secret: Option<SecretString>,
    pub refresh_token: Option<SecretString>,
    pub character: Option<String>,
    pub mailbox: Option<String>,
    pub poll_seconds: Option<u64>,
    pub api_url: Option<String>,
    pub token_url: Option<String>,
}

pub struct Microsoft {
    manifest: Arc<Manifest>,
    graph: Option<Arc<Graph>>,
    inbox: Option<Watched>,
}

impl Microsoft {
    pub fn new(config: Option<Config>, http: reqwest::Client, data_dir: &Path) -> Result<Self, SetupError> {
        let manifest = countersign_office::manifest(include_str!("../block.yaml"))?;
        let Some(config) = config else { return Ok(Self { manifest, graph: None, inbox: None }) };
        let graph = Arc::new(Graph::new(&config, http, data_dir)?);
        let watch = |character: &String| {
            let own = (&graph.from, graph.mailbox.as_str());
            let inbox = Inbox::new("Outlook", character, graph.mailbox.clone(), own, config.poll_seconds);
            inbox.map(|inbox| Watched { graph: graph.clone(), inbox })
        };
        Ok(Self { manifest, inbox: config.character.as_ref().map(watch).transpose()?, graph: Some(graph) })
    }

    fn read<'a>(&self, operation: &str, payload: &'a Value) -> Result<(&Graph, Order<'a>), Failure> {
        Ok((self.graph()?, Order::read(operation, payload).map_err(Failure::refused)?))
    }

    fn graph(&self) -> Result<&Graph, Failure> {
        let unset = "No Microsoft 365 mailbox is set up. Set one under [connectors.microsoft].";
        self.graph.as_deref().ok_or_else(|| Failure::refused(unset))
    }
}

#[async_trait]
impl Connector for Microsoft {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        let (graph, order) = self.read(operation, payload)?;
        let (provider, account) = match order {
            Order::Letter(_) => ("Outlook", graph.from.in_mailbox(&graph.mailbox)),
            Order::Meeting(_) => ("Outlook calendar", graph.mailbox.clone()),
        };
        Ok(Route { provider: provider.into(), account, idempotent: false })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        let done = async {
            match self.read(call.operation, call.payload)? {
                (graph, Order::Letter(letter)) => mail::send(graph, letter, call).await,
                (graph, Order::Meeting(meeting)) => calendar::book(graph, &meeting, call.key).await,
            }
        };
        delivery(done.await.map(receipt))
    }

    async fn look_up(&self, call: Call<'_>) -> Finding {
        finding(match self.read(call.operation, call.payload) {
            Ok((graph, Order::Letter(letter))) => mail::find(graph, &letter, call.key).await,
            Ok((graph, Order::Meeting(meeting))) => calendar::find(graph, &meeting, call.key).await,
            Err(failure) => Err(failure),
        })
    }

    /// A mailbox can be used for mail alone, or for meetings alone.
    async fn health(&self) -> Result<String, String> {
        let graph = self.graph()?;
        let open = |path: &[&str]| graph.api.read::<Value>(graph.request(Method::GET, path));
        match (open(&["mailFolders", "inbox"]).await, open(&["calendar"]).await) {
            (Ok(_), Ok(_)) => Ok("The mailbox and its calendar are ready.".into()),
            (Ok(_), Err(calendar)) => Ok(format!("The mailbox is ready, but not its calendar. {calendar}")),
            (Err(mail), Ok(_)) if self.inbox.is_none() => {
                Ok(format!("The calendar is ready, but not mail. {mail}"))
            }
            (Err(mail), _) => Err(mail.reason),
        }
    }

    fn channel(&self) -> Option<&dyn Channel> {
        Some(self.inbox.as_ref()?)
    }
}
