//! What a new case will ask of people.

use countersign_packages::{Autonomy, Skill, Step, StepKind, Workflow};

use crate::{Actor, Platform, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Forecast {
    /// The step's title.
    pub step: String,
    pub why: Why,
    /// False where that depends on the case: on a condition, a loop, an earlier `end` or a risk rule.
    /// Such steps can exclude each other, or run many times, so they do not add up.
    pub always: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Why {
    Task,
    Approval,
    NoModel,
}

impl Platform {
    /// The steps that go to people when nothing goes wrong.
    pub fn forecast(&self, actor: &Actor, slug: &str) -> Result<Vec<Forecast>> {
        self.policy.may_open(actor, slug)?;
        let installed = actor.directory().require_character(slug)?;
        let no_model = |step: &Step, skill: &Skill| !self.has_model_for(actor.directory(), slug, step, skill);
        Ok(walk(&installed.package.workflow, installed.oversight.autonomy, &no_model, true))
    }
}

fn walk(
    workflow: &Workflow,
    mode: Autonomy,
    no_model: &dyn Fn(&Step, &Skill) -> bool,
    mut reached: bool,
) -> Vec<Forecast> {
    let (mut found, mut certain) = (Vec::new(), std::collections::HashSet::new());
    for step in workflow.steps() {
        let always = reached && step.when.is_none() && step.depends_on.iter().all(|id| certain.contains(id));
        certain.extend(always.then_some(&step.id));
        reached &= !matches!(step.kind, StepKind::End { .. });
        let (why, always) = match &step.kind {
            StepKind::Task(_) => (Why::Task, always),
            StepKind::Model(skill) if no_model(step, skill) => (Why::NoModel, always),
            StepKind::Action(spec) if !mode.covers(spec.risk) || !spec.steered.is_empty() => {
                (Why::Approval, always)
            }
            StepKind::Action(spec) if spec.rules.iter().any(|rule| !mode.covers(rule.to)) => {
                (Why::Approval, false)
            }
            kind => {
                found
                    .extend(kind.nested().into_iter().flat_map(|nested| walk(nested, mode, no_model, false)));
                continue;
            }
        };
        found.push(Forecast { step: step.title.clone(), why, always });
    }
    found
}
