use countersign_blocks::Risk;
use countersign_engine::{Assessment, Facts, Review, assess, review};
use countersign_packages::StepKind;
use serde_json::{Value, json};

use crate::{Case, again::rework};

const PAY: &str = "
  - { id: read, model: ./skills/write, with: { text: a } }
  - { id: note, depends_on: [read], action: mail.send, with: { text: '${{ steps.read.output.odd }}' } }
  - id: pay
    depends_on: [read]
    action: mail.send
    risk:
      - { when: 'payload.amount > 100', to: critical, because: Large. }
      - { when: steps.read.output.odd, to: high, because: Odd. }
    review: { subject: '${{ input.name }}', reason: 'Pay ${{ payload.amount }}', evidence: ['${{ case.id }}'] }";

/// Judges `pay` in `case` by the rules in `rules`.
fn judge(rules: &Case, case: &Case, payload: Value) -> (Assessment, Option<Review>) {
    let StepKind::Action(spec) = &rules.workflow.get("pay").unwrap().kind else { panic!("not an action") };
    let (input, about, key) = (json!({"name": "Ada"}), json!({"id": "c1"}), "pay".parse().unwrap());
    let facts =
        Facts { input: &input, case: &about, settings: &case.settings, settings_version: 1, now: case.now };
    (
        assess(spec, &case.workflow, &case.run, &case.contents, &facts, &key, &payload),
        review(spec, &case.workflow, &case.run, &case.contents, &facts, &key, &payload),
    )
}

fn proposed(odd: bool) -> Case {
    let mut case = Case::opened(PAY);
    case.succeed("read", json!({"odd": odd})).unwrap();
    case
}

#[test]
fn rules_read_the_payload_and_apply_when_they_cannot_be_checked() {
    let case = proposed(false);
    let row = Review { subject: "Ada".into(), reason: "Pay 100".into(), evidence: vec!["c1".into()] };
    assert_eq!(
        judge(&case, &case, json!({"amount": 100})),
        (Assessment { risk: Risk::Medium, reasons: vec![] }, Some(row))
    );
    assert_eq!(
        judge(&case, &case, json!({"amount": 101})).0,
        Assessment { risk: Risk::Critical, reasons: vec!["Large.".into()] }
    );
    let reasons =
        vec!["Large. (This rule could not be checked, so it applies: `amount` has no value.)".into()];
    assert_eq!(judge(&case, &case, json!({})), (Assessment { risk: Risk::Critical, reasons }, None));
}

#[test]
fn a_rule_sees_what_the_action_was_proposed_from() {
    let mut case = proposed(true);
    case.send(rework("note")).unwrap();
    case.succeed("read", json!({"odd": false})).unwrap();
    assert_eq!(judge(&case, &case, json!({"amount": 1})).0.reasons, ["Odd."]);
}

#[test]
fn a_newer_rule_about_a_step_that_the_case_lacks_applies() {
    let newer = Case::new(
        "
  - { id: screen, tool: mail.look }
  - { id: pay, depends_on: [screen], action: mail.send, risk: [{ when: has(steps.screen.output), to: high, because: Hit. }] }",
    );
    assert_eq!(judge(&newer, &proposed(false), json!({})).0.risk, Risk::High);
}
