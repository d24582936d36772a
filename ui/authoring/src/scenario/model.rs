//! A model that says what the scenario tells it to.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Context, Result, ensure};
use countersign_blocks::{Finish, Model, ModelError, ModelInfo, ModelReply, ModelRequest, async_trait};
use countersign_packages::{Package, StepKind};
use parking_lot::Mutex;
use serde_json::Value;

use super::{compare::shown, format::ModelScript};

pub struct Scripted {
    info: ModelInfo,
    /// Each model step's skill. A request names only that.
    skills: BTreeMap<String, String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    scripts: Vec<Script>,
    /// By skill: the case's part of each prompt.
    asked: BTreeMap<String, Vec<String>>,
    unscripted: Option<String>,
}

struct Script {
    skill: String,
    when: String,
    /// The last one repeats. With none, the model is down.
    replies: VecDeque<Value>,
}

impl Scripted {
    pub fn new(package: &Package) -> Self {
        let skills = package.workflow.all_steps().filter_map(|step| match &step.kind {
            StepKind::Model(skill) => Some((step.id.clone(), skill.name.clone())),
            _ => None,
        });
        let info =
            ModelInfo { name: "script".to_owned(), local: true, concurrency: 64, context_tokens: 1 << 20 };
        Self { info, skills: skills.collect(), state: Mutex::default() }
    }

    pub fn script(&self, ModelScript { step, when, reply, replies, down }: ModelScript) -> Result<()> {
        let known =
            || format!("`{step}` is not one of the model steps {:?}", Vec::from_iter(self.skills.keys()));
        let skill = self.skills.get(&step).with_context(known)?.clone();
        let given = [reply.is_some(), !replies.is_empty(), down].into_iter().filter(|given| *given).count();
        ensure!(given == 1, "give one of `reply`, `replies` and `down`");
        let replies = reply.into_iter().chain(replies).collect();
        self.state.lock().scripts.push(Script { skill, when: when.unwrap_or_default(), replies });
        Ok(())
    }

    /// By step: how often its skill was asked, and what it was shown.
    pub fn calls(&self) -> Value {
        let state = self.state.lock();
        let of = |skill| {
            let asked = state.asked.get(skill).map_or(&[][..], Vec::as_slice);
            serde_json::json!({ "calls": asked.len(), "saw": asked.join("\n") })
        };
        self.skills.iter().map(|(step, skill)| (step, of(skill))).collect()
    }

    pub fn unscripted(&self) -> Option<String> {
        self.state.lock().unscripted.take()
    }
}

#[async_trait]
impl Model for Scripted {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    async fn complete(&self, request: &ModelRequest) -> Result<ModelReply, ModelError> {
        let (mut state, skill) = (self.state.lock(), &request.schema_name);
        let turns = request.messages.iter().skip(request.shared_messages).map(|turn| turn.content.as_str());
        let prompt = Vec::from_iter(turns).join("\n");
        state.asked.entry(skill.clone()).or_default().push(prompt.clone());
        let down = || ModelError::Permanent { reason: "The model is down.".to_owned() };
        let applies = |script: &&mut Script| script.skill == *skill && prompt.contains(&script.when);
        let Some(Script { replies, .. }) = state.scripts.iter_mut().rfind(applies) else {
            let prompt = shown(&prompt.into());
            state.unscripted = Some(format!("no `model` step gives the skill `{skill}` a reply to {prompt}"));
            return Err(down());
        };
        let reply = if replies.len() > 1 { replies.pop_front() } else { replies.front().cloned() };
        let text = match reply.ok_or_else(down)? {
            Value::String(raw) => raw,
            value => value.to_string(),
        };
        Ok(ModelReply { text, finish: Finish::Complete, input_tokens: 0, output_tokens: 0 })
    }
}
