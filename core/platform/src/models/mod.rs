//! Chooses a model for a skill, and runs the harness with it.

mod checkup;
mod choice;
mod compare;
mod evals;
mod passes;
mod sitting;
mod spending;
mod step;
mod warnings;

use std::sync::Arc;

pub use choice::arrange_models;
pub use compare::EvalComparison;
use countersign_blocks::{Hidden, Model};
use countersign_harness::Report;
use countersign_packages::{Package, Skill};
pub use evals::{EvalReport, EvalRequest, ExampleId, Miss};
pub use passes::{Exam, SkillView, model_steps};
use serde_json::Value;
use spending::Metered;
pub use spending::Spent;
pub use warnings::Reasoning;

use crate::{Platform, lessons::Promoted};

pub struct ModelCall {
    skill: Arc<Skill>,
    inputs: Arc<Value>,
    /// With its name, or why there is none.
    model: Result<(String, Arc<dyn Model>), String>,
    package: Arc<Package>,
    case_input: Arc<Value>,
    hidden: Vec<Hidden>,
    released: bool,
    feedback: Option<String>,
    lessons: Vec<Arc<Promoted>>,
}

fn for_harness(lessons: &[Arc<Promoted>]) -> Vec<&dyn countersign_harness::Lesson> {
    lessons.iter().map(|lesson| &**lesson as _).collect()
}

impl Platform {
    /// The only way to a model.
    pub(crate) fn model_named(&self, name: &str) -> Option<Arc<dyn Model>> {
        self.models.read().get(name).cloned()
    }

    pub(crate) async fn call_model(&self, call: ModelCall) -> Report {
        let metered = call.model.as_ref().map(|(name, model)| Metered::new(self, name, &**model));
        let known = match &metered {
            Ok(model) if countersign_harness::masks(&call.skill, model) => {
                countersign_harness::personal_details(&call.case_input, call.package.character.input.json())
            }
            _ => Vec::new(),
        };
        countersign_harness::run(countersign_harness::Job {
            skill: &call.skill,
            inputs: &call.inputs,
            model: metered.as_ref().map(|model| model as &dyn Model).map_err(|why| why.as_str()),
            scanner: &*self.scanner,
            redactor: &*self.redactor,
            known: &known,
            hidden: &call.hidden,
            released: call.released,
            feedback: call.feedback.as_deref(),
            lessons: &for_harness(&call.lessons),
        })
        .await
    }
}
