//! Which tools a client has: the platform's own, and one for each operation in the registry.

use countersign_platform::{Offer, Platform};
use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::{self, Own};
use crate::{
    Problem,
    request::{self, Caller},
};

/// `[mcp]` in the configuration. A name may end in `*`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpSettings {
    deny: Vec<String>,
    /// A connector reads with the installation's credentials, which may reach further than its person does.
    connector_reads: Vec<String>,
}

pub enum Tool<'a> {
    Own(Own),
    Block(Offer<'a>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Read {
    input: Value,
    case: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Propose {
    case: String,
    payload: Value,
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

impl McpSettings {
    /// A mistyped name would deny nothing, and nobody would notice.
    pub fn check(&self, platform: &Platform) -> Result<(), String> {
        let tools = Own::ALL.into_iter().map(Tool::Own).chain(platform.registry().map(Tool::Block));
        let names: Vec<_> = tools.map(|tool| tool.name()).collect();
        let mut patterns = self.deny.iter().chain(&self.connector_reads);
        match patterns.find(|pattern| !names.iter().any(|name| matches(pattern, name))) {
            Some(odd) => {
                Err(format!("[mcp] names {odd:?}, which is no tool. There are: {}", names.join(", ")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn tools<'a>(
        &'a self,
        Caller { platform, actor }: &'a Caller,
    ) -> impl Iterator<Item = Tool<'a>> {
        let own = Own::ALL.into_iter().filter(|own| own.only_reads() || platform.may_propose(actor));
        own.map(Tool::Own).chain(platform.offers(actor).into_iter().map(Tool::Block)).filter(|tool| {
            let name = tool.name();
            let is_in = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, &name));
            let reads_outside =
                matches!(tool, Tool::Block(offer) if offer.is_connector && offer.only_reads());
            !is_in(&self.deny) && (!reads_outside || is_in(&self.connector_reads))
        })
    }
}

impl Tool<'_> {
    /// Many clients allow no dot in one. The two underscores keep a block's apart from the platform's own.
    pub fn name(&self) -> String {
        match self {
            Self::Own(own) => own.name().to_owned(),
            Self::Block(offer) if offer.only_reads() => format!("{}__{}", offer.block, offer.name),
            Self::Block(offer) => format!("propose_{}__{}", offer.block, offer.name),
        }
    }

    pub fn describe(&self) -> Value {
        let (only_reads, (description, schema)) = match self {
            Self::Own(own) => (own.only_reads(), own.describe()),
            Self::Block(offer) => (offer.only_reads(), describe(offer)),
        };
        let annotations = json!({ "readOnlyHint": only_reads, "destructiveHint": false });
        json!({ "name": self.name(), "description": description, "inputSchema": schema, "annotations": annotations })
    }

    /// Always gives an object.
    pub async fn call(&self, caller: &Caller, arguments: Value) -> Result<Value, Problem> {
        let Caller { platform, actor } = caller;
        match self {
            Self::Own(own) => own.call(caller, arguments).await,
            Self::Block(offer) if offer.only_reads() => {
                let Read { input, case } = request::shaped(arguments)?;
                let case = case.map(|case| request::id(&case, "case")).transpose()?;
                Ok(json!({ "output": platform.read_with(actor, &offer.reference(), &input, case).await? }))
            }
            Self::Block(offer) => {
                let Propose { case, payload } = request::shaped(arguments)?;
                let case = request::id(&case, "case")?;
                tools::action(
                    caller,
                    platform.propose_action(actor, case, &offer.reference(), &payload).await?,
                )
                .await
            }
        }
    }
}

fn describe(offer: &Offer<'_>) -> (String, Value) {
    let (operation, mut given) = (offer.operation, offer.operation.input.json().clone());
    // References start at the root, which is about to be another.
    let definitions = given.as_object_mut().and_then(|given| given.remove("$defs"));
    let (description, mut schema) = if offer.only_reads() {
        let case = tools::text("The id of the case that holds the files in `input`, if there are any.");
        (operation.description.clone(), tools::object(json!({ "input": given, "case": case }), &["input"]))
    } else {
        let fields = json!({ "case": tools::text("The id of an open case."), "payload": given });
        let description =
            format!("Proposes this, to happen only once a person approves: {}", operation.description);
        (description, tools::object(fields, &["case", "payload"]))
    };
    schema
        .as_object_mut()
        .into_iter()
        .zip(definitions)
        .for_each(|(root, all)| drop(root.insert("$defs".to_owned(), all)));
    (description, schema)
}
