//! Chooses the steps that run again when an approver asks for changes.

use std::{collections::HashMap, rc::Rc};

use countersign_packages::{Step, StepKind};

use crate::{Run, StepKey, StepStatus, again::Plan, frame::Frame};

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// The model and task steps that feed the action's `with`, and the steps between.
    Feeders,
    /// Whatever else the action reads that those would leave out of date. Otherwise a risk rule
    /// could judge the new payee by the old one's record.
    Stale,
}

/// The items of a loop around `action` stay as they are, because others may have been acted on.
pub(crate) fn plan<'r, 'w>(run: &'r Run, frame: &Rc<Frame<'w>>, action: &'w Step) -> Plan<'r> {
    let mut plan = Plan::new(run);
    for pass in [Pass::Feeders, Pass::Stale] {
        Search { plan: &mut plan, pass, renewed: HashMap::new() }.inputs(frame, action);
    }
    plan
}

struct Search<'p, 'r> {
    plan: &'p mut Plan<'r>,
    pass: Pass,
    /// Whether each step that was looked at will give a new output.
    renewed: HashMap<StepKey, bool>,
}

impl Search<'_, '_> {
    /// Returns whether any of the step's inputs will be new.
    fn inputs<'w>(&mut self, frame: &Rc<Frame<'w>>, step: &'w Step) -> bool {
        let mut ids: Vec<_> = step.fed_by.iter().collect();
        if self.pass == Pass::Stale {
            let ruled = if let StepKind::Action(spec) = &step.kind { Some(&spec.reads) } else { None };
            ids.extend(step.reads.iter().chain(ruled.into_iter().flatten()).filter_map(|path| path.first()));
            if self.plan.run.status(&frame.key(&step.id)) == Some(StepStatus::Skipped) {
                ids.extend(&step.depends_on);
            }
        }
        let inputs = ids.into_iter().filter_map(|id| frame.resolve(id));
        inputs.filter(|(frame, input)| self.renew(frame, input)).count() > 0
    }

    fn renew<'w>(&mut self, frame: &Rc<Frame<'w>>, step: &'w Step) -> bool {
        let key = frame.key(&step.id);
        if let Some(renewed) = self.renewed.get(&key) {
            return *renewed;
        }
        let status = self.plan.run.status(&key);
        // Another rework has got here first.
        let under_way = status.is_none_or(|status| status == StepStatus::Running);
        let renewed = match &step.kind {
            StepKind::Action(_) | StepKind::Wait(_) | StepKind::End { .. } => false,
            _ if under_way => true,
            _ if status == Some(StepStatus::Skipped) && self.pass == Pass::Feeders => false,
            StepKind::Model(_) | StepKind::Task(_) => self.inputs(frame, step) || self.pass == Pass::Feeders,
            StepKind::Set | StepKind::Tool(_) => self.inputs(frame, step),
            StepKind::Each(_) | StepKind::Repeat(_) => self.renew_loop(frame, step),
        };
        if renewed && !under_way {
            self.plan.again.insert(key.clone());
        }
        let renewed = renewed || self.plan.again.contains(&key);
        self.renewed.insert(key, renewed);
        renewed
    }

    fn renew_loop<'w>(&mut self, frame: &Rc<Frame<'w>>, step: &'w Step) -> bool {
        let live = frame.live(step, self.plan.run);
        let nested = live.iter().flat_map(|inner| inner.steps.steps().map(move |step| (inner, step)));
        let inside = nested.filter(|(inner, step)| self.renew(inner, step)).count() > 0;
        let lasting = self.plan.holds(frame, step, |kind, status| {
            matches!(kind, StepKind::Action(_) | StepKind::Wait(_)) && status != StepStatus::Skipped
        });
        (!lasting && self.inputs(frame, step) && self.plan.restart(frame, step)) || inside
    }
}
