//! The only holder of connectors, and so of their credentials.

mod outcome;

use std::{collections::BTreeMap, sync::Arc};

use countersign_blocks::{Attachment, Call, Connector, Delivery, Finding, Risk, Route};
use countersign_packages::OperationRef;
use serde_json::Value;

use crate::approvals::{Permit, Proposal};

pub struct Gateway {
    connectors: BTreeMap<String, Arc<dyn Connector>>,
}

impl Gateway {
    pub fn new(connectors: Vec<Arc<dyn Connector>>) -> Self {
        Self {
            connectors: connectors
                .into_iter()
                .map(|connector| (connector.manifest().name.clone(), connector))
                .collect(),
        }
    }

    pub fn has(&self, block: &str) -> bool {
        self.connectors.contains_key(block)
    }

    pub fn route(&self, name: &OperationRef, payload: &Value) -> Result<Route, String> {
        self.connector(name)?.route(&name.operation, payload)
    }

    /// Calls an operation without a permit, but only one that its manifest says changes nothing.
    pub async fn read(&self, name: &OperationRef, input: &Value, files: &[Attachment]) -> Delivery {
        let reads = |connector: &&Arc<dyn Connector>| {
            connector
                .manifest()
                .operations
                .get(&name.operation)
                .is_some_and(|operation| operation.risk == Risk::Read)
        };
        match self.connector(name).ok().filter(reads) {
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
        match self.connector(&permit.proposal().operation) {
            Ok(connector) => connector.perform(call(permit.proposal(), files)).await,
            Err(reason) => Delivery::Refused { reason },
        }
    }

    pub async fn look_up(&self, proposal: &Proposal) -> Finding {
        // Another account knows nothing of the call, and its "not found" would mean nothing.
        let same_account =
            self.route(&proposal.operation, &proposal.payload).is_ok_and(|now| now == proposal.route);
        match self.connector(&proposal.operation) {
            Ok(connector) if same_account => connector.look_up(call(proposal, &[])).await,
            _ => Finding::CannotTell,
        }
    }

    fn connector(&self, name: &OperationRef) -> Result<&Arc<dyn Connector>, String> {
        self.connectors
            .get(&name.block)
            .ok_or_else(|| format!("This installation has no connector for `{name}`."))
    }
}

fn call<'a>(proposal: &'a Proposal, files: &'a [Attachment]) -> Call<'a> {
    Call { operation: &proposal.operation.operation, payload: &proposal.payload, files, key: &proposal.key }
}
