//! What each step of a scenario does.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use countersign_blocks::{Body, Hook, Inbound, Incoming, IncomingFile};
use countersign_platform::{
    ActionState, ActionView, Actor, Chosen, Decision, Error, Manner, NewCase, RecordWrite, StepKey, TaskRow,
    Upload, Verdict, Written,
};
use countersign_types::Id;
use serde_json::Value;

use super::{
    format::{Act, Fields, File, How, Step},
    services::CHAT,
    stage::{APPROVERS, STAFF, Stage},
};

/// Longer than a case waits for a sender's further messages.
const PAUSE: Duration = Duration::from_secs(21);
const SENDER: &str = "sender";

/// A step in a loop goes by its path for one run, and by its id for all.
fn is_named(key: &StepKey, name: &str) -> bool {
    let key = key.to_string();
    key == name || key.rsplit('.').next() == Some(name)
}

/// Null removes a field.
fn merge(into: &mut Value, changes: &Fields) {
    let Value::Object(fields) = into else { return };
    for (name, change) in changes {
        match (fields.get_mut(name), change) {
            (Some(inner @ Value::Object(_)), Value::Object(changes)) => merge(inner, changes),
            (_, Value::Null) => drop(fields.shift_remove(name)),
            _ => drop(fields.insert(name.clone(), change.clone())),
        }
    }
}

impl Stage<'_> {
    pub async fn play(&mut self, Step { act, how }: Step) -> Result<()> {
        match (self.perform(act, &how).await, &how.refused) {
            (Ok(()), None) => {}
            (Ok(()), Some(words)) => bail!("expected a refusal that says {words:?}, but it was allowed"),
            (Err(error), Some(words)) if error.is::<Error>() => {
                ensure!(
                    error.to_string().contains(words),
                    "expected a refusal that says {words:?}, not: {error}"
                );
            }
            (Err(error), _) => return Err(error),
        }
        self.settle().await?;
        self.notice_new_cases().await.map(drop)
    }

    async fn perform(&mut self, act: Act, how: &How) -> Result<()> {
        let decides =
            matches!(act, Act::Approve(_) | Act::Reject(_) | Act::RequestChanges(_) | Act::Edit { .. });
        let actor =
            &self.actor(how.by.as_deref().unwrap_or(if decides { APPROVERS[0] } else { STAFF })).await?;
        let platform = self.platform().clone();
        match act {
            Act::Model(script) => self.model.script(script)?,
            Act::Service(script) => self.services.script(script)?,
            Act::Open { input, files } => {
                let (character, files) = (self.slug.to_owned(), self.uploads(files)?);
                let new = NewCase { character, input: input.into(), files, ..NewCase::default() };
                self.turn_to(platform.open_case(actor, new).await?);
            }
            Act::Receive { text, from, name, files } => {
                let address = from.unwrap_or_else(|| SENDER.to_owned());
                self.receive(Incoming { address, name, text, ..Incoming::default() }, files).await?;
            }
            Act::Message(text) => platform.add_message(actor, self.case(actor).await?.id, &text).await?,
            Act::Case(number) => {
                let case = number.checked_sub(1).and_then(|index| self.cases.get(index));
                self.current =
                    Some(*case.with_context(|| format!("give a number from 1 to {}", self.cases.len()))?);
            }
            Act::Approve(step) => self.decide(actor, &step, Verdict::Approve, how).await?,
            Act::Reject(step) => self.decide(actor, &step, Verdict::Reject, how).await?,
            Act::RequestChanges(step) => self.decide(actor, &step, Verdict::RequestChanges, how).await?,
            Act::Edit { step, payload } => {
                for mut action in self.pending(actor, &step).await? {
                    merge(&mut action.payload, &payload);
                    platform.edit(actor, action.id, &action.digest.to_string(), &action.payload).await?;
                }
            }
            Act::Complete { step, values } => {
                for task in self.tasks(actor, &step).await? {
                    platform.complete_task(actor, task.id, &values).await?;
                }
            }
            Act::Resolve { step, with } => {
                for task in self.tasks(actor, &step).await? {
                    platform.resolve_task(actor, task.id, with).await?;
                }
            }
            Act::Record { kind, key, values } => {
                let write = RecordWrite { kind, key, values, version: None };
                if let Written::Proposed { case } = platform.write_record(actor, self.slug, &write).await? {
                    self.turn_to(case);
                }
            }
            Act::Settings(values) => self.set(Chosen { values, ..Chosen::default() }).await?,
            Act::Pass(span) => {
                let span = countersign_packages::parse_duration(&span);
                self.pass(span.context("give a duration like `90s`, `15m`, `4h` or `3d`")?).await?;
            }
            Act::Cancel(reason) => platform.cancel(actor, self.case(actor).await?.id, &reason).await?,
            Act::Reopen(from) => {
                platform.reopen(actor, self.case(actor).await?.id, from.map(StepKey::from).as_ref()).await?;
            }
            Act::Expect(pattern) => self.expect(actor, pattern).await?,
        }
        Ok(())
    }

    fn turn_to(&mut self, case: Id) {
        self.cases.push(case);
        self.current = Some(case);
    }

    fn uploads(&self, files: Vec<File>) -> Result<Vec<Upload>> {
        files.into_iter().map(|file| file.read(self.folder)).collect()
    }

    async fn receive(&mut self, message: Incoming, files: Vec<File>) -> Result<()> {
        let attached =
            |Upload { name, media_type, bytes }| IncomingFile { name, media_type, body: Body::Here(bytes) };
        let files = self.uploads(files)?.into_iter().map(attached).collect();
        let message = Incoming { id: Id::generate().to_string(), files, ..message };
        self.services.state.lock().arriving.push(Inbound::Message(Box::new(message)));
        self.platform().receive(CHAT, Hook { method: "POST", query: &[], headers: &[], body: &[] }).await?;
        if let Some(opened) = self.notice_new_cases().await? {
            self.current = Some(opened);
            self.pass(PAUSE).await?;
        }
        Ok(())
    }

    async fn pending(&self, actor: &Actor, step: &str) -> Result<Vec<ActionView>> {
        let case = self.case(actor).await?;
        let waits =
            |action: &&ActionView| action.state == ActionState::Pending && is_named(&action.step, step);
        let found: Vec<_> = case.actions.iter().filter(waits).cloned().collect();
        ensure!(
            !found.is_empty(),
            "no action of `{step}` waits for a decision{}",
            super::snapshot::standing(&case)
        );
        Ok(found)
    }

    async fn tasks(&self, actor: &Actor, step: &str) -> Result<Vec<TaskRow>> {
        let case = self.case(actor).await?;
        let found: Vec<_> = case.tasks.iter().filter(|task| is_named(&task.step, step)).cloned().collect();
        ensure!(!found.is_empty(), "`{step}` has no open task{}", super::snapshot::standing(&case));
        Ok(found)
    }

    async fn decide(&self, actor: &Actor, step: &str, verdict: Verdict, how: &How) -> Result<()> {
        let manner = if how.reviewed { Manner::ReviewedList } else { Manner::Alone };
        for action in self.pending(actor, step).await? {
            let decision =
                Decision { verdict, digest: action.digest.to_string(), comment: how.comment.clone(), manner };
            self.platform().decide(actor, action.id, &decision).await?;
        }
        Ok(())
    }

    /// Writes a record as staff would, with the approvals that a guarded field needs.
    pub async fn seed(&mut self, kind: &str, key: &str, values: &Fields) -> Result<()> {
        let write = RecordWrite {
            kind: kind.to_owned(),
            key: key.to_owned(),
            values: Some(values.clone()),
            version: None,
        };
        let staff = self.actor(STAFF).await?;
        let Written::Proposed { case } = self.platform().write_record(&staff, self.slug, &write).await?
        else {
            return Ok(());
        };
        self.seeding.push(case);
        self.settle().await?;
        for name in APPROVERS {
            let approver = self.actor(name).await?;
            let actions = self.platform().case(&approver, case).await?.actions;
            for action in actions.iter().filter(|action| action.state == ActionState::Pending) {
                let (verdict, digest) = (Verdict::Approve, action.digest.to_string());
                let decision = Decision { verdict, digest, comment: None, manner: Manner::Alone };
                self.platform().decide(&approver, action.id, &decision).await?;
            }
        }
        self.settle().await
    }
}
