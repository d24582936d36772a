//! Backups, restores and the move to PostgreSQL, through the commands.

use std::{cell::Cell, collections::BTreeSet, fs};

use countersign_store::Location;
use serde_json::{Value, json};

use crate::support::{Plan, World, eventually};

const WORKFLOW: &str = "steps:
  - { id: first, action: webhook.post, with: { endpoint: sink, body: { case: '${{ case.id }}', step: first } } }
  - id: second
    depends_on: [first]
    action: webhook.post
    with: { endpoint: once, body: { case: '${{ case.id }}', step: second } }";

/// Approves all that waits, and settles each unknown outcome by asking the other end.
async fn attend(world: &World) {
    for approval in world.approver.list("/approvals?limit=500").await {
        world.approver.decide(&approval, "approve").await;
    }
    for task in world.staff.list("/tasks?limit=500").await {
        let case = world.staff.case(task["case_id"].as_str().unwrap()).await;
        let step = &case["actions"].as_array().unwrap().last().unwrap()["step"];
        let is_this = |(_, body): &(String, Value)| body["case"] == task["case_id"] && body["step"] == *step;
        let arrived = world.services.deliveries().iter().any(is_this);
        world.staff.resolve(&task, if arrived { "happened" } else { "send_again" }).await;
    }
}

/// Returns the number of cases.
async fn attend_until_all_are_done(world: &World) -> usize {
    eventually("every case is done", async || {
        attend(world).await;
        let cases = world.staff.list("/cases?limit=500").await;
        cases.iter().all(|case| case["state"] == "done").then_some(cases.len())
    })
    .await
}

#[tokio::test]
async fn a_backup_taken_under_load_restores_verifies_and_sends_nothing_twice() {
    let mut world = Plan::workflow(WORKFLOW).start().await;
    let (opened, backed_up) = (Cell::new(0), Cell::new(false));
    let load = async {
        while !backed_up.get() {
            if opened.get() < 100 {
                world.staff.open("test", json!({})).await;
                opened.set(opened.get() + 1);
            }
            if opened.get() % 4 == 0 {
                attend(&world).await;
            }
        }
    };
    let back_up = async {
        eventually("work is under way", async || (opened.get() > 9).then_some(())).await;
        let mut command = tokio::process::Command::from(world.command(&["backup", "nightly"]));
        assert!(command.output().await.unwrap().status.success());
        backed_up.set(true);
    };
    tokio::join!(load, back_up);
    world.staff.open("test", json!({})).await;
    let cases = attend_until_all_are_done(&world).await;
    world.write("kept", &world.run(&["ledger", "checkpoint"]));
    assert!(world.fail(&["backup", "kept"]).contains("is no backup"));

    world.kill();
    assert!(world.fail(&["restore", "nightly"]).contains("--replace"));
    world.run(&["restore", "nightly", "--replace"]);
    world.restart().await;
    assert!(world.run(&["recovery", "show"]).contains("second\twebhook.post"));
    world.fail(&["ledger", "verify"]);
    for approval in world.approver.list("/approvals?limit=500").await {
        world.approver.decide(&approval, "approve").await.expect(200);
    }
    world.run(&["recovery", "release"]);
    assert!((10..cases).contains(&attend_until_all_are_done(&world).await));

    let deliveries = world.services.deliveries();
    let distinct: BTreeSet<_> = deliveries.iter().map(|(_, body)| body.to_string()).collect();
    assert_eq!((deliveries.len(), distinct.len()), (2 * cases, 2 * cases));

    let (key, case) = (world.run(&["ledger", "key"]), deliveries[0].1["case"].as_str().unwrap());
    assert_ne!(world.run(&["ledger", "rotate-key"]), key);
    world.run(&["ledger", "case-file", case, "case.html"]);
    world.run(&["ledger", "export", "export"]);
    for what in [&[][..], &["case.html"], &["export", "--checkpoint", "case.html"]] {
        assert!(world.run(&[&["ledger", "verify", "--key", &key], what].concat()).contains("records a gap"));
    }
    assert!(world.fail(&["ledger", "verify", "export", "--checkpoint", "kept"]).contains("lost history"));

    world.kill();
    world.sql("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1").await;
    assert!(world.fail(&["serve"]).contains("written by a newer release"));
    world.write("instance.key", &"0".repeat(64));
    assert!(world.fail(&["restore", "nightly", "--replace"]).contains("another instance key"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs, in PG_BIN"]
async fn work_goes_on_after_a_move_to_postgresql_and_is_held_after_pg_restore() {
    let (cluster, plan) = (crate::support::Cluster::start(), || Plan::workflow(WORKFLOW));
    let mut world = plan().start().await;
    assert!(matches!(world.database, Location::Sqlite(_)), "run this without TEST_POSTGRES_URL");
    let case = world.staff.open("test", json!({})).await;
    world.approver.approve(&case).await;
    world.approver.pending(&case).await;
    assert!(world.fail(&["move"]).contains("database_url"));

    world.kill();
    world.database = cluster.database();
    world.configure(&plan());
    assert!(world.run(&["move"]).contains("verify there") && !world.path("countersign.db").exists());
    let Location::Postgres(url) = cluster.database() else { unreachable!() };
    let dump = world.path("dump");
    let run = |program: &str, args: &[&str]| {
        let mut command =
            std::process::Command::new(format!("{}/{program}", std::env::var("PG_BIN").unwrap()));
        assert!(command.args(["-d", &url]).args(args).arg(&dump).status().unwrap().success());
    };
    run("pg_dump", &["-Fc", "-f"]);
    world.restart().await;
    assert_eq!((attend_until_all_are_done(&world).await, world.services.deliveries().len()), (1, 2));
    let witness = fs::read(world.path("witness")).unwrap();
    world.staff.open("test", json!({})).await;
    eventually("the node has witnessed more", async || {
        (fs::read(world.path("witness")).unwrap() != witness).then_some(())
    })
    .await;

    world.kill();
    run("pg_restore", &["--clean"]);
    world.restart().await;
    let other = world.another_node(&plan()).await;
    crate::support::Client { token: world.approver.token.clone(), ..other.approver.clone() }
        .approve(&case)
        .await;
    assert!(
        other.run(&["recovery", "show"]).contains(&format!("{case}\tfalse\tsecond\twebhook.post\tapproved"))
    );
    other.run(&["recovery", "release"]);
    assert_eq!((attend_until_all_are_done(&world).await, world.services.deliveries().len()), (1, 2));
    assert!(world.run(&["ledger", "verify"]).contains("records a gap"));
}
