//! schemathesis holds the API to its own description. `SCHEMATHESIS` can name other options, for a longer run.

use std::process::Command;

use reqwest::{Method, multipart};
use serde_json::{Value, json};

use crate::support::{Plan, Reply, World};

const BRIEFLY: &str = "--seed 1 --phases fuzzing --max-examples 10";
const CHECKS: &str = "not_a_server_error,status_code_conformance,content_type_conformance,\
    response_headers_conformance,response_schema_conformance";
const WORKFLOW: &str = "steps:
  - { id: ask, task: { form: { type: object } } }
  - { id: post, action: webhook.post, with: { endpoint: sink, body: { n: 1 } } }";
const RECORD: &str = r#"{ "type": "object", "properties": { "text": { "type": "string" } } }"#;

/// Things that exist, by the name of the field or parameter that takes them. Random text names none.
async fn known_values(world: &World) -> Value {
    let mut cases = Vec::new();
    for _ in 0..6 {
        let file = multipart::Part::text("Hello").file_name("note.txt");
        let form = multipart::Form::new().text("character", "test").part("file", file);
        let opened = Reply::to(world.staff.request(Method::POST, "/cases").multipart(form)).await.expect(201);
        cases.push(world.staff.case(opened["id"].as_str().unwrap()).await);
    }
    let record = world.staff.request(Method::PATCH, "/characters/test/records/note/one");
    Reply::to(record.json(&json!({ "values": {} }))).await.expect(200);
    let each = |pointer| cases.iter().map(|case| case.pointer(pointer).unwrap()).collect::<Vec<_>>();
    json!({
        "cases": each("/id"), "approvals": each("/actions/0/id"), "tasks": each("/tasks/0/id"), "inbox": each("/tasks/0/id"),
        "digest": each("/actions/0/digest"), "file_id": each("/files/0/file_id"), "into": each("/id"),
        "character": ["test"], "slug": ["test"], "kind": ["note"], "key": ["one"], "step": ["ask", "post"],
        "to": ["approver@example.org"], "email": ["approver@example.org"],
    })
}

#[tokio::test]
#[ignore = "needs schemathesis"]
async fn schemathesis_finds_no_server_error_and_no_undocumented_reply() {
    let world = Plan::workflow(WORKFLOW).file("test/records/note.schema.json", RECORD).start().await;
    let person = world.person("all@example.org", &["staff", "approvers", "admins", "auditors"]);
    world.write("known.json", &known_values(&world).await.to_string());
    let options = std::env::var("SCHEMATHESIS").unwrap_or_else(|_| BRIEFLY.to_owned());

    let mut schemathesis = Command::new("schemathesis");
    schemathesis.args(["run", &format!("{}/api/v1/openapi.json", world.site()), "--checks", CHECKS]);
    schemathesis.args([
        "--header",
        &format!("Authorization: Bearer {}", person.token),
        "--max-redirects",
        "0",
    ]);
    schemathesis.args(["--generation-database", "none", "--suppress-health-check", "all", "--no-color"]);
    schemathesis.args(options.split_whitespace()).current_dir(world.path(""));
    schemathesis.env(
        "SCHEMATHESIS_HOOKS",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/servers/known_values.py"),
    );
    schemathesis.env("NO_PROXY", "*").env("PYTHONDONTWRITEBYTECODE", "1");
    let output = tokio::task::spawn_blocking(move || schemathesis.output()).await.unwrap().unwrap();
    println!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success());
    assert!(!world.log().contains("ERROR") && !world.log().contains("panicked"), "{}", world.log());
    world.run(&["ledger", "verify"]);
}
