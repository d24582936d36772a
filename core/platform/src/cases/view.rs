//! A case as its readers see it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use countersign_blocks::FileRef;
use countersign_engine::{StepKey, StepRun};
use countersign_harness::{Evidence, Trace};
use countersign_packages::StepKind;
use countersign_types::{Id, Schema, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::{Case, CaseStatus, title_of};
use crate::{
    ActionView, Actor, Platform, Result, StepStatus, TaskRow,
    queue::{Errand, Job},
};

#[derive(Debug, Clone)]
pub struct CaseView {
    pub id: Id,
    pub character: String,
    pub character_name: String,
    /// Of the package that it runs on.
    pub version: String,
    pub title: String,
    pub status: CaseStatus,
    pub outcome: Option<String>,
    pub opened_by: String,
    pub opened_at: Timestamp,
    pub due_at: Option<Timestamp>,
    pub assignee: Option<String>,
    pub erased_at: Option<Timestamp>,
    pub hold: Option<crate::HoldView>,
    pub conversation: Option<crate::ConversationView>,
    pub messages: Vec<MessageView>,
    /// Null, and `files`, `steps`, `actions` and `tasks` empty, unless `readable`.
    pub input: Arc<Value>,
    pub input_schema: Schema,
    pub files: Vec<FileRef>,
    /// What its tools wrote, the oldest first.
    pub made_files: Vec<FileRef>,
    pub steps: Vec<StepView>,
    pub actions: Vec<ActionView>,
    /// The open ones.
    pub tasks: Vec<TaskRow>,
    /// False for an auditor who may see only that the case exists.
    pub readable: bool,
    pub can_work: bool,
}

#[derive(Debug, Clone)]
pub struct MessageView {
    pub at: Timestamp,
    /// Who passed it on.
    pub by: String,
    /// Whether it came straight from a channel.
    pub from_sender: bool,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct StepView {
    pub key: StepKey,
    pub title: String,
    /// `set`, `tool`, `model`, `action`, `task`, `wait`, `each`, `repeat` or `end`.
    pub kind: &'static str,
    pub depends_on: Vec<String>,
    /// `None` until the step is reached.
    pub status: Option<StepStatus>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// When a `wait` ends.
    pub until: Option<Timestamp>,
    pub settings_version: Option<u64>,
    pub output: Option<Arc<Value>>,
    /// Why it is not moving, if there is more to say than its status.
    pub note: Option<String>,
    /// Whether [`Platform::do_by_hand`] applies.
    pub can_do_by_hand: bool,
}

/// What a model step was given, what came of it, and how.
#[derive(Debug, Clone)]
pub struct ModelWork {
    pub step: StepKey,
    pub title: String,
    /// The inputs that came from outside, by name; of a document, its visible text. `evidence` points into them.
    pub sources: Vec<(String, Value)>,
    pub output: Option<Arc<Value>>,
    pub output_schema: Option<Schema>,
    pub evidence: Vec<Evidence>,
    /// The person who gave the answer, if the model did not.
    pub by_hand: Option<String>,
    /// One for each time that the step ran.
    pub traces: Vec<Trace>,
    /// Those in the prompt that led to `output`.
    pub lessons: Vec<crate::LessonUsed>,
}

impl Platform {
    pub async fn case(&self, actor: &Actor, id: Id) -> Result<CaseView> {
        let locked = self.load_case(id).await?;
        match self.policy.may_read(actor, locked.state().facts()) {
            Ok(proof) => self.watch(id, self.view_case(actor, &locked.unlock(&proof))).await,
            Err(hidden) => Ok(outline(actor, &locked.unlock(&self.policy.may_audit(actor).or(Err(hidden))?))),
        }
    }

    /// Each model step that has started, with its traces.
    pub async fn model_work(&self, actor: &Actor, id: Id) -> Result<Vec<ModelWork>> {
        self.view_model_work(actor, &self.read_case(actor, id).await?, |_| true).await
    }

    /// As [`Self::model_work`], for some steps only: a loop can have thousands.
    pub async fn model_work_of(
        &self,
        actor: &Actor,
        id: Id,
        steps: &HashSet<&StepKey>,
    ) -> Result<Vec<ModelWork>> {
        self.view_model_work(actor, &self.read_case(actor, id).await?, |step| steps.contains(step)).await
    }

    pub(crate) fn view_case(&self, actor: &Actor, case: &Case) -> Result<CaseView> {
        let state = &case.state;
        let can_work = self.policy.may_work(actor, state.facts()).is_ok();
        let outline = outline(actor, case);
        if state.erased_at.is_some() {
            return Ok(CaseView {
                readable: true,
                outcome: state.outcome().map(str::to_owned),
                input: Arc::clone(case.contents.get(state.input)?),
                ..outline
            });
        }
        let title = state.title.map(|title| case.read(title)).transpose()?.unwrap_or(outline.title.clone());
        let jobs: HashMap<_, _> = state.jobs.values().rev().map(|job| (&job.step, job)).collect();
        let steps = countersign_engine::outline(case.workflow(), &state.run)
            .into_iter()
            .map(|key| self.view_step(case, jobs.get(&key).copied(), key, can_work));
        let messages = state.messages.iter().map(|message| {
            Ok(MessageView {
                at: message.at,
                by: actor.directory().name_of(message.by),
                from_sender: message.by == Id::NOBODY,
                text: case.read(message.text)?,
            })
        });
        let actions = state.actions.keys().map(|&serial| self.view_action(actor, case, serial));
        let tasks = state.tasks.iter().filter(|(_, task)| task.is_open());
        Ok(CaseView {
            input: Arc::clone(case.contents.get(state.input)?),
            files: case.files()?,
            made_files: case.made_files()?,
            steps: steps.collect::<Result<_>>()?,
            actions: actions.collect::<Result<_>>()?,
            tasks: tasks
                .map(|(&serial, task)| task.row(actor.directory(), case, serial, &title))
                .collect::<Result<_>>()?,
            hold: self.view_hold(actor, case)?,
            conversation: self.view_conversation(case)?,
            messages: messages.collect::<Result<_>>()?,
            outcome: state.outcome().map(str::to_owned),
            readable: true,
            can_work,
            title,
            ..outline
        })
    }

    fn view_step(&self, case: &Case, job: Option<&Job>, key: StepKey, can_work: bool) -> Result<StepView> {
        let step = case.step(&key)?;
        let run = case.state.run.get(&key);
        let asks_model = job.is_some_and(|job| matches!(job.errand, Errand::Model { .. }));
        let preparing = job.and_then(|job| self.preparing_for(job));
        Ok(StepView {
            title: step.title.clone(),
            kind: step.kind.as_str(),
            depends_on: step.depends_on.clone(),
            status: run.map(|run| run.status),
            started_at: run.map(|run| run.started_at),
            ended_at: run.and_then(|run| run.ended_at),
            until: run.and_then(|run| run.until),
            settings_version: run.map(|run| run.settings_version),
            output: output_of(case, run)?,
            note: preparing.or(job.and_then(|job| job.note).map(|note| case.read(note)).transpose()?),
            can_do_by_hand: asks_model && can_work,
            key,
        })
    }

    pub(crate) async fn view_model_work(
        &self,
        actor: &Actor,
        case: &Case,
        wanted: impl Fn(&StepKey) -> bool,
    ) -> Result<Vec<ModelWork>> {
        let mut traces = HashMap::<_, Vec<_>>::new();
        for (key, trace) in case.state.traces.iter().filter(|(key, _)| wanted(key)) {
            traces.entry(key).or_default().push(*trace);
        }
        let bulky = self.load_some_bulky(case.state.id, traces.values().flatten()).await?;
        let answers: HashMap<_, _> = case
            .state
            .tasks
            .values()
            .filter_map(|task| Some((&task.step, (task.waiting.since, task.answered_by()?))))
            .collect();
        let mut work = Vec::new();
        for (key, run) in case.state.run.steps().filter(|(key, _)| wanted(key)) {
            let step = case.step(key)?;
            let (StepKind::Model(skill), Ok(inputs)) = (&step.kind, case.given(key)) else {
                continue;
            };
            let output = output_of(case, Some(run))?;
            let untrusted = skill.inputs.iter().filter(|(_, input)| !input.trusted);
            let answer = answers.get(key).filter(|(since, _)| *since >= run.started_at);
            work.push(ModelWork {
                step: key.clone(),
                title: step.title.clone(),
                sources: untrusted
                    .filter_map(|(name, _)| {
                        Some((name.clone(), countersign_harness::visible(inputs.get(name)?).into_owned()))
                    })
                    .collect(),
                output_schema: skill.prepare(inputs).ok().map(|prepared| prepared.output.clone()),
                evidence: output
                    .iter()
                    .flat_map(|output| countersign_harness::evidence(skill, inputs, output))
                    .collect(),
                by_hand: answer.map(|&(_, person)| actor.directory().name_of(person)),
                traces: traces
                    .get(key)
                    .into_iter()
                    .flatten()
                    .map(|trace| Ok(Trace::deserialize(&**bulky.get(*trace)?)?))
                    .collect::<Result<_>>()?,
                lessons: Vec::new(),
                output,
            });
        }
        self.add_lessons_used(actor, &mut work).await?;
        Ok(work)
    }
}

fn output_of(case: &Case, run: Option<&StepRun>) -> Result<Option<Arc<Value>>> {
    Ok(run.and_then(|run| run.output).map(|output| case.contents.get(output).cloned()).transpose()?)
}

/// What can be said of a case without its content.
fn outline(actor: &Actor, Case { state, package, .. }: &Case) -> CaseView {
    CaseView {
        id: state.id,
        character: state.slug.clone(),
        character_name: package.character.name.clone(),
        version: package.character.version.to_string(),
        title: title_of(state.id, None),
        status: state.status(),
        outcome: None,
        opened_by: actor.directory().name_of(state.opened_by),
        opened_at: state.opened_at,
        due_at: state.due_at,
        assignee: state.assignee.map(|person| actor.directory().name_of(person)),
        erased_at: state.erased_at,
        hold: None,
        conversation: None,
        messages: Vec::new(),
        input: Arc::default(),
        input_schema: package.character.input.clone(),
        files: Vec::new(),
        made_files: Vec::new(),
        steps: Vec::new(),
        actions: Vec::new(),
        tasks: Vec::new(),
        readable: false,
        can_work: false,
    }
}
