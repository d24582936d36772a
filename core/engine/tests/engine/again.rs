use countersign_engine::{Ending, Event};
use serde_json::json;

use crate::{Case, expect, loops::LINES};

pub fn rework(step: &str) -> Event {
    Event::Rework { step: step.parse().unwrap() }
}

fn reopen(from: &str) -> Event {
    Event::Reopen { from: (!from.is_empty()).then(|| from.parse().unwrap()) }
}

fn refusal(case: &mut Case, event: Event) -> String {
    case.send(event).unwrap_err().to_string()
}

#[test]
fn rework_runs_what_feeds_the_action_and_holds_back_what_has_not_started() {
    let mut case = Case::opened(
        "
  - { id: look, tool: mail.look }
  - { id: draft, depends_on: [look], model: ./skills/write, with: { text: '${{ steps.look.output }}' } }
  - { id: tidy, depends_on: [draft], set: { text: '${{ steps.draft.output.text }}' } }
  - { id: other, depends_on: [draft], action: mail.send, with: { text: '${{ steps.draft.output.text }}' } }
  - { id: send, depends_on: [tidy], action: mail.send, with: { text: '${{ steps.tidy.output.text }}' } }
  - { id: later, depends_on: [other], action: mail.send, with: { a: '${{ steps.other.output.id }}' } }",
    );
    case.succeed("look", json!({})).unwrap();
    assert!(refusal(&mut case, rework("draft")).contains("not an action"));
    case.succeed("draft", json!({"text": "old"})).unwrap();
    expect(
        case.send(rework("send")),
        &["reset draft", "reset tidy", "reset send", r#"start draft {"text":{}}"#],
    );
    expect(case.succeed("other", json!({"id": 1})), &["other succeeded"]);
    expect(
        case.succeed("draft", json!({"text": "new"})),
        &["draft succeeded", "tidy succeeded", r#"start send {"text":"new"}"#, r#"start later {"a":1}"#],
    );
    expect(case.send(rework("later")), &["reset later", r#"start later {"a":1}"#]);
}

#[test]
fn rework_leaves_nothing_that_the_action_reads_out_of_date() {
    let mut case = Case::opened(
        "
  - { id: read, model: ./skills/write, with: { text: a } }
  - { id: judge, model: ./skills/write, with: { text: b } }
  - { id: payee, depends_on: [read], tool: mail.look, with: { name: '${{ steps.read.output.to }}' } }
  - { id: extra, depends_on: [read], when: steps.read.output.to == 2, set: {} }
  - id: pay
    depends_on: [payee, judge, extra]
    trigger_rule: all_done
    action: mail.send
    with: { to: '${{ steps.read.output.to }}', extra: '${{ has(steps.extra.output) }}' }
    risk: [{ when: steps.payee.output.new || steps.judge.output.odd, to: high, because: New. }]",
    );
    case.succeed("read", json!({"to": 1})).unwrap();
    case.succeed("judge", json!({})).unwrap();
    case.succeed("payee", json!({})).unwrap();
    expect(
        case.send(rework("pay")),
        &["reset read", "reset payee", "reset extra", "reset pay", r#"start read {"text":"a"}"#],
    );
    case.succeed("read", json!({"to": 2})).unwrap();
    expect(case.succeed("payee", json!({})), &["payee succeeded", r#"start pay {"to":2,"extra":true}"#]);
}

#[test]
fn reopening_runs_what_did_not_succeed_and_no_action_twice() {
    let mut case = Case::opened(
        "
  - { id: a, action: mail.send }
  - { id: never, when: false, action: mail.send }
  - { id: b, depends_on: [a], action: mail.send }
  - { id: c, depends_on: [b], action: mail.send }
  - { id: stop, depends_on: [b], trigger_rule: all_done, when: \"steps.b.status == 'rejected'\", end: declined }",
    );
    case.succeed("a", json!({})).unwrap();
    assert!(refusal(&mut case, reopen("")).contains("the case is open"));
    case.end("b", Ending::Rejected).unwrap();
    assert!(refusal(&mut case, reopen("a")).contains("an action that succeeded never runs again"));
    for idle in ["never", "c"] {
        assert_eq!(refusal(&mut case, reopen(idle)), "no step would run again");
    }
    expect(case.send(reopen("")), &["reset b", "reset c", "reset stop", "start b {}"]);
    case.succeed("b", json!({})).unwrap();
    case.send(Event::Cancel).unwrap();
    expect(case.send(reopen("")), &["reset c", "start c {}"]);
    expect(case.succeed("c", json!({})), &["c succeeded", "done: completed"]);
    assert_eq!(refusal(&mut case, reopen("")), "no step would run again");
}

#[test]
fn a_loop_keeps_its_list_once_an_item_has_been_acted_on() {
    let rerun = |first: Ending| {
        let mut case = Case::opened(LINES);
        case.succeed("read", json!({"lines": ["a", "b"]})).unwrap();
        case.end("lines.0.post", first).unwrap();
        case.send(Event::Cancel).unwrap();
        case.send(reopen("read")).unwrap();
        let mut effects = case.succeed("read", json!({"lines": ["c", "a"]})).unwrap();
        effects.retain(|effect| matches!(effect, countersign_engine::Effect::Start { .. }));
        Ok(effects)
    };
    expect(rerun(Ending::Succeeded(json!({}))), &[r#"start lines.1.post {"text":"1:b"}"#]);
    expect(
        rerun(Ending::Rejected),
        &[r#"start lines.0.post {"text":"0:c"}"#, r#"start lines.1.post {"text":"1:a"}"#],
    );
}

#[test]
fn a_failed_item_is_retried_while_the_case_is_open() {
    let mut case = Case::opened(LINES);
    case.succeed("read", json!({"lines": ["a", "b"]})).unwrap();
    case.end("lines.0.post", Ending::Failed).unwrap();
    expect(
        case.send(reopen("lines.0.post")),
        &["reset lines.0.post", r#"start lines.0.post {"text":"0:a"}"#],
    );
    expect(
        case.send(rework("lines.1.post")),
        &["reset lines.1.post", r#"start lines.1.post {"text":"1:b"}"#],
    );
}
