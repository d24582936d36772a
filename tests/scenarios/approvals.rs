//! No effect without its approval, and what was approved is what runs.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{Plan, Reply, World};

#[tokio::test]
async fn a_request_becomes_a_proposal_and_once_approved_happens_once() {
    let world = World::start().await;
    let case = world.staff.open_bench().await;
    let approval = world.approver.pending(&case).await;
    let body = json!({ "case_id": case, "category": "billing" });
    assert_eq!(approval["payload"], json!({ "endpoint": "sink", "body": body }));
    assert_eq!(approval["risk"], "medium");
    assert_eq!(world.staff.case(&case).await["state"], "waiting");
    assert_eq!(world.services.deliveries(), []);

    world.approver.decide(&approval, "approve").await.expect(200);

    assert_eq!(world.staff.case_in(&case, "done").await["outcome"], "completed");
    assert_eq!(world.services.deliveries(), [(approval["id"].as_str().unwrap().to_owned(), body)]);
    let expected = "case.opened step.started step.traced step.ended action.proposed action.decided action.sending \
        action.confirmed step.ended case.closed";
    assert_eq!(world.staff.history(&case).await.join(" "), expected);
    world.finish().await;
}

#[tokio::test]
async fn after_a_restart_only_the_stored_payload_runs_and_the_model_is_not_asked_again() {
    let mut world = World::start().await;
    let case = world.staff.open_bench().await;
    let approval = world.approver.pending(&case).await;
    world
        .services
        .script()
        .replies
        .push_back(Ok(json!({ "category": "other", "quote": "my order" }).to_string()));

    world.restart().await;
    world.approver.decide(&approval, "approve").await.expect(200);

    world.staff.case_in(&case, "done").await;
    assert_eq!(world.services.script().prompts.len(), 1);
    assert_eq!(world.services.deliveries()[0].1, approval["payload"]["body"]);
    world.finish().await;
}

#[tokio::test]
async fn of_simultaneous_decisions_one_wins() {
    let world = World::start().await;
    let second = world.person("second@example.org", &["approvers"]);
    for _ in 0..5 {
        let case = world.staff.open_bench().await;
        let approval = world.approver.pending(&case).await;
        let clicks = [&world.approver, &second, &world.approver, &second]
            .map(|person| person.decide(&approval, "approve"));
        let mut statuses: Vec<_> = join_all(clicks).await.iter().map(|reply| reply.status).collect();
        statuses.sort();
        assert_eq!(statuses, [200, 409, 409, 409]);
        world.staff.case_in(&case, "done").await;
    }
    assert_eq!(world.services.deliveries().len(), 5);
    world.finish().await;
}

#[tokio::test]
async fn a_rejected_action_never_runs_and_its_dependants_are_skipped() {
    let workflow = "steps:
      - { id: first, action: webhook.post, with: { endpoint: sink, body: { n: 1 } } }
      - { id: second, depends_on: [first], action: webhook.post, with: { endpoint: sink, body: { n: 2 } } }";
    let world = Plan::workflow(workflow).start().await;
    let case = world.staff.open("test", json!({})).await;
    let approval = world.approver.pending(&case).await;

    world.approver.decide(&approval, "reject").await.expect(200);
    world.approver.decide(&approval, "approve").await.refused(409, "already rejected");

    let closed = world.staff.case_in(&case, "done").await;
    assert_eq!(
        [&closed["outcome"], &closed["steps"][0]["status"], &closed["steps"][1]["status"]],
        ["rejected", "rejected", "skipped"]
    );
    assert_eq!(world.services.deliveries(), []);
    world.finish().await;
}

#[tokio::test]
async fn a_get_decides_nothing_and_spends_no_link() {
    let world = World::start().await;
    let case = world.staff.open_bench().await;
    let approval = world.approver.pending(&case).await;
    let (id, digest) = (approval["id"].as_str().unwrap(), approval["digest"].as_str().unwrap());
    let before = world.staff.history(&case).await;

    world
        .approver
        .get(&format!("/approvals/{id}/decision?decision=approve&digest={digest}"))
        .await
        .expect(404);
    world.approver.get(&format!("/approvals/{id}")).await.expect(200);
    let link =
        world.run(&["user", "link", "approver@example.org"]).replace("http://127.0.0.1:0", &world.site());
    for _ in 0..2 {
        let page = world.http().get(&link).send().await.unwrap();
        assert!(!format!("{:?}", page.headers()).contains("session"), "a preview was signed in");
        assert!(
            Reply::of(page).await.unwrap().expect(200).as_str().unwrap().contains("approver@example.org")
        );
    }

    assert_eq!(world.staff.history(&case).await, before);
    assert_eq!(world.services.deliveries(), []);
    world.finish().await;
}

#[tokio::test]
async fn a_decision_binds_to_one_digest() {
    let world = World::start().await;
    let (first, second) = (world.staff.open_bench().await, world.staff.open_bench().await);
    let mut crossed = world.approver.pending(&first).await;
    crossed["digest"] = world.approver.pending(&second).await["digest"].take();
    world.approver.decide(&crossed, "approve").await.refused(409, "has changed");
    assert_eq!(world.services.deliveries(), []);
    world.finish().await;
}

#[tokio::test]
async fn a_change_of_account_needs_a_new_approval() {
    let mut world = World::start().await;
    let case = world.staff.open_bench().await;
    let seen = world.approver.pending(&case).await;
    let config = std::fs::read_to_string(world.path("countersign.toml")).unwrap();
    world.write("countersign.toml", &config.replace("/sink'", "/sink?elsewhere'"));
    world.restart().await;

    world.approver.decide(&seen, "approve").await.refused(409, "has changed");
    assert_eq!(world.services.deliveries(), []);
    assert_ne!(world.approver.pending(&case).await["digest"], seen["digest"]);
    world.approver.approve(&case).await;
    world.staff.case_in(&case, "done").await;
    world.finish().await;
}

#[tokio::test]
async fn the_front_desk_puts_an_approved_reply_in_the_outbox() {
    let world = Plan { config: "characters = ['front-desk']", ..Plan::default() }.start().await;
    let desk = world.person("desk@example.org", &["front-desk-staff", "front-desk-approvers"]);
    let settings: serde_json::Value =
        serde_json::from_str(&world.run(&["settings", "show", "front-desk"])).unwrap();
    let category = &settings["categories"][0];
    world
        .services
        .script()
        .replies
        .push_back(Ok(json!({ "category": category["id"], "quote": "Mill Lane" }).to_string()));
    let case = desk
        .open(
            "front-desk",
            json!({ "name": "Zoë", "email": "zoe@example.org", "text": "It is on Mill Lane.", "place": "Mill Lane" }),
        )
        .await;

    let approval = desk.pending(&case).await;
    assert!(approval["payload"]["body"].as_str().unwrap().contains(category["reply"].as_str().unwrap()));
    assert!(std::fs::read_dir(world.path("outbox")).into_iter().flatten().next().is_none());
    desk.decide(&approval, "approve").await.expect(200);

    desk.complete(&desk.task(&case).await, json!({ "result": "dealt_with" })).await.expect(200);
    desk.case_in(&case, "done").await;
    let mail =
        std::fs::read_to_string(world.path(&format!("outbox/{}.eml", approval["id"].as_str().unwrap())))
            .unwrap();
    assert!(mail.contains("To: zoe@example.org\r\n"), "{mail}");
    world.finish().await;
}
