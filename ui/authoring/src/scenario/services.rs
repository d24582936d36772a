//! Connectors that keep their manifests, note each call and reach nothing.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result, ensure};
use countersign_blocks::{
    Call, Channel, ChannelInfo, Connector, Delivery, Hook, HookError, Inbound, Manifest, Operation, Received,
    Reply, Risk, Route, async_trait,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    compare::{fits, shown},
    format::{Failure, ServiceScript},
};

pub const CHAT: &str = "chat";

pub struct Services {
    manifests: BTreeMap<String, Arc<Manifest>>,
    chat: ChannelInfo,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    scripts: Vec<ServiceScript>,
    /// The calls that had, or may have had, an effect.
    pub sent: Vec<Value>,
    pub reads: Vec<Value>,
    pub arriving: Vec<Inbound>,
    pub unscripted: Option<String>,
}

struct StandIn {
    manifest: Arc<Manifest>,
    services: Arc<Services>,
}

impl Services {
    pub fn new(real: &[Arc<dyn Connector>], character: &str) -> Result<Arc<Self>> {
        let manifests = real.iter().map(|connector| Arc::clone(connector.manifest()));
        let manifests = manifests.chain([Manifest::parse(include_str!("chat.yaml"))?]);
        let chat = ChannelInfo {
            title: "Chat".to_owned(),
            character: character.to_owned(),
            account: "scenario".to_owned(),
            authenticates: true,
            polls: false,
            window: None,
            prompt_limit: 0,
        };
        let manifests = manifests.map(|manifest| (manifest.name.clone(), manifest)).collect();
        Ok(Arc::new(Self { manifests, chat, state: Mutex::default() }))
    }

    pub fn connectors(self: &Arc<Self>) -> Vec<Arc<dyn Connector>> {
        let stand_in = |manifest| Arc::new(StandIn { manifest, services: Arc::clone(self) }) as _;
        self.manifests.values().cloned().map(stand_in).collect()
    }

    fn operation(&self, name: &str) -> Option<&Operation> {
        let (block, operation) = name.split_once('.')?;
        self.manifests.get(block)?.operations.get(operation)
    }

    pub fn script(&self, script: ServiceScript) -> Result<()> {
        let name = &script.operation;
        let operation = self.operation(name).with_context(|| format!("no connector has `{name}`"))?;
        ensure!(script.reply.is_some() != script.fails.is_some(), "give one of `reply` and `fails`");
        if let Some(reply) = &script.reply {
            operation.output.check(reply).with_context(|| format!("`{name}` never gives this reply"))?;
        }
        self.state.lock().scripts.push(script);
        Ok(())
    }
}

#[async_trait]
impl Connector for StandIn {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, _: &Value) -> Result<Route, String> {
        let idempotent = self.manifest.operations.get(operation).is_some_and(|known| known.idempotent);
        Ok(Route { provider: "Scenario".to_owned(), account: self.manifest.name.clone(), idempotent })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        let name = format!("{}.{}", self.manifest.name, call.operation);
        let write = self.services.operation(&name).filter(|operation| operation.risk != Risk::Read);
        let mut state = self.services.state.lock();
        let script = state.scripts.iter().rfind(|script| {
            script.operation == name && script.when.as_ref().is_none_or(|when| fits(when, call.payload))
        });
        let (reason, retry_after) = ("The scenario makes this call fail.".to_owned(), None);
        let delivery = match (script.map(|script| (script.fails, &script.reply)), write) {
            (Some((Some(Failure::Busy), _)), _) => Delivery::NotNow { reason, retry_after },
            (Some((Some(Failure::Refused), _)), _) => Delivery::Refused { reason },
            (Some((Some(Failure::Unknown), _)), _) => Delivery::Unknown { reason, retry_after },
            (Some((None, reply)), _) => Delivery::Done(reply.clone().unwrap_or_default()),
            (None, Some(operation)) => Delivery::Done(least(operation.output.json())),
            (None, None) => {
                let payload = shown(call.payload);
                state.unscripted = Some(format!("no `service` step gives `{name}` a reply to {payload}"));
                Delivery::Refused { reason }
            }
        };
        let noted = json!({ "operation": name, "payload": call.payload });
        match (write, &delivery) {
            (None, _) => state.reads.push(noted),
            (_, Delivery::Done(_) | Delivery::Unknown { .. }) => state.sent.push(noted),
            _ => {}
        }
        delivery
    }

    fn channel(&self) -> Option<&dyn Channel> {
        (self.manifest.name == CHAT).then_some(self)
    }
}

#[async_trait]
impl Channel for StandIn {
    fn info(&self) -> &ChannelInfo {
        &self.services.chat
    }

    fn receive(&self, _: Hook<'_>) -> Result<Received, HookError> {
        Ok(Received {
            events: std::mem::take(&mut self.services.state.lock().arriving),
            answer: String::new(),
        })
    }

    fn reply(&self, reply: Reply<'_>) -> Result<(String, Value), String> {
        let operation = if reply.fixed { "send_template" } else { "send_message" };
        Ok((operation.to_owned(), json!({ "to": reply.address, "text": reply.text })))
    }
}

/// A value with the fields that the schema requires, for a receipt that the scenario does not care about.
fn least(schema: &Value) -> Value {
    if let Some(first) = schema.pointer("/enum/0") {
        return first.clone();
    }
    match schema.get("type").and_then(Value::as_str) {
        Some("object") => {
            let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
            let field = |name| Some((name, least(schema.get("properties")?.get(name)?)));
            required.filter_map(Value::as_str).filter_map(field).collect()
        }
        Some("string") => json!("1"),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(false),
        Some("array") => json!([]),
        _ => Value::Null,
    }
}
