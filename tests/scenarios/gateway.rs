//! Never twice, and never silently dropped.

use crate::support::{Plan, Sink, World, eventually};

async fn approved(plan: Plan, sink: impl IntoIterator<Item = Sink>) -> (World, String) {
    let world = plan.start().await;
    world.services.script().sink.extend(sink);
    let case = world.staff.open_bench().await;
    world.approver.approve(&case).await;
    eventually("the call arrives", async || world.services.deliveries().pop()).await;
    (world, case)
}

fn not_idempotent() -> Plan {
    Plan { sink_not_idempotent: true, ..Plan::default() }
}

#[tokio::test]
async fn after_a_crash_an_idempotent_call_is_repeated_under_the_same_key() {
    let (mut world, case) = approved(Plan::default(), [Sink::Silent]).await;
    world.restart().await;
    world.staff.case_in(&case, "done").await;
    let deliveries = world.services.deliveries();
    assert!(deliveries.len() == 2 && deliveries[0] == deliveries[1], "{deliveries:?}");
    world.finish().await;
}

#[tokio::test]
async fn after_a_crash_any_other_call_goes_to_a_person() {
    let (mut world, case) = approved(not_idempotent(), [Sink::Silent]).await;
    world.restart().await;
    let task = world.staff.task(&case).await;
    assert_eq!(task["kind"], "outcome_unknown");

    world.staff.resolve(&task, "happened").await;
    assert_eq!(world.staff.case_in(&case, "done").await["actions"][0]["state"], "confirmed");
    assert_eq!(world.services.deliveries().len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn sending_again_after_an_unknown_outcome_needs_a_new_approval() {
    let (world, case) = approved(not_idempotent(), [Sink::Status(500)]).await;
    world.staff.resolve(&world.staff.task(&case).await, "send_again").await;
    let again = world.approver.pending(&case).await;
    assert_eq!(world.services.deliveries().len(), 1);

    world.approver.decide(&again, "approve").await.expect(200);
    world.staff.case_in(&case, "done").await;
    assert_eq!(world.services.deliveries().len(), 2);
    world.finish().await;
}

#[tokio::test]
async fn a_call_that_certainly_had_no_effect_is_retried() {
    let (world, case) = approved(not_idempotent(), [Sink::Status(429)]).await;
    assert_eq!(world.staff.case_in(&case, "done").await["outcome"], "completed");
    world.finish().await;
}

#[tokio::test]
async fn a_refusal_lands_in_someones_queue() {
    let (world, case) = approved(Plan::default(), [Sink::Status(400), Sink::Status(400)]).await;
    let task = world.staff.task(&case).await;
    assert_eq!(task["kind"], "failed");
    assert!(task["reason"].as_str().unwrap().contains("400"), "{task}");

    world.staff.resolve(&task, "retry").await;
    world.staff.resolve(&world.staff.task(&case).await, "give_up").await;
    assert_eq!(world.staff.case_in(&case, "done").await["outcome"], "failed");
    assert_eq!(world.services.deliveries().len(), 2);
    world.finish().await;
}
