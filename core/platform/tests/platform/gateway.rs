//! The last checks, retries, limits and look-ups.

use std::time::Duration;

use countersign_platform::{ActionState::*, *};
use serde_json::json;

use crate::rig::*;

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test]
async fn each_stop_switch_holds_an_approved_action_until_it_is_resumed() {
    let mut rig = Rig::new(MAIL).await;
    for (sent, target) in ["all", "character:test", "connector:bank"].into_iter().enumerate() {
        rig.change(json!({ "change": "stop", "target": target })).await;
        let case = rig.open("sam", json!({})).await;
        assert_eq!(rig.approve("ann", case).await.unwrap(), Approved);
        rig.restart().await;
        rig.pass(HOUR).await;
        let held = rig.case(case).await;
        assert!(held.status == CaseStatus::Waiting && held.steps[0].note.as_ref().unwrap().contains(target));
        assert_eq!(rig.effects().len(), sent);

        rig.change(json!({ "change": "resume", "target": target })).await;
        assert_eq!(rig.effects().len(), sent + 1);
    }
    refused(
        rig.operator.change(Change::Stop { target: "character:tset".parse().unwrap() }).await,
        422,
        "`target`",
    );
}

#[tokio::test]
async fn an_approval_that_no_longer_stands_releases_nothing() {
    let losses = [
        json!({ "change": "groups", "email": email("ann"), "remove": ["approvers"] }),
        json!({ "change": "suspend", "email": email("ann") }),
        json!({ "change": "reset_credentials", "email": email("ann") }),
        json!({ "change": "settings", "character": "test", "based_on": 9, "changes": { "values": { "cut_off": 1 } } }),
    ];
    for loss in losses {
        let rig = Rig::new(PAYMENT).await;
        let case = rig.open("sam", json!({ "amount": 5 })).await;
        rig.change(json!({ "change": "stop", "target": "all" })).await;
        rig.approve("ann", case).await.unwrap();
        rig.change(loss.clone()).await;
        rig.change(json!({ "change": "resume", "target": "all" })).await;
        assert_eq!(
            (rig.action(case).await.state, rig.effects().len(), rig.inbox("art").await),
            (Pending, 0, 1),
            "{loss}"
        );
    }
}

#[tokio::test]
async fn an_approval_that_expires_while_it_is_held_goes_back_to_people() {
    let rig = Rig::new("steps: [{ id: mail, action: bank.mail, timeout: 2h, with: { to: office } }]").await;
    let case = rig.open("sam", json!({})).await;
    rig.change(json!({ "change": "stop", "target": "all" })).await;
    rig.approve("ann", case).await.unwrap();
    rig.pass(HOUR * 3).await;
    rig.change(json!({ "change": "resume", "target": "all" })).await;
    assert_eq!((rig.action(case).await.state, rig.effects().len()), (Pending, 0));
}

#[tokio::test]
async fn retry_after_is_honoured_and_the_last_failure_goes_to_a_person() {
    let rig = Rig::new(MAIL).await;
    rig.bank.books().script.extend([Turn::Busy { seconds: 600 }; 8]);
    let case = rig.open("sam", json!({})).await;
    rig.approve("ann", case).await.unwrap();
    for attempts in 1..8 {
        rig.pass(SECOND * 540).await;
        assert_eq!(rig.bank.books().attempts.len(), attempts);
        rig.pass(SECOND * 60).await;
    }
    assert_eq!((rig.task(case).await.kind, rig.action(case).await.state), (TaskKind::Failed, Failed));
    assert_eq!(rig.bank.books().attempts.len(), 8);
}

#[tokio::test]
async fn a_rate_limit_or_a_pause_holds_up_only_its_own_account() {
    let mut rig =
        Rig::new("steps: [{ id: note, action: bank.note, with: { account: '${{ input.account }}' } }]").await;
    rig.limits.insert("bank".to_owned(), Limits { per_minute: 1.try_into().ok(), concurrency: None });
    rig.restart().await;
    rig.idle().await;
    rig.bank.books().script.push_back(Turn::Busy { seconds: 200 });
    for account in ["busy", "busy", "slow", "slow", "slow", "other"] {
        rig.open("sam", json!({ "account": account })).await;
    }
    let sent = |account| rig.effects().iter().filter(|effect| effect["account"] == account).count();
    assert_eq!([sent("busy"), sent("slow"), sent("other")], [0, 1, 1]);
    rig.pass(SECOND * 61).await;
    assert_eq!([sent("busy"), sent("slow")], [0, 2]);
    for _ in 0..2 {
        rig.pass(SECOND * 200).await;
    }
    assert_eq!([sent("busy"), sent("slow")], [2, 3]);
}

#[tokio::test]
async fn a_lost_answer_is_looked_up_and_resent_only_if_not_found_is_final() {
    for (operation, turn, state, attempts, effects) in [
        ("book", Turn::ActsAndFallsSilent, Confirmed, 1, 1),
        ("book", Turn::FallsSilent, Confirmed, 2, 1),
        ("file", Turn::ActsAndFallsSilent, Confirmed, 1, 1),
        ("file", Turn::FallsSilent, Unknown, 1, 0),
        ("mail", Turn::ActsAndFallsSilent, Unknown, 1, 1),
    ] {
        let rig = Rig::new(&MAIL.replace("bank.mail", &format!("bank.{operation}"))).await;
        rig.bank.books().script.push_back(turn);
        let case = rig.open("sam", json!({})).await;
        rig.approve("ann", case).await.unwrap();
        for _ in 0..3 {
            rig.pass(HOUR).await;
        }
        let seen = (rig.action(case).await.state, rig.bank.books().attempts.len());
        assert_eq!((seen, rig.effects().len()), ((state, attempts), effects), "{operation} {turn:?}");
        assert_eq!(rig.case(case).await.tasks.len(), usize::from(state == Unknown));
    }
}

#[tokio::test]
async fn cancelling_never_hides_a_call_that_may_have_happened() {
    let rig = Rig::new("steps: [{ id: mail, action: bank.mail, with: { repeatable: true } }]").await;
    rig.bank.books().script.push_back(Turn::ActsAndFallsSilent);
    let (case, sam) = (rig.open("sam", json!({})).await, rig.web("sam").await);
    rig.approve("ann", case).await.unwrap();
    rig.platform().cancel(&sam, case, "No longer needed.").await.unwrap();
    rig.pass(HOUR).await;
    assert_eq!(rig.task(case).await.kind, TaskKind::OutcomeUnknown);
    refused(rig.platform().reopen(&sam, case, None).await, 409, "not yet known");

    rig.resolve(case, Resolution::Happened).await;
    rig.platform().reopen(&sam, case, None).await.unwrap();
    rig.idle().await;
    assert_eq!(rig.case(case).await.outcome.as_deref(), Some("completed"));
    assert_eq!(rig.bank.books().attempts.len(), 1);
}

#[tokio::test]
async fn a_loop_takes_no_new_list_over_an_item_that_happened_after_it_was_cancelled() {
    let workflow = "steps:
      - { id: list, task: { form: { type: object, properties: { all: { type: array } } } } }
      - id: lines
        depends_on: [list]
        each:
          items: ${{ steps.list.output.all }}
          max: 2
          steps: [{ id: mail, action: bank.mail, with: { to: '${{ item }}' } }]";
    let rig = Rig::new(workflow).await;
    let (platform, case, sam) = (rig.platform(), rig.open("sam", json!({})).await, rig.web("sam").await);
    platform.complete_task(&sam, rig.task(case).await.id, &json!({ "all": ["a"] })).await.unwrap();
    rig.bank.books().script.push_back(Turn::ActsAndFallsSilent);
    rig.approve("ann", case).await.unwrap();
    platform.cancel(&sam, case, "").await.unwrap();
    rig.resolve(case, Resolution::Happened).await;

    let reopen = async |from: &str| platform.reopen(&sam, case, Some(&from.parse().unwrap())).await;
    refused(reopen("list").await, 409, "`lines.0.mail` was carried out");
    reopen("lines.0.mail").await.unwrap();
    reopen("list").await.unwrap();
    platform.complete_task(&sam, rig.task(case).await.id, &json!({ "all": ["b", "a"] })).await.unwrap();
    assert_eq!((rig.case(case).await.actions.len(), rig.effects().len()), (1, 1));
}

#[tokio::test]
async fn a_connectors_read_needs_no_approval_and_is_retried() {
    let rig = Rig::new("steps: [{ id: ask, tool: bank.balance }]").await;
    rig.bank.books().script.push_back(Turn::FallsSilent);
    let case = rig.open("sam", json!({})).await;
    rig.pass(HOUR).await;
    assert_eq!(rig.case(case).await.steps[0].output.as_deref(), Some(&json!({ "receipt": 0 })));
}

#[tokio::test]
async fn a_held_action_names_the_switch_that_still_holds_it() {
    let rig = Rig::new(MAIL).await;
    rig.change(json!({ "change": "stop", "target": "all" })).await;
    let case = rig.open("sam", json!({})).await;
    rig.approve("ann", case).await.unwrap();
    rig.change(json!({ "change": "stop", "target": "connector:bank" })).await;
    rig.change(json!({ "change": "resume", "target": "all" })).await;
    assert!(rig.case(case).await.steps[0].note.as_ref().unwrap().contains("connector:bank"));
    assert_eq!(rig.entries(case, "step.held").await.len(), 2);
}
