//! The block and the package in `docs/connectors/outside.md`, run as they are printed.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Plan, World, eventually};

const SCRIPT: &str = "blocks/labels/queue.sh";

async fn post_room(tables: &str) -> World {
    let mut plan = Plan { tables: tables.to_owned(), ..Plan::default() };
    for block in include_str!("../../docs/connectors/outside.md").split("```").skip(1).step_by(2) {
        let text = block.split_once('\n').unwrap().1;
        if let Some(path) = text.lines().next().unwrap().strip_prefix("# ") {
            plan = plan.file(&format!("../{path}"), text);
        }
    }
    plan.start().await
}

async fn parcel(world: &World) -> String {
    world.staff.open("parcels", json!({ "address": "1 High Street" })).await
}

fn queued(world: &World) -> Vec<Value> {
    let lines = fs::read_to_string(world.path("block-homes/labels/queue.jsonl")).unwrap_or_default();
    lines.lines().map(|line| line.parse::<Value>().unwrap()["input"].clone()).collect()
}

fn digest(world: &World) -> String {
    world.run(&["blocks"]).split_once("digest ").unwrap().1[..64].to_owned()
}

async fn account(world: &World, case: &str) -> String {
    world.approver.case(case).await["actions"][0]["account"].as_str().unwrap().to_owned()
}

fn edit_script(world: &World) {
    world.write(SCRIPT, &(fs::read_to_string(world.path(SCRIPT)).unwrap() + "# Edited.\n"));
}

#[tokio::test]
async fn it_waits_as_high_until_the_operator_pins_and_classifies_it() {
    let mut world = post_room("[blocks.labels]\nrisk = { queue = 'low' }\n").await;
    world.run(&["check", "packages/parcels"]);
    assert!(world.run(&["blocks"]).contains("labels.queue: high (`low` holds only with a pinned digest)"));
    let case = parcel(&world).await;
    let approval = world.approver.pending(&case).await;
    assert_eq!(approval["risk"], "high");
    assert_eq!(account(&world, &case).await, format!("labels, digest {}", digest(&world)));
    assert!(queued(&world).is_empty());

    world.approver.approve(&case).await;
    assert_eq!(world.staff.case_in(&case, "done").await["outcome"], "completed");
    assert_eq!(queued(&world), [json!({ "address": "1 High Street" })]);

    let tables = format!("[blocks.labels]\ndigest = '{}'\nrisk = {{ queue = 'low' }}\n", digest(&world));
    world.configure(&Plan { tables, ..Plan::default() });
    world.restart().await;
    assert!(world.run(&["blocks"]).contains("labels.queue: low (classified); is sent address"));
    // The case chooses the address, so even a low risk waits.
    assert_eq!(world.approver.pending(&parcel(&world).await).await["risk"], "low");
    assert_eq!(queued(&world).len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn changed_files_never_run_on_an_old_approval() {
    let mut world = post_room("").await;
    let held = parcel(&world).await;
    world.run(&["stop"]);
    world.approver.approve(&held).await;
    edit_script(&world);
    world.restart().await;
    world.run(&["resume"]);
    let new = digest(&world);
    let asked_again = async || account(&world, &held).await.ends_with(&new).then_some(());
    eventually("the vote has lapsed", asked_again).await;

    edit_script(&world);
    world.approver.approve(&held).await;
    let task = world.staff.task(&held).await;
    assert!(task["reason"].as_str().unwrap().contains("`queue.sh` differs"), "{task}");
    assert!(queued(&world).is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_broken_or_clashing_block_stops_nothing_else() {
    let mut world = post_room("").await;
    for name in ["webhook", "records", "pii_redact", "broken"] {
        world.write(&format!("blocks/{name}/block.yaml"), "name: [");
    }
    world.configure(&Plan { tables: "[limits.broken]\nconcurrency = 1\n".to_owned(), ..Plan::default() });
    world.restart().await;
    for said in [world.fail(&["blocks"]), world.log()] {
        assert_eq!(said.matches("is the name of a built-in block").count(), 3, "{said}");
        assert!(said.contains("broken is set aside: in block.yaml"), "{said}");
    }
    for case in [parcel(&world).await, world.staff.open_bench().await] {
        world.approver.approve(&case).await;
        assert_eq!(world.staff.case_in(&case, "done").await["outcome"], "completed");
    }

    let misplaced = world.command(&["blocks"]).env("COUNTERSIGN_BLOCKS__LABELS__SECRETS", "hunter2").output();
    let complaint = String::from_utf8(misplaced.unwrap().stderr).unwrap();
    assert!(complaint.contains("must be a table") && !complaint.contains("hunter2"), "{complaint}");
    world.finish().await;
}
