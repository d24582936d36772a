//! Takes a run as far as it can go without the outside.

use std::{collections::HashSet, error::Error, rc::Rc};

use countersign_packages::{Step, StepKind, TriggerRule, WaitSpec};
use countersign_types::{Contents, Digest};
use serde_json::json;

use crate::{
    Closure, Effect, Facts, Run, StepKey, StepRun, StepStatus,
    advance::is_held,
    frame::Frame,
    outline::walk,
    scope::{Variables, seen},
};

/// Why a step is stuck. It quotes the package, and never case content.
pub(crate) type Obstacle = Box<dyn Error>;

pub(crate) struct Turn<'a> {
    pub top: Rc<Frame<'a>>,
    pub run: &'a mut Run,
    pub contents: &'a mut Contents,
    pub facts: &'a Facts<'a>,
    pub effects: Vec<Effect>,
    /// The step that has ended, if that is all that has happened since the run was last settled.
    pub only_news: Option<StepKey>,
}

impl<'a> Turn<'a> {
    pub fn settle(&mut self) {
        if self.run.closure.is_none() && self.settle_frame(&Rc::clone(&self.top), true) {
            self.close(self.closure());
        }
    }

    /// Returns whether every step of `frame` has ended. Nothing begins unless it is `clear`.
    ///
    /// One pass is enough, because each step comes after its dependencies.
    pub fn settle_frame(&mut self, frame: &Rc<Frame<'a>>, clear: bool) -> bool {
        // A step that has ended still holds up its dependants while an ancestor runs again.
        let mut unsettled = HashSet::new();
        for step in frame.steps.steps() {
            let key = frame.key(&step.id);
            let ready = clear && !step.depends_on.iter().any(|id| unsettled.contains(id));
            if ready && self.run.get(&key).is_none() {
                if self.triggered(frame, step) {
                    self.mark(&key);
                    self.begin(frame, step, &key).unwrap_or_else(|why| self.stick(&key, &why));
                } else {
                    self.end(key.clone(), StepStatus::Skipped, None);
                }
            }
            if self.run.closure.is_some() {
                return false;
            }
            if self.run.get(&key).is_some_and(|state| state.status == StepStatus::Running && !state.stuck) {
                match &step.kind {
                    StepKind::Wait(spec) => self.wake(spec, &key),
                    StepKind::Each(_) | StepKind::Repeat(_) => {
                        self.go_round(frame, step, &key, ready).unwrap_or_else(|why| self.stick(&key, &why));
                    }
                    _ => {}
                }
            }
            if !ready || self.run.status(&key).is_none_or(|status| status == StepStatus::Running) {
                unsettled.insert(&step.id);
            }
        }
        unsettled.is_empty()
    }

    /// For a step whose dependencies have all ended, so that no result depends on which was faster.
    fn triggered(&self, frame: &Frame<'_>, step: &Step) -> bool {
        let count = |wanted| {
            step.depends_on.iter().filter(|id| self.run.status(&frame.key(id)) == Some(wanted)).count()
        };
        let (all, succeeded) = (step.depends_on.len(), count(StepStatus::Succeeded));
        match step.trigger_rule {
            TriggerRule::AllSuccess => succeeded == all,
            TriggerRule::OneSuccess => succeeded > 0,
            TriggerRule::NoneFailedMinOneSuccess => {
                succeeded > 0 && succeeded + count(StepStatus::Skipped) == all
            }
            TriggerRule::AllDone => true,
        }
    }

    fn begin(&mut self, frame: &Rc<Frame<'a>>, step: &Step, key: &StepKey) -> Result<(), Obstacle> {
        let mut saw = seen(frame, self.run, &step.reads);
        let variables = Variables::gather(frame, self.run, self.contents, &step.reads, &saw)?;
        let (scope, now) = (variables.scope(self.facts), self.facts.now);
        if let Some(when) = &step.when
            && !when.test(&scope)?
        {
            self.end(key.clone(), StepStatus::Skipped, None);
            return Ok(());
        }
        let with = step.with.evaluate(&scope)?;
        match &step.kind {
            StepKind::Set => {
                let output = self.contents.put(with);
                self.end(key.clone(), StepStatus::Succeeded, Some(output));
            }
            StepKind::End { outcome } => {
                self.end(key.clone(), StepStatus::Succeeded, None);
                self.close(Closure::Done { outcome: outcome.clone() });
            }
            StepKind::Wait(WaitSpec::For(span) | WaitSpec::Reply { timeout: span }) => {
                self.mark(key).until = Some(now + span.evaluate_duration(&scope)?);
            }
            StepKind::Wait(WaitSpec::Until(time)) => self.mark(key).until = Some(time.evaluate_time(&scope)?),
            StepKind::Each(_) | StepKind::Repeat(_) if self.run.loops.contains_key(key) => {}
            StepKind::Each(spec) => self.begin_each(spec, key, spec.items.evaluate_list(&scope)?)?,
            StepKind::Repeat(spec) => self.add_round(spec, key)?,
            StepKind::Tool(_) | StepKind::Model(_) | StepKind::Action(_) | StepKind::Task(_) => {
                let timeout = step.timeout.as_ref().map(|span| span.evaluate_duration(&scope)).transpose()?;
                if let StepKind::Action(spec) = &step.kind {
                    saw.extend(seen(frame, self.run, &spec.reads));
                    self.mark(key).saw = saw;
                }
                let expires_at = timeout.map(|span| now + span);
                self.effects.push(Effect::Start { step: key.clone(), with, expires_at });
            }
        }
        Ok(())
    }

    fn wake(&mut self, spec: &WaitSpec, key: &StepKey) {
        let due =
            self.run.get(key).and_then(|state| state.until).is_some_and(|until| until <= self.facts.now);
        if matches!(spec, WaitSpec::Reply { .. }) {
            match self.run.replies.pop_front() {
                Some(reply) => self.end(key.clone(), StepStatus::Succeeded, Some(reply)),
                None if due => self.end(key.clone(), StepStatus::Expired, None),
                None => {}
            }
        } else if due {
            let output = self.contents.put(json!({}));
            self.end(key.clone(), StepStatus::Succeeded, Some(output));
        }
    }

    /// The step's state, which is made if it has none.
    fn mark(&mut self, key: &StepKey) -> &mut StepRun {
        self.run.steps.entry(key.clone()).or_insert_with(|| StepRun {
            status: StepStatus::Running,
            output: None,
            started_at: self.facts.now,
            ended_at: None,
            settings_version: self.facts.settings_version,
            stuck: false,
            until: None,
            saw: Default::default(),
        })
    }

    fn stick(&mut self, key: &StepKey, why: &Obstacle) {
        self.mark(key).stuck = true;
        self.effects.push(Effect::Stuck { step: key.clone(), reason: why.to_string() });
    }

    pub fn end(&mut self, key: StepKey, status: StepStatus, output: Option<Digest>) {
        let ended_at = Some(self.facts.now);
        let state = self.mark(&key);
        *state = StepRun { status, output, ended_at, stuck: false, saw: Default::default(), ..*state };
        self.effects.push(Effect::Ended { step: key, status, output });
    }

    /// For a case whose steps have all ended. Some are cancelled only if it was reopened in part.
    fn closure(&self) -> Closure {
        let steps = || self.top.steps.steps().map(|step| (&step.kind, self.run.status(&step.into())));
        let has = |wanted| steps().any(|(_, status)| status == Some(wanted));
        let named = steps().find_map(|step| match step {
            (StepKind::End { outcome }, Some(StepStatus::Succeeded)) => Some(outcome.as_str()),
            _ => None,
        });
        let outcome = match StepStatus::SETBACKS.into_iter().find(|status| has(*status)) {
            Some(setback) => Some(setback.as_str()),
            None if has(StepStatus::Cancelled) => named,
            None => Some("completed"),
        };
        outcome.map_or(Closure::Cancelled, |outcome| Closure::Done { outcome: outcome.to_owned() })
    }

    pub fn close(&mut self, closure: Closure) {
        // The platform has not heard of these yet, so they need no withdrawal.
        let mut unheard = HashSet::new();
        self.effects.retain(|effect| match effect {
            Effect::Start { step, .. } | Effect::Stuck { step, .. } => {
                unheard.insert(step.clone());
                false
            }
            _ => true,
        });
        let mut unfinished = Vec::new();
        walk(&self.top, self.run, &mut |frame, step| {
            let key = frame.key(&step.id);
            match self.run.get(&key) {
                Some(state) if state.status == StepStatus::Running => {
                    unfinished.push(((state.stuck || !is_held(step)) && !unheard.contains(&key), key));
                }
                None if frame.within.is_none() => unfinished.push((false, key)),
                _ => {}
            }
        });
        for (under_way, key) in unfinished {
            self.effects.extend(under_way.then(|| Effect::Withdraw { step: key.clone() }));
            self.end(key, StepStatus::Cancelled, None);
        }
        self.run.closure = Some(closure.clone());
        self.effects.push(Effect::Closed(closure));
    }
}
