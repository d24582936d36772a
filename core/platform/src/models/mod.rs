//! Chooses a model for a skill, and runs the harness with it.

mod step;

use std::sync::Arc;

use countersign_blocks::Model;
use countersign_harness::Report;
use countersign_packages::Skill;
use serde_json::Value;

use crate::Platform;

const DEFAULT_MODEL: &str = "default";

pub struct ModelCall {
    pub skill: Arc<Skill>,
    pub inputs: Arc<Value>,
    pub released: bool,
    pub feedback: Option<String>,
}

impl Platform {
    /// The only way to a model.
    pub(crate) fn model_named(&self, name: &str) -> Option<Arc<dyn Model>> {
        self.models.get(name).cloned()
    }

    pub(crate) async fn call_model(&self, call: ModelCall) -> Report {
        let model = self.model_named(DEFAULT_MODEL);
        countersign_harness::run(countersign_harness::Job {
            skill: &call.skill,
            inputs: &call.inputs,
            model: model.as_deref(),
            scanner: &*self.scanner,
            released: call.released,
            feedback: call.feedback.as_deref(),
        })
        .await
    }
}
