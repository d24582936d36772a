//! The only holder of connectors, and so of their credentials.

mod outcome;

use std::{collections::BTreeMap, sync::Arc};

use countersign_blocks::{Attachment, Call, ChannelInfo, Connector, Delivery, Finding, Risk, Route};
use countersign_packages::OperationRef;
use serde_json::Value;
use tokio::sync::watch;

use crate::approvals::{Permit, Proposal};

pub struct Gateway(watch::Sender<Connectors>);

pub struct Connectors {
    by_name: BTreeMap<String, Arc<dyn Connector>>,
    mailer: Option<OperationRef>,
}

/// A connector as far as it is a channel: it cannot be made to perform an operation.
pub struct Inlet(Arc<dyn Connector>);

impl Inlet {
    pub fn channel(&self) -> Option<&dyn countersign_blocks::Channel> {
        self.0.channel()
    }
}

impl Connectors {
    fn new(connectors: Vec<Arc<dyn Connector>>, mailer: Option<(String, String)>) -> Self {
        Self {
            by_name: connectors
                .into_iter()
                .map(|connector| (connector.manifest().name.clone(), connector))
                .collect(),
            mailer: mailer.map(|(block, operation)| OperationRef { block, operation }),
        }
    }
}

impl Gateway {
    pub fn new(connectors: Vec<Arc<dyn Connector>>, mailer: Option<(String, String)>) -> Self {
        Self(watch::Sender::new(Connectors::new(connectors, mailer)))
    }

    pub fn replace(&self, connectors: Vec<Arc<dyn Connector>>, mailer: Option<(String, String)>) {
        self.0.send_replace(Connectors::new(connectors, mailer));
    }

    pub fn changes(&self) -> watch::Receiver<Connectors> {
        self.0.subscribe()
    }

    pub fn has(&self, block: &str) -> bool {
        self.0.borrow().by_name.contains_key(block)
    }

    /// The connector that does a block's work, whose limits and stop switch apply too.
    pub fn carrier(&self, block: &str) -> String {
        self.0.borrow().by_name.get(block).map_or(block, |connector| connector.carrier()).to_owned()
    }

    /// The operation that mails notices to staff, if real mail is set up.
    pub fn mailer(&self) -> Option<OperationRef> {
        self.0.borrow().mailer.clone()
    }

    pub fn descriptions(&self) -> Vec<(String, String)> {
        self.0
            .borrow()
            .by_name
            .iter()
            .map(|(name, connector)| (name.clone(), connector.manifest().description.clone()))
            .collect()
    }

    pub fn inbound(&self, name: &str) -> Option<Inlet> {
        self.connector(name).ok().map(Inlet)
    }

    pub fn channel_info(&self, name: &str) -> Option<ChannelInfo> {
        Some(self.connector(name).ok()?.channel()?.info().clone())
    }

    pub fn channel_infos(&self) -> Vec<(String, ChannelInfo)> {
        self.0
            .borrow()
            .by_name
            .iter()
            .filter_map(|(name, connector)| Some((name.clone(), connector.channel()?.info().clone())))
            .collect()
    }

    pub async fn health(&self, name: &str) -> Option<Result<String, String>> {
        Some(self.connector(name).ok()?.health().await)
    }

    /// One connector that fails does not stop the others.
    pub async fn forget(&self, erased: &countersign_blocks::Forgotten) -> Result<(), String> {
        let connectors: Vec<_> = self.0.borrow().by_name.values().cloned().collect();
        let forgetting = connectors.iter().map(|connector| connector.forget(erased));
        futures_util::future::join_all(forgetting).await.into_iter().collect()
    }

    pub fn route(&self, name: &OperationRef, payload: &Value) -> Result<Route, String> {
        self.connector(&name.block)?.route(&name.operation, payload)
    }

    /// Calls an operation without a permit, but only one that its manifest says changes nothing.
    pub async fn read(&self, name: &OperationRef, input: &Value, files: &[Attachment]) -> Delivery {
        let reads = |connector: &Arc<dyn Connector>| {
            connector
                .manifest()
                .operations
                .get(&name.operation)
                .is_some_and(|operation| operation.risk == Risk::Read)
        };
        match self.connector(&name.block).ok().filter(reads) {
            Some(connector) => {
                connector.perform(Call { operation: &name.operation, payload: input, files, key: "" }).await
            }
            None => {
                Delivery::Refused { reason: format!("This installation has no `{name}` that only reads.") }
            }
        }
    }

    /// The one place where anything outside is changed.
    pub async fn perform(&self, permit: Permit, files: &[Attachment]) -> Delivery {
        match self.as_approved(permit.proposal()) {
            Some(connector) => connector.perform(call(permit.proposal(), files)).await,
            // An admin changed it after the last checks, which the next attempt will notice.
            None => Delivery::NotNow { reason: "The connector was changed.".to_owned(), retry_after: None },
        }
    }

    pub async fn look_up(&self, proposal: &Proposal) -> Finding {
        // Another account knows nothing of the call, and its "not found" would mean nothing.
        match self.as_approved(proposal) {
            Some(connector) => connector.look_up(call(proposal, &[])).await,
            None => Finding::CannotTell,
        }
    }

    fn as_approved(
        &self,
        Proposal { operation, payload, route, .. }: &Proposal,
    ) -> Option<Arc<dyn Connector>> {
        self.connector(&operation.block)
            .ok()
            .filter(|connector| connector.route(&operation.operation, payload).as_ref() == Ok(route))
    }

    fn connector(&self, block: &str) -> Result<Arc<dyn Connector>, String> {
        self.0
            .borrow()
            .by_name
            .get(block)
            .cloned()
            .ok_or_else(|| format!("This installation has no connector `{block}`."))
    }
}

fn call<'a>(proposal: &'a Proposal, files: &'a [Attachment]) -> Call<'a> {
    Call { operation: &proposal.operation.operation, payload: &proposal.payload, files, key: &proposal.key }
}
