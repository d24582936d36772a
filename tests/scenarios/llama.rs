//! The harness against a real llama-server. `.ci/llama` sets one up.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
    time::Duration,
};

use serde_json::json;

use crate::{
    models::add_config,
    support::{Plan, eventually_within},
};

/// Short, because a build without vector instructions reads about 25 tokens a second.
const SKILL: &str = "
name: sort
version: 1.0.0
description: Sorts.
inputs: { text: { type: string } }
prompt: Pick the team.
output: { type: object, required: [team], properties: { team: { type: string, enum: [billing, roads] } } }
max_output_tokens: 40
";
const WORKFLOW: &str = "steps: [{ id: sort, model: ./skills/sort, with: { text: '${{ input.text }}' } }]";

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[tokio::test]
#[ignore = "needs llama-server and a model: run .ci/llama"]
async fn llama_server_is_held_to_the_schema_and_its_refusal_of_a_long_prompt_is_understood() {
    let [program, model] = ["LLAMA_SERVER", "LLAMA_MODEL"].map(|name| std::env::var(name).expect(name));
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let arguments = [
        "--model",
        &model,
        "--host",
        "127.0.0.1",
        "--port",
        &port,
        "--ctx-size",
        "1024",
        "--parallel",
        "1",
        "--threads",
        "1",
    ];
    let _server = Running(Command::new(program).args(arguments).stderr(Stdio::null()).spawn().unwrap());

    let mut world =
        Plan { no_model: true, ..Plan::workflow(WORKFLOW).file("test/skills/sort/skill.yaml", SKILL) }
            .start()
            .await;
    // It is told of a larger window than the server has.
    add_config(
        &world,
        &format!("[models.default]\nurl = 'http://127.0.0.1:{port}/v1'\nmodel = 'small'\nlocal = true\n"),
    );
    world.restart().await;
    let patience = Duration::from_secs(240);
    let ending = async |text: String| {
        let case = world.staff.open("test", json!({ "text": text })).await;
        let settled = async || Some(world.staff.case(&case).await).filter(|case| case["state"] != "running");
        eventually_within(patience, "the model step ends", settled).await
    };

    let case = ending("I was charged twice.".to_owned()).await;
    assert_eq!(case["steps"][0]["status"], "succeeded", "{case}");
    let long = ending("I was charged twice. ".repeat(300)).await;
    let task = world.staff.task(long["id"].as_str().unwrap()).await;
    assert!(task["reason"].as_str().unwrap().contains("too long for the model (HTTP"), "{task}");
    world.finish().await;
}
