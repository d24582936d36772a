use countersign_packages::{Scope, Step, StepKind, TriggerRule, Workflow};
use countersign_types::{Contents, Digest};
use serde_json::{Map, Value};

use crate::{Closure, Effect, Ending, EngineError, Event, Facts, Run, StepKey, StepRun, StepStatus};

/// Applies one event, and then every step that needs nothing from outside.
///
/// `contents` must hold the output of each step in `run`. After an error, `run` and `contents`
/// are as they were.
pub fn advance(
    workflow: &Workflow,
    run: &mut Run,
    contents: &mut Contents,
    facts: &Facts<'_>,
    event: Event,
) -> Result<Vec<Effect>, EngineError> {
    if run.closure.is_some() {
        return Err(EngineError::Closed);
    }
    // A case whose content is lost can still be cancelled.
    if event != Event::Cancel {
        run.steps
            .values()
            .filter_map(|step| step.output)
            .try_for_each(|output| contents.get(output).map(drop))?;
    }
    let mut turn = Turn { workflow, run, contents, facts, effects: Vec::new() };
    match event {
        Event::Opened if !turn.run.steps.is_empty() => return Err(EngineError::AlreadyOpened),
        Event::Opened => {}
        Event::StepEnded { step: key, ending } => {
            let (step, stuck) = turn.running(&key)?;
            let (status, output) = match ending {
                Ending::Succeeded(_) if stuck => return Err(EngineError::NeverStarted(key)),
                Ending::Succeeded(output) => (StepStatus::Succeeded, Some(turn.contents.put(output))),
                Ending::Rejected => (StepStatus::Rejected, None),
                Ending::Expired => (StepStatus::Expired, None),
                Ending::Failed => (StepStatus::Failed, None),
            };
            turn.end(step, status, output);
        }
        Event::Retry { step: key } => turn.begin(turn.running(&key)?.0),
        Event::Cancel => turn.close(Closure::Cancelled),
    }
    turn.settle();
    Ok(turn.effects)
}

struct Turn<'a> {
    workflow: &'a Workflow,
    run: &'a mut Run,
    contents: &'a mut Contents,
    facts: &'a Facts<'a>,
    effects: Vec<Effect>,
}

impl<'a> Turn<'a> {
    /// The step, and whether it is stuck.
    fn running(&self, key: &StepKey) -> Result<(&'a Step, bool), EngineError> {
        let state = self.run.get(key).filter(|state| state.status == StepStatus::Running);
        crate::step(self.workflow, key)
            .zip(state.map(|state| state.stuck))
            .ok_or_else(|| EngineError::NotRunning(key.clone()))
    }

    /// One pass is enough, because each step comes after its dependencies.
    fn settle(&mut self) {
        for step in self.workflow.steps() {
            if self.run.closure.is_some() {
                return;
            }
            if !self.run.steps.contains_key(step.id.as_str()) {
                match self.triggered(step) {
                    Some(true) => self.begin(step),
                    Some(false) => self.end(step, StepStatus::Skipped, None),
                    None => {}
                }
            }
        }
        if self.run.closure.is_none() && !self.has(StepStatus::Running) {
            let worst = [StepStatus::Rejected, StepStatus::Failed, StepStatus::Expired];
            let outcome =
                worst.into_iter().find(|status| self.has(*status)).map_or("completed", StepStatus::as_str);
            self.close(Closure::Done { outcome: outcome.to_owned() });
        }
    }

    fn has(&self, status: StepStatus) -> bool {
        self.run.steps.values().any(|step| step.status == status)
    }

    /// `None` until every dependency has ended, so that no result depends on which was faster.
    fn triggered(&self, step: &Step) -> Option<bool> {
        let (mut succeeded, mut skipped) = (0, 0);
        for id in &step.depends_on {
            match self.run.steps.get(id.as_str())?.status {
                StepStatus::Running => return None,
                StepStatus::Succeeded => succeeded += 1,
                StepStatus::Skipped => skipped += 1,
                StepStatus::Rejected | StepStatus::Expired | StepStatus::Failed | StepStatus::Cancelled => {}
            }
        }
        let all = step.depends_on.len();
        Some(match step.trigger_rule {
            TriggerRule::AllSuccess => succeeded == all,
            TriggerRule::OneSuccess => succeeded > 0,
            TriggerRule::NoneFailedMinOneSuccess => succeeded > 0 && succeeded + skipped == all,
            TriggerRule::AllDone => true,
        })
    }

    fn begin(&mut self, step: &Step) {
        let key = StepKey::from(step);
        let evaluated = self.evaluate(step);
        self.run.steps.insert(key.clone(), StepRun { stuck: evaluated.is_err(), ..fresh(self.facts) });
        match (evaluated, &step.kind) {
            (Err(error), _) => self.effects.push(Effect::Stuck { step: key, reason: error.to_string() }),
            (Ok(None), _) => self.end(step, StepStatus::Skipped, None),
            (Ok(Some(values)), StepKind::Set) => {
                let output = self.contents.put(values);
                self.end(step, StepStatus::Succeeded, Some(output));
            }
            (Ok(Some(_)), StepKind::End { outcome }) => {
                self.end(step, StepStatus::Succeeded, None);
                self.close(Closure::Done { outcome: outcome.clone() });
            }
            (
                Ok(Some(with)),
                StepKind::Tool(_) | StepKind::Model(_) | StepKind::Action(_) | StepKind::Task(_),
            ) => {
                self.effects.push(Effect::Start { step: key, with });
            }
        }
    }

    /// The step's `with`, or `None` if its `when` is false.
    fn evaluate(&self, step: &Step) -> Result<Option<Value>, Box<dyn std::error::Error>> {
        let mut steps = Map::new();
        for (key, state) in step.reads.iter().filter_map(|id| self.run.steps.get_key_value(id.as_str())) {
            let mut seen = Map::from_iter([("status".to_owned(), state.status.as_str().into())]);
            if let Some(output) = state.output {
                seen.insert("output".to_owned(), Value::clone(self.contents.get(output)?));
            }
            steps.insert(key.to_string(), seen.into());
        }
        let (steps, Facts { input, case, settings, .. }) = (Value::Object(steps), self.facts);
        let scope = Scope::new()
            .with("input", input)
            .with("case", case)
            .with("settings", settings)
            .with("steps", &steps);
        match &step.when {
            Some(when) if !when.test(&scope)? => Ok(None),
            _ => Ok(Some(step.with.evaluate(&scope)?)),
        }
    }

    fn end(&mut self, step: &Step, status: StepStatus, output: Option<Digest>) {
        let key = StepKey::from(step);
        let state = self.run.steps.entry(key.clone()).or_insert_with(|| fresh(self.facts));
        *state = StepRun { status, output, ended_at: Some(self.facts.now), stuck: false, ..*state };
        self.effects.push(Effect::Ended { step: key, status, output });
    }

    fn close(&mut self, closure: Closure) {
        // The platform has not heard of these yet, so they are dropped and need no withdrawal.
        let unheard: Vec<_> = self
            .effects
            .extract_if(.., |effect| matches!(effect, Effect::Start { .. } | Effect::Stuck { .. }))
            .collect();
        for effect in unheard {
            if let Effect::Start { step, .. } | Effect::Stuck { step, .. } = effect {
                self.run.steps.shift_remove(&step);
            }
        }
        for step in self.workflow.steps() {
            match self.run.steps.get(step.id.as_str()).map(|state| state.status) {
                Some(StepStatus::Running) => self.effects.push(Effect::Withdraw { step: step.into() }),
                Some(_) => continue,
                None => {}
            }
            self.end(step, StepStatus::Cancelled, None);
        }
        self.run.closure = Some(closure.clone());
        self.effects.push(Effect::Closed(closure));
    }
}

fn fresh(facts: &Facts<'_>) -> StepRun {
    StepRun {
        status: StepStatus::Running,
        output: None,
        started_at: facts.now,
        ended_at: None,
        settings_version: facts.settings_version,
        stuck: false,
    }
}
