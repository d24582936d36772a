//! What may run without a person.

use countersign_platform::{ActionState::*, *};
use serde_json::json;

use crate::rig::*;

const EVERY_RISK: &str = "steps:
  - { id: draft, model: ./skills/draft, with: { about: rent } }
  - { id: low, action: bank.note, with: { to: '${{ settings.greeting }}', text: '${{ input.text }}' } }
  - { id: medium, action: bank.mail, with: { to: office } }
  - { id: high, action: bank.pay, with: { to: office } }
  - { id: by_input, action: bank.note, with: { to: '${{ input.text }}' } }
  - { id: by_model, depends_on: [draft], action: bank.note, with: { to: '${{ steps.draft.output.text }}' } }";

async fn ran_alone(rig: &Rig) -> Vec<String> {
    let actions = rig.case(rig.open("sam", json!({ "text": "x" })).await).await.actions;
    assert_eq!(actions.len(), 5);
    actions.iter().filter(|action| action.state != Pending).map(|action| action.step.to_string()).collect()
}

#[tokio::test]
async fn each_mode_waives_its_risks_and_never_a_steered_action() {
    let rig = Rig::new(EVERY_RISK).await;
    assert_eq!(ran_alone(&rig).await, ["low"]);
    rig.set(json!({ "oversight": { "autonomy": "autopilot" } })).await;
    assert_eq!(ran_alone(&rig).await, ["low", "medium"]);
    rig.set(json!({ "oversight": { "autonomy": "paired" } })).await;
    assert_eq!(ran_alone(&rig).await, [""; 0]);
    assert_eq!(rig.effects().len(), 3);
}

#[tokio::test]
async fn settings_cannot_pass_the_ceiling_and_a_lowered_ceiling_holds_at_once() {
    let rig = Rig::new(EVERY_RISK).await;
    rig.set(json!({ "oversight": { "autonomy": "autopilot" } })).await;
    let mut files = package(EVERY_RISK);
    files.entry("character.yaml".to_owned()).and_modify(|text| *text = text.replace("autopilot", "paired"));
    assert_eq!(rig.install(files).await, None);
    assert_eq!(ran_alone(&rig).await, [""; 0]);

    let changes = serde_json::from_value(json!({ "oversight": { "autonomy": "solo" } })).unwrap();
    let edit = SettingsEdit { character: "test".to_owned(), based_on: 1, changes };
    refused(rig.operator.change(Change::Settings(edit)).await, 422, "oversight.autonomy");
}

#[tokio::test]
async fn a_waived_action_that_is_held_needs_a_person_once_autonomy_falls() {
    let rig = Rig::new("steps: [{ id: low, action: bank.note, with: { to: office } }]").await;
    rig.change(json!({ "change": "stop", "target": "all" })).await;
    let case = rig.open("sam", json!({})).await;
    rig.set(json!({ "oversight": { "autonomy": "paired" } })).await;
    rig.change(json!({ "change": "resume", "target": "all" })).await;
    assert_eq!((rig.action(case).await.state, rig.effects().len()), (Pending, 0));
}

#[tokio::test]
async fn a_rejected_step_does_not_run_alone_when_it_is_reopened() {
    let rig = Rig::new(MAIL).await;
    let case = rig.open("sam", json!({})).await;
    rig.decide("ann", case, Verdict::Reject).await.unwrap();
    rig.set(json!({ "oversight": { "autonomy": "autopilot" } })).await;
    rig.platform().reopen(&rig.web("sam").await, case, None).await.unwrap();
    rig.idle().await;
    assert_eq!((rig.action(case).await.state, rig.effects().len()), (Pending, 0));
}

#[tokio::test]
async fn an_upgrade_that_widens_the_bounds_loosens_nothing_by_itself() {
    let mut strict = package(EVERY_RISK);
    strict.entry("character.yaml".to_owned()).and_modify(|text| {
        *text = text.replace("autopilot", "paired") + "privacy: { local_models_only: true }"
    });
    let rig = Rig::with(strict.clone()).await;
    // First from the default mode, and then from one that admins had chosen before the ceiling fell.
    for _ in 0..2 {
        assert_eq!(ran_alone(&rig).await, [""; 0]);
        let unchanged = Chosen::default();
        let rehearsed = rig.operator.rehearse("test", &unchanged, Some(package(EVERY_RISK)), |_, _| {}).await;
        assert_eq!(rehearsed.unwrap().findings.approvals_removed, 0);
        assert_eq!(rig.install(package(EVERY_RISK)).await, None);
        assert_eq!(ran_alone(&rig).await, [""; 0]);
        assert!(rig.operator.settings("test").await.unwrap().oversight.local_models_only);

        rig.set(json!({ "oversight": { "autonomy": "autopilot", "local_models_only": false } })).await;
        assert_eq!(ran_alone(&rig).await, ["low", "medium"]);
        assert_eq!(rig.install(strict.clone()).await, None);
    }
    rig.operator.ledger().verify().await.unwrap();
}

#[tokio::test]
async fn an_upgrade_lengthens_retention_but_never_shortens_it() {
    let keeping = |days: u32| {
        let mut files = package(EVERY_RISK);
        let privacy = format!("privacy: {{ retention_days: {days} }}");
        files.entry("character.yaml".to_owned()).and_modify(|text| text.push_str(&privacy));
        files
    };
    for (before, after, in_force) in [(0, 30, 0), (90, 30, 90), (30, 90, 90), (30, 0, 0)] {
        let rig = Rig::with(keeping(before)).await;
        assert_eq!(rig.install(keeping(after)).await, None);
        assert_eq!(rig.operator.settings("test").await.unwrap().oversight.retention_days, in_force);
    }
}
