//! Times the embedded model on labelled requests: JSON lines of `{"text", "label"}`.
//! The first two of each label become the examples; the next COUNT lines are classified.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use countersign_blocks::{Message, Model, ModelRequest, QuoteHint, Readiness, Role};
use countersign_embedded::{Embedded, ModelSpec};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Row {
    text: String,
    label: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, model, folder, requests, count] = arguments.as_slice() else {
        bail!("usage: classify MODEL MODELS_FOLDER REQUESTS.jsonl COUNT");
    };
    let (mut labels, mut examples, mut cases) = (BTreeMap::new(), Vec::new(), Vec::new());
    for line in std::fs::read_to_string(requests)?.lines() {
        let row: Row = serde_json::from_str(line)?;
        let seen = labels.entry(row.label.clone()).or_insert(0);
        *seen += 1;
        if *seen <= 2 { examples.push(row) } else { cases.push(row) }
    }
    let labels: Vec<_> = labels.into_keys().collect();
    let task = "Choose the category of the customer's message, and quote the words that show it.";
    let mut shared =
        vec![Message { role: Role::System, content: format!("{task}\n- {}", labels.join("\n- ")) }];
    for Row { text, label } in examples {
        let answer = json!({ "category": label, "quote": text }).to_string();
        shared.push(Message { role: Role::User, content: text });
        shared.push(Message { role: Role::Assistant, content: answer });
    }
    let schema = json!({
        "type": "object",
        "properties": { "category": { "enum": labels }, "quote": { "type": "string", "minLength": 1, "maxLength": 300 } },
        "required": ["category", "quote"],
        "additionalProperties": false,
    });

    #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let started = Instant::now();
    let spec = ModelSpec::named(model).context("unknown model")?;
    let model = Embedded::start(spec, folder.into(), reqwest::Client::new());
    if let Readiness::Unavailable(reason) = model.settled().await {
        bail!(reason);
    }
    println!("ready after {:.1?}", started.elapsed());

    for Row { text, label } in cases.into_iter().take(count.parse()?) {
        let request = ModelRequest {
            messages: [shared.as_slice(), &[Message { role: Role::User, content: text.clone() }]].concat(),
            shared_messages: shared.len(),
            schema_name: "classify".into(),
            schema: schema.clone(),
            max_output_tokens: 160,
            quotes: vec![QuoteHint { field: "quote".into(), source: text }],
        };
        let started = Instant::now();
        let reply = model.complete(&request).await?;
        let right = serde_json::from_str::<Value>(&reply.text)?.get("category") == Some(&label.into());
        let (seconds, verdict) = (started.elapsed().as_secs_f32(), if right { "right" } else { "wrong" });
        println!(
            "{seconds:.2} s, {} in, {} out, {verdict}: {}",
            reply.input_tokens, reply.output_tokens, reply.text
        );
    }
    Ok(())
}
