//! Whoever can write SQL, but lacks the instance key, releases nothing and sets off an alarm.

use countersign_types::Digest;
use serde_json::{Value, json};

use crate::support::{Client, World, eventually};

async fn pending() -> (World, String, Value) {
    let world = World::start().await;
    let case = world.staff.open_bench().await;
    let approval = world.approver.pending(&case).await;
    (world, case, approval)
}

async fn forge(world: &World, statement: &str) {
    assert!(world.sql(statement).await > 0, "nothing was changed by {statement}");
}

async fn expect_alarm_and_no_effect(world: &World, words: &str) {
    let raised =
        async || world.log().lines().any(|line| line.contains("alarm") && line.contains(words)).then_some(());
    eventually(&format!("an alarm says {words}"), raised).await;
    assert_eq!(world.services.deliveries(), []);
}

#[tokio::test]
async fn a_forged_decision() {
    let (world, case, approval) = pending().await;
    // A real approval of another case shows the forger exactly what to write.
    world.run(&["stop"]);
    let other = world.staff.open_bench().await;
    world.approver.approve(&other).await;
    let copy = |column| format!("{column} = (SELECT {column} FROM cases WHERE id = '{other}')");
    forge(&world, &format!("UPDATE cases SET {}, {} WHERE id = '{case}'", copy("state"), copy("seal"))).await;
    world.staff.post(&format!("/cases/{other}/cancel"), json!({})).await.expect(200);
    forge(&world, &format!("UPDATE jobs SET due_at = 0 WHERE case_id = '{case}'")).await;
    world.run(&["resume"]);

    expect_alarm_and_no_effect(&world, &format!("Case {case} was changed")).await;
    world.approver.decide(&approval, "approve").await.refused(409, "seal");
    let auditor = world.person("auditor@example.org", &["auditors"]);
    assert!(json!(auditor.list("/admin/alarms").await).to_string().contains(&case));
}

#[tokio::test]
async fn a_payload_changed_before_its_approval() {
    let (world, case, approval) = pending().await;
    forge(
        &world,
        "UPDATE contents SET body = replace(body, 'billing', 'other') WHERE body LIKE '%endpoint%'",
    )
    .await;
    assert_eq!(world.approver.list("/approvals").await.len(), 0, "the forged payload was shown");
    world.approver.decide(&approval, "approve").await.refused(409, "was changed");
    expect_alarm_and_no_effect(&world, &case).await;
}

#[tokio::test]
async fn a_payload_changed_after_its_approval() {
    let (world, case, approval) = pending().await;
    world.run(&["stop"]);
    world.approver.decide(&approval, "approve").await.expect(200);
    forge(
        &world,
        "UPDATE contents SET body = replace(body, 'billing', 'other') WHERE body LIKE '%endpoint%'",
    )
    .await;
    world.run(&["resume"]);
    expect_alarm_and_no_effect(&world, &case).await;
}

#[tokio::test]
async fn a_forged_membership_holds_everything_until_an_operator_has_looked() {
    let (world, case, approval) = pending().await;
    forge(&world, r#"UPDATE authority SET body = replace(body, '["staff"]', '["approvers","staff"]') WHERE body LIKE '%staff@%'"#).await;
    world.staff.decide(&approval, "approve").await.expect(401);
    world.approver.decide(&approval, "approve").await.refused(409, "reseal");
    assert!(world.fail(&["user", "add", "new@example.org"]).contains("reseal"));
    expect_alarm_and_no_effect(&world, "no valid seal").await;

    assert!(world.run(&["reseal"]).contains("Deleted the forged row"));
    world.approver.decide(&approval, "approve").await.expect(200);
    world.approver.case_in(&case, "done").await;
}

#[tokio::test]
async fn a_membership_put_back_from_a_copy() {
    let (world, _, approval) = pending().await;
    world.sql("CREATE TABLE kept AS SELECT * FROM authority").await;
    world.run(&["user", "leave", "approver@example.org", "--group", "approvers"]);
    let old = |column| format!("{column} = (SELECT {column} FROM kept WHERE kept.key = authority.key)");
    forge(&world, &format!("UPDATE authority SET {}, {}", old("body"), old("seal"))).await;
    world.approver.decide(&approval, "approve").await.refused(409, "put back");
    expect_alarm_and_no_effect(&world, "put back").await;
}

#[tokio::test]
async fn a_forged_token() {
    let (world, _, approval) = pending().await;
    let [real, forged] =
        [world.approver.token.as_str(), "cs_forged"].map(|token| Digest::of(&[token.as_bytes()]));
    let copy = format!(
        "SELECT 'token/forged', replace(body, '{real}', '{forged}'), seal FROM authority WHERE body LIKE '%{real}%'"
    );
    forge(&world, &format!("INSERT INTO authority {copy}")).await;
    Client { token: "cs_forged".to_owned(), ..world.staff.clone() }
        .decide(&approval, "approve")
        .await
        .expect(401);
    expect_alarm_and_no_effect(&world, "token/forged").await;
}

#[tokio::test]
async fn a_forged_setting() {
    let workflow = "steps: [{ id: post, action: webhook.post, with: { endpoint: sink, body: {} } }]";
    let world = crate::support::Plan::workflow(workflow).start().await;
    world.write("paired.json", r#"{ "autonomy": "paired" }"#);
    world.run(&["settings", "set", "test", "paired.json", "--oversight"]);
    forge(
        &world,
        "UPDATE authority SET body = replace(body, 'paired', 'autopilot') WHERE key = 'settings/test'",
    )
    .await;
    world.staff.case_in(&world.staff.open("test", json!({})).await, "waiting").await;
    expect_alarm_and_no_effect(&world, "settings/test").await;
}

#[tokio::test]
async fn a_stop_switch_deleted() {
    let (world, case, approval) = pending().await;
    world.run(&["stop", "connector:webhook"]);
    world.approver.decide(&approval, "approve").await.expect(200);
    forge(&world, "DELETE FROM authority WHERE key LIKE 'stop/%'").await;
    expect_alarm_and_no_effect(&world, "removed").await;
    eventually("the queue has looked at it again", async || {
        (world.sql("UPDATE jobs SET lane = lane WHERE due_at > (SELECT ticks FROM authority_clock) AND lane = 'held'").await == 1).then_some(())
    })
    .await;
    assert_eq!(
        (world.staff.case(&case).await["state"].as_str(), world.services.deliveries().len()),
        (Some("waiting"), 0)
    );
}
