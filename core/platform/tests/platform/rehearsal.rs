//! What a change would have done to past cases.

use std::collections::BTreeSet;

use countersign_platform::*;
use countersign_types::Id;
use serde_json::{Value, json};

use crate::rig::*;

const WORKFLOW: &str = "steps:
  - { id: draft, model: ./skills/draft, with: { about: '${{ settings.greeting }}' } }
  - { id: tiny, depends_on: [draft], when: '${{ input.amount * 10 < settings.cut_off }}', end: too_small }
  - id: mail
    depends_on: [draft]
    action: bank.mail
    with: { to: office, text: '${{ settings.closing }}' }
    risk: [{ when: '${{ input.amount > settings.cut_off }}', to: high, because: It is large. }]
  - { id: pause, depends_on: [mail], wait: { for: 1h } }
  - { id: note, depends_on: [pause], when: '${{ input.amount % 2 == 0 }}', action: bank.note, with: { to: office } }";
const AMOUNTS: [u64; 12] = [50, 99, 150, 153, 400, 501, 700, 999, 1001, 1500, 2100, 5000];

/// Runs a case for each amount. People reject the mail for a multiple of three, and approve all else.
async fn run_all(rig: &Rig) -> Vec<CaseView> {
    let mut cases = Vec::new();
    for amount in AMOUNTS {
        let case = rig.open("sam", json!({ "amount": amount })).await;
        for _ in 0..2 {
            let last =
                rig.case(case).await.actions.pop().filter(|action| action.state == ActionState::Pending);
            if let Some(action) = last {
                let rejects = amount % 3 == 0 && action.step.as_str() == "mail";
                rig.decide("ann", case, if rejects { Verdict::Reject } else { Verdict::Approve })
                    .await
                    .unwrap();
            }
            rig.pass(HOUR).await;
        }
        cases.push(rig.case(case).await);
    }
    cases
}

async fn rehearse(rig: &Rig, changes: &Value) -> RehearsalView {
    let changes = serde_json::from_value(changes.clone()).unwrap();
    rig.operator.rehearse("test", &changes, None, |_, _| {}).await.unwrap()
}

#[tokio::test]
async fn a_rehearsal_agrees_with_really_running_the_cases() {
    let rig = Rig::new(WORKFLOW).await;
    let past = run_all(&rig).await;
    let effects = rig.effects().len();
    let unchanged = rehearse(&rig, &json!({})).await;
    assert_eq!(unchanged.findings, Findings { compared: 12, ..Findings::default() });
    assert_eq!(unchanged.summary, ["In 12 past cases, this makes no difference."]);

    for changes in [
        json!({ "values": { "cut_off": 2000 }, "oversight": { "autonomy": "autopilot" } }),
        json!({ "values": { "cut_off": 600, "closing": "Bye" }, "oversight": { "autonomy": "paired" } }),
    ] {
        let (rehearsed, real) = (rehearse(&rig, &changes).await, Rig::new(WORKFLOW).await);
        real.set(changes).await;
        let real = run_all(&real).await;
        let pairs = || past.iter().zip(&real);
        let course = |case: &CaseView| {
            let acts = case
                .actions
                .iter()
                .map(|act| (act.step.clone(), act.risk, act.waiver.is_some(), act.payload.clone()));
            (case.outcome.clone(), acts.collect::<Vec<_>>())
        };
        let differing: BTreeSet<Id> =
            pairs().filter(|(a, b)| course(a) != course(b)).map(|(a, _)| a.id).collect();
        assert_eq!(rehearsed.cases.iter().map(|case| case.case_id).collect::<BTreeSet<_>>(), differing);
        assert_eq!(
            rehearsed.findings.outcomes_changed,
            pairs().filter(|(a, b)| a.outcome != b.outcome).count()
        );
        let acts = pairs().flat_map(|(a, b)| a.actions.iter().zip(&b.actions));
        let freed: Vec<_> = acts.clone().filter(|(a, b)| a.waiver.is_none() && b.waiver.is_some()).collect();
        assert_eq!(rehearsed.findings.approvals_removed, freed.len());
        let rejected = freed.iter().filter(|(a, _)| a.state == ActionState::Rejected);
        assert_eq!(rehearsed.findings.had_been_rejected, rejected.count());
        assert_eq!(
            rehearsed.findings.approvals_added,
            acts.filter(|(a, b)| a.waiver.is_some() && b.waiver.is_none()).count()
        );
    }

    let looser = rehearse(&rig, &json!({ "oversight": { "autonomy": "autopilot" } })).await;
    assert_eq!(
        looser.summary,
        [
            "In 12 past cases, this changes 4 outcomes; removes 6 approvals, 4 of which people had rejected; adds 1 action."
        ]
    );
    assert_eq!(rig.effects().len(), effects);
}

#[tokio::test]
async fn what_needs_a_new_model_call_is_counted_apart_and_an_admin_sees_only_cases_that_they_may_read() {
    let rig = Rig::new(WORKFLOW).await;
    let case = rig.open("sam", json!({ "amount": 500 })).await;
    let apart = Findings { need_a_model: 1, ..Findings::default() };
    assert_eq!(rehearse(&rig, &json!({ "values": { "greeting": "Hi" } })).await.findings, apart);

    let mut files = package(&WORKFLOW.replace("* 10 <", "<"));
    let upgrade = async |files| {
        rig.operator.rehearse("test", &Chosen::default(), Some(files), |_, _| {}).await.unwrap()
    };
    assert_eq!(
        upgrade(files.clone()).await.cases[0].changes,
        ["The outcome is “too_small” instead of “still open”.", "`mail` is not proposed."]
    );
    files
        .entry("skills/draft/skill.yaml".to_owned())
        .and_modify(|text| *text = text.replace("Write a", "Write one"));
    assert_eq!(upgrade(files).await.findings, apart);

    let changes = serde_json::from_value(json!({ "values": { "cut_off": 100 } })).unwrap();
    refused(rig.platform().rehearse(&rig.web("sam").await, "test", &changes).await, 403, "admin");
    rig.add("eve", "admins staff").await;
    for (admin, listed) in [("ada", vec![]), ("eve", vec![case])] {
        let actor = rig.web(admin).await;
        let seen = loop {
            let seen = rig.platform().rehearse(&actor, "test", &changes).await.unwrap();
            if seen.finished {
                break seen;
            }
        };
        assert_eq!((seen.findings.risks_raised, seen.cases.len() + seen.unlisted), (1, 1));
        assert_eq!(seen.cases.iter().map(|case| case.case_id).collect::<Vec<_>>(), listed);
    }
}

#[tokio::test]
async fn steps_that_an_early_end_cut_off_run_as_new_ones() {
    let rig = Rig::new(WORKFLOW).await;
    rig.open("sam", json!({ "amount": 50 })).await;
    assert_eq!(
        rehearse(&rig, &json!({ "values": { "cut_off": 100 } })).await.cases[0].changes,
        [
            "The outcome is “completed” instead of “too_small”.",
            "`mail` is new, and waits for approval.",
            "`note` is new, and runs by itself."
        ]
    );
}

#[tokio::test]
async fn a_broken_golden_rule_keeps_an_action_waiting_in_a_rehearsal_too() {
    let mut files = package(WORKFLOW);
    let guide = "{ skills: [draft], rules: [{ id: first, kind: golden, rule: Be first., why: why.md,
        check: { invariant: { expr: \"output.text == 'draft 1'\" } } }] }";
    files.extend([("guides/a.yaml".into(), guide.into()), ("corpus/why.md".into(), "It is best.".into())]);
    let rig = Rig::with(files).await;
    let kept_the_rule = rig.open("sam", json!({ "amount": 501 })).await;
    rig.open("sam", json!({ "amount": 501 })).await;
    let rehearsed = rehearse(&rig, &json!({ "oversight": { "autonomy": "autopilot" } })).await;
    assert_eq!(Vec::from_iter(rehearsed.cases.iter().map(|case| case.case_id)), [kept_the_rule]);
}
