//! An action's risk rules and review, over the payload that will run.

use std::error::Error;

use countersign_blocks::Risk;
use countersign_packages::{ActionSpec, Workflow};
use countersign_types::Contents;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    EngineError, Facts, Run, StepKey,
    frame::Frame,
    scope::{Variables, seen},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assessment {
    pub risk: Risk,
    /// One for each rule that applies. They quote the package, and never case content.
    pub reasons: Vec<String>,
}

/// One row of a reviewed list. It holds case content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    pub subject: String,
    pub reason: String,
    pub evidence: Vec<String>,
}

/// `workflow` is the one that `run` follows; `spec` may come from another version of it.
/// A rule that cannot be evaluated applies.
pub fn assess(
    spec: &ActionSpec,
    workflow: &Workflow,
    run: &Run,
    contents: &Contents,
    facts: &Facts<'_>,
    key: &StepKey,
    payload: &Value,
) -> Assessment {
    let variables = variables(spec, workflow, run, contents, key);
    let scope = variables.as_ref().map(|variables| variables.scope(facts).with("payload", payload));
    let mut assessment = Assessment { risk: spec.risk, reasons: Vec::new() };
    for rule in &spec.rules {
        let applies = scope.as_ref().map_err(ToString::to_string);
        assessment.reasons.push(
            match applies.and_then(|scope| rule.when.test(scope).map_err(|why| why.reason)) {
                Ok(false) => continue,
                Ok(true) => rule.because.clone(),
                Err(why) => {
                    format!("{} (This rule could not be checked, so it applies: {why}.)", rule.because)
                }
            },
        );
        assessment.risk = assessment.risk.max(rule.to);
    }
    assessment
}

/// `None` if the step has no `review`, or if any part of the row cannot be filled in.
pub fn review(
    spec: &ActionSpec,
    workflow: &Workflow,
    run: &Run,
    contents: &Contents,
    facts: &Facts<'_>,
    key: &StepKey,
    payload: &Value,
) -> Option<Review> {
    let review = spec.review.as_ref()?;
    let variables = variables(spec, workflow, run, contents, key).ok()?;
    let scope = variables.scope(facts).with("payload", payload);
    Some(Review {
        subject: review.subject.evaluate_text(&scope).ok()?,
        reason: review.reason.evaluate_text(&scope).ok()?,
        evidence: serde_json::from_value(review.evidence.evaluate(&scope).ok()?).ok()?,
    })
}

fn variables<'w>(
    spec: &ActionSpec,
    workflow: &'w Workflow,
    run: &Run,
    contents: &Contents,
    key: &StepKey,
) -> Result<Variables<'w>, Box<dyn Error>> {
    let (frame, _) = Frame::locate(workflow, key).ok_or_else(|| EngineError::NotReached(key.clone()))?;
    let mut steps = seen(&frame, run, &spec.reads);
    steps.extend(run.get(key).into_iter().flat_map(|state| state.saw.clone()));
    // Otherwise `has(steps.x.output)` would be false for a step that this run does not know.
    if let Some(id) = spec.reads.iter().filter_map(|path| path.first()).find(|id| !steps.contains_key(*id)) {
        return Err(EngineError::NotReached(id.clone().into()).into());
    }
    Ok(Variables::gather(&frame, run, contents, &spec.reads, &steps)?)
}
