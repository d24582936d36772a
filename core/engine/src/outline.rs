//! Questions about a run, for pages and for approvals.

use std::rc::Rc;

use countersign_packages::{Step, StepKind, Workflow};
use indexmap::IndexSet;

use crate::{Run, StepKey, StepStatus, frame::Frame};

/// Every step in order, unreached ones too. A loop is followed by its items or rounds so far.
pub fn outline(workflow: &Workflow, run: &Run) -> Vec<StepKey> {
    let mut keys = Vec::new();
    walk(&Frame::top(workflow), run, &mut |frame, step| keys.push(frame.key(&step.id)));
    keys
}

/// Visits each step of `frame`, followed by all that is nested in it.
pub(crate) fn walk<'w>(frame: &Rc<Frame<'w>>, run: &Run, visit: &mut impl FnMut(&Rc<Frame<'w>>, &'w Step)) {
    for step in frame.steps.steps() {
        visit(frame, step);
        frame.inner(step, run).iter().for_each(|inner| walk(inner, run, visit));
    }
}

/// The runs whose output flows into the step's `with`, directly or not. Each comes after its own feeders.
pub fn feeders(workflow: &Workflow, run: &Run, key: &StepKey) -> Vec<StepKey> {
    let mut search = Search { run, entered: IndexSet::new(), found: IndexSet::new() };
    if let Some((frame, step)) = Frame::locate(workflow, key) {
        search.inputs(&frame, step);
    }
    search.found.into_iter().collect()
}

/// The runs that the step, or a loop around it, waited for, directly or not. A loop counts as one run.
pub fn ancestors(workflow: &Workflow, key: &StepKey) -> Vec<StepKey> {
    let (mut found, mut ahead) = (IndexSet::new(), Vec::from_iter(Frame::locate(workflow, key)));
    while let Some((frame, step)) = ahead.pop() {
        let before = step.depends_on.iter().filter_map(|id| frame.resolve(id));
        for (frame, step) in before.chain(frame.within.iter().map(|within| (&within.outer, within.step))) {
            if found.insert(frame.key(&step.id)) {
                ahead.push((Rc::clone(frame), step));
            }
        }
    }
    found.into_iter().collect()
}

struct Search<'a> {
    run: &'a Run,
    entered: IndexSet<StepKey>,
    found: IndexSet<StepKey>,
}

impl Search<'_> {
    fn inputs<'w>(&mut self, frame: &Rc<Frame<'w>>, step: &'w Step) {
        for (frame, feeder) in step.fed_by.iter().filter_map(|id| frame.resolve(id)) {
            self.output(frame, feeder);
        }
        // An item brings what fed the list, and nothing from the other items' steps.
        for within in frame.loops() {
            if matches!(&within.step.kind, StepKind::Each(spec) if step.fed_by_items.contains(&spec.name)) {
                self.inputs(&within.outer, within.step);
            }
        }
    }

    fn output<'w>(&mut self, frame: &Rc<Frame<'w>>, step: &'w Step) {
        let key = frame.key(&step.id);
        if self.run.status(&key) == Some(StepStatus::Skipped) || !self.entered.insert(key.clone()) {
            return;
        }
        self.inputs(frame, step);
        for inner in frame.inner(step, self.run) {
            inner.steps.steps().for_each(|nested| self.output(&inner, nested));
        }
        self.found.insert(key);
    }
}
