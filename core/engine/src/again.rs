//! Chooses the steps that run again, for a rework or a reopening.

use std::{collections::HashSet, rc::Rc};

use countersign_packages::{Step, StepKind};

use crate::{
    Effect, EngineError, Run, StepKey, StepStatus,
    frame::Frame,
    outline::{outline, walk},
    rework,
    turn::Turn,
};

impl Turn<'_> {
    pub fn rework(&mut self, key: StepKey) -> Result<(), EngineError> {
        let (frame, step, stuck) = self.awaiting(&key)?;
        if stuck || !matches!(step.kind, StepKind::Action(_)) {
            return Err(EngineError::NotProposed(key));
        }
        let Plan { mut again, afresh, .. } = rework::plan(self.run, &frame, step);
        again.insert(key);
        self.reset(&again, &afresh);
        Ok(())
    }

    pub fn reopen(mut self, from: Option<StepKey>) -> Result<Vec<Effect>, EngineError> {
        let status = from.as_ref().and_then(|key| self.run.status(key));
        if self.run.closure.is_none() && !matches!(status, Some(StepStatus::Failed | StepStatus::Expired)) {
            return Err(EngineError::StillOpen);
        }
        let mut plan = Plan::new(self.run);
        match from {
            Some(key) => plan.start_at(&self.top, key)?,
            None => drop(plan.setbacks(&self.top, false)),
        }
        let (Plan { again, afresh, .. }, before) = (plan, self.run.clone());
        self.reset(&again, &afresh);
        self.run.closure = None;
        self.settle();
        // Skipping puts nothing in the contents, so the run is all there is to restore.
        let idle = self.effects.iter().all(|effect| {
            matches!(
                effect,
                Effect::Reset { .. } | Effect::Ended { status: StepStatus::Skipped, .. } | Effect::Closed(_)
            )
        });
        if again.is_empty() || (idle && self.run.closure.is_some()) {
            *self.run = before;
            return Err(EngineError::NothingToRun);
        }
        Ok(self.effects)
    }

    fn reset(&mut self, again: &HashSet<StepKey>, afresh: &HashSet<StepKey>) {
        for step in outline(self.top.steps, self.run).into_iter().filter(|key| again.contains(key)) {
            let Some(state) = self.run.get(&step) else { continue };
            self.effects.extend(state.stuck.then(|| Effect::Withdraw { step: step.clone() }));
            self.effects.push(Effect::Reset { step });
        }
        self.run.steps.retain(|key, _| !again.contains(key));
        self.run.loops.retain(|key, _| !afresh.contains(key));
    }
}

/// Changes nothing itself, so that a refusal leaves the run as it was.
pub(crate) struct Plan<'r> {
    pub run: &'r Run,
    pub again: HashSet<StepKey>,
    /// The loops that forget their items or rounds.
    afresh: HashSet<StepKey>,
}

impl<'r> Plan<'r> {
    pub fn new(run: &'r Run) -> Self {
        Self { run, again: HashSet::new(), afresh: HashSet::new() }
    }

    /// Whether any run inside a loop passes `test`.
    pub fn holds<'w>(
        &self,
        frame: &Rc<Frame<'w>>,
        step: &'w Step,
        test: fn(&StepKind, StepStatus) -> bool,
    ) -> bool {
        let mut found = false;
        for inner in frame.inner(step, self.run) {
            walk(&inner, self.run, &mut |frame, step| {
                found |= self.run.status(&frame.key(&step.id)).is_some_and(|status| test(&step.kind, status));
            });
        }
        found
    }

    fn start_at(&mut self, top: &Frame<'_>, key: StepKey) -> Result<(), EngineError> {
        let located = Frame::locate(top.steps, &key).filter(|_| self.run.get(&key).is_some());
        let Some((frame, step)) = located else { return Err(EngineError::NotReached(key)) };
        if frame.loops().any(|within| {
            matches!(within.step.kind, StepKind::Repeat(_))
                && within.index + 1 < self.run.count(&within.key())
        }) {
            return Err(EngineError::EarlierRound(key));
        }
        if !self.restart(&frame, step) {
            return Err(EngineError::AlreadyActed(key));
        }
        self.dependants(&frame, step);
        for within in frame.loops() {
            if self
                .run
                .get(&within.key())
                .is_none_or(|state| state.status != StepStatus::Running || state.stuck)
            {
                self.again.insert(within.key());
                self.dependants(&within.outer, within.step);
            }
        }
        Ok(())
    }

    fn dependants<'w>(&mut self, frame: &Rc<Frame<'w>>, of: &Step) {
        let mut reached = HashSet::from([&of.id]);
        for step in frame.steps.steps() {
            if step.depends_on.iter().any(|id| reached.contains(id)) {
                reached.insert(&step.id);
                self.restart(frame, step);
            }
        }
    }

    /// Runs all of a step again that may. Returns whether there is any such part.
    pub fn restart<'w>(&mut self, frame: &Rc<Frame<'w>>, step: &'w Step) -> bool {
        let key = frame.key(&step.id);
        let status = self.run.status(&key);
        if status.is_some_and(|status| status == StepStatus::Running || has_acted(&step.kind, status)) {
            return false;
        }
        if self.holds(frame, step, |kind, status| status == StepStatus::Running || has_acted(kind, status)) {
            // With a new list, an item that was acted on could come back under another key.
            let live = frame.live(step, self.run);
            let nested = live.iter().flat_map(|inner| inner.steps.steps().map(move |step| (inner, step)));
            let any = nested.filter(|(inner, step)| self.restart(inner, step)).count() > 0;
            if !any && status == Some(StepStatus::Succeeded) {
                return false;
            }
        } else {
            for inner in frame.inner(step, self.run) {
                walk(&inner, self.run, &mut |frame, step| {
                    self.again.insert(frame.key(&step.id));
                    self.afresh.insert(frame.key(&step.id));
                });
            }
            self.afresh.insert(key.clone());
        }
        self.again.insert(key);
        true
    }

    /// Chooses what did not succeed, and what was skipped or ended the case after it.
    /// `after` says that such a step comes before the whole frame. Returns whether it chose any.
    fn setbacks(&mut self, frame: &Rc<Frame<'_>>, after: bool) -> bool {
        let (mut reached, mut any) = (HashSet::new(), false);
        for step in frame.steps.steps() {
            let key = frame.key(&step.id);
            let after = after || step.depends_on.iter().any(|id| reached.contains(id));
            let again = match self.run.status(&key) {
                Some(StepStatus::Skipped) => after,
                Some(StepStatus::Succeeded) => after && matches!(step.kind, StepKind::End { .. }),
                _ => true,
            };
            let entered = again || self.run.status(&key) != Some(StepStatus::Skipped);
            let live = if entered { frame.live(step, self.run) } else { Vec::new() };
            let inside = live.iter().filter(|inner| self.setbacks(inner, after)).count() > 0;
            if again || inside {
                any = true;
                self.again.insert(key);
            }
            if again || inside || after {
                reached.insert(&step.id);
            }
        }
        any
    }
}

fn has_acted(kind: &StepKind, status: StepStatus) -> bool {
    matches!(kind, StepKind::Action(_)) && status == StepStatus::Succeeded
}
