//! Translations for approvers.

use countersign_platform::*;
use serde_json::json;

use crate::rig::*;

const LETTER: &str =
    "steps: [{ id: mail, action: bank.mail, with: { to: office, text: '${{ input.text }}' } }]";
const GERMAN: &str =
    "Wir leeren Ihre Tonne bis zum Freitag, und zwar die Nummern 1 und 2. Vielen Dank für die Nachricht.";

#[tokio::test]
async fn a_translation_is_neither_bound_nor_sent_and_does_not_outlive_an_edit() {
    let rig = Rig::new(LETTER).await;
    let case = rig.open("sam", json!({ "text": GERMAN })).await;
    let (platform, ann, before) = (rig.platform(), rig.web("ann").await, rig.action(case).await);
    let renderings = async |actor| {
        let passages = platform.passages(actor, before.id).await.unwrap();
        Vec::from_iter(passages.into_iter().map(|passage| passage.rendering))
    };
    let done = |text: &str| Rendering::Done { text: text.to_owned(), model: "drafter".to_owned() };
    assert_eq!(renderings(&ann).await, [Rendering::NotAsked, Rendering::NotAsked]);
    refused(platform.translate(&rig.web("ada").await, before.id).await, 404, "case");

    for _ in 0..2 {
        platform.translate(&ann, before.id).await.unwrap();
        rig.idle().await;
    }
    assert_eq!(renderings(&ann).await, [done("draft 1"), done("draft 1")]);
    assert_eq!(rig.model.asked.lock().len(), 1);
    assert_eq!(rig.action(case).await.digest, before.digest);

    refused(platform.set_own_language(&ann, "xx").await, 422, "language");
    platform.set_own_language(&rig.web("art").await, "de").await.unwrap();
    let art = rig.web("art").await;
    assert_eq!(renderings(&art).await, []);

    let edited =
        json!({ "to": "office", "text": "Wir können Ihre Tonne in dieser Woche leider nicht mehr leeren." });
    rig.edit("art", case, edited.clone()).await.unwrap();
    assert_eq!(renderings(&ann).await, [Rendering::NotAsked, done("draft 1")]);
    // The model's next answer holds a 2, and this text has no number.
    platform.translate(&ann, before.id).await.unwrap();
    rig.idle().await;
    assert!(matches!(renderings(&ann).await[0], Rendering::Failed { .. }));

    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects(), [edited]);
}

#[tokio::test]
async fn a_step_moves_the_deadline() {
    let steps = "steps:
  - { id: mail, action: bank.mail, with: { to: office } }
  - { id: due, action: internal.set_deadline, with: { within: 3h } }";
    let rig = Rig::new(steps).await;
    let case = rig.case(rig.open("sam", json!({})).await).await;
    assert_eq!(case.due_at, Some(case.opened_at + 3 * HOUR));
    let (ann, filter, page) = (rig.web("ann").await, Default::default(), Default::default());
    let inbox = rig.platform().approvals(&ann, &filter, &page).await.unwrap();
    assert_eq!(Vec::from_iter(inbox.items.iter().map(|row| Some(row.due_at))), [case.due_at]);
}

#[tokio::test]
async fn a_hosted_model_translates_nothing_for_a_character_that_keeps_to_local_ones() {
    let mut rig = Rig::new(LETTER).await;
    rig.model = Drafter::hosted();
    rig.restart().await;
    rig.set(json!({ "oversight": { "local_models_only": true } })).await;
    let action = rig.action(rig.open("sam", json!({ "text": GERMAN })).await).await;
    refused(rig.platform().translate(&rig.web("ann").await, action.id).await, 409, "only local models");
}
