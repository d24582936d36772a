//! The risk table.

use std::time::Duration;

use countersign_platform::{ActionState::*, *};
use serde_json::json;

use crate::rig::*;

#[tokio::test]
async fn a_maker_approves_medium_but_never_high_by_any_route() {
    let rig = Rig::new(MAIL).await;
    assert_eq!(rig.approve("max", rig.open("max", json!({})).await).await.unwrap(), Approved);

    let reviewed = format!(
        "{PAYMENT}\n    review: {{ subject: Supplier, reason: It is due., evidence: [The invoice] }}"
    );
    assert_eq!(rig.install(package(&reviewed)).await, None);
    let case = rig.open("max", json!({ "amount": 5 })).await;
    let action = rig.action(case).await;
    refused(rig.approve("max", case).await, 403, "helped to make");
    refused(rig.decide_as(&rig.token("max").await, &action, Verdict::Approve).await, 403, "helped to make");
    let listed = rig
        .platform()
        .approve_many(&rig.web("max").await, &[(action.id, action.digest.to_string())], true)
        .await;
    refused(listed.unwrap().remove(0), 403, "helped to make");
    assert_eq!((rig.inbox("max").await, rig.inbox("ann").await, rig.effects().len()), (0, 1, 1));

    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects().len(), 2);
}

#[tokio::test]
async fn whoever_typed_a_value_that_fed_the_proposal_is_a_maker_and_nobody_else() {
    let workflow = "steps:
      - { id: sum, task: { form: { type: object, required: [amount], properties: { amount: { type: integer } } } } }
      - { id: aside, task: { form: { type: object } } }
      - { id: pay, depends_on: [sum, aside], action: bank.pay, with: { amount: '${{ steps.sum.output.amount }}' } }";
    let rig = Rig::new(workflow).await;
    let case = rig.open("sam", json!({})).await;
    for (name, values) in [("ann", json!({ "amount": 7 })), ("art", json!({}))] {
        rig.platform().complete_task(&rig.web(name).await, rig.task(case).await.id, &values).await.unwrap();
    }
    refused(rig.approve("ann", case).await, 403, "helped to make");
    rig.approve("art", case).await.unwrap();
    assert_eq!(rig.effects(), [json!({ "amount": 7 })]);
}

#[tokio::test]
async fn a_small_team_can_let_makers_approve_high_but_not_critical() {
    let rig = Rig::new(PAYMENT).await;
    let (small, large) =
        (rig.open("max", json!({ "amount": 5 })).await, rig.open("max", json!({ "amount": 5000 })).await);
    rig.set(json!({ "oversight": { "makers_may_approve": true } })).await;
    assert_eq!(rig.inbox("max").await, 1);
    rig.approve("max", small).await.unwrap();
    assert_eq!(rig.entries(small, "action.decided").await[0]["by_maker"], true);
    refused(rig.approve("max", large).await, 403, "helped to make");
}

#[tokio::test]
async fn critical_needs_two_distinct_people_freshly_signed_in_on_the_web() {
    let rig = Rig::new(PAYMENT).await;
    let case = rig.open("sam", json!({ "amount": 1001 })).await;
    let action = rig.action(case).await;
    assert_eq!(
        (action.risk, &action.why[..]),
        (Risk::Critical, &["It is above the cut-off.".to_owned()][..])
    );
    refused(
        rig.decide_as(&rig.token("ann").await, &action, Verdict::Approve).await,
        403,
        "never with a token",
    );
    let earlier = rig.web("ann").await;
    rig.pass(Duration::from_secs(11 * 60)).await;
    refused(rig.decide_as(&earlier, &action, Verdict::Approve).await, 403, "Sign in again");

    assert_eq!(rig.approve("ann", case).await.unwrap(), Pending);
    refused(rig.approve("ann", case).await, 409, "second person");
    assert_eq!((rig.inbox("ann").await, rig.inbox("art").await, rig.effects().len()), (0, 1, 0));
    rig.pass(HOUR).await;
    rig.approve("art", case).await.unwrap();
    assert_eq!(rig.effects().len(), 1);
}

#[tokio::test]
async fn a_first_vote_lapses_with_its_voter_and_does_not_come_back() {
    let rig = Rig::new(PAYMENT).await;
    let case = rig.open("sam", json!({ "amount": 5000 })).await;
    rig.approve("ann", case).await.unwrap();
    for change in ["suspend", "reinstate"] {
        rig.operator
            .change(serde_json::from_value(json!({ "change": change, "email": email("ann") })).unwrap())
            .await
            .unwrap();
    }
    assert_eq!(rig.approve("art", case).await.unwrap(), Pending);
    assert_eq!(rig.effects().len(), 0);
    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects().len(), 1);
}

#[tokio::test]
async fn a_lower_cut_off_raises_what_is_already_waiting() {
    let rig = Rig::new(PAYMENT).await;
    let case = rig.open("sam", json!({ "amount": 500 })).await;
    rig.set(json!({ "values": { "cut_off": 100 } })).await;
    refused(rig.approve("ann", case).await, 409, "has changed");
    assert_eq!((rig.action(case).await.risk, rig.effects().len()), (Risk::Critical, 0));
}

#[tokio::test]
async fn a_delegate_decides_in_their_dates_and_nobody_counts_twice() {
    let rig = Rig::new(PAYMENT).await;
    rig.add("sid", "staff").await;
    let now = rig.platform().now();
    let lend = async |from: &str, to: &str| {
        let new = NewDelegation {
            to: email(to),
            character: "test".to_owned(),
            starts_at: Some(now + HOUR),
            ends_at: now + HOUR * 3,
        };
        rig.platform().delegate(&rig.web(from).await, &new).await
    };
    refused(lend("sam", "sue").await, 403, "approvers may delegate");
    refused(lend("ann", "ada").await, 422, "staff");
    refused(lend("ann", "art").await, 422, "only once");
    for (from, to) in [("ann", "sue"), ("ann", "sid"), ("art", "sue"), ("ann", "sam")] {
        lend(from, to).await.unwrap();
    }
    let case = rig.open("sam", json!({ "amount": 5000 })).await;
    refused(rig.approve("sue", case).await, 403, "not an approver");

    rig.pass(HOUR).await;
    refused(rig.approve("sam", case).await, 403, "helped to make");
    assert_eq!(rig.inbox("sue").await, 1);
    rig.approve("sue", case).await.unwrap();
    assert_eq!(rig.action(case).await.votes[0].standing_in_for.as_deref(), Some("ann"));
    for again in ["sue", "sid", "ann"] {
        refused(rig.approve(again, case).await, 409, "second person");
    }
    rig.pass(HOUR * 2).await;
    refused(rig.approve("sid", rig.open("sam", json!({ "amount": 1 })).await).await, 403, "not an approver");
    rig.approve("art", case).await.unwrap();
    assert_eq!(rig.effects().len(), 1);
}

#[tokio::test]
async fn a_batch_stops_at_medium_and_a_reviewed_list_at_high() {
    let workflow = "steps:
      - { id: mail, action: bank.mail, with: { to: a } }
      - { id: stale, action: bank.mail, with: { to: b } }
      - { id: bare, action: bank.pay, with: { to: c } }
      - { id: listed, action: bank.pay, with: { to: d }, review: &row { subject: '${{ payload.to }}', reason: Due., evidence: [Invoice] } }
      - { id: grave, action: bank.pay, risk: critical, with: { to: e }, review: *row }";
    let rig = Rig::new(workflow).await;
    let actions = rig.case(rig.open("sam", json!({})).await).await.actions;
    assert_eq!(actions[3].review.as_ref().unwrap().subject, "d");
    let mut seen: Vec<_> = actions.iter().map(|action| (action.id, action.digest.to_string())).collect();
    seen[1].1 = seen[0].1.clone();

    for (reviewed, expected) in [(false, [200, 409, 403, 403, 403]), (true, [409, 409, 403, 200, 403])] {
        let results = rig.platform().approve_many(&rig.web("ann").await, &seen, reviewed).await.unwrap();
        assert_eq!(
            results
                .iter()
                .map(|result| result.as_ref().map_or_else(Error::status, |_| 200))
                .collect::<Vec<_>>(),
            expected
        );
    }
    rig.idle().await;
    assert_eq!(rig.effects(), [json!({ "to": "a" }), json!({ "to": "d" })]);
}

#[tokio::test]
async fn what_may_happen_twice_is_not_approved_from_a_list() {
    let rig = Rig::new("steps: [{ id: mail, action: bank.mail, with: { to: a } }]").await;
    rig.bank.books().script.push_back(Turn::ActsAndFallsSilent);
    let case = rig.open("sam", json!({})).await;
    rig.approve("ann", case).await.unwrap();
    rig.pass(HOUR).await;
    rig.resolve(case, Resolution::SendAgain).await;
    let action = rig.action(case).await;
    let seen = [(action.id, action.digest.to_string())];
    let listed = rig.platform().approve_many(&rig.web("ann").await, &seen, false).await;
    refused(listed.unwrap().remove(0), 403, "comes with a note");
    let rows =
        rig.platform().approvals(&rig.web("ann").await, &Default::default(), &Default::default()).await;
    assert!(matches!(&rows.unwrap().items[..], [row] if !row.listable));
    rig.decide("ann", case, Verdict::RequestChanges).await.unwrap();
    assert!(rig.action(case).await.note.unwrap().contains("makes it happen twice"));
    rig.approve("ann", case).await.unwrap();
}

#[tokio::test]
async fn an_alarm_says_when_nobody_is_left_to_approve() {
    let rig = Rig::new(PAYMENT).await;
    let case = rig.open("max", json!({ "amount": 5000 })).await;
    assert_eq!(rig.alarms().await, "");
    let view = rig.platform().approval(&rig.web("ann").await, rig.action(case).await.id).await.unwrap();
    assert!(view.edit_leaves_too_few && view.approvers.len() == 2);

    rig.change(json!({ "change": "suspend", "email": email("art") })).await;
    assert!(
        rig.alarms()
            .await
            .contains("Too few people are left who could approve a critical-risk action of test")
    );
}
