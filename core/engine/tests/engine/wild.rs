//! Holds the engine to its promises, with every kind of step and every event in any order.

use std::collections::{BTreeMap, BTreeSet};

use countersign_engine::{
    Closure, Effect, Ending, Event, StepKey, StepStatus as Status, feeders, outline, step,
};
use countersign_packages::{StepKind, TriggerRule, WaitSpec};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{Case, reply};

struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        usize::from(self.0.next().unwrap_or(0)) % sides
    }

    /// The ids begin with `prefix`. `outer` are the steps around them that they may read.
    fn steps(&mut self, prefix: &str, outer: &[String]) -> Value {
        let depth = prefix.len() - 1;
        let steps = (0..1 + self.roll([7, 3, 2][depth])).map(|at| {
            let id = format!("{prefix}{at}");
            let before: Vec<_> = (0..at).filter(|_| self.roll(2) == 0).map(|at| format!("{prefix}{at}")).collect();
            let visible = [outer, &before].concat();
            let read = visible.get(self.roll(visible.len() + 1));
            let with = json!({"text": read.map_or(String::new(), |id| format!("${{{{ steps.{id} }}}}"))});
            let mut step = match self.roll(if depth < 2 { 16 } else { 12 }) {
                0..4 => json!({"action": "mail.send", "with": with, "timeout": "1h"}),
                4 => json!({"set": with}),
                5 => json!({"tool": "mail.look", "with": with}),
                6 | 7 => json!({"model": "./skills/write", "with": with}),
                8 => json!({"task": {"form": {"type": "object"}}, "with": with}),
                9 => json!({"wait": {"for": "1m"}}),
                10 => json!({"wait": {"reply": true, "timeout": "1m"}}),
                11 if depth == 0 => json!({"end": "early"}),
                11 => json!({"set": {"name": "${{ input.absent }}"}}),
                12..15 => {
                    let items = vec![with; [2, 1, 2, 0, 3][self.roll(5)]];
                    json!({"each": {"items": items, "as": format!("of_{id}"), "max": 2, "steps": self.steps(&id, &visible)}})
                }
                _ => json!({"repeat": {"until": format!("index == {}", self.roll(3)), "max": 2, "steps": self.steps(&id, &visible)}}),
            };
            if self.roll(12) == 1 {
                step["when"] = false.into();
            }
            if !before.is_empty() {
                step["trigger_rule"] = TriggerRule::ALL[self.roll(4)].as_str().into();
            }
            (step["id"], step["depends_on"]) = (id.into(), before.into());
            step
        });
        steps.collect()
    }
}

/// What a platform would know from the effects alone.
#[derive(Default)]
struct Seen {
    /// With whether it is stuck.
    working: BTreeMap<StepKey, bool>,
    ended: BTreeMap<StepKey, Status>,
    acted: BTreeSet<StepKey>,
    replies: usize,
}

impl Seen {
    fn send(&mut self, case: &mut Case, event: Event) {
        let before = case.run.clone();
        let Ok(effects) = case.send(event.clone()) else { return };
        match &event {
            Event::StepEnded { step, .. } | Event::Retry { step } | Event::Rework { step } => {
                assert!(self.working.remove(step).is_some(), "{step} took an event without running");
            }
            Event::Reply { .. } => self.replies += 1,
            _ => {}
        }
        for effect in effects {
            match effect {
                Effect::Start { step, .. } => self.start(case, step, false),
                Effect::Stuck { step, .. } => self.start(case, step, true),
                Effect::Withdraw { step } => assert!(self.working.remove(&step).is_some()),
                Effect::Reset { step: key } => {
                    assert!(
                        !self.acted.contains(&key) && !self.working.contains_key(&key),
                        "{key} was reset"
                    );
                    if let Event::Rework { step: action } = &event {
                        let lasting = matches!(kind(case, &key), StepKind::Action(_) | StepKind::Wait(_));
                        assert!(!lasting || key == *action || self.ended[&key] == Status::Skipped);
                    }
                    self.ended.remove(&key);
                }
                Effect::Ended { step: key, status, .. } => {
                    match (kind(case, &key), status) {
                        (StepKind::Action(_), Status::Succeeded) => assert!(self.acted.insert(key.clone())),
                        (StepKind::Wait(WaitSpec::Reply { .. }), Status::Succeeded) => {
                            self.replies = self.replies.checked_sub(1).unwrap();
                        }
                        (StepKind::Wait(_), Status::Succeeded | Status::Expired) => {
                            assert!(case.now.since(before.get(&key).unwrap().started_at).as_secs() >= 60);
                        }
                        _ => {}
                    }
                    assert!(!self.working.contains_key(&key) && self.ended.insert(key, status).is_none());
                }
                Effect::Closed(closure) => assert_eq!(case.run.closure(), Some(&closure)),
            }
        }
        self.check(case);
    }

    fn start(&mut self, case: &Case, key: StepKey, stuck: bool) {
        assert!(!self.acted.contains(&key) && !self.ended.contains_key(&key), "{key} started again");
        self.check_ancestors(case, key.as_str());
        assert!(feeders(&case.workflow, &case.run, &key).iter().all(|feeder| *feeder != key));
        assert!(self.working.insert(key, stuck).is_none());
    }

    fn check_ancestors(&self, case: &Case, key: &str) {
        let prefix = key.trim_end_matches(|c| c != '.');
        for id in &step(&case.workflow, &key.parse().unwrap()).unwrap().depends_on {
            let ancestor = format!("{prefix}{id}");
            assert!(self.ended.contains_key(ancestor.as_str()), "{key} did not wait for {ancestor}");
            self.check_ancestors(case, &ancestor);
        }
        key.rsplitn(3, '.').nth(2).inspect(|parent| self.check_ancestors(case, parent));
    }

    fn check(&self, case: &Case) {
        let (run, shown) = (&case.run, outline(&case.workflow, &case.run));
        let (running, ended): (Vec<_>, Vec<_>) =
            run.steps().partition(|(_, state)| state.status == Status::Running);
        assert_eq!(self.ended, ended.iter().map(|(key, state)| ((*key).clone(), state.status)).collect());
        assert!(run.steps().all(|(key, _)| shown.contains(key)));
        assert_eq!(run.closure().is_some(), running.is_empty(), "an open run has a running step");
        assert_eq!(
            run.closure().is_some(),
            self.working.is_empty() && run.next_wake().is_none(),
            "an open run has work, a person or a timer"
        );
        let listens = |key| matches!(kind(case, key), StepKind::Wait(WaitSpec::Reply { .. }));
        assert!(self.replies == 0 || !running.iter().any(|(key, _)| listens(key)), "a reply was lost");
        if run.closure() == Some(&Closure::Done { outcome: "completed".into() }) {
            assert!(!self.ended.values().any(|status| *status == Status::Rejected), "a rejection was hidden");
        }
    }
}

fn kind<'c>(case: &'c Case, key: &StepKey) -> &'c StepKind {
    &step(&case.workflow, key).unwrap().kind
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 600, max_shrink_iters: 0, failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_order_of_events_strands_a_case_or_repeats_an_action(rolls in prop::collection::vec(any::<u8>(), 500)) {
        let (mut dice, mut seen) = (Dice(rolls.into_iter()), Seen::default());
        let mut case = Case::new(&dice.steps("s", &[]).to_string());
        seen.send(&mut case, Event::Opened);
        for _ in 0..50 {
            let all = outline(&case.workflow, &case.run);
            let any = all[dice.roll(all.len())].clone();
            let step = seen.working.keys().nth(dice.roll(seen.working.len().max(1))).unwrap_or(&any).clone();
            let event = match dice.roll(24) {
                0..9 => Event::StepEnded { step, ending: Ending::Succeeded(json!({"name": "Ada"})) },
                ending @ 9..12 => Event::StepEnded { step, ending: [Ending::Rejected, Ending::Expired, Ending::Failed][ending - 9].clone() },
                12 => Event::Retry { step },
                13..16 => Event::Rework { step },
                16..19 => Event::Reopen { from: Some(any) },
                19 => Event::Reopen { from: None },
                20 => reply("Ada"),
                21 => Event::Cancel,
                _ => {
                    case.now = case.now + std::time::Duration::from_secs(40);
                    Event::Tick
                }
            };
            seen.send(&mut case, event);
        }
        for _ in 0..500 {
            let event = match (seen.working.first_key_value(), case.run.next_wake()) {
                (Some((step, true)), _) => Event::StepEnded { step: step.clone(), ending: Ending::Failed },
                (Some((step, false)), _) => Event::StepEnded { step: step.clone(), ending: Ending::Succeeded(json!({})) },
                (None, Some(due)) => {
                    case.now = case.now.max(due);
                    Event::Tick
                }
                (None, None) => break,
            };
            seen.send(&mut case, event);
        }
        prop_assert!(case.run.closure().is_some(), "a case ends once everything is answered");
    }
}
