//! Who may see and do what.

use reqwest::Method;
use serde_json::json;

use crate::support::{Client, Plan, Reply, World};

#[tokio::test]
async fn only_an_approver_with_the_approve_scope_decides() {
    let world = World::start().await;
    let case = world.staff.open_bench().await;
    let approval = world.approver.pending(&case).await;

    world.staff.decide(&approval, "approve").await.refused(403, "not an approver");
    world.token(&["approver@example.org"]).decide(&approval, "approve").await.refused(403, "`approve` scope");
    world.person("admin@example.org", &["admins"]).decide(&approval, "approve").await.refused(404, "no such");
    world
        .person("auditor@example.org", &["auditors"])
        .decide(&approval, "approve")
        .await
        .refused(404, "no such");
    Client { token: "cs_guess".to_owned(), ..world.staff.clone() }
        .decide(&approval, "approve")
        .await
        .refused(401, "not valid");
    world.run(&["token", "revoke", "approver@example.org"]);
    world.approver.decide(&approval, "approve").await.refused(401, "not valid");

    assert_eq!(world.services.deliveries(), []);
    world.finish().await;
}

#[tokio::test]
async fn a_case_that_you_may_not_see_does_not_exist() {
    let world = World::start().await;
    let case = world.staff.open_bench().await;
    world.approver.pending(&case).await;

    for outsider in
        [world.person("admin@example.org", &["admins"]), world.person("other@example.org", &["other"])]
    {
        outsider.get(&format!("/cases/{case}")).await.refused(404, "no such case");
        outsider.get(&format!("/cases/{case}/history")).await.refused(404, "no such case");
        outsider
            .post("/cases", json!({ "character": "bench", "input": { "text": "x" } }))
            .await
            .refused(403, "staff");
        for list in ["/cases", "/approvals", "/tasks"] {
            assert_eq!(outsider.list(list).await.len(), 0, "{list}");
        }
    }

    let auditor = world.person("auditor@example.org", &["auditors"]);
    assert_eq!(auditor.list("/cases").await[0]["state"], "waiting");
    assert_eq!(auditor.list("/approvals").await.len(), 0);
    let seen =
        format!("{} {:?}", auditor.case(&case).await, auditor.list(&format!("/cases/{case}/history")).await);
    assert!(seen.contains("case.opened") && !seen.contains("charged") && !seen.contains("billing"), "{seen}");
    world.finish().await;
}

#[tokio::test]
async fn a_package_policy_narrows_lists_too_and_one_that_fails_denies() {
    let policies = r#"
        forbid (principal in Group::"staff", action == Action::"read_case", resource) unless { context.opened_it };
        forbid (principal, action == Action::"decide", resource) when { 9223372036854775807 + 1 < 0 };"#;
    let workflow = "steps: [{ id: post, action: webhook.post, with: { endpoint: sink, body: {} } }]";
    let world = Plan::workflow(workflow).file("test/policies.cedar", policies).start().await;
    let colleague = world.person("colleague@example.org", &["staff"]);
    let (mine, theirs) = (world.staff.open("test", json!({})).await, colleague.open("test", json!({})).await);

    let listed = world.staff.list("/cases").await;
    assert_eq!((listed.len(), &listed[0]["id"]), (1, &json!(mine)));
    world.staff.get(&format!("/cases/{theirs}")).await.expect(404);
    world.approver.decide(&world.approver.pending(&mine).await, "approve").await.expect(403);
    world.finish_after_alarm("Too few people are left").await;
}

#[tokio::test]
async fn other_sites_and_host_names_are_refused() {
    let world = World::start().await;
    let open = || {
        world
            .staff
            .request(Method::POST, "/cases")
            .json(&json!({ "character": "bench", "input": { "text": "x" } }))
    };
    Reply::to(open().header("host", "countersign.example.org")).await.refused(421, "public_url");
    Reply::to(open().header("origin", "https://example.org")).await.refused(403, "other sites");
    Reply::to(open().header("origin", "null")).await.refused(403, "other sites");
    assert_eq!(world.staff.list("/cases").await.len(), 0);
    world.finish().await;
}
