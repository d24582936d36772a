//! Plays a package's `demo.json` on a real installation. There is no scripted model: people answer in its place.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use countersign_platform::{Actor, Chosen, NewCase, Operator, RecordWrite, Secret, StepKey, Written};
use countersign_types::Id;
use serde::Deserialize;

pub use super::work::email;
use super::{
    format::{Act, Fields, File, Step},
    work,
};

pub const STAFF: &str = "sam";
pub const APPROVERS: [&str; 2] = ["ana", "ben"];
const HELD: &str = "The demo holds this step back for a day, so that there is a running case to look at.";
const HELD_FOR: Duration = Duration::from_secs(24 * 3600);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    /// Further groups, by person.
    pub people: BTreeMap<String, Vec<String>>,
    settings: Fields,
    /// By type, then by key.
    records: BTreeMap<String, BTreeMap<String, Fields>>,
    cases: Vec<Sample>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sample {
    /// Holds from this case on.
    oversight: Fields,
    input: Fields,
    files: Vec<File>,
    by: Option<String>,
    then: Vec<Fields>,
    /// A model step that stays in the queue.
    hold: Option<String>,
}

/// The demo's people at work. No model is asked until [`Cast::leave`].
pub struct Cast<'a> {
    operator: &'a Operator,
    sessions: BTreeMap<String, Secret>,
    /// Of the script that is being played, by their number.
    cases: BTreeMap<usize, Id>,
}

impl<'a> Cast<'a> {
    pub fn new(operator: &'a Operator) -> Self {
        operator.keep_models_waiting(true);
        Self { operator, sessions: BTreeMap::new(), cases: BTreeMap::new() }
    }

    pub async fn leave(self) -> Result<()> {
        self.operator.keep_models_waiting(false);
        for session in self.sessions.values() {
            self.operator.platform().sign_out(session.reveal()).await?;
        }
        Ok(())
    }

    /// Returns what could not be played, since one sample that no longer fits must not keep the others away.
    /// `read` gives a file of the package.
    pub async fn play(
        &mut self,
        slug: &str,
        script: Script,
        read: impl Fn(&str) -> Result<Vec<u8>>,
    ) -> Vec<anyhow::Error> {
        let mut faults = Vec::new();
        self.cases.clear();
        let settings = Chosen { values: script.settings, ..Chosen::default() };
        faults.extend(work::set(self.operator, slug, settings).await.context("settings").err());
        for (kind, records) in script.records {
            for (key, values) in records {
                let place = format!("records.{kind}.{key}");
                let write = RecordWrite { kind: kind.clone(), key, values: Some(values), version: None };
                faults.extend(self.write(slug, &write).await.context(place).err());
            }
        }
        for (number, sample) in (1..).zip(script.cases) {
            let played = self.play_case(slug, number, sample, &read).await;
            faults.extend(played.with_context(|| format!("case {number}")).err());
        }
        faults
    }

    async fn write(&mut self, slug: &str, write: &RecordWrite) -> Result<()> {
        let (platform, staff) = (self.operator.platform(), self.actor(STAFF).await?);
        if let Written::Proposed { case } = platform.write_record(&staff, slug, write).await? {
            for name in APPROVERS {
                work::approve_all(platform, &self.actor(name).await?, case).await?;
            }
            self.operator.run_until_idle().await?;
        }
        Ok(())
    }

    async fn play_case(
        &mut self,
        slug: &str,
        number: usize,
        Sample { oversight, input, files, by, then, hold }: Sample,
        read: &impl Fn(&str) -> Result<Vec<u8>>,
    ) -> Result<()> {
        work::set(self.operator, slug, Chosen { oversight, ..Chosen::default() })
            .await
            .context("oversight")?;
        let new = NewCase {
            character: slug.to_owned(),
            input: input.into(),
            files: files.into_iter().map(|file| file.read_with(read)).collect::<Result<_>>()?,
            idempotency_key: Some(format!("demo {slug} {number}")),
        };
        let opener = self.actor(by.as_deref().unwrap_or(STAFF)).await?;
        let case = self.operator.platform().open_case(&opener, new).await?;
        self.cases.insert(number, case);
        self.operator.run_until_idle().await?;
        for (number, written) in (1..).zip(then) {
            let done = async { self.perform(case, Step::read(self.with_references(&written)?)?).await };
            done.await.with_context(|| format!("step {number}"))?;
            self.operator.run_until_idle().await?;
        }
        if let Some(step) = hold {
            let queued = self.queued(&opener, case, &step).await?;
            ensure!(!queued.is_empty(), "`{step}` cannot be held, as it is not waiting for the model");
            for key in queued {
                self.operator.postpone(&opener, case, &key, HELD, HELD_FOR).await?;
            }
        }
        Ok(())
    }

    /// A script cannot know a case's reference, and writes `{case 3}` for it.
    fn with_references(&self, step: &Fields) -> Result<Fields> {
        let mut text = serde_json::to_string(step)?;
        for (number, case) in &self.cases {
            text = text.replace(&format!("{{case {number}}}"), &case.short());
        }
        Ok(serde_json::from_str(&text)?)
    }

    async fn perform(&mut self, case: Id, Step { act, how }: Step) -> Result<()> {
        ensure!(how.refused.is_none(), "only a scenario can expect a refusal");
        let usual = if act.decides() { APPROVERS[0] } else { STAFF };
        let (platform, actor) =
            (self.operator.platform(), self.actor(how.by.as_deref().unwrap_or(usual)).await?);
        match &act {
            Act::Model(_) => bail!("the demo has no scripted model. Let a person `complete` the step"),
            Act::Complete { step, .. } => {
                for key in self.queued(&actor, case, step).await? {
                    platform.do_by_hand(&actor, case, &key).await?;
                }
            }
            _ => {}
        }
        work::on_case(platform, &actor, &platform.case(&actor, case).await?, act, &how).await
    }

    /// The runs of a model step that wait for the model.
    async fn queued(&self, actor: &Actor, case: Id, step: &str) -> Result<Vec<StepKey>> {
        let steps = self.operator.platform().case(actor, case).await?.steps.into_iter();
        Ok(steps
            .filter(|one| one.can_do_by_hand && work::is_named(&one.key, step))
            .map(|one| one.key)
            .collect())
    }

    async fn actor(&mut self, person: &str) -> Result<Actor> {
        work::actor(self.operator, &mut self.sessions, person).await
    }
}
