//! Claims, reminders, escalation, expiry and deadlines.

use std::time::Duration;

use countersign_platform::{NoticeKind::*, *};
use serde_json::json;

use crate::rig::*;

#[tokio::test]
async fn an_old_tab_cannot_complete_what_was_reassigned() {
    let rig = Rig::new("steps: [{ id: ask, task: { form: { type: object } } }]").await;
    let (platform, sam, sue) = (rig.platform(), rig.web("sam").await, rig.web("sue").await);
    let task = rig.task(rig.open("sam", json!({})).await).await.id;
    platform.claim(&sam, task).await.unwrap();
    refused(platform.claim(&sue, task).await, 409, "assigned to sam");
    refused(platform.assign(&sue, task, Some(&email("ada"))).await, 422, "`to`");
    platform.assign(&rig.web("max").await, task, Some(&email("sue"))).await.unwrap();

    refused(platform.complete_task(&sam, task, &json!({})).await, 409, "assigned to sue");
    assert_eq!(rig.notices("sue").await, [Assigned]);
    platform.complete_task(&sue, task, &json!({})).await.unwrap();
}

#[tokio::test]
async fn a_claim_hides_an_approval_from_others_and_ends_with_its_holder() {
    let rig = Rig::new(PAYMENT).await;
    let case = rig.open("max", json!({ "amount": 1 })).await;
    let id = rig.action(case).await.id;
    refused(rig.platform().claim(&rig.web("sam").await, id).await, 403, "not an approver");
    refused(rig.platform().claim(&rig.web("max").await, id).await, 422, "could complete");
    rig.platform().claim(&rig.web("ann").await, id).await.unwrap();
    assert_eq!((rig.inbox("ann").await, rig.inbox("art").await), (1, 0));
    refused(rig.approve("art", case).await, 409, "assigned to ann");

    rig.change(json!({ "change": "suspend", "email": email("ann") })).await;
    assert_eq!(rig.inbox("art").await, 1);
}

#[tokio::test]
async fn silence_brings_a_reminder_then_escalation_and_never_approves() {
    let mut rig = Rig::new(MAIL).await;
    let case = rig.open("sam", json!({})).await;
    rig.platform().claim(&rig.web("ann").await, rig.action(case).await.id).await.unwrap();
    rig.restart().await;
    rig.pass(HOUR * 23).await;
    assert_eq!(rig.notices("ann").await, []);
    rig.pass(HOUR).await;
    assert_eq!((rig.notices("ann").await, rig.notices("art").await), (vec![Reminder], vec![]));

    rig.pass(HOUR * 48).await;
    assert_eq!(
        [rig.notices("art").await, rig.notices("ada").await, rig.notices("sam").await],
        [vec![Escalated], vec![Escalated], vec![]]
    );
    assert_eq!(rig.inbox("art").await, 1);
    rig.pass(HOUR * 10_000).await;
    assert_eq!((rig.action(case).await.state, rig.effects().len()), (ActionState::Pending, 0));
}

#[tokio::test]
async fn what_expires_cannot_be_decided_and_the_author_can_branch_on_it() {
    let workflow = "steps:
      - { id: mail, action: bank.mail, with: { to: office } }
      - { id: ask, timeout: 1h, task: { form: { type: object } } }
      - { id: late, depends_on: [mail, ask], trigger_rule: all_done, when: \"${{ steps.mail.status == 'expired' }}\", end: too_late }";
    let rig = Rig::new(workflow).await;
    rig.set(json!({ "oversight": { "expire_after_hours": 2 } })).await;
    let case = rig.open("sam", json!({})).await;
    let task = rig.task(case).await.id;
    rig.pass(HOUR).await;
    refused(rig.platform().complete_task(&rig.web("sam").await, task, &json!({})).await, 409, "expired");
    assert_eq!(rig.inbox("ann").await, 1);

    rig.pass(HOUR).await;
    refused(rig.approve("ann", case).await, 409, "expired");
    assert_eq!(
        (rig.case(case).await.outcome.as_deref(), rig.notices("sam").await),
        (Some("too_late"), vec![Expired, Expired])
    );
}

#[tokio::test]
async fn a_deadline_orders_the_inbox_and_is_announced_once() {
    let mut files = package(MAIL);
    files.get_mut("character.yaml").unwrap().push_str("deadline: ${{ input.within }}\n");
    let rig = Rig::with(files).await;
    let (relaxed, urgent) =
        (rig.open("sam", json!({ "within": "10h" })).await, rig.open("sam", json!({ "within": "1h" })).await);
    let listed = rig
        .platform()
        .approvals(&rig.web("ann").await, &InboxFilter::default(), &PageRequest::default())
        .await
        .unwrap();
    assert_eq!(listed.items.iter().map(|row| row.id.case).collect::<Vec<_>>(), [urgent, relaxed]);

    for _ in 0..3 {
        rig.pass(HOUR).await;
    }
    assert_eq!([rig.notices("sam").await, rig.notices("ann").await], [[Overdue], [Overdue]]);
}

#[tokio::test]
async fn tasks_with_one_cause_are_retried_together_but_not_those_that_others_hold() {
    let rig = Rig::new(MAIL).await;
    let mut cases = Vec::new();
    for _ in 0..3 {
        let case = rig.open("sam", json!({})).await;
        rig.bank.books().script.push_back(Turn::Refuses);
        rig.approve("ann", case).await.unwrap();
        cases.push(rig.task(case).await.id);
    }
    let (platform, sam) = (rig.platform(), rig.web("sam").await);
    platform.claim(&rig.web("sue").await, cases[2]).await.unwrap();
    assert_eq!(platform.task(&sam, cases[0]).await.unwrap().alike, 2);
    refused(platform.retry_alike(&rig.web("ada").await, cases[0]).await, 404, "no such");

    assert_eq!(platform.retry_alike(&sam, cases[0]).await.unwrap(), 2);
    refused(platform.retry_alike(&sam, cases[0]).await, 409, "already");
    rig.idle().await;
    assert_eq!(rig.effects().len(), 2);
    assert!(platform.task(&sam, cases[2]).await.unwrap().open);
}

#[tokio::test]
async fn the_next_approval_follows_the_list_and_then_starts_again() {
    let rig = Rig::new(MAIL).await;
    let mut items = Vec::new();
    for _ in 0..3 {
        items.push(rig.action(rig.open("sam", json!({})).await).await.id);
        rig.clock().advance(HOUR);
    }
    let (ann, mine) = (rig.web("ann").await, InboxFilter { mine: true, character: None });
    rig.approve("ann", items[1].case).await.unwrap();
    for (after, next) in [(0, 2), (1, 2), (2, 0)] {
        assert_eq!(rig.platform().next_approval(&ann, &mine, items[after]).await.unwrap(), Some(items[next]));
    }
}

#[tokio::test]
async fn a_case_that_the_database_refuses_steps_aside_and_goes_on_later() {
    let rig = Rig::new("steps: [{ id: pause, wait: { for: 1h } }]").await;
    let (refused, other) = (rig.open("sam", json!({})).await, rig.open("sam", json!({})).await);
    let [refuse, accept] = match rig.database {
        countersign_store::Location::Sqlite(_) => [
            format!(
                "CREATE TRIGGER no BEFORE UPDATE ON cases WHEN NEW.id = '{refused}' BEGIN SELECT json('{{'); END"
            ),
            "DROP TRIGGER no".to_owned(),
        ],
        countersign_store::Location::Postgres(_) => [
            format!("ALTER TABLE cases ADD CONSTRAINT no CHECK (id <> '{refused}') NOT VALID"),
            "ALTER TABLE cases DROP CONSTRAINT no".to_owned(),
        ],
    };
    let statuses = async || (rig.case(refused).await.status, rig.case(other).await.status);
    rig.database.execute(&refuse).await.unwrap();
    rig.pass(Duration::from_hours(1)).await;
    assert_eq!(statuses().await, (CaseStatus::Waiting, CaseStatus::Done));
    rig.database.execute(&accept).await.unwrap();
    rig.pass(Duration::from_secs(5)).await;
    assert_eq!(statuses().await, (CaseStatus::Done, CaseStatus::Done));
}
