//! Golden rules that were broken on the way to an action, and the reasoning behind rules.

use countersign_engine::StepKey;
use countersign_packages::{Step, StepKind};
use countersign_types::Id;
use indexmap::IndexSet;

use crate::{Actor, Error, Platform, Result, cases::Case};

/// A rule of a guide, with the text of `corpus/` that it links to.
#[derive(Debug, Clone)]
pub struct Reasoning {
    pub rule: String,
    pub iron: bool,
    pub path: String,
    pub text: String,
}

impl Case {
    /// Covers answers that fill in the action and answers that only led to it, typed ones too.
    pub fn warnings_for(&self, action: &StepKey) -> Result<Vec<String>> {
        let has_golden = |step: &Step| matches!(&step.kind, StepKind::Model(skill) if skill.rules.iter().any(|rule| !rule.iron));
        if !self.workflow().all_steps().any(has_golden) {
            return Ok(Vec::new());
        }
        let mut behind =
            IndexSet::<_>::from_iter(countersign_engine::feeders(self.workflow(), &self.state.run, action));
        behind.extend(countersign_engine::ancestors(self.workflow(), action));
        let mut warnings = IndexSet::new();
        for key in &behind {
            let step = self.step(key)?;
            if let (StepKind::Model(skill), Some(output)) =
                (&step.kind, self.state.run.get(key).and_then(|run| run.output))
            {
                let broken =
                    countersign_harness::warnings(skill, self.given(key)?, self.contents.get(output)?);
                warnings.extend(
                    broken.iter().map(|rule| format!("“{}” breaks a golden rule: {rule}", step.title)),
                );
            }
        }
        Ok(warnings.into_iter().collect())
    }
}

impl Platform {
    /// The rules of a case's model step, from the version of the package that the case runs on.
    pub async fn reasoning(&self, actor: &Actor, case: Id, step: &StepKey) -> Result<Vec<Reasoning>> {
        let case = self.read_case(actor, case).await?;
        let Ok(StepKind::Model(skill)) = case.step(step).map(|step| &step.kind) else {
            return Err(Error::NotFound("model step"));
        };
        let rules = skill.rules.iter().map(|rule| Reasoning {
            rule: rule.text.clone(),
            iron: rule.iron,
            path: rule.why.clone(),
            text: case.package.corpus(&rule.why).unwrap_or_default().to_owned(),
        });
        Ok(rules.collect())
    }
}
