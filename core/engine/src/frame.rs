//! Where in a case a step runs: at the top, or in one item or round of a loop.

use std::rc::Rc;

use countersign_packages::{Step, StepKind, Workflow};

use crate::{Run, StepKey};

#[derive(Clone)]
pub(crate) struct Frame<'w> {
    pub steps: &'w Workflow,
    /// Like `lines.3.`; empty at the top.
    prefix: String,
    pub within: Option<Within<'w>>,
}

#[derive(Clone)]
pub(crate) struct Within<'w> {
    pub outer: Rc<Frame<'w>>,
    pub step: &'w Step,
    pub index: usize,
}

impl<'w> Frame<'w> {
    pub fn top(steps: &'w Workflow) -> Rc<Self> {
        Rc::new(Self { steps, prefix: String::new(), within: None })
    }

    /// The step that `key` names, and the frame that it is in.
    pub fn locate(workflow: &'w Workflow, key: &StepKey) -> Option<(Rc<Self>, &'w Step)> {
        let (mut frame, mut parts) = (Self::top(workflow), key.as_str().split('.'));
        loop {
            let step = frame.steps.own(parts.next()?)?;
            match parts.next() {
                Some(index) => frame = frame.enter(step, index.parse().ok()?)?,
                None => return Some((frame, step)),
            }
        }
    }

    pub fn key(&self, id: &str) -> StepKey {
        [&self.prefix, id].concat().into()
    }

    /// `None` unless `step` is a loop.
    pub fn enter(self: &Rc<Self>, step: &'w Step, index: usize) -> Option<Rc<Self>> {
        Some(Rc::new(Self {
            steps: step.kind.nested()?,
            prefix: format!("{}{}.{index}.", self.prefix, step.id),
            within: Some(Within { outer: Rc::clone(self), step, index }),
        }))
    }

    /// Every item or round of `step` so far.
    pub fn inner(self: &Rc<Self>, step: &'w Step, run: &Run) -> Vec<Rc<Self>> {
        (0..run.count(&self.key(&step.id))).filter_map(|index| self.enter(step, index)).collect()
    }

    /// Those in which a step can still run: every item, but only the last round.
    pub fn live(self: &Rc<Self>, step: &'w Step, run: &Run) -> Vec<Rc<Self>> {
        let count = run.count(&self.key(&step.id));
        let first = if matches!(step.kind, StepKind::Repeat(_)) { count.saturating_sub(1) } else { 0 };
        (first..count).filter_map(|index| self.enter(step, index)).collect()
    }

    /// The loops around this frame, innermost first.
    pub fn loops(&self) -> impl Iterator<Item = &Within<'w>> {
        std::iter::successors(self.within.as_ref(), |within| within.outer.within.as_ref())
    }

    /// The step that an expression in this frame means by `steps.<id>`.
    pub fn resolve(self: &Rc<Self>, id: &str) -> Option<(&Rc<Self>, &'w Step)> {
        let mut frames = std::iter::once(self).chain(self.loops().map(|within| &within.outer));
        frames.find_map(|frame| Some((frame, frame.steps.own(id)?)))
    }
}

impl Within<'_> {
    pub fn key(&self) -> StepKey {
        self.outer.key(&self.step.id)
    }
}
