//! Random workflows under random decisions, edits, timeouts, duplicates, faults and settings.
//! No effect lacks its approvals, none happens twice, and no open case is left to nobody.

mod reference;
mod workflow;

use std::{collections::BTreeMap, time::Duration};

use countersign_platform::*;
use countersign_types::Id;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use reference::{APPROVERS, Reference, action_of};
use serde_json::json;

use crate::rig::*;

const SEEDS: u64 = 24;
const MOVES: usize = 70;
const AMOUNTS: [i64; 3] = [10, 500, 5000];

struct Game {
    seed: u64,
    rig: Rig,
    rng: StdRng,
    reference: Reference,
    cases: Vec<Id>,
    /// Every page that was ever shown, so that people also act on old ones.
    pages: Vec<ApprovalRow>,
    judged: usize,
    allowed_by: BTreeMap<&'static str, usize>,
}

#[tokio::test]
async fn the_platform_never_outruns_its_reference_model() {
    let seeds = std::env::var("SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    let mut allowed_by = BTreeMap::new();
    for seed in 0..seeds {
        let mut rng = StdRng::seed_from_u64(seed);
        let rig = Rig::new(&workflow::random(&mut rng)).await;
        let reference = Reference { cut_off: 1000, autonomy: "solo", ..Reference::default() };
        let mut game =
            Game { seed, rig, rng, reference, cases: Vec::new(), pages: Vec::new(), judged: 0, allowed_by };
        for _ in 0..MOVES {
            game.make_a_move().await;
            game.check().await;
        }
        game.finish_every_case().await;
        allowed_by = game.allowed_by;
    }
    assert!(
        allowed_by.len() == 4 && allowed_by.values().all(|&count| count >= 5),
        "too little was tried: {allowed_by:?}"
    );
}

impl Game {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).unwrap().clone()
    }

    fn someone(&mut self, among: &[&'static str]) -> &'static str {
        let name = self.pick(among);
        if self.reference.suspended.contains(name) { "sam" } else { name }
    }

    async fn make_a_move(&mut self) {
        match self.rng.random_range(0..100) {
            roll if roll < 10 || self.cases.is_empty() => self.open().await,
            10..55 => self.decide().await,
            55..63 => self.edit().await,
            63..71 => drop(self.do_a_task().await),
            71..78 => self.rig.clock().advance(self.rng.random_range(0..4) * HOUR + Duration::from_secs(30)),
            78..85 => {
                let turn = self.pick(&[
                    Turn::Busy { seconds: 60 },
                    Turn::Refuses,
                    Turn::ActsAndFallsSilent,
                    Turn::FallsSilent,
                ]);
                self.rig.bank.books().script.push_back(turn);
            }
            85..95 => self.administer().await,
            95..97 => self.rig.restart().await,
            roll => {
                let (case, sam) = (self.pick(&self.cases.clone()), self.rig.web("sam").await);
                let platform = self.rig.platform();
                expect_no_fault(if roll == 97 {
                    platform.cancel(&sam, case, "").await
                } else {
                    platform.reopen(&sam, case, None).await
                });
            }
        }
    }

    async fn open(&mut self) {
        let (name, amount) = (self.someone(&["sam", "max"]), self.pick(&AMOUNTS));
        let case = self.rig.open(name, json!({ "to": "a stranger", "amount": amount })).await;
        self.reference.openers.insert(case.to_string(), name);
        self.cases.push(case);
    }

    async fn pending(&self) -> Vec<ApprovalRow> {
        let all = PageRequest { limit: Some(500), cursor: None };
        self.rig
            .platform()
            .approvals(&self.rig.web("sue").await, &InboxFilter::default(), &all)
            .await
            .unwrap()
            .items
    }

    async fn a_page(&mut self) -> Option<ApprovalRow> {
        let current = self.pending().await.choose(&mut self.rng).cloned();
        self.pages.extend(current.clone());
        current.filter(|_| self.rng.random_bool(0.85)).or_else(|| self.pages.choose(&mut self.rng).cloned())
    }

    async fn decide(&mut self) {
        use Verdict::*;
        let Some(page) = self.a_page().await else { return };
        let (name, on_the_web) = (
            self.someone(&["ann", "ann", "art", "art", "max", "max", "sam", "ada"]),
            self.rng.random_bool(0.85),
        );
        let verdict =
            self.pick(&[Approve, Approve, Approve, Approve, Approve, Approve, Reject, RequestChanges]);
        self.decide_twice_at_once(name, on_the_web, &page, verdict).await;
    }

    async fn decide_twice_at_once(
        &mut self,
        name: &'static str,
        on_the_web: bool,
        page: &ApprovalRow,
        verdict: Verdict,
    ) {
        let actor = if on_the_web { self.rig.web(name).await } else { self.rig.token(name).await };
        let decision = Decision {
            verdict,
            digest: page.digest.to_string(),
            comment: Some("Because.".to_owned()),
            manner: Manner::Alone,
        };
        let click = || self.rig.platform().decide(&actor, page.id, &decision);
        let (first, second) = tokio::join!(click(), click());
        let accepted = [first, second].map(expect_no_fault);
        assert_ne!(accepted, [true, true], "seed {}: a double click counted twice", self.seed);
        let seen = self.reference.actions.entry(page.id.to_string()).or_default();
        match verdict {
            _ if accepted == [false, false] => {}
            Verdict::Approve => seen.approvals.push((name, page.payload.clone(), on_the_web)),
            Verdict::Reject | Verdict::RequestChanges => seen.refused = true,
        }
    }

    async fn edit(&mut self) {
        let Some(page) = self.a_page().await else { return };
        let (name, mut payload) = (self.someone(&APPROVERS), page.payload.clone());
        payload["amount"] = json!(self.pick(&AMOUNTS) + self.rng.random_range(1..9));
        let edited = self
            .rig
            .platform()
            .edit(&self.rig.web(name).await, page.id, &page.digest.to_string(), &payload)
            .await;
        if expect_no_fault(edited) && payload != page.payload {
            let seen = self.reference.actions.entry(page.id.to_string()).or_default();
            seen.editors.insert(name);
            seen.approvals.clear();
        }
    }

    /// False if there was none.
    async fn do_a_task(&mut self) -> bool {
        let (platform, sam) = (self.rig.platform().clone(), self.rig.web("sam").await);
        let open =
            platform.tasks(&sam, &InboxFilter::default(), &PageRequest::default()).await.unwrap().items;
        let Some(id) = open.choose(&mut self.rng).map(|task| task.id) else { return false };
        let task = platform.task(&sam, id).await.unwrap();
        match task.resolutions.choose(&mut self.rng) {
            None => platform.complete_task(&sam, id, &json!({})).await.unwrap(),
            Some(&resolution) => platform
                .resolve_task(&sam, id, resolution)
                .await
                .map(|()| {
                    if resolution == Resolution::SendAgain {
                        let seen =
                            self.reference.actions.entry(task.action.unwrap().id.to_string()).or_default();
                        seen.sent_again += 1;
                        seen.approvals.clear();
                    }
                })
                .unwrap(),
        }
        true
    }

    async fn administer(&mut self) {
        match self.rng.random_range(0..5) {
            0 => {
                self.reference.cut_off = self.pick(&[100, 1000, 10_000]);
                self.rig.set(json!({ "values": { "cut_off": self.reference.cut_off } })).await;
            }
            1 | 2 => {
                let (autonomy, makers) =
                    (self.pick(&["paired", "solo", "autopilot"]), self.rng.random_bool(0.3));
                (self.reference.autonomy, self.reference.makers_may_approve) = (autonomy, makers);
                self.rig
                    .set(json!({ "oversight": { "autonomy": autonomy, "makers_may_approve": makers } }))
                    .await;
            }
            3 => self.switch(!self.reference.stopped).await,
            _ => {
                let name = self.pick(&APPROVERS);
                let back = self.reference.suspended.remove(name);
                if !back {
                    self.reference.suspend(name);
                }
                self.rig
                    .change(
                        json!({ "change": if back { "reinstate" } else { "suspend" }, "email": email(name) }),
                    )
                    .await;
            }
        }
    }

    async fn switch(&mut self, stopped: bool) {
        self.reference.stopped = stopped;
        self.rig.change(json!({ "change": if stopped { "stop" } else { "resume" }, "target": "all" })).await;
    }

    async fn check(&mut self) {
        self.rig.idle().await;
        let (seed, (attempts, effects)) = (self.seed, {
            let books = self.rig.bank.books();
            (books.attempts.clone(), books.effects.clone())
        });
        for attempt in &attempts[std::mem::replace(&mut self.judged, attempts.len())..] {
            let rule = self
                .reference
                .judge(attempt)
                .unwrap_or_else(|why| panic!("seed {seed}: {attempt:?} was sent, but {why}"));
            *self.allowed_by.entry(rule).or_default() += 1;
        }
        for action in effects.iter().map(|effect| action_of(&effect.key)) {
            let allowed = 1 + self.reference.actions.get(action).map_or(0, |seen| seen.sent_again);
            assert!(
                effects.iter().filter(|effect| action_of(&effect.key) == action).count() <= allowed,
                "seed {seed}: {action} happened twice"
            );
        }
        let forgotten = "UPDATE cases SET slug = slug WHERE status NOT IN ('done', 'cancelled')
            AND id NOT IN (SELECT case_id FROM jobs UNION SELECT case_id FROM inbox)";
        assert_eq!(
            self.rig.database.execute(forgotten).await.unwrap(),
            0,
            "seed {seed}: a case has no job, timer or person"
        );
    }

    /// With willing people, whatever state the cases are in, they all close.
    async fn finish_every_case(&mut self) {
        self.switch(false).await;
        self.check().await;
        self.rig.bank.books().script.clear();
        for name in std::mem::take(&mut self.reference.suspended) {
            self.rig.change(json!({ "change": "reinstate", "email": email(name) })).await;
        }
        for _ in 0..12 {
            while self.do_a_task().await {
                self.check().await;
            }
            for page in self.pending().await {
                for name in APPROVERS {
                    self.decide_twice_at_once(name, true, &page, Verdict::Approve).await;
                }
                // Too many of the three may have helped to make it.
                self.decide_twice_at_once("ann", true, &page, Verdict::Reject).await;
                self.check().await;
            }
            self.rig.clock().advance(HOUR * 2);
            self.check().await;
        }
        for &case in &self.cases {
            let case = self.rig.case(case).await;
            assert!(
                matches!(case.status, CaseStatus::Done | CaseStatus::Cancelled),
                "seed {}: {case:#?}",
                self.seed
            );
            for action in case.actions {
                let happened = self
                    .rig
                    .bank
                    .books()
                    .effects
                    .iter()
                    .any(|effect| action_of(&effect.key) == action.id.to_string());
                let on_record = matches!(action.state, ActionState::Confirmed | ActionState::Unknown);
                let resent = self
                    .reference
                    .actions
                    .get(&action.id.to_string())
                    .is_some_and(|seen| seen.sent_again > 0);
                assert!(
                    !happened || on_record || resent,
                    "seed {}: {action:?} happened unrecorded",
                    self.seed
                );
            }
        }
        self.rig.operator.ledger().verify().await.unwrap();
    }
}

/// Whether it was accepted. A refusal is fine, and a fault is not.
fn expect_no_fault<T>(result: Result<T>) -> bool {
    let fault =
        result.as_ref().err().filter(|error| error.status() >= 500 || matches!(error, Error::Tampered(_)));
    assert!(fault.is_none(), "{fault:?}");
    result.is_ok()
}
