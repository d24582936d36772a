use anyhow::{Result, ensure};
use countersign_blocks::Connector;
use countersign_outside::Found;

use super::say;
use crate::{config::Config, wiring};

pub fn run(config: &Config) -> Result<()> {
    let Found { blocks, problems } = wiring::outside_blocks(config)?;
    if blocks.is_empty() && problems.is_empty() {
        say!("There are no outside blocks.");
    }
    for block in blocks {
        let (name, version) = (&block.manifest().name, &block.manifest().version);
        say!("{name} {version}: {}", block.provider());
        say!("  digest {} ({})", block.digest(), if block.is_pinned() { "pinned" } else { "not pinned" });
        for (operation, counted, claimed) in block.operations() {
            let classified = config.blocks.get(name).and_then(|settings| settings.risk.get(operation));
            let source = match classified {
                Some(risk) if *risk == counted.risk => "classified".to_owned(),
                Some(risk) => format!("`{risk}` holds only with a pinned digest"),
                None => format!("not classified; its manifest says {claimed}"),
            };
            let fields = counted.input.json().get("properties").and_then(|fields| fields.as_object());
            let mut sent: Vec<_> = fields.into_iter().flatten().map(|(field, _)| field.as_str()).collect();
            let schema = counted.input.json();
            if schema.get("additionalProperties").is_none_or(|others| others != false)
                || schema.get("patternProperties").is_some()
            {
                sent.push("any other field");
            }
            let sent = if sent.is_empty() { "nothing".to_owned() } else { sent.join(", ") };
            say!("  {name}.{operation}: {} ({source}); is sent {sent}", counted.risk);
        }
    }
    ensure!(problems.is_empty(), "{}", problems.join("\nerror: "));
    Ok(())
}
