use countersign_engine::{Ending, Event, StepKey, feeders, outline};
use serde_json::json;

use crate::{Case, expect, reply, retry};

pub const LINES: &str = "
  - { id: read, model: ./skills/write, with: { text: a } }
  - id: lines
    depends_on: [read]
    each:
      items: ${{ steps.read.output.lines }}
      as: line
      max: 2
      steps:
        - { id: label, set: { text: '${{ index }}:${{ line }}' } }
        - { id: post, depends_on: [label], action: mail.send, with: { text: '${{ steps.label.output.text }}' } }
  - id: sum
    depends_on: [lines]
    trigger_rule: all_done
    task: { form: { type: object } }
    with: { all: '${{ steps.lines.output.items.map(i, i.post) }}' }";

fn words(keys: Vec<StepKey>) -> String {
    keys.iter().map(StepKey::as_str).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_runs_side_by_side_and_shows_a_rejection() {
    let mut case = Case::opened(LINES);
    assert_eq!(words(outline(&case.workflow, &case.run)), "read lines sum");
    case.succeed("read", json!({"lines": ["a", "b"]})).unwrap();
    assert_eq!(
        words(outline(&case.workflow, &case.run)),
        "read lines lines.0.label lines.0.post lines.1.label lines.1.post sum"
    );
    assert_eq!(
        words(feeders(&case.workflow, &case.run, &"lines.1.post".parse().unwrap())),
        "read lines.1.label"
    );
    expect(case.end("lines.1.post", Ending::Rejected), &["lines.1.post rejected"]);
    let sum = r#"start sum {"all":[{"output":{"n":1},"status":"succeeded"},{"status":"rejected"}]}"#;
    expect(case.succeed("lines.0.post", json!({"n": 1})), &["lines.0.post succeeded", "lines rejected", sum]);
    assert_eq!(feeders(&case.workflow, &case.run, &"sum".parse().unwrap()).len(), 6);
    expect(case.succeed("sum", json!({})), &["sum succeeded", "done: rejected"]);
}

#[test]
fn a_list_may_be_empty_but_not_too_long() {
    let read = |lines| Case::opened(LINES).succeed("read", json!({"lines": lines}));
    expect(read(json!([])), &["read succeeded", "lines succeeded", r#"start sum {"all":[]}"#]);
    expect(
        read(json!([1, 2, 3])),
        &["read succeeded", "stuck lines: the list has 3 items, and `max` allows 2"],
    );
    let no_list = "stuck lines: cannot evaluate `steps.read.output.lines`: it does not give a list";
    expect(read(json!("a")), &["read succeeded", no_list]);
}

#[test]
fn a_case_holds_a_thousand_items_but_not_their_square() {
    let mut case = Case::new(
        "[{ id: a, each: { items: '${{ lists.range(1000) }}', as: n, max: 1000, steps: [
            { id: b, each: { items: '${{ lists.range(n == 0 ? 1000 : 0) }}', max: 1000, steps: [
              { id: c, each: { items: '${{ lists.range(item < 18 ? 1000 : 0) }}', as: m, max: 1000, steps: [{ id: d, set: {} }] } }] } }] } }]",
    );
    let mut effects = case.send(Event::Opened).unwrap();
    effects.retain(|effect| !matches!(effect, countersign_engine::Effect::Ended { .. }));
    expect(Ok(effects), &["stuck a.0.b.17.c: the case would have more than 20000 runs of steps"]);
    assert_eq!(case.run.steps().count(), 19001);
}

const REMIND: &str = "
  - id: chase
    repeat:
      until: steps.answer.status == 'succeeded' || has(settings.names.enough)
      max: 2
      steps:
        - { id: ask, action: mail.send, with: { round: '${{ index }}' } }
        - { id: answer, depends_on: [ask], wait: { reply: true, timeout: 1m } }";

fn second_round() -> Case {
    let mut case = Case::opened(REMIND);
    case.succeed("chase.0.ask", json!({})).unwrap();
    expect(case.tick_after(60), &["chase.0.answer expired", r#"start chase.1.ask {"round":1}"#]);
    case
}

#[test]
fn repeat_ends_as_its_last_round_did_and_stops_at_a_rejection() {
    let mut case = second_round();
    case.succeed("chase.1.ask", json!({})).unwrap();
    expect(case.send(reply("Yes")), &["chase.1.answer succeeded", "chase succeeded", "done: completed"]);
    expect(
        Case::opened(REMIND).end("chase.0.ask", Ending::Rejected),
        &["chase.0.ask rejected", "chase.0.answer skipped", "chase rejected", "done: rejected"],
    );
}

#[test]
fn repeat_is_stuck_at_its_bound_and_a_retry_keeps_its_rounds() {
    let mut case = second_round();
    case.succeed("chase.1.ask", json!({})).unwrap();
    let stuck = "stuck chase: `steps.answer.status == 'succeeded' || has(settings.names.enough)` is still false after 2 rounds";
    expect(case.tick_after(60), &["chase.1.answer expired", stuck]);
    expect(case.send(retry("chase")), &[stuck]);
    case.settings = json!({"names": {"enough": true}});
    expect(case.send(retry("chase")), &["chase expired", "done: expired"]);
}
