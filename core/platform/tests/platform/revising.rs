//! Edits, and requests for changes.

use countersign_platform::{ActionState::*, *};
use serde_json::json;

use crate::rig::*;

#[tokio::test]
async fn an_edit_lapses_votes_makes_a_maker_and_is_assessed_again() {
    let rig = Rig::new(PAYMENT).await;
    let case = rig.open("sam", json!({ "amount": 5000 })).await;
    let original = rig.action(case).await;
    rig.approve("art", case).await.unwrap();

    refused(rig.edit("sam", case, json!({ "amount": 1 })).await, 403, "not an approver");
    refused(rig.edit("ann", case, json!({ "amount": "lots" })).await, 422, "`payload.amount`");
    rig.edit("ann", case, json!({ "amount": 500 })).await.unwrap();
    let edited = rig.action(case).await;
    assert_eq!(
        (edited.risk, edited.votes.len(), edited.unedited),
        (Risk::High, 0, Some(original.payload.clone()))
    );
    refused(rig.decide_as(&rig.web("max").await, &original, Verdict::Approve).await, 409, "has changed");
    refused(rig.approve("ann", case).await, 403, "helped to make");

    rig.edit("ann", case, json!({ "amount": 9000 })).await.unwrap();
    assert_eq!(rig.approve("art", case).await.unwrap(), Pending);
    rig.approve("max", case).await.unwrap();
    assert_eq!(rig.effects(), [json!({ "amount": 9000 })]);
}

#[tokio::test]
async fn after_an_edit_the_original_is_never_tried_again() {
    let mut rig = Rig::new(MAIL).await;
    let case = rig.open("sam", json!({})).await;
    rig.edit("ann", case, json!({ "to": "edited" })).await.unwrap();
    rig.bank.books().script.extend([Turn::Busy { seconds: 5 }, Turn::Refuses]);
    rig.approve("ann", case).await.unwrap();
    rig.restart().await;
    rig.pass(HOUR).await;
    rig.resolve(case, Resolution::Retry).await;

    let attempts = rig.bank.books().attempts.clone();
    assert!(
        attempts.len() == 3
            && attempts
                .iter()
                .all(|attempt| attempt.payload["to"] == "edited" && attempt.key == attempts[0].key)
    );
}

#[tokio::test]
async fn a_refused_action_can_be_corrected_and_goes_under_a_new_key() {
    let rig = Rig::new(MAIL).await;
    let case = rig.open("sam", json!({})).await;
    rig.bank.books().script.push_back(Turn::Refuses);
    rig.approve("ann", case).await.unwrap();
    rig.resolve(case, Resolution::Review).await;
    rig.edit("ann", case, json!({ "to": "right" })).await.unwrap();
    rig.approve("ann", case).await.unwrap();

    let attempts = rig.bank.books().attempts.clone();
    assert_ne!(attempts[0].key, attempts[1].key);
    assert_eq!(rig.effects(), [json!({ "to": "right" })]);
}

#[tokio::test]
async fn asking_for_changes_runs_the_model_again_with_the_comment_a_bounded_number_of_times() {
    let workflow = "steps:
      - { id: draft, model: ./skills/draft, with: { about: rent } }
      - { id: pay, depends_on: [draft], action: bank.pay, with: { text: '${{ steps.draft.output.text }}' } }";
    let rig = Rig::new(workflow).await;
    let case = rig.open("sam", json!({})).await;
    let first = rig.action(case).await;
    for _ in 0..3 {
        assert_eq!(rig.decide("ann", case, Verdict::RequestChanges).await.unwrap(), ChangesRequested);
    }
    refused(rig.decide("ann", case, Verdict::RequestChanges).await, 409, "3 times");
    refused(rig.decide_as(&rig.web("art").await, &first, Verdict::Approve).await, 409, "replaces this one");
    let asked = rig.model.asked.lock().clone();
    assert_eq!(
        asked.iter().map(|prompt| prompt.contains("Be briefer.")).collect::<Vec<_>>(),
        [false, true, true, true]
    );

    // Asking for changes makes nobody a maker.
    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects(), [json!({ "text": "draft 4" })]);
    assert_eq!(rig.case(case).await.outcome.as_deref(), Some("completed"));
}
