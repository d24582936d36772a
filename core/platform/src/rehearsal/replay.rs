//! Runs one case again in a draft that is never committed, so that the same code decides its risks
//! and approvals. Each step gets the answer that it got before, after as long as that took.

use std::{collections::BTreeMap, sync::Arc};

use countersign_blocks::{FileRef, Risk};
use countersign_engine::{Ending, Event, Run, StepKey, StepRun, StepStatus};
use countersign_packages::{OperationRef, StepKind, WaitSpec};
use countersign_types::Timestamp;
use serde_json::{Value, json};

use super::Worlds;
use crate::{
    Error, Platform, Result,
    approvals::Proposal,
    authority::Directory,
    cases::{Case, CaseState, Draft},
    sources,
};

const REFUSED: &str = "refused at intake";
const STUCK: &str = "stuck, with a person";
const OPEN: &str = "still open";

pub enum Replayed {
    /// It ran no workflow of this character, or was erased.
    Irrelevant,
    Unreadable,
    Needs(Unanswered),
    Twice {
        past: Box<Case>,
        today: Course,
        changed: Course,
    },
}

/// How a case went.
pub struct Course {
    pub outcome: String,
    pub actions: BTreeMap<StepKey, Act>,
}

pub struct Act {
    pub payload: Value,
    pub risk: Risk,
    pub waits: bool,
}

/// Whose answer the case would need, and never had.
#[derive(Clone, Copy, PartialEq)]
pub enum Unanswered {
    Model,
    PersonOrService,
}

enum Next {
    At(Timestamp, Event),
    /// It had not ended in the real case either, or the engine runs it.
    Stays,
    Stuck,
    Needs(Unanswered),
}

struct Replay<'a> {
    past: &'a Case,
    draft: Draft<'a>,
    /// Whether an action was taken to succeed that never ran, so that its output is not known.
    has_assumed: bool,
}

impl Platform {
    /// Blocks while a tool runs.
    pub(super) fn replay_twice(&self, past: Case, worlds: &Worlds) -> Result<Replayed> {
        let state = &past.state;
        if state.slug != worlds.slug
            || state.erased_at.is_some()
            || state.changes_record
            || state.is_gathering()
        {
            return Ok(Replayed::Irrelevant);
        }
        Ok(match (self.replay(&past, &worlds.today)?, self.replay(&past, &worlds.changed)?) {
            (Ok(today), Ok(changed)) => Replayed::Twice { past: Box::new(past), today, changed },
            (_, Err(who @ Unanswered::Model)) | (Err(who), _) | (_, Err(who)) => Replayed::Needs(who),
        })
    }

    fn replay(&self, past: &Case, world: &Directory) -> Result<Result<Course, Unanswered>> {
        let package = Arc::clone(&world.require_character(&past.state.slug)?.package);
        let is_new = package.digest != past.package.digest;
        if is_new && package.character.input.check(past.contents.get(past.state.input)?).is_err() {
            return Ok(Ok(Course { outcome: REFUSED.to_owned(), actions: BTreeMap::new() }));
        }
        let mut state = CaseState { package: package.digest, run: Run::default(), ..past.state.clone() };
        (state.given, state.feedback, state.jobs, state.actions, state.tasks) = Default::default();
        // Only a child begins with any. The others come with a search.
        if state.parent.is_none() {
            state.restrictions.clear();
        }
        let fresh = Case { version: 0, state, contents: past.contents.clone(), package };
        let mut draft = Draft::new(self, world, fresh, &self.policy.engine());
        draft.now = past.state.opened_at;
        draft.advance(Event::Opened)?;
        Replay { past, draft, has_assumed: false }.run()
    }
}

impl Replay<'_> {
    fn run(mut self) -> Result<Result<Course, Unanswered>> {
        let mut planned = BTreeMap::new();
        loop {
            let running = self.draft.state.run.steps().filter(|(_, run)| run.status == StepStatus::Running);
            let running: Vec<_> = running.map(|(key, run)| (key.clone(), run.clone())).collect();
            planned.retain(|key, _| self.draft.is_running(key));
            for (key, run) in running {
                if run.stuck || !planned.contains_key(&key) {
                    match self.plan(&key, &run)? {
                        Next::Needs(who) => return Ok(Err(who)),
                        next => planned.insert(key, next),
                    };
                }
            }
            let due = planned.iter().filter_map(|(key, next)| match next {
                Next::At(at, _) => Some((*at, key.clone())),
                _ => None,
            });
            let Some(Next::At(at, event)) = due.min().and_then(|(_, key)| planned.remove(&key)) else {
                break;
            };
            self.draft.now = self.draft.now.max(at);
            if let Event::StepEnded { step, .. } = &event
                && matches!(&self.draft.step(step)?.kind, StepKind::Tool(name) if name.block == sources::BLOCK)
            {
                self.draft.state.restrictions.clone_from(&self.past.state.restrictions);
            }
            self.draft.advance(event)?;
        }

        let open = if planned.values().any(|next| matches!(next, Next::Stuck)) { STUCK } else { OPEN };
        let actions = self.draft.state.actions.values().map(|action| {
            let Proposal { payload, .. } = self.draft.read(action.digest)?;
            Ok((action.step.clone(), Act { payload, risk: action.risk, waits: !action.is_waived() }))
        });
        let outcome = self.draft.state.outcome().unwrap_or(open).to_owned();
        Ok(Ok(Course { outcome, actions: actions.collect::<Result<_>>()? }))
    }

    fn plan(&mut self, key: &StepKey, run: &StepRun) -> Result<Next> {
        let before = self.past.state.run.get(key).filter(|before| has_run(before));
        if run.stuck {
            return self.stuck(key, run, before);
        }
        let package = Arc::clone(&self.draft.package);
        let now = countersign_engine::step(&package.workflow, key).ok_or(Error::NotFound("step"))?;
        let same_step = match (&now.kind, self.past.step(key).map(|step| &step.kind)) {
            (StepKind::Action(_), _) => return self.plan_action(key, run, before),
            (StepKind::Wait(spec), _) => return self.plan_wait(spec, run, before),
            (StepKind::Each(_) | StepKind::Repeat(_), _) => return Ok(Next::Stays),
            (StepKind::Model(now), Ok(StepKind::Model(then))) => now.digest == then.digest,
            (StepKind::Tool(now), Ok(StepKind::Tool(then))) => now == then,
            (StepKind::Task(now), Ok(StepKind::Task(then))) => now.form.json() == then.form.json(),
            _ => false,
        };
        let Ok(given) = self.draft.given(key) else { return self.stuck(key, run, before) };
        match (
            before.filter(|_| same_step && self.past.given(key).is_ok_and(|then| then == given)),
            &now.kind,
        ) {
            (Some(before), _) => {
                let task = self.draft.state.tasks.values().find(|task| task.step == *key);
                self.as_before(key, run, before, task.and_then(|task| task.waiting.expires_at))
            }
            (None, StepKind::Model(_)) => Ok(Next::Needs(Unanswered::Model)),
            (None, StepKind::Tool(name)) => Ok(match self.run_tool(name, given) {
                Some(output) => ended(run.started_at, key, Ending::Succeeded(output)),
                None => Next::Needs(Unanswered::PersonOrService),
            }),
            (None, _) => Ok(Next::Needs(Unanswered::PersonOrService)),
        }
    }

    /// Only the built-in tools, which ask nobody, and not on files, which would take too long.
    fn run_tool(&self, name: &OperationRef, given: &Value) -> Option<Value> {
        let tool =
            self.draft.platform.tools.get(&name.block).filter(|_| FileRef::find_all(given).is_empty())?;
        self.draft.check_payload(name, given).ok()?.ok()?;
        tokio::runtime::Handle::current().block_on(tool.run(&name.operation, given, &[])).ok()
    }

    /// People decide as they did. What they never saw counts as approved.
    fn plan_action(&mut self, key: &StepKey, run: &StepRun, before: Option<&StepRun>) -> Result<Next> {
        let Some(action) = self.draft.state.actions.values().find(|action| action.step == *key) else {
            return self.stuck(key, run, before);
        };
        match before {
            Some(before) if !action.is_waived() => {
                self.as_before(key, run, before, action.waiting.expires_at)
            }
            Some(before) if matches!(before.status, StepStatus::Succeeded | StepStatus::Failed) => {
                Ok(self.ending(before)?.map_or(Next::Stays, |ending| ended(run.started_at, key, ending)))
            }
            _ => {
                self.has_assumed = true;
                Ok(ended(run.started_at, key, Ending::Succeeded(json!({}))))
            }
        }
    }

    fn plan_wait(&self, spec: &WaitSpec, run: &StepRun, before: Option<&StepRun>) -> Result<Next> {
        let over = Next::At(run.until.unwrap_or(run.started_at), Event::Tick);
        let for_reply = matches!(spec, WaitSpec::Reply { .. });
        let Some(before) = before else {
            return Ok(if for_reply { Next::Needs(Unanswered::PersonOrService) } else { over });
        };
        let replied_at = after_as_long(run, before);
        Ok(match self.ending(before)? {
            None => Next::Stays,
            Some(Ending::Succeeded(mut output)) if for_reply && Some(replied_at) < run.until => {
                let message = output.get_mut("message").map(Value::take).unwrap_or_default();
                Next::At(replied_at, Event::Reply { message })
            }
            Some(_) => over,
        })
    }

    fn stuck(&self, key: &StepKey, run: &StepRun, before: Option<&StepRun>) -> Result<Next> {
        match before {
            Some(before) if before.status == StepStatus::Failed => self.as_before(key, run, before, None),
            _ if self.has_assumed => Ok(Next::Needs(Unanswered::PersonOrService)),
            _ => Ok(Next::Stuck),
        }
    }

    fn as_before(
        &self,
        key: &StepKey,
        run: &StepRun,
        before: &StepRun,
        expires_at: Option<Timestamp>,
    ) -> Result<Next> {
        let at = after_as_long(run, before);
        Ok(match (self.ending(before)?, expires_at.filter(|&end| end < at)) {
            (None, _) => Next::Stays,
            (Some(_), Some(end)) => ended(end, key, Ending::Expired),
            (Some(ending), None) => ended(at, key, ending),
        })
    }

    fn ending(&self, before: &StepRun) -> Result<Option<Ending>> {
        Ok(match (before.status, before.output) {
            (StepStatus::Succeeded, Some(output)) => Some(Ending::Succeeded(self.past.read(output)?)),
            (StepStatus::Rejected, _) => Some(Ending::Rejected),
            (StepStatus::Expired, _) => Some(Ending::Expired),
            (StepStatus::Failed, _) => Some(Ending::Failed),
            _ => None,
        })
    }
}

/// A case that closes also cancels the steps that it never reached, and these take no time.
fn has_run(before: &StepRun) -> bool {
    match before.status {
        StepStatus::Skipped => false,
        StepStatus::Cancelled => before.ended_at != Some(before.started_at),
        _ => true,
    }
}

fn after_as_long(run: &StepRun, before: &StepRun) -> Timestamp {
    run.started_at + before.ended_at.map(|end| end.since(before.started_at)).unwrap_or_default()
}

fn ended(at: Timestamp, step: &StepKey, ending: Ending) -> Next {
    Next::At(at, Event::StepEnded { step: step.clone(), ending })
}
