//! What each step of a scenario does.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use countersign_blocks::{Body, Hook, Inbound, Incoming, IncomingFile};
use countersign_platform::{Chosen, Error, NewCase, RecordWrite, Upload, Written};
use countersign_types::Id;

use super::{
    format::{Act, Fields, File, How, Step},
    services::CHAT,
    stage::{APPROVERS, STAFF, Stage},
    work,
};

/// Longer than a case waits for a sender's further messages.
const PAUSE: Duration = Duration::from_secs(21);
const SENDER: &str = "sender";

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
        let actor = &self
            .actor(how.by.as_deref().unwrap_or(if act.decides() { APPROVERS[0] } else { STAFF }))
            .await?;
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
            Act::Case(number) => {
                let case = number.checked_sub(1).and_then(|index| self.cases.get(index));
                self.current =
                    Some(*case.with_context(|| format!("give a number from 1 to {}", self.cases.len()))?);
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
            Act::Expect(pattern) => self.expect(actor, pattern).await?,
            act => work::on_case(&platform, actor, &self.case(actor).await?, act, how).await?,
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
            work::approve_all(self.platform(), &approver, case).await?;
        }
        self.settle().await
    }
}
