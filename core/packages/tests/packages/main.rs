#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "tests")]

mod errors;
mod expressions;
mod files;
mod loading;
mod safeguards;
mod screens;

use countersign_blocks::Manifest;
use countersign_packages::{Environment, Files, Package, load};

const WEBHOOK: &str = "
name: webhook
version: 1.3.0
description: Posts JSON.
operations:
  post:
    title: Post
    description: Posts JSON.
    risk: medium
    changes: Anything
    input:
      type: object
      required: [endpoint, body]
      additionalProperties: false
      properties: { endpoint: { type: string }, body: { type: object } }
    output: { type: object, properties: { status: { type: integer } } }
";
const SCAN: &str = "
name: injection_scan
version: 1.0.0
description: Scores text.
operations:
  scan:
    title: Scan
    description: Scores text.
    risk: read
    input: { type: object, required: [text], properties: { text: { type: string } } }
    output: { type: object, properties: { score: { type: number } } }
";
const PAYMENT: &str = "
{ name: bank, version: 1.0.0, description: Pays., operations: {
  pay: { title: Pay, description: Pays., risk: low, changes: Money, steering: [to], input: {}, output: {} } } }";
const RECORDS: &str = include_str!("../../../platform/src/records/block.yaml");
const DOCUMENTS: &str = include_str!("../../../../blocks/tools/document_text/block.yaml");
const POLICY_SCHEMA: &str = "entity User; entity Case { amount: Long }; action approve appliesTo { principal: User, resource: Case };";
const SKILL: &str = "skills/triage/skill.yaml";

fn environment() -> Environment {
    let manifests = [WEBHOOK, SCAN, PAYMENT, RECORDS, DOCUMENTS].map(|yaml| Manifest::parse(yaml).unwrap());
    Environment {
        catalog: manifests.into_iter().map(|manifest| (manifest.name.clone(), manifest)).collect(),
        shared_skills: [("sort/skill.yaml".to_owned(), example()[SKILL].clone())].into(),
        policy_schema: POLICY_SCHEMA.parse().unwrap(),
    }
}

/// The package that the manual shows.
fn example() -> Files {
    let blocks = include_str!("../../../../docs/packages.md").split("```").skip(1).step_by(2);
    let files = blocks.filter_map(|block| {
        let (language, text) = block.split_once('\n')?;
        let name = text.lines().next()?.split([' ', '"']).find(|word| word.contains('.'))?;
        (language != "text").then(|| (name.to_owned(), text.to_owned()))
    });
    files.collect()
}

/// Replaces the first `old` in each file. A file that does not exist counts as empty.
fn edited(edits: &[(&str, &str, &str)]) -> Files {
    let mut files = example();
    for (file, old, new) in edits {
        let text = files.entry(file.to_string()).or_default();
        assert!(text.contains(old), "{file} has no `{old}`");
        *text = text.replacen(old, new, 1);
    }
    files
}

fn loaded(files: Files) -> Package {
    load(files, &environment()).unwrap()
}
