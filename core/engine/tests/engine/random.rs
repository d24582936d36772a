//! Holds the engine to a reference model, on random graphs and in random orders.

use std::collections::{BTreeMap, BTreeSet};

use countersign_engine::{Closure, Effect, Ending, Event, StepStatus as Status};
use countersign_packages::TriggerRule;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::Case;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Set,
    Action(Status),
    Stuck,
    End,
}

#[derive(Debug, Clone)]
struct Plan {
    kind: Kind,
    depends_on: Vec<usize>,
    rule: TriggerRule,
    when: bool,
}

fn plans() -> impl Strategy<Value = Vec<Plan>> {
    let kind = prop_oneof![
        4 => Just(Kind::Set),
        8 => Just(Kind::Action(Status::Succeeded)),
        4 => select(&[Status::Rejected, Status::Expired, Status::Failed]).prop_map(Kind::Action),
        1 => Just(Kind::Stuck),
        1 => Just(Kind::End),
    ];
    let step = (kind, any::<(u16, u16)>(), select(&TriggerRule::ALL), prop::bool::weighted(0.85));
    prop::collection::vec(step, 1..10).prop_map(|steps| {
        let plans = steps.into_iter().enumerate().map(|(at, (kind, (a, b), rule, when))| {
            let depends_on: Vec<_> = (0..at).filter(|earlier| (a & b) >> earlier & 1 == 1).collect();
            Plan {
                kind,
                rule: if depends_on.is_empty() { TriggerRule::AllSuccess } else { rule },
                depends_on,
                when,
            }
        });
        plans.collect()
    })
}

/// Written last step first, so that the loader has to order them.
fn workflow(plans: &[Plan]) -> Value {
    let steps = plans.iter().enumerate().rev().map(|(at, plan)| {
        let mut step = match plan.kind {
            Kind::Set => json!({"set": {"name": "${{ input.name }}"}}),
            Kind::Action(_) => json!({"action": "mail.send"}),
            Kind::Stuck => json!({"set": {"name": "${{ input.absent }}"}}),
            Kind::End => json!({"end": format!("s{at}")}),
        };
        step["id"] = format!("s{at}").into();
        if !plan.when {
            step["when"] = false.into();
        }
        if !plan.depends_on.is_empty() {
            step["depends_on"] = plan.depends_on.iter().map(|earlier| format!("s{earlier}")).collect();
            step["trigger_rule"] = plan.rule.as_str().into();
        }
        step
    });
    steps.collect()
}

/// How each step ends if nothing cuts the case short.
fn reference(plans: &[Plan]) -> Vec<Status> {
    plans.iter().fold(Vec::new(), |mut ended, plan| {
        let before: Vec<Status> = plan.depends_on.iter().map(|at| ended[*at]).collect();
        let only = |allowed: &[Status]| before.iter().all(|status| allowed.contains(status));
        let triggered = match plan.rule {
            TriggerRule::AllSuccess => only(&[Status::Succeeded]),
            TriggerRule::OneSuccess => before.contains(&Status::Succeeded),
            TriggerRule::NoneFailedMinOneSuccess => {
                before.contains(&Status::Succeeded) && only(&[Status::Succeeded, Status::Skipped])
            }
            TriggerRule::AllDone => true,
        };
        ended.push(match plan.kind {
            _ if !(triggered && plan.when) => Status::Skipped,
            Kind::Action(status) => status,
            Kind::Stuck => Status::Failed,
            Kind::Set | Kind::End => Status::Succeeded,
        });
        ended
    })
}

/// What a platform would know from the effects alone.
#[derive(Default)]
struct Seen {
    running: BTreeSet<usize>,
    ended: BTreeMap<usize, Status>,
    closure: Option<Closure>,
}

impl Seen {
    fn take(&mut self, effects: Vec<Effect>, plans: &[Plan], expected: &[Status]) {
        let index = |step: countersign_engine::StepKey| step.as_str()[1..].parse::<usize>().unwrap();
        for effect in effects {
            assert!(self.closure.is_none(), "nothing follows the closure");
            match effect {
                Effect::Start { step, .. } | Effect::Stuck { step, .. } => {
                    let at = index(step);
                    assert!(plans[at].depends_on.iter().all(|earlier| self.ended.contains_key(earlier)));
                    assert!(expected[at] != Status::Skipped && !self.ended.contains_key(&at));
                    assert!(self.running.insert(at), "a step starts once");
                }
                Effect::Withdraw { step } => assert!(self.running.remove(&index(step))),
                Effect::Ended { step, status, .. } => {
                    let at = index(step);
                    assert!(status == expected[at] || status == Status::Cancelled);
                    assert!(!self.running.contains(&at) && self.ended.insert(at, status).is_none());
                }
                Effect::Reset { .. } => panic!("nothing was reopened"),
                Effect::Closed(closure) => self.closure = Some(closure),
            }
        }
        for (at, plan) in plans.iter().enumerate() {
            let ready = plan.depends_on.iter().all(|earlier| self.ended.contains_key(earlier));
            assert!(
                !ready || self.running.contains(&at) || self.ended.contains_key(&at),
                "s{at} was left waiting"
            );
        }
        assert_eq!(
            self.closure.is_some(),
            self.running.is_empty(),
            "an open case always waits for something"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_order_of_events_ends_as_the_reference_does(plans in plans(), moves in prop::collection::vec((0..40, 0..10_usize), 0..20)) {
        let (mut case, expected, mut seen) = (Case::new(&workflow(&plans).to_string()), reference(&plans), Seen::default());
        seen.take(case.send(Event::Opened).unwrap(), &plans, &expected);
        let (mut moves, mut cancelled) = (moves.into_iter(), false);
        while let Some(first) = seen.running.first().copied() {
            let (what, at) = moves.next().unwrap_or((39, first));
            let step = format!("s{at}").parse().unwrap();
            let event = match (what, expected.get(at)) {
                (0, _) => Event::Cancel,
                (1..8, _) => Event::Retry { step },
                (_, Some(Status::Rejected)) => Event::StepEnded { step, ending: Ending::Rejected },
                (_, Some(Status::Expired)) => Event::StepEnded { step, ending: Ending::Expired },
                (_, Some(Status::Failed)) => Event::StepEnded { step, ending: Ending::Failed },
                _ => Event::StepEnded { step, ending: Ending::Succeeded(json!({"name": "Ada"})) },
            };
            cancelled = event == Event::Cancel;
            let (fits, result) = (cancelled || seen.running.remove(&at), case.send(event));
            prop_assert_eq!(result.is_ok(), fits);
            seen.take(result.unwrap_or_default(), &plans, &expected);
        }

        let stored: BTreeMap<_, _> = case.run.steps().map(|(key, step)| (key.to_string(), step.status)).collect();
        prop_assert_eq!(stored, seen.ended.iter().map(|(at, status)| (format!("s{at}"), *status)).collect());
        let ends: Vec<_> = (0..plans.len()).filter(|at| plans[*at].kind == Kind::End && seen.ended[at] == Status::Succeeded).collect();
        let closure = match ends.as_slice() {
            [] if cancelled => Closure::Cancelled,
            [] => {
                prop_assert_eq!(&seen.ended.into_values().collect::<Vec<_>>(), &expected);
                let worst = [Status::Rejected, Status::Failed, Status::Expired].into_iter().find(|status| expected.contains(status));
                Closure::Done { outcome: worst.map_or("completed", Status::as_str).to_owned() }
            }
            [at] => Closure::Done { outcome: format!("s{at}") },
            _ => panic!("two `end` steps ran"),
        };
        prop_assert_eq!((case.run.closure(), seen.closure.as_ref()), (Some(&closure), Some(&closure)));
    }
}
