use countersign_engine::{Ending, EngineError, Event};
use countersign_types::{Contents, Entropy};
use serde_json::json;

use crate::{Case, expect, retry};

const CHAIN: &str = "
  - { id: greet, set: { text: 'Hello ${{ input.name }}' } }
  - { id: first, depends_on: [greet], action: mail.send, with: { text: '${{ steps.greet.output.text }}' } }
  - id: second
    depends_on: [first]
    action: mail.send
    with: { after: '${{ steps.first.output.n + 1 }}', case: '${{ case.id }}', was: '${{ steps.greet.status }}' }";

#[test]
fn outputs_flow_to_later_steps() {
    let mut case = Case::new(CHAIN);
    expect(case.send(Event::Opened), &["greet succeeded", r#"start first {"text":"Hello Ada"}"#]);
    expect(
        case.end("first", Ending::Succeeded(json!({"n": 1}))),
        &["first succeeded", r#"start second {"after":2,"case":"c1","was":"succeeded"}"#],
    );
    expect(case.end("second", Ending::Succeeded(json!({}))), &["second succeeded", "done: completed"]);
    let first = case.run.get(&"first".parse().unwrap()).unwrap();
    assert_eq!(
        (first.started_at.micros(), first.ended_at.unwrap().micros(), first.settings_version),
        (1, 2, 1)
    );
}

#[test]
fn what_depends_on_a_rejected_action_is_skipped() {
    let mut case = Case::new(CHAIN);
    case.send(Event::Opened).unwrap();
    expect(case.end("first", Ending::Rejected), &["first rejected", "second skipped", "done: rejected"]);
}

#[test]
fn events_that_do_not_fit_are_refused() {
    let mut case = Case::new(CHAIN);
    case.send(Event::Opened).unwrap();
    assert!(matches!(case.send(Event::Opened), Err(EngineError::AlreadyOpened)));
    for step in ["greet", "second", "unknown"] {
        assert!(matches!(case.end(step, Ending::Succeeded(json!({}))), Err(EngineError::NotRunning(_))));
        assert!(matches!(case.send(retry(step)), Err(EngineError::NotRunning(_))));
    }
    case.contents = Contents::new([], Entropy::from_seed([8; 32]));
    assert!(matches!(case.end("first", Ending::Failed), Err(EngineError::Content(_))));
    expect(case.send(Event::Cancel), &["withdraw first", "first cancelled", "second cancelled", "cancelled"]);
    assert!(matches!(case.send(Event::Cancel), Err(EngineError::Closed)));
}

#[test]
fn a_missing_value_holds_the_step_until_it_is_retried_or_given_up() {
    let steps = "[{ id: send, when: \"settings.names.ada != 'reject'\", action: mail.send }]";
    let stuck = "stuck send: cannot evaluate `settings.names.ada != 'reject'`: `ada` has no value";
    let mut case = Case::new(steps);
    expect(case.send(Event::Opened), &[stuck]);
    assert!(matches!(case.end("send", Ending::Succeeded(json!({}))), Err(EngineError::NeverStarted(_))));
    expect(case.send(retry("send")), &[stuck]);
    case.settings = json!({"names": {"ada": "accept"}});
    expect(case.send(retry("send")), &["start send {}"]);
    assert_eq!(case.run.steps().next().unwrap().1.settings_version, 4);
    expect(case.end("send", Ending::Succeeded(json!({}))), &["send succeeded", "done: completed"]);

    let mut case = Case::new(steps);
    case.send(Event::Opened).unwrap();
    expect(case.end("send", Ending::Failed), &["send failed", "done: failed"]);
}

#[test]
fn end_withdraws_what_runs_and_starts_nothing_more() {
    let mut case = Case::new(
        "
  - { id: a, action: mail.send }
  - { id: b, action: mail.send }
  - { id: c, depends_on: [a], action: mail.send }
  - { id: stop, depends_on: [a], end: enough }",
    );
    expect(case.send(Event::Opened), &["start a {}", "start b {}"]);
    expect(
        case.end("a", Ending::Succeeded(json!({}))),
        &["a succeeded", "stop succeeded", "withdraw b", "b cancelled", "c cancelled", "done: enough"],
    );
}
