//! Branches, loops, waits and failures, as the platform runs them.

use std::time::Duration;

use countersign_platform::*;
use futures_util::future::join_all;
use serde_json::json;

use crate::rig::*;

#[tokio::test]
async fn every_action_in_a_loop_is_gated_and_gets_only_its_own_answer() {
    let workflow = "steps:
      - id: lines
        each:
          items: ${{ input.amounts }}
          as: amount
          max: 10
          steps:
            - { id: pay, when: '${{ amount > 0 }}', action: bank.pay, with: { amount: '${{ amount }}' } }";
    let rig = Rig::new(workflow).await;
    let case = rig.open("sam", json!({ "amounts": [1, 0, 2, 3, 4] })).await;
    let (actions, ann) = (rig.case(case).await.actions, rig.web("ann").await);
    assert_eq!((actions.len(), rig.effects().len()), (4, 0));

    let decisions = actions.iter().rev().map(|action| {
        let verdict = if action.payload["amount"] == 3 { Verdict::Reject } else { Verdict::Approve };
        let decision =
            Decision { verdict, digest: action.digest.to_string(), comment: None, manner: Manner::Alone };
        let (platform, ann) = (rig.platform(), &ann);
        async move { platform.decide(ann, action.id, &decision).await.unwrap() }
    });
    join_all(decisions).await;
    rig.idle().await;
    let mut paid: Vec<_> = rig.effects().iter().map(|effect| effect["amount"].as_i64().unwrap()).collect();
    paid.sort();
    assert_eq!((paid, rig.case(case).await.outcome.as_deref()), (vec![1, 2, 4], Some("rejected")));
}

#[tokio::test]
async fn two_forms_sent_at_once_to_two_nodes_both_count() {
    let workflow = "steps:
      - { id: left, task: { form: { type: object } } }
      - { id: right, task: { form: { type: object } } }
      - { id: close, depends_on: [left, right], end: joined }";
    let mut rig = Rig::new(workflow).await;
    let first_node = rig.platform().clone();
    rig.restart().await;
    for _ in 0..10 {
        let (case, sam, nothing) = (rig.open("sam", json!({})).await, rig.web("sam").await, json!({}));
        let tasks = rig.case(case).await.tasks;
        let (left, right) = tokio::join!(
            first_node.complete_task(&sam, tasks[0].id, &nothing),
            rig.platform().complete_task(&sam, tasks[1].id, &nothing)
        );
        left.and(right).unwrap();
        assert_eq!(rig.case(case).await.outcome.as_deref(), Some("joined"));
    }
}

#[tokio::test]
async fn a_timer_survives_a_restart_and_never_fires_early() {
    let mut rig = Rig::new("steps: [{ id: rest, wait: { for: 2h } }]").await;
    let case = rig.open("sam", json!({})).await;
    rig.restart().await;
    rig.pass(HOUR * 2 - Duration::from_secs(120)).await;
    assert_eq!(rig.case(case).await.status, CaseStatus::Waiting);
    rig.pass(Duration::from_secs(120)).await;
    let step = rig.case(case).await.steps.remove(0);
    assert!(step.ended_at.unwrap() >= step.started_at.unwrap() + HOUR * 2);
}

#[tokio::test]
async fn a_reply_ends_its_wait_and_whoever_passed_it_on_is_a_maker() {
    let workflow = "steps:
      - { id: answer, wait: { reply: true, timeout: 3d } }
      - { id: pay, depends_on: [answer], action: bank.pay, with: { to: '${{ steps.answer.output.message.text }}' } }";
    let rig = Rig::new(workflow).await;
    let (answered, silent) = (rig.open("sam", json!({})).await, rig.open("sam", json!({})).await);
    rig.platform().add_message(&rig.web("ann").await, answered, "my account").await.unwrap();
    assert_eq!(rig.action(answered).await.payload, json!({ "to": "my account" }));
    refused(rig.approve("ann", answered).await, 403, "helped to make");
    rig.pass(HOUR * 72).await;
    assert_eq!(rig.case(silent).await.outcome.as_deref(), Some("expired"));
}

#[tokio::test]
async fn a_missing_value_is_never_true_and_goes_to_a_person() {
    let rig =
        Rig::new("steps: [{ id: note, when: \"${{ input.verdict != 'reject' }}\", action: bank.note }]")
            .await;
    let case = rig.open("sam", json!({})).await;
    let task = rig.task(case).await;
    assert!(task.kind == TaskKind::Failed && task.reason.contains("verdict"), "{task:?}");
    assert_eq!(rig.effects().len(), 0);
}

#[tokio::test]
async fn retrying_from_a_failed_step_repeats_no_effect() {
    let workflow = "steps:
      - { id: first, action: bank.note, with: { n: 1 } }
      - { id: second, depends_on: [first], action: bank.mail, with: { n: 2 } }
      - { id: third, depends_on: [second], action: bank.note, with: { n: 3 } }";
    let rig = Rig::new(workflow).await;
    let (case, sam) = (rig.open("sam", json!({})).await, rig.web("sam").await);
    rig.bank.books().script.push_back(Turn::Refuses);
    rig.approve("ann", case).await.unwrap();
    rig.resolve(case, Resolution::GiveUp).await;
    assert_eq!(rig.case(case).await.outcome.as_deref(), Some("failed"));

    assert_eq!(
        rig.platform().reopen(&sam, case, Some(&"first".parse().unwrap())).await.unwrap_err().status(),
        409
    );
    rig.platform().reopen(&sam, case, Some(&"second".parse().unwrap())).await.unwrap();
    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects(), [1, 2, 3].map(|n| json!({ "n": n })));
}

#[tokio::test]
async fn cancelling_withdraws_all_that_waits() {
    let rig =
        Rig::new("steps: [{ id: mail, action: bank.mail }, { id: ask, task: { form: { type: object } } }]")
            .await;
    let case = rig.open("sam", json!({})).await;
    rig.platform().cancel(&rig.web("sam").await, case, "").await.unwrap();
    refused(rig.approve("ann", case).await, 409, "withdrawn");
    let cancelled = rig.case(case).await;
    assert_eq!(
        (cancelled.status, cancelled.tasks.len(), rig.inbox("ann").await),
        (CaseStatus::Cancelled, 0, 0)
    );
}

#[tokio::test]
async fn a_forecast_is_not_sure_of_a_step_that_an_end_can_cut_off() {
    let workflow = "steps:
      - { id: ask, task: { form: { type: object } } }
      - { id: stop, depends_on: [ask], when: '${{ has(input.spam) }}', end: spam }
      - { id: mail, depends_on: [ask], action: bank.mail }";
    let rig = Rig::new(workflow).await;
    let forecast = rig.platform().forecast(&rig.web("sam").await, "test").unwrap();
    assert_eq!(Vec::from_iter(forecast.iter().map(|step| step.always)), [true, false]);
}

#[tokio::test]
async fn the_items_of_a_long_loop_share_commits() {
    const ITEMS: usize = 100;
    let workflow = "steps:
      - id: all
        each:
          items: ${{ lists.range(100) }}
          max: 100
          steps: [{ id: mail, action: bank.mail, with: { to: 'p${{ item }}' } }]";
    let rig = Rig::new(workflow).await;
    let case = rig.open("sam", json!({})).await;
    let actions = rig.case(case).await.actions;
    let mut seen: Vec<_> = actions.iter().map(|action| (action.id, action.digest.to_string())).collect();
    seen[40].1 = seen[0].1.clone();
    let results = rig.platform().approve_many(&rig.web("ann").await, &seen, false).await.unwrap();
    assert!(results.iter().map(Result::is_ok).eq((0..ITEMS).map(|item| item != 40)), "{results:?}");
    rig.idle().await;
    assert_eq!(
        (rig.effects().len(), rig.entries(case, "action.decided").await.len()),
        (ITEMS - 1, ITEMS - 1)
    );

    // The entries of one commit have one time.
    let history = rig.operator.ledger().history(case).await.unwrap();
    let commits = std::collections::BTreeSet::from_iter(history.iter().map(|recorded| recorded.entry.at));
    assert!(commits.len() < ITEMS / 2, "{}", commits.len());

    rig.platform()
        .approve_many(&rig.web("ann").await, &[(actions[40].id, actions[40].digest.to_string())], false)
        .await
        .unwrap();
    rig.idle().await;
    assert_eq!((rig.effects().len(), rig.entries(case, "case.closed").await.len()), (ITEMS, 1));
}
