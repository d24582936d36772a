use countersign_engine::{Effect, Ending, EngineError, Event};
use countersign_types::Timestamp;
use serde_json::json;

use crate::{Case, expect, reply, retry};

#[test]
fn a_wait_ends_on_time_and_never_early() {
    let mut case = Case::new(
        "[{ id: a, wait: { for: 90s } }, { id: b, depends_on: [a], wait: { until: '1970-01-01T02:00:00+01:00' } }]",
    );
    expect(case.send(Event::Opened), &[]);
    assert_eq!(case.run.next_wake(), Some(Timestamp::from_micros(90_000_001)));
    assert!(matches!(case.succeed("a", json!({})), Err(EngineError::Held(_))));
    assert!(matches!(case.send(retry("a")), Err(EngineError::Held(_))));
    case.now = Timestamp::from_micros(89_999_999);
    expect(case.send(Event::Tick), &[]);
    expect(case.send(Event::Tick), &["a succeeded"]);
    assert_eq!(case.run.next_wake(), Some(Timestamp::from_micros(3_600_000_000)));
    expect(case.tick_after(3600), &["b succeeded", "done: completed"]);
    expect(case.tick_after(1), &[]);
}

#[test]
fn replies_are_kept_in_order_for_the_waits_to_come() {
    let mut case = Case::opened(
        "
  - { id: ask, action: mail.send }
  - { id: a, depends_on: [ask], wait: { reply: true, timeout: 1m } }
  - { id: b, depends_on: [a], wait: { reply: true, timeout: 1m } }
  - { id: c, depends_on: [b], wait: { reply: true, timeout: 1m } }
  - { id: say, depends_on: [b], action: mail.send, with: { text: '${{ steps.a.output.message.text + steps.b.output.message.text }}' } }",
    );
    expect(case.send(reply("one")), &[]);
    expect(case.succeed("ask", json!({})), &["ask succeeded", "a succeeded"]);
    expect(case.send(reply("two")), &["b succeeded", r#"start say {"text":"onetwo"}"#]);
    expect(case.tick_after(60), &["c expired"]);
}

#[test]
fn a_timeout_is_passed_on_and_a_bad_one_holds_the_step() {
    let mut case = Case::new("[{ id: a, action: mail.send, timeout: '${{ settings.names }}' }]");
    case.settings = json!({"names": "soon"});
    let effects = case.send(Event::Opened).unwrap();
    assert!(matches!(&effects[..], [Effect::Stuck { reason, .. }] if reason.contains("not give a duration")));
    case.settings = json!({"names": "4h"});
    let effects = case.send(retry("a")).unwrap();
    let due = Some(Timestamp::from_micros(4 * 3_600_000_000 + 2));
    assert!(matches!(&effects[..], [Effect::Start { expires_at, .. }] if *expires_at == due));
    assert_eq!(case.run.next_wake(), None);
    expect(case.end("a", Ending::Expired), &["a expired", "done: expired"]);
}
