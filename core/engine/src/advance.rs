use std::rc::Rc;

use countersign_packages::{Step, StepKind, Workflow};
use countersign_types::Contents;
use serde_json::json;

use crate::{
    Closure, Effect, Ending, EngineError, Event, Facts, Run, StepKey, StepStatus, frame::Frame, turn::Turn,
};

/// Applies one event, and then every step that needs nothing from outside.
///
/// `contents` must hold all that the engine has put there for `run`. After an error, `run` and
/// `contents` are as they were.
pub fn advance(
    workflow: &Workflow,
    run: &mut Run,
    contents: &mut Contents,
    facts: &Facts<'_>,
    event: Event,
) -> Result<Vec<Effect>, EngineError> {
    let wait_is_due = run.next_wake().is_some_and(|due| due <= facts.now);
    match event {
        Event::Tick if !wait_is_due => return Ok(Vec::new()),
        Event::Reopen { .. } => {}
        _ if run.closure.is_some() => return Err(EngineError::Closed),
        _ => {}
    }
    // A case whose content is lost can still be cancelled.
    if event != Event::Cancel {
        let outputs = run.steps.values().filter_map(|step| step.output);
        let lists = run.loops.values().filter_map(|known| known.items);
        outputs.chain(lists).try_for_each(|digest| contents.get(digest).map(drop))?;
    }
    let mut turn =
        Turn { top: Frame::top(workflow), run, contents, facts, effects: Vec::new(), only_news: None };
    match event {
        Event::Opened if !turn.run.steps.is_empty() => return Err(EngineError::AlreadyOpened),
        Event::Opened | Event::Tick => {}
        Event::StepEnded { step: key, ending } => {
            let (.., stuck) = turn.awaiting(&key)?;
            let (status, output) = match ending {
                Ending::Succeeded(_) if stuck => return Err(EngineError::NeverStarted(key)),
                Ending::Succeeded(output) => (StepStatus::Succeeded, Some(turn.contents.put(output))),
                Ending::Rejected => (StepStatus::Rejected, None),
                Ending::Expired => (StepStatus::Expired, None),
                Ending::Failed => (StepStatus::Failed, None),
            };
            turn.only_news = (!wait_is_due).then(|| key.clone());
            turn.end(key, status, output);
        }
        Event::Retry { step: key } => {
            turn.awaiting(&key)?;
            turn.run.steps.shift_remove(&key);
        }
        Event::Reply { message } => {
            let output = turn.contents.put(json!({"message": message}));
            turn.run.replies.push_back(output);
        }
        Event::Rework { step } => turn.rework(step)?,
        Event::Reopen { from } => return turn.reopen(from),
        Event::Cancel => turn.close(Closure::Cancelled),
    }
    turn.settle();
    Ok(turn.effects)
}

impl<'a> Turn<'a> {
    /// A running step that waits for the platform's answer, and whether it is stuck.
    pub fn awaiting(&self, key: &StepKey) -> Result<(Rc<Frame<'a>>, &'a Step, bool), EngineError> {
        let state = self.run.get(key).filter(|state| state.status == StepStatus::Running);
        let ((frame, step), state) = Frame::locate(self.top.steps, key)
            .zip(state)
            .ok_or_else(|| EngineError::NotRunning(key.clone()))?;
        if !state.stuck && is_held(step) {
            return Err(EngineError::Held(key.clone()));
        }
        Ok((frame, step, state.stuck))
    }
}

/// Whether the engine runs the step itself, so that the platform has no work for it.
pub(crate) fn is_held(step: &Step) -> bool {
    matches!(step.kind, StepKind::Wait(_) | StepKind::Each(_) | StepKind::Repeat(_))
}
